"""The search box, on made-up papers."""

import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings, strategies
from msgspec import structs

import medphrase
from medphrase.search.auto import counts
from medphrase.search.auto.references import TypedReference
from medphrase.search.auto.syntax import is_boolean
from support.medline import article, write
from support.nlm import mesh_xml

TITLE = "Otolith repair after blast injury: a randomised trial of rest or exercise."
ODD_TITLES = {
    2: "[3H]leucine uptake (in vitro) by the stria: 1) methods",
    3: "[Vertigo in divers].",
    4: 'To operate OR NOT to operate? The "silent" schwannoma',
    5: "Why tinnitus?A note on HLA-B*57 and/or noise",
}
PAPER = f"""<PubmedArticle><MedlineCitation Status="MEDLINE" Owner="NLM"><PMID Version="1">418</PMID><Article>
<Journal><JournalIssue><Volume>50</Volume><Issue>3</Issue><PubDate><Year>2019</Year></PubDate></JournalIssue>
<Title>Annals of vestibular medicine</Title><ISOAbbreviation>Ann Vestib Med</ISOAbbreviation></Journal>
<ArticleTitle>{TITLE}</ArticleTitle><Pagination><MedlinePgn>697-704</MedlinePgn></Pagination>
<AuthorList><Author><LastName>Quillon</LastName><ForeName>Dara J</ForeName><Initials>DJ</Initials></Author>
<Author><LastName>van der Brück</LastName><Initials>M</Initials></Author></AuthorList></Article></MedlineCitation>
<PubmedData><ArticleIdList><ArticleId IdType="doi">10.1000/avm.50(3)697</ArticleId>
<ArticleId IdType="pmc">PMC7001</ArticleId></ArticleIdList></PubmedData></PubmedArticle>"""


def paper(pmid, title, abstract="", authors=(), year=2019, more="", **others):
    names = "".join(
        "<Author><LastName>{}</LastName><Initials>{}</Initials></Author>".format(*each.split()) for each in authors
    )
    listed = f"<AuthorList>{names}</AuthorList>" if authors else ""
    date = f"<Year>{year}</Year>"
    return article(pmid, escape(title), escape(abstract), date=date, in_article=listed, in_citation=more, **others)


FILLER = "Hearing was tested in the clinic. Vertigo and tinnitus were common after noise. Patients receive a diary."
OTHER = '<OtherAbstract Language="fre"><AbstractText>Un bilan. Les acouphènes.</AbstractText></OtherAbstract>'
RECORDS = [
    PAPER,
    PAPER.replace("418", "419").replace("697-704", "3-9").replace(TITLE, "Editorial.").replace("10.1000", "10.2000")
    .replace("PMC7001", "PMC7002").replace("Quillon", "Marlow"),
    *(paper(pmid, title) for pmid, title in ODD_TITLES.items()),
    paper(6, "Otolith function.", "Otolith repair, otolith loss and otolith tests.", ["Marlow A", "Quillon DJ"]),
    paper(7, "Noise at sea.", "", ["Quillon K"], 2011),
    paper(8, "Vitamin D in otosclerosis.", "Vitamin D was low.", ["Vitamin D"]),
    paper(9, "Vitamin D and bone.", "", ["Wilson P"]),
    paper(10, "Tau PET in the brainstem.", "PET showed tau."),
    paper(11, "Tau in old pets.", "Pets have tau.", mesh=["Pets"]),
    paper(12, "Ototoxicity of tinnitux.", "Tinnitux is a new drug."),
    paper(13, "Salt and the inner ear.", f"{FILLER} {FILLER} It may be that some also had vertgo, or not."),
    paper(14, "A survey.", more=OTHER),
    paper(15, "Tinnitus."),
    paper(16, "AGE and the OAE."),
    paper(17, "Aging and OAEs at all ages.", "We recieved help."),
    paper(18, "Ti implants in multiple myeloma (MM), at N3, S1 and S2."),
    paper(20, "Dialysis and hearing.", "Peritoneal dialysis (PD) harms the cochlea. PD is common. PD lasts. PD works."),
    paper(21, "Gait.", "Parkinson disease (PD) alters gait. PD is common. PD lasts. PD works."),
    paper(22, "Kidney care.", "Peritoneal dialysis needs care."),
    *(paper(pmid, f"Parkinson disease (PD), part {pmid}.") for pmid in (23, 24)),
    *(paper(pmid, "Copper in Wilson disease.", "", ["Wilson P"]) for pmid in (25, 26)),
    *(paper(pmid, f"Tinnitus, tinnitus and vertigo in cohort {pmid}.", FILLER) for pmid in range(100, 160)),
]  # fmt: skip


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    place = tmp_path_factory.mktemp("auto")
    medphrase.index(write(place / "papers.xml", *RECORDS), place / "library", workers=1)
    return place / "library"


