"""What the searches of published reviews use, and how papers print them."""

import pytest

import medphrase
from medphrase import QueryError
from medphrase.query.pubmed import filters
from medphrase.query.pubmed.parser import parse
from medphrase.query.pubmed.strategy import read_lines
from medphrase.query.request import Request
from medphrase.search import unmatched
from support.medline import article, write

# A record's tree number, and its concepts' terms. The first term is the heading.
MESH = [
    ("C08", "Asthma"),
    ("C14", "Myocardial Infarction; Heart Attack|Cardiovascular Stroke"),
    ("C26", "Wounds and Injuries"),
    ("C04", "Head and Neck Neoplasms; Head and Neck Cancer"),
    ("C05", "Lung Neoplasms; Lung Cancer"),
    ("C01", "COVID-19"),
    ("C02", "Aortic Dissection; Aneurysm, Dissecting"),
    ("E01", "Magnetic Resonance Imaging; MRI"),
    ("E05", "Clinical Trials as Topic"),
    ("V03", "Clinical Trial"),
    ("V04", "Comparative Study"),
    ("N01", "Nursing Homes; Home, Nursing"),
    ("N02", "Home Nursing"),
    ("N04", "Workforce"),
    ("D27.505", "Analgesics"),
    ("D27.505.100", "Analgesics, Opioid"),
    ("D02", "Aspirin"),
    ("D02.100", "Aspirin Lookalike"),
    ("D08", "Poly(ADP-ribose) Polymerases"),
]
ACTIONS = "DescriptorUI\tDescriptorName\tPharmActionUI\tPharmActionName\nD16\tAspirin\tD14\tAnalgesics\n"
ACTIONS += "C1\tquokkadine\tD15\tAnalgesics, Opioid\n"


def indexed(pmid, title, *headings, kind="Journal Article", extra="", in_article="", **more):
    listed = "".join(
        f"<MeshHeading><DescriptorName>{name}</DescriptorName>"
        + (f"<QualifierName>{subheading}</QualifierName>" if subheading else "")
        + "</MeshHeading>"
        for name, _, subheading in (heading.partition("/") for heading in headings)
    )
    types = f"<PublicationTypeList><PublicationType>{kind}</PublicationType></PublicationTypeList>"
    in_citation = f"<MeshHeadingList>{listed}</MeshHeadingList>{extra}"
    return article(pmid, title, in_article=types + in_article, in_citation=in_citation, **more)


def status(name):
    return f"<PublicationStatus>{name}</PublicationStatus>"


