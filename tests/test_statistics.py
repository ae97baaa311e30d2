"""f1 to f11, from files through the whole pipeline, against a plain reference."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medphrase
from medphrase.pipeline import counting, merging
from medphrase.store import parts
from support.medline import deletion, plain_article, write
from support.reference import Reference

TOKENS = st.sampled_from(["cell", "cell", "cell", "Cell", "T", "T", "IL-2", "TNF-α", "line", "2", "of", ",", "."])
PASSAGES = st.lists(st.lists(TOKENS, min_size=1, max_size=12), min_size=1, max_size=3)
FILES = st.lists(st.dictionaries(st.integers(1, 5), st.none() | PASSAGES, min_size=1), min_size=1, max_size=4)


@settings(max_examples=40)
@given(FILES)
def test_features_equal_the_reference_after_adds_revisions_and_deletions(files):
    held, ever_seen = {}, {("cell", "absent")}
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        # Small enough that even these few rows take several batches and ranges.
        patch.setattr(parts, "PART_ROWS", 2)
        patch.setattr(counting, "RANGE_ROWS", 40)
        patch.setattr(merging, "RANGE_ROWS", 40)
        folder = Path(name)
        for number, changes in enumerate(files, 1):
            records = [
                plain_article(pmid, *map(" ".join, passages)) if passages else deletion(pmid)
                for pmid, passages in changes.items()
            ]
            medphrase.index(write(folder / f"pubmed26n{number:04}.xml", *records), folder / "library", workers=1)
            held |= changes
            reference = Reference(
                [[[token.lower() for token in each] for each in text] for text in held.values() if text]
            )
            ever_seen |= reference.strings

        library, strings = medphrase.open(folder / "library"), sorted(ever_seen)
        for words, report in zip(strings, library.phrase(map(" ".join, strings)), strict=True):
            assert report.features == pytest.approx(reference.features(words)), words
            assert (report.occurrences, report.citations) == (reference.count(*words), len(reference.having(words)))
            assert (" ".join(words) in [each.text.lower() for each in report.variants]) == (words in reference.strings)
        assert library.status().phrases == len(reference.strings)


def test_a_worked_example():
    first = plain_article(1, "Central nervous system.", "The nervous system, and central nervous system tumours.")
    second = plain_article(2, "Autonomic nervous system.", "Central nervous pathways.")
    medphrase.index(write(Path("a.xml"), first, second))
    (report,) = medphrase.open().phrase("Central Nervous System")
    counted = {name: value for name, value in report.features.items() if isinstance(value, int)}
    assert counted == {"f1": 2, "f2": 1, "f3": 0, "f4": 0, "f5": 1, "f10": 4, "f11": 3}


def test_counts_past_one_byte_add_and_subtract():
    medphrase.index(write(Path("pubmed26n0001.xml"), *(plain_article(pmid, "Hair cell. " * 100) for pmid in (1, 2, 3))))
    medphrase.index(write(Path("pubmed26n0002.xml"), deletion(1, 2)))
    assert medphrase.open().phrase("hair cell")[0].occurrences == 100


def test_a_label_is_the_usual_way_of_writing():
    records = (
        plain_article(1, "HIV Infection", "Hiv infection. We saw HIV infection."),
        plain_article(2, "HIV Infection"),
    )
    medphrase.index(write(Path("a.xml"), *records))
    assert medphrase.open().phrase("hiv infection")[0].label == "HIV infection"


def test_a_string_that_is_never_counted_is_not_said_to_be_absent():
    medphrase.index(write(Path("a.xml"), plain_article(1, "Quality of life.")))
    uncounted, absent = medphrase.open().phrase(["quality of life", "hair cell"])
    assert (uncounted.occurrences, absent.occurrences) == (None, 0)
    assert "stop word" in uncounted.warnings[0]
