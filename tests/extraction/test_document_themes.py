"""Themes of documents that the caller has in hand."""

import itertools
import json
import random
from pathlib import Path

import pytest

import medphrase
from medphrase import InputError, UsageError
from medphrase.extraction import themes as grouping
from medphrase.query.compile.topics import label_evidence
from medphrase.search.themes.in_memory import HitsInMemory
from medphrase.search.themes.sources import IndexedHits
from support.medline import plain_article, write

SUBJECTS = {
    "tuberculosis": ["isoniazid", "sputum smears", "rifampicin"],
    "epilepsy": ["valproate", "seizure control", "lamotrigine"],
    "malaria": ["chloroquine", "bed nets", "mosquito bites"],
}


def _documents():
    pick = random.Random(3)
    for number, subject in zip(range(1, 46), itertools.cycle(SUBJECTS)):
        first, second = pick.sample(SUBJECTS[subject], 2)
        yield {
            "id": f"{subject}/{number}",
            "title": f"{subject.capitalize()} during pregnancy at clinic {number}.",
            "abstract": f"We followed pregnant women who had {subject}. They were asked about {first} and {second}.",
        }


DOCUMENTS = list(_documents())
EXPECTED = {subject: {each["id"] for each in DOCUMENTS if subject in each["id"]} for subject in SUBJECTS}


def groups(result):
    return {theme.label: set(theme.pmids) for theme in result.themes}


def test_a_subject_that_nearly_all_share_is_no_label():
    result = medphrase.themes(DOCUMENTS)
    assert groups(result) == EXPECTED and "pregnancy" in result.shared
    assert (result.total, result.analysed, result.unassigned, result.warnings) == (45, 45, (), ())
    assert {(theme.support, theme.size, theme.query, theme.years) for theme in result.themes} == {(1, 15, "", ())}
    assert {theme.id for theme in result.themes} == set(SUBJECTS) and result.other == ""
    assert medphrase.themes(DOCUMENTS[::-1]) == result


@pytest.mark.parametrize("query", ["pregnancy AND malaria", '"Malaria"[mh] gestation', "title:(+pregnancy malaria~2"])
def test_no_label_restates_the_query(query):
    result = medphrase.themes(DOCUMENTS, query)
    assert {"tuberculosis", "epilepsy"} <= groups(result).keys() and result.translation == query
    assert not {"malaria", "pregnancy"} & {phrase for theme in result.themes for phrase in theme.label_phrases}


def test_a_count_parts_them_all():
    assert sorted(map(sorted, groups(medphrase.themes(DOCUMENTS, count=3)).values())) == sorted(
        map(sorted, EXPECTED.values())
    )
    with pytest.raises(UsageError, match="1 to 50 themes"):
        medphrase.themes(DOCUMENTS, count=0)


def test_hits_as_they_come():
    hits = [{"_index": "a", "_id": each["id"], "_source": each | {"id": 7}} for each in DOCUMENTS]
    assert groups(medphrase.themes(iter(hits))) == EXPECTED
    nested = [
        {"_id": each["id"], "_source": {"Head": [each["title"]], "parts": [{"words": each["abstract"]}]}}
        for each in DOCUMENTS
    ]
    assert medphrase.themes(nested, title="Head", text="parts.words") == medphrase.themes(DOCUMENTS)
    assert "No document has more than a title" in medphrase.themes(nested).warnings[-1]


def test_strings_count_from_1_and_their_first_sentence_is_their_title():
    result = medphrase.themes([f"{each['title']} {each['abstract']}" for each in DOCUMENTS])
    assert groups(result) == {subject: {id.split("/")[1] for id in ids} for subject, ids in EXPECTED.items()}
    for typical in result.themes[0].titles:
        assert typical.text == DOCUMENTS[int(typical.pmid) - 1]["title"] and typical.spans


def test_a_file_and_a_bad_record_in_it():
    Path("hits.jsonl").write_text("".join(json.dumps(each) + "\n" for each in DOCUMENTS) + '{"title": 3}\n')
    with pytest.raises(InputError, match=r"hits\.jsonl, line 46"):
        medphrase.themes("hits.jsonl")
    errors = []
    assert groups(medphrase.themes([Path("hits.jsonl")], on_error=errors.append)) == EXPECTED and len(errors) == 1