RECORDS = [
    indexed(1, "Asthma in a child.", "Asthma/drug therapy", "Child", "Humans", in_data=status("ppublish")),
    indexed(2, "COPD and asthma: drug therapy.", "Asthma/diagnostic imaging", "Aged", "Animals"),
    indexed(3, "Trials.", "Clinical Trials as Topic", "Asthma/ultrasonography", "Infant, Newborn"),
    indexed(4, "Gout: a systematic review.", "Wounds and Injuries/metabolism", kind="Clinical Trial"),
    indexed(5, "Gout: a systematic literature review.", kind="Comparative Study").replace('"MEDLINE"', '"Publisher"'),
    indexed(6, "Pain.", "Aspirin", "Aneurysm, Dissecting", "Home Nursing", kind="Systematic Review"),
    indexed(7, "More pain.", "Aspirin Lookalike", "COVID-19", "Nursing Homes", "Workforce"),
    indexed(
        8,
        "Quokkas.",
        in_article="<Pagination><MedlinePgn>S101-9</MedlinePgn></Pagination><AuthorList><Author><LastName>X</LastName>"
        '<Identifier Source="ORCID">https://orcid.org/0000-0001-0002-000X</Identifier></Author></AuthorList>'
        "<DataBankList><DataBank><DataBankName>ClinicalTrials.gov</DataBankName><AccessionNumberList>"
        "<AccessionNumber>NCT00000008</AccessionNumber></AccessionNumberList></DataBank></DataBankList>"
        "<GrantList><Grant><GrantID>R01 CA100008-02</GrantID><Acronym>CA</Acronym><Agency>NCI NIH HHS</Agency>"
        "<Country>United States</Country></Grant><Grant><GrantID>MR/K8/1</GrantID><Agency>Pouch Trust</Agency>"
        "<Country>Australia</Country></Grant></GrantList>",
        extra="<MedlineJournalInfo><Country>England</Country></MedlineJournalInfo><ChemicalList><Chemical>"
        "<RegistryNumber>EC 1.2.3.4</RegistryNumber><NameOfSubstance>quokkadine</NameOfSubstance></Chemical>"
        "</ChemicalList><CitationSubset>AIM</CitationSubset>",
        in_data=status("aheadofprint") + '<ArticleIdList><ArticleId IdType="pmc">PMC8</ArticleId></ArticleIdList>',
        journal="Pouch and Burrow",
    )
    .replace("<PubDate>", "<Volume>88</Volume><Issue>8 Pt 2</Issue><PubDate>")
    .replace("<MedlineCitation ", '<MedlineCitation IndexingMethod="Automated" '),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("published")
    terms = "".join(
        f"D{record}\tM{record}.{number}\t{term}\t{'NY'[concept.startswith(term)]}\n"
        for record, (_, concepts) in enumerate(MESH)
        for number, concept in enumerate(concepts.split("|"))
        for term in concept.split("; ")
    )
    files = {
        "terms.tsv": f"DescriptorUI\tConceptUI\tTermName\tConceptPreferredTermYN\n{terms}",
        "trees.tsv": "DescriptorUI\ttree_location\n" + "".join(f"D{n}\t{tree}\n" for n, (tree, _) in enumerate(MESH)),
        "actions.tsv": ACTIONS,
    }
    for name, text in files.items():
        (place / name).write_text(text)
    vocabulary = [place / name for name in files]
    medphrase.index(write(place / "in.xml", *RECORDS), place / "library", vocabulary=vocabulary, workers=1)
    return place / "library"


@pytest.fixture(scope="module", params=["embedded", "server"])
def library(request, folder, open_on):
    return open_on(request.param, folder)


@pytest.fixture(scope="module")
def plan_of(folder):
    with medphrase.open(folder, server="none") as opened:
        yield lambda query, **scope: opened._plan(Request.of(query, scope))


HITS = {
    "asthma or copd": "123",
    "asthma and child[tiab]": "1",
    "asthma NOT (Animals[Mesh] not (Animals[Mesh] and Humans[Mesh]))": "13",
    "Asthma/drug therapy": "1",
    "asthma/dt": "1",
    '"Asthma/drug therapy"': "12",
    "asthma/us[mh] AND us[sh:noexp]": "23",
    "asthma/ra": "23",
    "Wounds and Injuries/secretion[mh]": "4",
    "nursing homes/manpower[mh]": "7",
    "clinical trials[mh]": "3",
    "Clinical Trial[mh]": "4",
    "comparative study[mh:noexp]": "5",
    "aneurysm, dissecting[mh] AND aortic dissection[mh]": "6",
    "home nursing[mh]": "6",
    "Health Care Category[mh]": "67",
    "nursing homes[mh]": "7",
    "COVID-19[Supplementary Concept]": "7",
    "systematic[sb] AND systematicreview[Filter]": "56",
    "allchild[Filter]": "13",
    "child[Filter]": "1",
    "alladult[Filter] AND aged[Filter] AND animal[Filter]": "2",
    "asthma Filters: Child: 6-12 years, Aged: 65+ years, Humans": "1",
    "y_900[Filter] AND Therapy/Broad[filter]": "34",
    "analgesics[pa]": "68",
    '"Analgesics, Opioid"[Pharmacological Action]': "8",
    "analgesics": "68",
    "88[vi] AND 8 pt 2[ip] AND S101[pg] AND s101-9[Pagination] AND england[pl] NOT 8[vi] NOT 101[pg]": "8",
    "ec 1.2.3.4[rn] AND 1.2.3.4[EC/RN Number] AND quokkadine[rn] NOT 0[rn]": "8",
    "CA100008[gr] AND R01 CA100008[gr] AND nci[gr] AND pouch trust[gr] AND MR/K8/1[gr] AND r01ca*[gr]": "8",
    "0000-0001-0002-000x[auid] AND orcid 000000010002000X[auid]": "8",
    "NCT00000008[si] AND clinicaltrials.gov[si] AND ClinicalTrials.gov/NCT00000008[si]": "8",
    "pubstatusaheadofprint AND indexingmethod_automated AND jsubsetaim AND pubmed pmc[sb]": "8",
    "pouch and burrow[ta] NOT hasstructuredabstract NOT hascorrectedrepublishedin NOT indexingmethod_manual": "8",
}


def test_hits(library):
    assert {query: "".join(sorted(hit.pmid for hit in library.search(query).hits)) for query in HITS} == HITS


def test_every_filter_runs(plan_of):
    for name in (*filters._SEARCHES, *filters.SUBSETS, *filters.NEWER_SUBSETS):
        assert plan_of(f"{name}[Filter]").translation == f"{name}[sb]"


@pytest.mark.parametrize(
    ("query", "translation", "warning"),
    [
        ("x or y and z", "(x OR y) AND z", None),
        ("x[ti] Or y[ti] and not z[ti]", "(x[ti] OR y[ti]) NOT z[ti]", None),
        ("x and y[tiab]", "x AND y[tiab]", "applies only to the words after it"),
        ("x and english[la]", "x AND english[la]", None),
        ("x not y", "x NOT y", "read as NOT"),
        ("x and/or y", "x OR y", "read as OR"),
        ("x OR not otherwise specified[ti]", 'x OR "not otherwise specified"[ti]', None),
        ("x[ti] OR signs and symptoms[ti]", 'x[ti] OR "signs and symptoms"[ti]', "searched as one term"),
        ("x or wounds and injuries[mh]", 'x OR "wounds and injuries"[mh]', "read as OR"),
        ("lung and cancer", "lung AND cancer", None),
        ("x OR head and neck cancer", 'x OR "Head and Neck Neoplasms"[mh] OR (head AND neck AND cancer)', None),
        ("head and neck cancer[ti]", '"head and neck cancer"[ti]', None),
        ("prevention and control[sh]", '"prevention and control"[sh]', None),
        ("x asthma/prevention and control y", 'x AND "asthma/prevention and control"[mh] AND y', None),
        ("wounds and injuries/su", '"wounds and injuries/surgery"[mh]', "read as in PubMed"),
        ("MRI/CT", "MRI/CT", "add [mh]"),
        ("heart attack[majr:noexp]", '"Myocardial Infarction"[majr:noexp]', None),
        ("cardiovascular stroke", '"Myocardial Infarction"[mh] OR (cardiovascular AND stroke)', None),
        ("clinical trials[mh]", '"Clinical Trials as Topic"[mh]', "not a heading in today's MeSH"),
        ("ri[sh]", '"radionuclide imaging"[sh] OR "diagnostic imaging"[sh]', "merged"),
        ("du[sh]", '"diagnostic use"[sh]', "dropped"),
        ("astma[mh]", "astma[mh]", 'The nearest is `Asthma`'),
        ("miocardial infarctoin[majr]", '"miocardial infarctoin"[majr]', 'The nearest is `Myocardial Infarction`'),
        ("comparitive study[pt]", '"comparitive study"[pt]', 'The nearest is `Comparative Study`'),
        ("Poly(ADP-ribose) Polymerases[mh]", '"Poly (ADP-ribose) Polymerases"[mh]', None),
        ("exp Asthma [mesh]", "Asthma[mh]", "`exp`"),
        ('(x OR "y z" OR w[ab])[ti]', 'x[ti] OR "y z"[ti] OR w[ab]', "each term inside"),
        ('x y"[ti] OR "z w[ti] OR "v"[ti]', '"x y"[ti] OR "z w"[ti] OR "v"[ti]', "no partner"),
        ('"x y[ti]" OR z', '"x y"[ti] OR z', "no partner"),
        ('""x y""[ti]', '"x y"[ti]', None),
        ('"x OR y"[ti]', '"x OR y"[ti]', "one phrase"),
        ('"hearing aid"*[ti]', '"hearing aid*"[ti]', "moved inside"),
        ("(x OR y)* AND z[ti]/", "(x OR y) AND z[ti]", "stray `*`"),
        ("tumo?r[ti] OR random$[ab]", "tumo*r[ti] OR random*[ab]", "only wildcard"),
        ("ear*[ti]", "ear*[ti]", "four letters"),
        ("x[ti] OR y[ti] z[ti]", "(x[ti] OR y[ti]) AND z[ti]", "no operator between `y[ti]` and `z[ti]`"),
        ('x (tiab) OR y{Title/Abstract} OR "z (mesh)"', 'x[tiab] OR y[tiab] OR "z (mesh)"', "read as the tag"),
        ('2010 to 2020[dp] OR "2021"[dp] : "present"[dp]', "2010:2020[dp] OR 2021:3000[dp]", None),
        ('2016/04/08 00:00:"3000/01/01 05:00"[Date - Publication]', "2016/04/08:3000/01/01[dp]", None),
        ("adverse effect[sh]", '"adverse effect"[sh]', "The nearest is `adverse effects`"),
        ("aspirin[pa]", "aspirin[pa]", "takes a class"),
        ("opioid analgesic drugs[pa]", '"opioid analgesic drugs"[pa]', 'The nearest is `Analgesics, Opioid`'),
        ("x[tt]", "x[tiab]", "vernacular"),
        ('"0001/01/01"[PDAT] : "2015"[PDAT]', "0001/01/01:2015[dp]", None),
        ("Search: x OR y Sort by: Most Recent", "x OR y", None),
        ("Population: (x OR y)", "x OR y", "label"),
        ("x OR y[ab] Field: Title", "x[ti] OR y[ab]", None),
        ("detection limits: x", "detection AND limits: AND x", None),
        ('"x Filters: y"', '"x Filters: y"', None),
        (
            "x OR y Filters: Clinical Trial, Phase II, Review, in the last 5 years, English, French Sort by: Journal",
            '(x OR y) AND (clinicaltrialphaseii[sb] OR review[sb]) AND "last 5 years"[dp] '
            "AND (english[sb] OR french[sb])",
            None,
        ),
        (
            "x[ti] Sort by: Relevance Filters: Publication date from 2000/01/01 to 2010/12/31; Child: birth-18 years",
            "x[ti] AND 2000/01/01:2010/12/31[dp] AND allchild[sb]",
            None,
        ),
        ("x Limits: All Adult: 19+ years, from 2010", "x AND alladult[sb] AND 2010:3000[dp]", None),
    ],
)  # fmt: skip
def test_how_a_query_is_read(plan_of, query, translation, warning):
    plan = plan_of(query)
    assert plan.translation == translation
    assert warning in plan.warnings[0] if warning else plan.warnings == ()


@pytest.mark.parametrize(
    ("query", "place", "reason"),
    [
        ("x OR 'gout'/exp", "/exp", "Embase's syntax"),
        ("‘gouty arthritis’/de", "/de", "Embase's syntax"),
        ("'gouty arthritis':ti,ab", ":ti", "Embase's syntax"),
        ("x AND [english]/lim", "[eng", "Embase's syntax"),
        ("MeSH descriptor: [Gout] explode all trees", "MeSH", "Cochrane Library's syntax"),
        ('x OR [mh "Gout"]', "[mh", "Cochrane"),
        ("(gout or tophi):ti,ab,kw", ":ti", "Cochrane"),
        ("gout NEXT attack*", "NEXT", "Cochrane"),
        ("gout near/3 attack", "near", "Cochrane"),
        ('(MH "Gout+")', "MH", "CINAHL"),
        ("TI gout OR AB gout", "TI", "CINAHL"),
        ("x OR AB (gout or tophi)", "AB", "CINAHL"),
        ("gout N3 attack", "N3", "CINAHL"),
        ("gout* w2 (x OR y)", "w2", "CINAHL"),
        ("S1 AND S2", "S1", "CINAHL"),
        ("x AND TS=(gout)", "TS", "Web of Science"),
        ("TOPIC: (gout)", "TOPIC", "Web of Science"),
        ("TITLE-ABS-KEY(gout)", "TITLE", "Scopus"),
        ("x Filters: Humans, Free full text", "Free", "which articles have links"),
        ("x Filters: Nonsense", "Non", "not supported"),
        ("x Sort by: Most Recent AND y", "Most", "can't follow"),
        ("x AND loattrfree", "loattr", "not supported"),
        ("x AND pubstatusnihms", "pubs", "not supported"),
        ('x y" OR "z"[ti]', '" OR', "no partner"),
        ("analg*[pa]", "analg", "no wildcard"),
    ],
)
def test_a_refusal_names_the_place_and_the_system(plan_of, query, place, reason):
    with pytest.raises(QueryError, match=reason) as refusal:
        plan_of(query)
    assert refusal.value.position == query.index(place)


@pytest.mark.parametrize(
    "query",
    [
        *("AB blood group", "stage N2 cancer", "T1 N0 tumours", "plasma N3 fatty acids", "N2 fixation", "MM cells"),
        *("liver/de[mh]", '"TS=x" OR "gout N3 attack"', "near infrared", "TI ratio[tiab]", "x[mh:noexp]", "S1 cortex"),
        *("influenza N1 antigen", "x OR N2 OR N3", "multiple myeloma (MM)", "(x) AND N2 (y)", "MeSH descriptors"),
    ],
)  # fmt: skip
def test_words_that_only_look_like_another_system_pass(query):
    assert parse(query)[1] == []


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("#3 Search #1 AND #2\n#2 Search c[ti]\n#1 Search a[ti] OR b[ti]", None),
        ("# 1 a[ti] OR b[ti]\n# 2 c[ti]\n# 3 # 1 AND # 2", None),
        ("#1\tAdd\tSearch a[ti] OR b[ti]\t1204\t09:10:11\n#2\tSearch c[ti]\t7\n#3\tAdd\tSearch #1 AND #2", None),
        ("#1 Search a[ti] OR b[ti]\n#2 c[ti]\n#3 #1 AND #2", "`Search` at the start of line 1"),
        ("Search 1: a[ti] OR b[ti]\nSearch 2: c[ti]\nSearch 3: 1 and 2", None),
        ("(1) a[ti] OR b[ti] (n = 12)\n(2) c[ti] 1,204 results\n(3) and/1-2 [5]", None),
        ("| # | Query | Hits |\n|---|---|---|\n| 1 | a[ti] OR b[ti] | 12 |\n|2|c[ti]|3|\n|3|#1 AND #2|1|", "before"),
        ("#1 a[ti] OR b[ti] 1,204\n#2 c[ti] 77\n#3 #1 AND #2 2", "taken for its count"),
        ("#1\na[ti] OR b[ti]\n1,204\n#2\nc[ti]\n77\n#3\n#1 AND #2\n9", "taken for its count"),
        ("1. a[ti] OR b[ti]\nResults: 12\n2. c[ti]Total references = 1551\n1 AND 2", None),
        ("1. Disease: ears\na[ti] OR b[ti]\n2. Test: x\nc[ti]\nSearch combination\n1 AND 2", "title of line 1"),
        ("1. a[ti] or\nb[ti]\n\nDrugs\n2. c[ti]\nFinal search: #1 AND #2", "`Drugs` has no number"),
        ("#1 Population: a[ti] OR b[ti]\n#2 c[ti]\n#3 1 AND 2", "label"),
        ('Search,Query,Items found\n#3,"Search #1 AND #2",1\n#2,Search c[ti],7\n#1,Search a[ti] OR b[ti],9', "before"),
        ("```\n12,a[ti] OR b[ti],1\n77,c[ti],2\n9,#1 AND #2,3\n```", None),
        ("1;a[ti] OR b[ti];12\n2;c[ti];3\n3;#1 AND #2;1", None),
        ('"1"\t"a[ti] OR b[ti]"\n"2"\t"c[ti]"\n"3"\t"1 AND 2"', None),
        ("#1\tDisease\ta[ti] OR b[ti]\t12\n#2\tTest\tc[ti]\t3\n#3\t\t#1 AND #2\t1", "column with `Test`"),
        ("#1 a[ti] OR b[ti]; #2 c[ti]; #3 #1 AND #2", None),
        ("1. a[ti] OR b[ti] 2. c[ti] 3. 1 AND 2.", None),
        ("1- a[ti] OR b[ti]\n2- c[ti]\n3- Combine search 1 and search 2", None),
        ("1# a[ti] OR b[ti]\n2# c[ti]\n3# 1# AND 2#", None),
        ("PubMed search strategy\n• a[ti] OR b[ti]\n• c[ti]\n• #1 AND #2", "left out as a title"),
        ("PubMed:\na[ti] OR b[ti]\nc[ti]\n1 and 2", "`PubMed:` was left out"),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_a_strategy_is_read_as_papers_print_it(text, warning):
    lines, warnings = read_lines(text)
    assert [query.upper() for query in lines.values()] == ["A[TI] OR B[TI]", "C[TI]", "#1 AND #2"]
    assert list(lines) == [1, 2, 3]
    assert warning in warnings[0] if warning else warnings == []


@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("a OR b\nAND\nc OR d\nNOT\ne OR f", "((a OR b) AND (c OR d)) NOT (e OR f)"),
        ("(a OR b\nAND\nc) OR d", "((a OR b) AND c) OR d"),
        ("#1 Search a Sort by: Best Match\nFilters: Male\n#2 Search b\n#3 Search #1OR#2", "(a AND male[sb]) OR b"),
        ("1. a\n2. b\n3. (1 OR 2) AND c", "(a OR b) AND c"),
        ("1. a[ti]\n2. b[ti]\n3. c\n4. or/1,2-3", "a[ti] OR b[ti] OR c"),
        ('1\t"a b"\t12\n2\t"c"\t3\n3\tOR #1-#2\t9', '"a b" OR "c"'),
        ("1. a[ti]\n2. limit 1 to (english language and humans)", "a[ti] AND english[sb] AND humans[sb]"),
        ("1. a, Filters: Male\n2. Filters: Review\nLimited to 2001", "a AND male[sb] AND review[sb] AND 2001:2001[dp]"),
        ('#1"a"[ti] (Filters: Books and Documents)', '"a"[ti] AND booksanddocuments[sb]'),
        ("a[ti] OR hearing\nloss[ti] OR b[ti]", 'a[ti] OR "hearing loss"[ti] OR b[ti]'),
        ("#1 Search Engine[mh]", '"Search Engine"[mh]'),
        ('a"[ti]\n"b"[ti]\n#1 OR 2', 'a[ti] OR "b"[ti]'),
    ],
)  # fmt: skip
def test_the_search_of_a_strategy(plan_of, text, translation):
    plan = plan_of("", strategy=text)
    assert plan.translation == translation
    assert not any("makes no use" in warning for warning in plan.warnings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1. (gout\n2. 'tophus'/exp\n3. #1 OR #2", "line 2 .* Embase"),
        ("S1 gout\nS2 tophi\nS3 S1 OR S2", "line 1 .* CINAHL"),
        ("#1 gout\n#2 tophi\n#3 {or #1-#2}", "line 3 .* Cochrane"),
        ("1. a\n2. b\n3. #1 to #2", "line 3 .* range of lines"),
        ("A. a[ti]\nB. b[ti]\nC. A AND B", "letters for numbers"),
        ("1a. a[ti]\n1b. b[ti]\n2. 1a AND 1b", "letters for numbers"),
        ("1. a\n2. (#1 OR b)[ti]", "line 2 .* takes no tag"),
    ],
)
def test_a_strategy_that_would_be_misread_is_refused(plan_of, text, message):
    with pytest.raises(medphrase.UsageError, match=message):
        plan_of("", strategy=text)