@pytest.fixture(scope="module", params=["embedded", "server"])
def box(request, papers, open_on):
    return open_on(request.param, papers, shards=1)


def found(library, text, **options):
    return [int(hit.pmid) for hit in library.search(text, auto=True, **options).hits]


@pytest.mark.parametrize(
    "text",
    [
        "418",
        "PMID: 418.",
        "https://pubmed.ncbi.nlm.nih.gov/418/?from=x",
        "ncbi.nlm.nih.gov/pubmed/418",
        "https://www.ncbi.nlm.nih.gov/pmc/articles/PMC7001/",
        "doi:10.1000/AVM.50(3)697.",
        "https://doi.org/10.1000%2Favm.50%283%29697",
        "https://example.org/doi/10.1000/avm.50(3)697/full?x=1",
        "Ann Vestib Med. 2019;50(3):697",
        "Ann Vestib Med. 2019 Mar 5;50(3):697-704.",
        "Annals of Vestibular Medicine 50, 697–704 (2019)",
        "AVM 50:697",
        "Quillon DJ, et al. 2019;50:697",
        f"12. Quillon DJ, van der Brück M. {TITLE} Ann Vestib Med. 2019;50(3):697-704. [PubMed] [Google Scholar]",
        f"Quillon, D. J., & van der Brück, M. (2019). {TITLE} Annals of Vestibular Medicine, 50(3), 697–704.",
        f"Quillon, Dara J., et al. “{TITLE}” Annals of vestibular medicine, vol. 50, no. 3, 2019, pp. 697-704.",
        f"QUILLON, D.J. AND VAN DER BRUCK, M., 2019. {TITLE} Ann. Vestib. Med., 50(3), pp.697-704.",
        "Quillon DJ (2019) Otolith repair after blast injury: a random- ized trial of rest or exercise",
        f"Quillon DJ. {TITLE} 2019. doi:10.9999/unknown",
        TITLE,
        TITLE.upper(),
    ],
)
def test_an_identifier_a_reference_or_a_title_finds_only_its_paper(box, text):
    assert found(box, text) == [418]


@pytest.mark.parametrize("pmid", ODD_TITLES)
def test_a_title_that_looks_like_syntax(box, pmid):
    assert found(box, ODD_TITLES[pmid])[0] == pmid


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("PMID 99999", "lacks it"),
        ("doi:10.1000/none", "lacks it"),
        ("https://example.org/paper", "no DOI"),
        ("Ann Vestib Med. 2019;50(3):698", "lacks it"),  # though a paper starts on page 3
        ("Ann Vestib Med. 2018;50(3):697", "lacks it"),
        ("Ann Vestib Med 51:12", "lacks it"),
        ("Noise 7, 12–19 (2011)", "lacks it"),
        ("Quillon K. Vertigo after noise. J Hear. 2011 Mar 5;7(2):e12.", "lacks it"),
        ("Quillon, K. (2011). Vertigo after noise. Journal of Hearing, 7(2), 12–19.", "lacks it"),
        ("Quillon, Kim. “Vertigo after noise.” Hearing, vol. 7, no. 2, 2011, pp. 12-19.", "lacks it"),
    ],
)
def test_a_paper_that_the_library_lacks_is_not_mistaken_for_another(box, text, said):
    result = box.search(text, auto=True)
    assert said in result.interpretation
    assert result.total == 0


@pytest.mark.parametrize("text", ["tinnitus 1:1", "tinnitus 2000, 2010, 2020", "In 2019, 1,200 had tinnitus."])
def test_numbers_among_words_are_no_reference(box, text):
    assert found(box, text)


def test_an_index_without_volumes_and_pages_is_scanned(box):
    earlier = structs.replace(box._publication(), projection=1)
    (match,) = TypedReference("Ann Vestib Med. 2019;50(3):697").matches(box._engine, earlier)
    assert match.citation.pmid == "418"


@pytest.mark.parametrize(
    ("text", "pmids"),
    [
        ("quillon d", {418, 6}),
        ("Quillon D.J.", {418, 6}),
        ("D. J. Quillon", {418, 6}),
        ("Dara Quillon", {418}),
        ("Quillon et al. 2011", {7}),
        ("(Marlow & Quillon, 2019)", {6}),
        ("van der Bruck M blast", {418}),
        ("Quillon K 1990", {7}),  # the year is dropped, since it leaves nothing
        ("Quilon 2011 noise", {7}),
    ],
)
def test_authors(box, text, pmids):
    assert set(found(box, text)) == pmids
    assert "author" in box.search(text, auto=True).interpretation


