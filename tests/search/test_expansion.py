"""`expand`, `search --expand` and `similar`, on both engines."""

import json

import pytest

import medphrase
from support.medline import article, plain_article, write

TERMS = {
    ("D009203", "M1"): ["Myocardial Infarction", "Infarction, Myocardial", "Heart Attack", "Stroke, Cardiovascular"],
    ("D056988", "M2"): ["Anterior Wall Myocardial Infarction"],
    ("D012770", "M3"): ["Shock, Cardiogenic"],
    ("D001241", "M4"): ["Aspirin", "Acetylsalicylic Acid"],
    ("D001241", "M5"): ["Ecotrin"],
    ("D009369", "M6"): ["Neoplasms", "Tumors"],
    ("D900001", "M7"): ["Gill Neoplasms"],
    ("D900001", "M8"): ["Gill Cancer", "Cancer of the Gill"],
    ("D900001", "M9"): ["Gill Sarcoma"],
    ("D003328", "M10"): ["Coronary Thrombosis"],
}
TREES = {"D009203": "C14.280", "D056988": "C14.280.1", "D012770": "C14.280.2", "D001241": "D02.1", "D009369": "C04"}
TREES |= {"D900001": "C04.1", "D003328": "C14.280.2.1.1"}
CITATIONS = {
    1: ("Aspirin after a heart attack.", "Troponin release fell with aspirin in patients after a heart attack."),
    2: ("Aspirin in myocardial infarction.", "Myocardial infarction (MI) in patients raised troponin release."),
    3: ("Acetylsalicylic acid and heart attacks.", "Heart attacks were fewer, as was troponin release."),
    4: ("Aspirin after MI.", "Survivors of MI took aspirin."),
    5: ("Aspirin in cardiogenic shock.", "Cardiogenic shock was treated."),
    6: ("Aspirin for coronary thrombosis.", "Coronary thrombosis in patients from Zanzibar."),
    7: ("Coronary thrombosis and aspirin.", "Coronary thrombosis was rarer."),
    8: ("Coronary thrombosis before a heart attack.", "Coronary thrombosis leads to a heart attack."),
    9: ("Ecotrin for coronary thrombosis.", "Coronary thrombosis in patients."),
    10: ("Aspirin and heart attack in mice.", "Troponin release in mice.", ["Myocardial Infarction"]),
    11: ("A pump that fails.", "Aspirin was given.", ["Shock, Cardiogenic"]),
    12: ("Troponin release in athletes.", "Troponin release follows a marathon."),
    13: ("Heart attack and myocardial infarction.", "A myocardial infarction (MI) is a heart attack."),
    20: ("Tumour growth.", "Tumour growth was slow."),
    21: ("Tumor growth.", "Tumor growth was fast."),
    22: ("Tumour growth again.", "Tumour growth and tumor growth."),
    23: ("Xylophones.", ""),
    **dict.fromkeys((30, 31, 32), ("Gill cancer.", "")),
    33: ("Gill sarcoma.", ""),
    **{
        pmid: (f"Aspirin for headache in group {pmid}.", "Patients with tension headache slept better.")
        for pmid in range(100, 130)
    },
}
QUERY = '"heart attack"[tiab] AND aspirin[tiab]'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("expansion")
    rows = (
        f"{record}\t{concept}\t{term}\t{'NY'[not at]}\n"
        for (record, concept), terms in TERMS.items()
        for at, term in enumerate(terms)
    )
    (place / "terms.tsv").write_text("DescriptorUI\tConceptUI\tTermName\tConceptPreferredTermYN\n" + "".join(rows))
    (place / "trees.tsv").write_text("DescriptorUI\ttree_location\n" + "".join(f"{a}\t{b}\n" for a, b in TREES.items()))
    articles = (plain_article(pmid, *row[:2], mesh=row[2] if row[2:] else ()) for pmid, row in CITATIONS.items())
    vocabulary = [place / "terms.tsv", place / "trees.tsv"]
    medphrase.index(write(place / "all.xml", *articles), place / "library", vocabulary=vocabulary, workers=1)
    return place / "library"


@pytest.fixture(scope="module")
def embedded(folder):
    return medphrase.open(folder, server="none")


@pytest.fixture(scope="module", params=["embedded", "server"])
def library(request, folder, open_on):
    return open_on(request.param, folder)


def ranked(library, query, **options):
    return [int(hit.pmid) for hit in library.search(query, **{"limit": 100} | options).hits]


def found(library, query, **options):
    return set(ranked(library, query, **options))