@pytest.mark.parametrize("sample", [2, 100])
def test_terms_and_lines_that_find_nothing_are_named(library, monkeypatch, sample):
    monkeypatch.setattr(unmatched, "_SAMPLE", sample)
    lines = "1. gout wombat OR quokkas[ti] OR heart attack\n2. numbat[ti] OR workforce/ge[mh]\n3. #1 OR #2"
    assert library.search(strategy=lines).warnings == (
        "No citation in the library was found for `wombat`, `heart attack`, `numbat[ti]`, `workforce/ge[mh]`.",
        "No citation was found for line #2.",
    )
    assert library.search("gout AND quokkas").warnings == ()


def test_a_tag_whose_data_is_missing_says_so(library, tmp_path):
    assert "can't be told for 6 citation(s)" in library.search("pubstatusaheadofprint").warnings[0]
    medphrase.index(write(tmp_path / "in.xml", *RECORDS), tmp_path / "library", workers=1)
    with medphrase.open(tmp_path / "library") as plain:
        assert "No pharmacological actions are loaded" in plain.search("analgesics[pa]").warnings[0]
        assert plain.search("Asthma/drug therapy OR wounds and injuries[mh]").total == 2


@pytest.mark.parametrize(
    ("query", "warning"),
    [
        ("Asthma/dt", "If the search is Ovid's, give --dialect ovid"),
        ("2012*.ed.", "For an update, use `dt`"),
        ("Asthma/du[mh]", "Newer ones have `Asthma` without it."),
    ],
)
def test_a_reading_that_may_lose_or_gain_papers_unseen_is_warned_of(plan_of, query, warning):
    assert warning in " ".join(plan_of(query).warnings)


def test_the_report_names_a_heading_that_was_searched_under_another_name(folder):
    with medphrase.open(folder, server="none") as library:
        report = library.search("Aneurysm, Dissecting/ or Asthma/", report=True).report
    assert report.endswith("`Aneurysm, Dissecting` was searched under its name in MeSH, `Aortic Dissection`.\n")


def test_what_is_no_query_is_refused_with_advice(plan_of):
    with pytest.raises(medphrase.QueryError, match="as --dsl"):
        plan_of('{"match": {"title": "asthma"}}')
    with pytest.raises(medphrase.UsageError, match="Give the query that it was found with"):
        plan_of("", theme="asthma")
