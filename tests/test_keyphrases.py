from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import medphrase
from medphrase_scoring.keyphrases.grouping import with_keys
from medphrase_scoring.keyphrases.unsupervised import MAX_KEYPHRASES, rank
from medphrase_scoring.phrases.candidates import find_candidates
from medphrase_scoring.phrases.features import SUMS
from medphrase_scoring.phrases.variants import variant_keys
from medphrase_scoring.text.tokens import tokenise
from support.medline import article, plain_article, write

PIECES = ["T", "cell", "Cells", "T-cell", "IL-2", "TNF-α", "of", "(", ")", "MRI", "2", "rapidly", "renal", ".", "/"]
DOCUMENTS = st.lists(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join), max_size=3), max_size=5)


def keys_of(texts):
    return variant_keys(texts, "careful", lambda forms: {})


def ranked(documents):
    tokens = tokenise(documents)
    chosen = rank(find_candidates(tokens), lambda ids: dict.fromkeys(SUMS, np.zeros(len(ids), int)), 1)
    return with_keys(tokens, chosen, keys_of)


def attached(*records):
    medphrase.index(write(Path("a.xml"), *records))
    return [each.text for each in medphrase.open().get(1)[0].keyphrases]


@given(DOCUMENTS)
def test_keyphrases_are_distinct_spans_best_first_whatever_their_batch(documents):
    for passages, keyphrases in zip(documents, ranked(documents), strict=True):
        assert keyphrases == ranked([passages])[0]
        assert len({key for _, key, _ in keyphrases}) == len(keyphrases) <= MAX_KEYPHRASES
        assert all(any(text in passage for passage in passages) for text, _, _ in keyphrases)
        assert all([key] == keys_of([text]) and 0 < score <= 1 for text, key, score in keyphrases)
        assert keyphrases == sorted(keyphrases, key=lambda each: -each[2])


def test_whole_stressed_phrases_lead():
    found = attached(
        plain_article(
            1,
            "Magnetic Resonance Imaging Predicts SARS-CoV-2 Myocarditis.",
            "We used magnetic resonance imaging (MRI) in 40 patients. MRI showed SARS-CoV-2 myocarditis in 12.",
        )
    )
    assert set(found[:2]) == {"magnetic resonance imaging", "SARS-CoV-2 myocarditis"}
    assert not {"resonance imaging", "magnetic resonance", "40 patients"} & set(found)


def test_names_are_not_cut():
    found = attached(
        plain_article(1, "T cell exhaustion and IL-2 in COVID-19.", "We found 5-HT uptake in T cell cultures.")
    )
    assert set(found) == {"T cell exhaustion", "IL-2", "COVID-19", "5-HT uptake", "T cell cultures"}


def test_what_the_whole_library_says_counts_for_less():
    others = (plain_article(pmid, f"Blood samples and topic{pmid}.") for pmid in range(3, 60))
    found = attached(plain_article(1, "Blood samples and hair cells."), plain_article(2, "Hair cells."), *others)
    assert found[0] == "hair cells"


def test_labels_copyright_lines_and_placeholders_give_none():
    sections = '<AbstractText Label="STUDY DESIGN">Hair cells. Copyright 2001 Example Press.</AbstractText>'
    assert attached(article(1, "[Not Available].", sections)) == ["Hair cells"]


def test_even_a_bare_title_gets_one():
    assert attached(article(1, "Editorial.")) == ["Editorial"]