@pytest.mark.parametrize(
    ("text", "pmid"),
    [
        ("that paper from about 2017 on otolith function in pilots, by Marlow", 6),
        ("Quillon 2019 noise on ships at sea", 7),
        ("the survey of otolith function around 2019 with Marlow in it", 6),
        ("Wilson 2019 otolith function", 6),  # another's name
    ],
)
def test_a_half_remembered_paper_comes_first(box, text, pmid):
    assert found(box, text)[0] == pmid
    assert box.search(text, auto=True).interpretation.startswith("No citation fits all of it.")


def test_a_cited_name_is_the_first_author(box):
    assert found(box, "Quillon 2019 otolith") == [418, 6]
    assert found(box, "otolith")[0] == 6


@pytest.mark.parametrize("text", ["vitamin D", "Wilson disease 2019"])
def test_a_subject_is_not_taken_for_an_author(box, text):
    assert "[au]" not in box.search(text, auto=True).translation


def test_a_short_form_is_not_mapped_to_a_word(box):
    assert box.search("tau PET").total == 2
    assert found(box, "tau PET") == found(box, "PET or zebra") == [10]


def test_a_short_form_has_its_plural_but_not_the_words_of_its_stem(box):
    assert found(box, "AGE") == [16]
    assert set(found(box, "OAE")) == set(found(box, "OAEs")) == {16, 17}
    assert box.search("OAE", auto=True).interpretation == "Searched for all the words."


@pytest.mark.parametrize("text", ["TI implants", "MM (multiple myeloma)", "implants N3 myeloma", "S1 and S2"])
def test_words_that_look_like_another_databases_syntax(box, text):
    assert found(box, text) == [18]


@pytest.fixture(scope="module")
def with_mesh(tmp_path_factory):
    place = tmp_path_factory.mktemp("mesh")
    headings = [("Pets", "Pet"), ("Acquired Immunodeficiency Syndrome", "AIDS"), ("Apolipoproteins E", "ApoE")]
    (place / "desc.xml").write_text(mesh_xml("desc", headings), encoding="utf-8")
    records = [paper(pmid, "A report on therapy.", mesh=[name]) for pmid, (name, _) in enumerate(headings, 1)]
    medphrase.index(write(place / "a.xml", *records), place / "library", vocabulary=place / "desc.xml", workers=1)
    with medphrase.open(place / "library") as library:
        yield library


def test_a_short_form_keeps_only_a_heading_that_has_it_in_capitals(with_mesh):
    assert "Pets" in with_mesh.search("PET").translation
    assert [found(with_mesh, text) for text in ("PET", "pet", "AIDS", "APOE")] == [[], [1], [2], [3]]


@pytest.mark.parametrize(
    ("text", "query"),
    [("Pets/drug therapy", '"Pets/drug therapy"[mh]'), ("Pets / therapy*", '"Pets/therapy"[majr]')],
)
def test_a_heading_with_its_subheading_is_not_widened(with_mesh, text, query):
    result = with_mesh.search(text, auto=True)
    assert (result.total, result.translation) == (0, query)


@pytest.mark.parametrize(
    "query", ["otolith AND noise", "tinnitis[ti]", "otol*", "otolith.ti.", '"repair otolith otolith"', "*"]
)
def test_a_query_stays_exact(box, query):
    auto, strict = box.search(query, auto=True), box.search(query)
    assert (auto.total, auto.translation, auto.hits) == (strict.total, strict.translation, strict.hits)


@pytest.mark.parametrize(
    "query",
    [
        "otolith AND (noise",
        "otolith[tiabb]",
        "otolith OR",
        "otolith[ti",
        "TS=otolith",
        "'otolith'/exp",
        "[mh otolith]",
        "TITLE-ABS-KEY(otolith)",
        "TI (otolith or noise)",
        "MH Vertigo+",
    ],
)
def test_a_mistake_in_a_query_stays_an_error(box, query):
    with pytest.raises(medphrase.QueryError) as strict:
        box.search(query)
    with pytest.raises(medphrase.QueryError) as auto:
        box.search(query, auto=True)
    assert auto.value.args == strict.value.args


def test_small_operators_join_keywords_but_not_the_words_of_a_question(box):
    assert set(found(box, "otosclerosis or divers")) == {3, 8}
    assert found(box, "tau not brainstem") == [11]
    assert found(box, "Does rest not help otolith repair after a blast?")[0] == 418


