"""The block that a reviewer would write: headings, truncation, a class's drugs, evidence for seeds, and strategies."""

from pathlib import Path

import pytest

import medphrase
from support.medline import plain_article, write

BLOCKERS, ANTIPSYCHOTICS = "Adrenergic beta-Antagonists", "Antipsychotic Agents"
OLOLS = [f"{first}{second}olol" for first in ("Ba", "Ce", "Di", "Fo", "Gu") for second in ("lp", "mt", "nd", "rs", "x")]
MESH = {  # a heading's tree number, and each of its concepts with its terms
    "Hypertension": ("C14.907.489", ["Hypertension", "Blood Pressure, High"]),
    "Diabetes Mellitus": ("C19.246", ["Diabetes Mellitus"]),
    "Diabetes Insipidus": ("C19.700.159", ["Diabetes Insipidus"]),
    "Aged": ("M01.060.116.100", ["Aged", "Elderly"]),
    "Cataract": ("C11.510.245", ["Cataract"]),
    "Cataract Extraction": ("E04.540.825", ["Cataract Extraction"]),
    "Myocardial Infarction": ("C14.280.647", ["Myocardial Infarction", "Heart Attack"]),
    BLOCKERS: ("D27.505.519.625.050", [BLOCKERS, "beta-Blockers, Adrenergic"]),
    ANTIPSYCHOTICS: ("D27.505.696.277.950", [ANTIPSYCHOTICS, "Antipsychotics", "Neuroleptics"]),
    "Serotonin Agonists": ("D27.505.519.625.850", ["Serotonin Agonists"]),
    "Propranolol": ("D02.1", ["Propranolol"], ["Inderal"]),
    "Metoprolol": ("D02.2", ["Metoprolol"], ["Lopressor"], ["Calm"]),
    "Saltpetre": ("D02.3", ["Saltpetre"]),
    "Clozapine": ("D03.1", ["Clozapine"], ["Clozaril"]),
    "Quetiapine Fumarate": ("D03.2", ["Quetiapine Fumarate"]),
    "Haloperidol": ("D03.3", ["Haloperidol"]),
    "Tryptamines": ("D03.4", ["Tryptamines"], ["Triptans"]),
    "Melatonin": ("D03.4.1", ["Melatonin"]),
    "Sumatriptan": ("D03.4.2", ["Sumatriptan"], ["Imigran"]),
    "Rizatriptan": ("D03.5", ["Rizatriptan"]),
    **{name: (f"D04.{number}", [name]) for number, name in enumerate(OLOLS)},
}
ACTIONS = {
    BLOCKERS: ["Propranolol", "Metoprolol", "Saltpetre", *OLOLS],
    ANTIPSYCHOTICS: ["Clozapine", "Quetiapine Fumarate", "Haloperidol"],
    "Serotonin Agonists": ["Sumatriptan", "Rizatriptan"],
}
CITATIONS = {
    1: ("High blood pressure in otters.", "", ["Hypertension"]),
    2: ("Hypertensive voles.", "", ["Hypertension"]),
    4: ("Hypertension in voles.", "", []),
    3: ("A tight collar.", "", ["Hypertension", "Aged"]),
    **{pmid: ("Diabetes in diabetic otters.", "", ["Diabetes Mellitus"]) for pmid in (10, 11, 12)},
    13: ("Diabetes insipidus.", "", ["Diabetes Insipidus"]),
    14: ("Diabetic voles with high blood pressure.", "", ["Aged"]),
    20: ("Beta blockers such as propranolol and metoprolol.", "", [BLOCKERS]),
    21: ("A beta blocker, like propranolol or metoprolol.", "Beta blockers work.", [BLOCKERS]),
    22: ("Propranolol in otters.", "", ["Propranolol"]),
    23: ("Inderal, or propranolol, in voles.", "", []),
    24: ("Metoprolol in voles.", "", []),
    25: ("A pill for stage fright.", "", ["Metoprolol"]),
    **{pmid: ("Saltpetre for hams.", "Stay calm.", []) for pmid in range(100, 170)},
    30: ("Atypical antipsychotics such as clozapine, against haloperidol.", "", [ANTIPSYCHOTICS]),
    31: ("Quetiapine, an atypical antipsychotic.", "", [ANTIPSYCHOTICS]),
    **{pmid: ("Haloperidol in otters.", "", []) for pmid in range(32, 40)},
    40: ("Clozapine in otters.", "", ["Clozapine"]),
    41: ("Atypical neuroleptics.", "", []),
    50: ("Triptans for headache.", "", []),
    51: ("Sumatriptan for headache.", "", []),
    52: ("Melatonin for sleep.", "", []),
    **{pmid: ("Cataract surgery in seals.", "", ["Cataract Extraction", "Cataract"]) for pmid in range(60, 65)},
    65: ("Lenses taken out.", "", ["Cataract Extraction"]),
    **{pmid: ("Myocardial infarction (MI) in seals.", "", []) for pmid in (70, 71)},
    72: ("A heart attack.", "", []),
    80: ("Aspirin for seals.", "", []),
    81: ("Aspiring seals.", "", []),
    90: ("Zanzibar cloves.", "Zanzibar cloves were counted.", []),
}