def rows(result):
    return {row.text.lower(): (row.concept, row.kind, row.adds) for row in result.suggestions}


def test_each_concept_gets_each_kind_with_what_it_adds(library):
    result = library.expand(QUERY)
    assert (
        rows(result).items()
        >= {
            "heart attacks": ("heart attack", "variant", 0),
            "myocardial infarction": ("heart attack", "synonym", 1),
            "cardiovascular stroke": ("heart attack", "synonym", 0),
            "mi": ("heart attack", "abbreviation", 2),
            "cardiogenic shock": ("heart attack", "narrower", 2),
            "anterior wall myocardial infarction": ("heart attack", "narrower", 0),
            "coronary thrombosis": ("heart attack", "related", 2),
            "acetylsalicylic acid": ("aspirin", "synonym", 0),
        }.items()
    )
    assert not {"heart attack", "aspirin", "infarction, myocardial"} & rows(result).keys()
    assert (result.total, result.expanded_total) == (2, 4)
    assert found(library, result.query) == {1, 2, 3, 10}


def test_a_repeated_concept_is_widened_everywhere(embedded):
    twice = embedded.expand("(heart attack[ti] AND mice[ti]) OR (heart attack[ti] AND aspirin[ti])")
    assert found(embedded, twice.query) == found(
        embedded, embedded.expand("heart attack[ti] AND (mice[ti] OR aspirin[ti])").query
    )


@pytest.mark.parametrize("limit", ["humans[mh]", '"Myocardial Infarction/surgery"[mh]'])
def test_limits_are_left_alone(embedded, limit):
    result = embedded.expand(f"aspirin[ti] AND {limit}")
    assert ({each.concept for each in result.suggestions}, result.query.endswith(f" AND {limit}")) == (
        {"aspirin"},
        True,
    )


def test_a_lone_star_is_not_sent_to_pubmed(embedded):
    assert "*" not in embedded.expand("*", phrases=["aspirin"]).query


def test_a_small_operator_in_a_tagged_phrase_is_pointed_out(embedded):
    assert "one phrase" in embedded.search("aspirin or mice[ti]").warnings[0]


def test_engines_agree(library, embedded):
    assert library.expand(QUERY, seeds=[6, 9]) == embedded.expand(QUERY, seeds=[6, 9])


@pytest.mark.parametrize(
    "query",
    [
        QUERY,
        "aspirin for heart attack NOT mice",
        "(heart attack[ti] OR headache[ti]) AND acetylsalicylic acid",
        "(MI AND aspirin[ti]) OR tumour[ti] OR (coronary thrombosis NOT aspirin)",
        "Myocardial Infarction[mh:noexp] AND 2019[dp]",
        "(heart attack[ti] AND aspirin[ti]) OR (heart attack[ti] AND thrombosis[ti])",
    ],
)
def test_adds_is_exact_and_no_hit_is_lost(embedded, query):
    before, result = found(embedded, query), embedded.expand(query)
    assert result.total == len(before) and result.suggestions
    assert found(embedded, result.query) >= before
    for row in result.suggestions:
        after = found(embedded, embedded.expand(query, accept=row.text).query)
        assert after >= before and len(after) == len(before) + row.adds, row


@pytest.mark.parametrize(
    ("query", "concepts"),
    [
        ("aspirin for heart attack", {"aspirin", "heart attack"}),
        ("(heart attack OR tumors) AND aspirin", {"heart attack OR tumors", "aspirin"}),
        ("aspirin NOT heart attack", {"aspirin"}),
        ("aspirin[au] OR 1[pmid]", set()),
    ],
)
def test_concepts(library, query, concepts):
    assert {row.concept for row in library.expand(query).suggestions} == concepts


def test_the_query_keeps_fields_and_what_is_under_not(embedded):
    result = embedded.expand("heart attack[ti] NOT aspirin", accept=["MI", "shock, cardiogenic"])
    assert result.query == '("heart attack"[ti] OR "MI"[ti] OR "Cardiogenic Shock"[ti]) NOT aspirin'


def test_a_short_form_gets_its_long_form_and_a_spelling_its_other(library):
    assert rows(library.expand("MI[tiab]"))["myocardial infarction"] == ("MI", "abbreviation", 0)
    assert rows(library.expand('"tumour growth"'))["tumor growth"] == ("tumour growth", "variant", 1)