@pytest.mark.parametrize(
    ("text", "typo", "word"),
    [
        ("otoltih", "otoltih", "otolith"),
        ("Otosclorosys", "Otosclorosys", "Otosclerosis"),
        ("blastinjury", "blastinjury", "blast injury"),
        ("ototoxicity tinnitun", "tinnitun", "tinnitux"),  # by the other word, though `tinnitus` is commoner
        ("cohort vertgo", "vertgo", "vertigo"),  # which one abstract has
    ],
)
def test_a_correction_is_run_when_nothing_matches(box, text, typo, word):
    result = box.search(text, auto=True)
    assert (result.corrections, result.did_you_mean) == (({"from": typo, "to": word},), "")
    assert result.total == box.search(text.replace(typo, word)).total > 0
    assert f"{typo} to {word}" in result.interpretation


@pytest.mark.parametrize(
    ("text", "total", "offer"), [("vertgo", 1, "vertigo"), ("recieve", 1, "receive"), ("otoltih[ti]", 0, "otolith[ti]")]
)
def test_a_correction_is_offered_when_little_matches(box, text, total, offer):
    result = box.search(text, auto=True)
    assert (result.total, result.did_you_mean, len(result.corrections)) == (total, offer, 1)


@pytest.mark.parametrize("text", ["tinnitux", "tinnitux cohort", "PETS2", "NOIS", "diver", "dairy"])
def test_names_and_words_are_not_corrected(box, text):
    assert box.search(text, auto=True).corrections == ()


def test_an_exact_title_is_first_and_pages_agree(box):
    whole = box.search("tinnitus", auto=True, limit=100)
    assert whole.hits[0].pmid == "15"
    assert [hit.score for hit in whole.hits] == sorted((hit.score for hit in whole.hits), reverse=True)
    paged = [pmid for offset in range(0, 70, 7) for pmid in found(box, "tinnitus", offset=offset, limit=7)]
    assert paged == [int(hit.pmid) for hit in whole.hits]
    assert sorted(paged) == sorted(int(hit.pmid) for hit in box.search("tinnitus", limit=100).hits)


def test_a_filter_also_drops_the_paper_that_was_named(box):
    result = box.search(TITLE, auto=True, filters=["years:2011"])
    assert (result.total, result.hits, result.corrections) == (0, (), ())


@pytest.mark.parametrize("text", ["quillon d", "otoltih", "Does noise cause vertigo in divers?", TITLE])
def test_facets_themes_and_export_follow(box, text):
    results = [read(text, auto=True) for read in (box.search, box.facets, box.themes, box.export)]
    assert len({(each.total, each.translation, each.interpretation) for each in results}) == 1
    assert results[0].total


def test_a_large_library_is_counted_in_a_sample(papers, monkeypatch):
    monkeypatch.setattr(counts, "SAMPLE", 50)
    library = medphrase.open(papers, server="none")
    estimates = library._interpreter().counts.of_words(["tinnitus", "otolith", "zebra"])
    assert estimates == {"tinnitus": pytest.approx(63, rel=0.2), "otolith": 2, "zebra": 0}


def test_similar_is_not_misled_by_a_short_form(box):
    assert box.similar(20).hits[0].pmid == "22"


def test_a_word_of_another_abstract_is_shown(box):
    (highlight,) = box.search("acouphenes").hits[0].highlights
    assert highlight == medphrase.Highlight("other_abstract", "Les acouphènes.", ((4, 14),))


PIECES = 'tau|PET|Quillon|DJ|2019|et al.|or|not|and|TI|N3|Search|adj|(|)|[|]|"|“|*|?|:|;|/|.|,|-|#|$|&|50|é|½| | | '


@given(strategies.lists(strategies.sampled_from(PIECES.split("|")), max_size=10), strategies.sampled_from(["", " "]))
@settings(max_examples=80)
def test_only_a_query_can_be_a_mistake(papers, pieces, between):
    text = f"noise {between.join(pieces)}"
    with medphrase.open(papers, server="none") as library:
        assert is_boolean(text) or library.search(text, auto=True, limit=1).interpretation


def test_the_command(papers, run):
    place = "--library", papers, "--server", "none"
    result = json.loads(run("search", "--auto", "otoltih", "--json", *place).stdout)
    assert (result["total"], result["corrections"]) == (2, [{"from": "otoltih", "to": "otolith"}])
    assert run("search", "--auto", "quillon", "d", *place).stdout.startswith(
        "Read as the author quillon d.\n2 citations"
    )
    assert "--auto" in run("search", "otoltih", *place).stderr
    assert "--auto" not in run("search", "otoltih[ti]", *place).stderr