def test_the_command(run):
    Path("hits.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    found = json.loads(run("themes", "pregnancy", "--documents", "hits.jsonl", "--json").stdout)
    assert {theme["label"]: set(theme["pmids"]) for theme in found["themes"]} == EXPECTED
    assert "45 documents" in run("themes", "--documents", "hits.jsonl").stdout
    assert "can't be narrowed" in run("themes", "--documents", "hits.jsonl", "--phrase", "malaria").stderr


def test_the_command_reads_the_fields_that_it_is_told(run):
    hits = [
        {"_id": each["id"], "_source": {"headline": each["title"], "content": {"summary": 5 * each["abstract"]}}}
        for each in DOCUMENTS
    ]
    Path("hits.json").write_text(json.dumps({"hits": {"hits": hits}}))
    command, fields = ("themes", "pregnancy", "--documents"), ("--title", "headline", "--text", "content.summary")
    found = json.loads(run(*command, "hits.json", *fields, "--json").stdout)
    assert {theme["label"]: set(theme["pmids"]) for theme in found["themes"]} == EXPECTED
    errors = run(*command, "hits.json").stderr.splitlines()
    assert len(errors) == 11 and "35 more were not read" in errors[-1]
    Path("paper.txt").write_text("Gout in otters.")
    assert "paper.txt: this is not JSON" in run(*command, "paper.txt", *fields).stderr


def test_repeated_ids_and_empty_documents():
    odd = [DOCUMENTS[0] | {"title": "Gout."}, {"id": 0, "title": None, "abstract": float("nan")}, " … ", None]
    result = medphrase.themes([*DOCUMENTS, *odd])
    assert (groups(result), result.total, result.unassigned) == (EXPECTED, 48, ("0", "48", "49"))
    assert "more than once: tuberculosis/1." in result.warnings[0] and "no theme: 0, 48, 49." in result.warnings[1]


@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.parametrize(
    "texts", [[], [""], ["Gout."], ["the of"], ["Gout.", "Gout."], ["Gout.", "Asthma.", "细胞"], ["x" * 50_000, "12"]]
)
def test_very_few_documents_are_all_accounted_for(texts, count):
    result = medphrase.themes(texts, count=count)
    ids = [*result.unassigned, *(id for theme in result.themes for id in theme.pmids)]
    assert sorted(map(int, ids)) == list(range(1, len(texts) + 1)) and result.total == len(texts)


def test_two_of_three_make_a_theme():
    texts = ["Asthma in swimmers.", "Asthma in bakers.", "Gout in kings."]
    assert groups(medphrase.themes(texts))["asthma"] == {"1", "2"}


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ({"hits": {"hits": []}}, r'reply\["hits"\]\["hits"\]'),
        (["Gout.", 3], "Document 2 is int"),
        (["Gout."] * 4, "Up to 3 documents"),
        (itertools.repeat("Gout."), "Up to 3 documents"),
    ],
)
def test_what_is_refused(documents, message, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_DOCUMENTS", 3)
    with pytest.raises(UsageError, match=message):
        medphrase.themes(documents)


@pytest.mark.parametrize("engine", ["embedded", "server"])
def test_memory_answers_as_an_engine_does(engine, open_on):
    texts = {str(number): [each["title"], each["abstract"]] for number, each in enumerate(DOCUMENTS, 1)} | {
        "50": [
            "TNF-α in Guillain‐Barré syndrome",
            "Tumours of the lung. Cancer cells need magnetic resonance imaging.",
        ],
        "51": ["Bed", "Nets of tumors, as magnetic resonance imaging (MRI) shows. MRI is safe in Crohn's disease."],
    }
    medphrase.index(write(Path("a.xml"), *(plain_article(id, *text) for id, text in texts.items())), "a", workers=1)
    library, memory = open_on(engine, "a"), HitsInMemory(texts)
    indexed, ids = IndexedHits(library._planner()), list(texts)[2:]
    phrases = [*SUBJECTS, "bed nets", "TNF-alpha", "Guillain-Barre syndrome", "cancer", "Crohn disease", "MRI", "net"]
    assert memory.topics(phrases) == indexed.topics(phrases)
    mentions = [clause for topic in memory.topics(phrases) for clause in label_evidence([topic])[::2]]
    assert list(map(set, memory.match_each(ids, mentions))) == list(map(set, indexed.match_each(ids, mentions)))
    # Lesser keyphrases differ, since a library ranks them by its own statistics.
    stressed = [label_evidence([topic])[1] for topic in memory.topics([*SUBJECTS, "Guillain-Barre syndrome"])]
    found = list(map(set, memory.match_each(ids, stressed)))
    assert all(found) and found == list(map(set, indexed.match_each(ids, stressed)))
    documents = [{"id": id, "title": title, "abstract": abstract} for id, (title, abstract) in texts.items()]
    assert groups(medphrase.themes(documents[:45], "pregnancy")) == groups(library.themes("pregnancy"))


def test_the_warnings_of_the_reader_are_passed_on():
    german = "Die Behandlung der Gicht bei Alten ist schwer und wird mit einer Diät und nicht mit Tee begonnen."
    warnings = medphrase.themes([{"title": "Gicht.", "abstract": german * 3}] * 5).warnings
    assert sum("English" in each for each in warnings) == 3 and "2 more such warnings" in warnings[-1]