def _vocabulary(place):
    ids = {heading: f"D9{number:05}" for number, heading in enumerate(MESH)}
    tables = {
        "terms": ["DescriptorUI\tDescriptorName\tConceptUI\tTermName\tConceptPreferredTermYN"],
        "trees": ["DescriptorUI\ttree_location", *(f"{ids[name]}\t{row[0]}" for name, row in MESH.items())],
        "actions": ["DescriptorUI\tDescriptorName\tPharmActionUI\tPharmActionName"],
    }
    for heading, (_, *concepts) in MESH.items():
        for number, terms in enumerate(concepts):
            start = f"{ids[heading]}\t{heading}\tM{ids[heading][1:]}{number}"
            tables["terms"] += [f"{start}\t{term}\t{'NY'[not at]}" for at, term in enumerate(terms)]
    tables["actions"] += [f"{ids[drug]}\t{drug}\t{ids[of]}\t{of}" for of, drugs in ACTIONS.items() for drug in drugs]
    for name, rows in tables.items():
        (place / f"{name}.tsv").write_text("\n".join(rows))
    return [place / f"{name}.tsv" for name in tables]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = tmp_path_factory.mktemp("blocks")
    articles = (
        plain_article(pmid, title, abstract, mesh=[*mesh, "Humans"] if mesh else [])
        for pmid, (title, abstract, mesh) in CITATIONS.items()
    )
    medphrase.index(write(place / "all.xml", *articles), place / "library", vocabulary=_vocabulary(place), workers=1)
    return place


@pytest.fixture(scope="module")
def embedded(place):
    return medphrase.open(place / "library", server="none")


@pytest.fixture(scope="module", params=["embedded", "server"])
def library(request, place, open_on):
    return open_on(request.param, place / "library")


def found(library, query="", **options):
    return {int(hit.pmid) for hit in library.search(query, limit=200, **options).hits}


def of_kind(result, kind):
    return {row.text: row for row in result.suggestions if row.kind == kind}


def accepted(result, kind):
    return [text for text, row in of_kind(result, kind).items() if row.accepted]


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("high blood pressure[tiab]", "Hypertension"),
        ("diabetes[tiab]", "Diabetes Mellitus"),
        ("diabet*[tw]", "Diabetes Mellitus"),
        ("cataract surgery", "Cataract Extraction"),
        ("MI[tiab]", "Myocardial Infarction"),
    ],
)
def test_words_are_offered_their_heading(library, query, heading):
    (row,) = of_kind(library.expand(query), "heading").values()
    assert (row.syntax, row.accepted) == (f'"{heading}"[mh]', False)


@pytest.mark.parametrize("query", ["hypertension", "Hypertension[mh:noexp]", "hypertension[ti]", "otters[tiab]"])
def test_no_heading_is_offered_where_it_is_searched_or_unwanted(embedded, query):
    assert of_kind(embedded.expand(query), "heading") == {}


def test_truncation_shows_its_words_and_stays_on_the_topic(library):
    result = library.expand("diabetes[tiab]", sensitive=True)
    assert result.query == 'diabetes[tiab] OR "Diabetes Mellitus"[mh] OR diabet*[tiab]'
    row = of_kind(result, "truncation")["diabet*"]
    assert (row.words, row.adds) == (("diabetes", "diabetic"), 1)
    assert row.examples == (medphrase.ExampleTitle("14", CITATIONS[14][0]),)
    assert of_kind(library.expand("aspirin[tiab]"), "truncation") == {}