def test_keyphrases_become_words(library):
    scope = {"phrases": ["tumour growth"], "without_phrases": ["tension headache"]}
    result = library.expand("growth", accept_kinds="narrower", **scope)
    assert "[kp]" not in result.query and "no keyphrases" in result.warnings[-1]
    assert found(library, result.query) >= found(library, "growth", **scope) == {20, 21, 22}


def test_seeds_get_cheap_real_terms_for_each_concept_that_they_fail(library):
    result = library.expand(QUERY, seeds=[1, "6", 9, 999, 6], accept_kinds=["seed"])
    assert (result.seeds.found, result.seeds.missed, result.seeds.not_in_library) == (("1",), ("6", "9"), ("999",))
    proposed = {row.text.lower(): (row.concept, row.finds) for row in result.suggestions if row.kind == "seed"}
    assert proposed == {"coronary thrombosis": ("heart attack", ("6", "9")), "ecotrin": ("aspirin", ("9",))}
    assert found(library, result.query) == {1, 6, 7, 9, 10}


def test_seeds_that_the_expanded_query_misses_are_named(embedded):
    assert embedded.expand(QUERY, seeds=[1, 2, 6, 9], accept_kinds=["seed"]).warnings == ()
    (warning,) = embedded.expand(QUERY, seeds=[1, 2, 6, 9]).warnings  # a synonym finds 2
    assert "still misses the seeds 6, 9." in warning


def test_a_headings_usual_name_is_a_synonym(library):
    result = library.expand('"Gill Neoplasms"[mh]')
    kinds = {text: kind for text, (_, kind, _) in rows(result).items()}
    assert kinds.items() >= {"gill cancer": "synonym", "cancer of the gill": "synonym"}.items()
    assert kinds["gill sarcoma"] == "related" and found(library, result.query) == {30, 31, 32}
    assert rows(library.expand("gill sarcoma[tiab]"))["gill cancer"][1] == "related"


@pytest.mark.parametrize(("option", "as_tag"), [("filters", 2), ("without_filters", 3)])
def test_the_total_with_a_filter_is_that_of_search(tmp_path, option, as_tag):
    author = "<AuthorList><Author><LastName>{}</LastName><Initials>A</Initials></Author></AuthorList>"
    names = enumerate(["Müller", "Muller", "Smith"], 1)
    file = write(
        tmp_path / "a.xml", *(article(pmid, "Otters.", in_article=author.format(name)) for pmid, name in names)
    )
    medphrase.index(file, tmp_path / "library", workers=1)
    library, scope = medphrase.open(tmp_path / "library", server="none"), {option: ["authors:Müller A"]}
    result = library.expand("otters", **scope)
    assert result.total == library.search("otters", **scope).total != as_tag
    assert result.expanded_total == library.search(result.query).total == as_tag
    assert f"from {result.total} to {as_tag}" in result.warnings[-2]
    assert found(library, result.query) >= found(library, "otters", **scope)


def test_a_seed_that_a_limit_shuts_out_is_named(embedded):
    result = embedded.expand("heart attack NOT mice", seeds=[10])
    assert result.seeds.missed == ("10",) and "No term finds the seeds 10" in result.warnings[-1]
    assert all(row.kind != "seed" for row in result.suggestions)


@pytest.mark.parametrize(
    "content",
    [
        b"1\r\n6\r\n",
        "1, 6".encode("utf-16"),
        b"\xef\xbb\xbfPMID: 1 # the trial\n\nhttps://pubmed.ncbi.nlm.nih.gov/6/",
        b"1[pmid] OR 6[pmid]",
        b'Title,PMID,Year\n"A, b",1,2019\nC,6,2020\nD,,2021\n',
        b"PMID- 1\nTI  - A title.\n\nPMID- 6\nTI  - Another.\n",
    ],
)
def test_seed_files(embedded, tmp_path, content):
    (tmp_path / "seeds").write_bytes(content)
    seeds = embedded.expand(QUERY, seeds=tmp_path / "seeds").seeds
    assert (seeds.found, seeds.missed, seeds.not_in_library) == (("1",), ("6",), ())


