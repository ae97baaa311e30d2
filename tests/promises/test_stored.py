"""What a release has stored opens, whole, in this one."""

import json
import tarfile
from pathlib import Path

import pytest

import medphrase
from medphrase.pipeline.build import Build
from medphrase.store.formats import FORMAT
from support import texts
from support.holdings import holdings
from support.medline import article, deletion, write
from support.stored import ARCHIVES, answers, theme_hits


@pytest.fixture(autouse=True, params=range(1, FORMAT + 1))
def stored(request, in_empty_folder):
    with tarfile.open(ARCHIVES / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(filter="data")
    return json.loads(Path("answers.json").read_text())


def within(found, stored):
    """Without the fields that have been added since."""
    if isinstance(stored, dict):
        return {name: within(found[name], value) for name, value in stored.items()}
    if isinstance(stored, list):
        return [within(*pair) for pair in zip(found, stored, strict=True)]
    return found


@pytest.mark.parametrize("engine", ["embedded", "server"])
def test_a_library_gives_the_same_answers(engine, stored, open_on, monkeypatch):
    monkeypatch.setattr(Build, "upgrade", lambda _: None)  # so that the server gets what that release had stored
    with open_on(engine, "library") as library:
        assert all(stored["hits"].values())
        assert within(answers(library), stored) == stored
        assert library.suggest("coch")[0].text == "cochlear implants"
        assert "Myocardial Infarction" in library.expand("heart attack").query
        assert library.themes("*").themes


@pytest.mark.parametrize("stored", range(2, FORMAT + 1), indirect=True)  # the first archive has no ids
def test_a_saved_id_opens_the_same_theme(stored):
    saved = json.loads(Path("themes.json").read_text())
    with medphrase.open("library") as library:
        assert all(saved.values())
        assert {theme: theme_hits(library, theme) for theme in saved} == saved


def test_its_counts_are_those_that_this_release_would_make():
    assert medphrase.verify("library", workers=1).problems == ()


def test_an_update_gives_what_a_fresh_build_does():
    write(Path("input", "pubmed26n0004.xml.gz"), article(1002, "Mast cells, revised."), article(900), deletion(1003, 2))
    summary = medphrase.index("input", "library", workers=1)
    assert (summary.files_applied, summary.added, summary.revised, summary.deleted) == (1, 1, 1, 2)
    medphrase.index("input", "fresh", workers=1)
    assert holdings("library") == holdings("fresh")


def test_its_vocabularies_and_models_serve_a_rescore(stored):
    medphrase.index([], "library", rescore=True, workers=1)
    scoring = medphrase.open("library").status().scoring
    assert list(scoring.vocabularies) == stored["scoring"]["vocabularies"]
    assert (scoring.model, scoring.keyphrase_model) == ("quality.json", "keyphrases.json")


def test_files_of_models_serve_a_new_library():
    medphrase.index("input", "fresh", model=["quality.json", "keyphrases.json"], workers=1)
    assert medphrase.open("fresh").status().scoring.model == "quality.json"
    assert medphrase.extract(texts.ABSTRACT, model="keyphrases.json").keyphrases