def test_words_that_a_truncation_finds_are_not_written(embedded):
    result = embedded.expand("high blood pressure[tiab]", sensitive=True)
    assert "hypertensi*[tiab]" in result.query and 'hypertension"[tiab]' not in result.query.lower()
    assert found(embedded, result.query) == {1, 2, 3, 4, 14}


def test_a_class_has_all_its_drugs_with_the_librarys_own_first(library):
    result = library.expand("beta blockers", sensitive=True)
    assert {row.concept for row in result.suggestions} == {"beta blockers"}
    assert accepted(result, "member") == ["Propranolol", "Inderal", "Metoprolol", "Lopressor", *sorted(OLOLS)]
    assert of_kind(result, "member")["Saltpetre"].adds == 70  # offered, but known here for something else
    assert found(library, result.query) == {20, 21, 22, 23, 24, 25}
    assert accepted(library.expand("beta blockers"), "member") == []


def test_a_part_of_a_class_has_the_drugs_that_authors_call_so(library):
    result = library.expand("atypical antipsychotics", sensitive=True)
    assert set(accepted(result, "member")) == {"Clozapine", "Clozaril", "Quetiapine"}
    assert "Haloperidol" in of_kind(result, "member") and "does not say which drugs" in result.warnings[0]
    assert found(library, result.query) == {30, 31, 40, 41}


def test_a_class_that_is_called_after_a_stem_has_only_its_drugs(library):
    result = library.expand("triptans[tiab]", sensitive=True)
    assert set(accepted(result, "member")) == {"Sumatriptan", "Imigran", "Rizatriptan"}
    assert "melatonin" not in str(result).lower() and found(library, result.query) == {50, 51}


def test_without_actions_a_class_has_the_authors_examples(place):
    vocabulary = [place / "terms.tsv", place / "trees.tsv"]
    medphrase.index(place / "all.xml", place / "plain", vocabulary=vocabulary, workers=1)
    result = medphrase.open(place / "plain", server="none").expand("beta blockers", sensitive=True)
    assert accepted(result, "member") == ["Propranolol", "Inderal", "Metoprolol", "Lopressor"]
    assert "no pharmacological actions" in result.warnings[-1]
    assert (
        "no pharmacological actions" in medphrase.open(place / "plain", server="none").expand("triptans").warnings[-1]
    )


def test_without_a_vocabulary_headings_come_from_the_citations(place):
    medphrase.index(place / "all.xml", place / "bare", workers=1)
    library = medphrase.open(place / "bare", server="none")
    result = library.expand("cataract surgery[tiab] OR diabetes[tiab]", sensitive=True)
    assert '"Cataract Extraction"[mh]' in result.query and "diabet*[tiab]" in result.query


@pytest.mark.parametrize(
    "limit", ["Aged[mh]", "(Child[mh] OR Adolescent[mh])", '"Aged, 80 and over"[mh]', "(review[pt] OR elderly[tiab])"]
)
def test_ages_and_kinds_of_study_are_limits(embedded, limit):
    result = embedded.expand(f"hypertension AND {limit}", sensitive=True)
    assert {row.concept for row in result.suggestions} == {"hypertension"} and result.query.endswith(f" AND {limit}")


def test_a_word_that_only_modifies_is_no_synonym(embedded):
    assert 'aged"[tiab]' not in embedded.expand("elderly[tiab]", sensitive=True).query.lower()


def test_a_seed_off_the_topic_gets_no_term(library):
    result = library.expand("beta blockers", seeds=[24, 90], accept_kinds=["seed"])
    assert {text: row.finds for text, row in of_kind(result, "seed").items()} == {"Metoprolol": ("24",)}
    assert result.still_missed == ("90",) and "No term was found for the seeds 90" in result.warnings[0]