def test_expand_and_search_report_seeds_alike(embedded):
    seeds = ["6", "10.1000/none", "1", "999"]
    report = embedded.expand(QUERY, seeds=seeds).seeds
    assert report == embedded.search(QUERY, seeds=seeds).seeds and report.not_in_library == ("999", "10.1000/none")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["expand", QUERY, "--accept", "myocardial infraction"], 2, "Did you mean 'myocardial infarction'"),
        (["expand", QUERY, "--seeds", "absent"], 1, "Check the path"),
        (["expand", QUERY, "--seeds", "prose"], 1, "line 2: 'Smith' is not a PMID"),
        (["expand", QUERY, "--seeds", "empty"], 1, "holds no PMID"),
        (["expand", " AND ".join(f"w{number}" for number in range(21))], 2, "up to 20 concepts"),
        (["similar", "999"], 1, "PMID 999 is not in the library"),
        (["similar", "abc"], 2, "not a PMID"),
    ],
)
def test_bad_calls(run, folder, tmp_path, arguments, status, message):
    (tmp_path / "prose").write_text("1\nSmith 2019")
    (tmp_path / "empty").write_text("")
    result = run(*arguments, "--library", folder, "--server", "none")
    assert result.exit_code == status and message in result.stderr


def test_index_names_a_new_vocabulary(run, tmp_path):
    (tmp_path / "terms.txt").write_text("river otters\n")
    file = write(tmp_path / "a.xml", article(1, "River otters."))
    assert "vocabulary is now terms.txt." in run("index", file, "--vocabulary", "terms.txt", "--workers", 1).stdout


def test_commands(run, folder, embedded):
    place = "--library", folder, "--server", "none"
    result = json.loads(run("expand", QUERY, "--json", *place).stdout)
    assert result["seeds"] == {"found": [], "missed": [], "not_in_library": []}
    assert run("expand", QUERY, *place).stdout.splitlines()[-1] == result["query"] == embedded.expand(QUERY).query
    assert "PMID 22" in run("similar", 20, *place).stdout


def test_feedback_keeps_a_boolean_querys_hits_and_pages(library):
    whole = library.search("aspirin NOT mice", expand=True, limit=100)
    pmids, scores = [int(hit.pmid) for hit in whole.hits], [hit.score for hit in whole.hits]
    assert set(pmids) == found(library, "aspirin NOT mice") and whole.total == len(pmids)
    assert scores == sorted(scores, reverse=True)
    pages = [ranked(library, "aspirin NOT mice", expand=True, limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [pmid for page in pages for pmid in page] == pmids[:9]
    assert ranked(library, "unheard", expand=True) == [] and len(ranked(library, "*", expand=True)) == len(CITATIONS)


def test_feedback_on_prose_finds_what_lacks_its_words(library):
    plain, wider = ranked(library, "heart attack", any=True), ranked(library, "heart attack", any=True, expand=True)
    assert set(wider[:5]) == set(plain) == {1, 3, 8, 10, 13}
    assert wider.index(12) < wider.index(100)
    (run,) = library.rankings({"q": "heart attack"}, any=True, expand=True, limit=100)
    assert [int(pmid) for pmid, _ in run.hits] == wider


def test_feedback_keeps_the_best_answer_first_and_keeps_to_filters(library):
    assert ranked(library, "aspirin headache Zanzibar", any=True, expand=True)[0] == 6
    assert 12 not in found(library, "heart attack", any=True, expand=True, without_phrases=["troponin release"])


def test_feedback_on_prose_keeps_an_excluded_row_out(library):
    wider = found(library, "heart attack", any=True, expand=True)
    headed = found(library, "*", filters=["mesh:Myocardial Infarction"])
    rest = found(library, "heart attack", any=True, expand=True, without_filters=["mesh:Myocardial Infarction"])
    assert 10 in wider & headed and {1, 12} <= rest and not rest & headed


def test_accepted_suggestions_may_come_from_a_generator(embedded):
    wanted = embedded.expand("heart attack", accept=["MI"], accept_kinds=["narrower"])
    assert embedded.expand("heart attack", accept=iter(["MI"]), accept_kinds=iter(["narrower"])) == wanted


def test_required_phrases_may_come_from_a_generator(embedded):
    wanted = found(embedded, "aspirin", phrases=["troponin release"])
    assert found(embedded, "aspirin", phrases=iter(["troponin release"])) == wanted < found(embedded, "aspirin")


@pytest.mark.parametrize("call", ["search", "facets", "themes", "expand", "export", "query_clause", "rankings"])
def test_a_misspelt_argument_is_refused(embedded, call):
    with pytest.raises(TypeError, match="'phrase'"):
        getattr(embedded, call)({"q": "aspirin"} if call == "rankings" else "aspirin", phrase=["troponin release"])


def test_similar(library):
    hits = [int(hit.pmid) for hit in library.similar(7).hits]
    assert set(hits[:3]) == {6, 8, 9} and 7 not in hits
    assert library.similar("23").total == 0