@pytest.mark.parametrize("last", ["1 or 2", "2 or 1"])
def test_a_seed_gets_a_term_in_whichever_search_of_an_or_has_one(last, embedded):
    strategy = f"1. (beta blockers and voles).ti,ab.\n2. (aspirin and voles).ti,ab.\n3. {last}"
    result = embedded.expand(strategy=strategy, seeds=[24], accept_kinds=["seed"])
    assert list(of_kind(result, "seed")) == ["Metoprolol"] and result.still_missed == ()


def test_a_truncated_phrase_keeps_its_apostrophe():
    titles = "Crohn's disease in voles.", "Crohn's diseases in otters."
    medphrase.index(write(Path("in.xml"), *map(plain_article, (1, 2), titles)), workers=1)
    assert "crohn's disease*" in of_kind(medphrase.open().expand('"Crohn\'s disease"'), "truncation")


@pytest.mark.parametrize(
    "query", ["beta blockers NOT voles", "atypical antipsychotics[tw]", "(diabetes or beta blocker$).ti,ab."]
)
def test_what_each_term_adds_is_exact(embedded, query):
    before = found(embedded, query)
    for row in [each for each in embedded.expand(query).suggestions if each.adds or each.kind != "member"][:12]:
        after = found(embedded, embedded.expand(query, accept=[row.text]).query)
        assert after >= before and len(after - before) == row.adds, row
        assert {int(each.pmid) for each in row.examples} <= after - before and bool(row.examples) == bool(row.adds)


def test_a_pubmed_strategy_keeps_its_lines(library):
    lines = ["#1 Hypertension[mh]", "#2 diabetes[tiab]", "#3 #1 OR #2", "#5 voles[ti]", "#6 #3  NOT  #5"]
    choice = {"accept": ["diabet*", "High Blood Pressure"], "filters": ["mesh:Humans"]}
    result = library.expand(strategy="\n".join(lines), **choice)
    assert result.strategy.split("\n") == [
        '#1 Hypertension[mh] OR "high blood pressure"[tiab]',
        "#2 diabetes[tiab] OR diabet*[tiab]",
        "#3 #1 OR #2",
        "#5 voles[ti]",
        "#6 #3 NOT #5",
        '#7 #6 AND "Humans"[mh:noexp]',
    ]
    assert found(library, strategy=result.strategy) == found(library, result.query) == {1, 3, 10, 11, 12, 13}


def test_an_ovid_strategy_stays_in_ovids_syntax_and_fields(library):
    strategy = "1. diabetes.ti,ab.\n2. (blood adj2 pressure).tw.\n3. or/1-2\n4. limit 3 to humans"
    result = library.expand(strategy=strategy, sensitive=True)
    first, *others = result.strategy.split("\n")
    assert first == "1. diabetes.ti,ab. or exp Diabetes Mellitus/ or diabet*.ti,ab."
    assert others == strategy.split("\n")[1:]
    assert result.expanded_total == len(found(library, strategy=result.strategy)) == len(found(library, result.query))


def test_a_line_that_is_also_excluded_is_not_widened(embedded):
    strategy = "#1 diabetes[tiab]\n#2 voles[ti]\n#3 #2 NOT #1\n#4 #1 AND otters[ti]\n#5 #3 OR #4"
    result = embedded.expand(strategy=strategy, sensitive=True)
    assert result.strategy.startswith("#1 diabetes[tiab]\n")
    assert found(embedded, strategy=result.strategy) >= found(embedded, strategy=strategy)


def test_the_scope_can_stay_beside_the_query(embedded):
    scope = {"filters": ["mesh:Aged"]}
    result = embedded.expand("high blood pressure[tiab]", accept_kinds=["heading"], keep_scope=True, **scope)
    assert "Aged" not in result.query and found(embedded, result.query, **scope) == {3, 14}
    assert (result.total, result.expanded_total, of_kind(result, "heading")["Hypertension[mh]"].adds) == (1, 2, 1)


def test_the_command(run, place, tmp_path):
    (tmp_path / "lines.txt").write_text("1. diabetes.tw.\n2. 1 not otters.ti.\n")
    options = "--sensitive", "--titles", "--library", place / "library", "--server", "none"
    output = run("expand", "--strategy", "lines.txt", *options).stdout
    assert "diabet* (diabetes, diabetic)" in output and CITATIONS[14][0] in output
    assert output.endswith("or diabet*.tw.\n2. 1 not otters.ti.\n")
