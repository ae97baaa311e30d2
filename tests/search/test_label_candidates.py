"""Which phrases may label a theme."""

from collections import Counter

import pytest

from medphrase.search.themes.candidates import QueryTerms, overlapping
from medphrase_scoring.themes.descriptors import descriptor, descriptor_named, hyponyms_of
from medphrase_scoring.themes.informativeness import informativeness

COMMON = Counter({"SARS-CoV-2": 40, "diabetes mellitus": 50})


@pytest.mark.parametrize(
    ("query", "restatements", "additions"),
    [
        ("covid-19", ["SARS-CoV-2", "COVID-19 pandemic", "coronavirus", "COVID-19 patients"], ["lockdown", "ACE2"]),
        ("pregnancy", ["pregnant women", "gestation", "pregnancy outcomes"], ["ectopic pregnancy", "placenta"]),
        ("diabetes", ["diabetes mellitus", "diabetic patients", "metabolic diseases"], ["type 2 diabetes"]),
        ("vitamin", ["vitamins", "vitamin levels"], ["vitamin D"]),
        ("interleukin", [], ["interleukin-6"]),
        ("copd", ["chronic obstructive pulmonary disease"], ["asthma"]),
        ("Leukemia, Myeloid", ["myeloid leukemia", "cancer"], ["leukemia stem cells"]),
        ("heart attack aspirin", ["myocardial infarction", "acetylsalicylic acid"], ["clopidogrel"]),
    ],
)
def test_a_label_adds_to_the_query(query, restatements, additions):
    asked = QueryTerms([query], COMMON, 100)
    assert [text for text in restatements + additions if asked.is_restated_by(text)] == restatements


@pytest.mark.parametrize("text", ["risk", "rats", "Cells", "women", "risk factors", "clinical trials", "10.1016/j"])
def test_vague_phrases_say_nothing(text):
    assert informativeness(text) == 0


def test_phrases_overlap_by_their_words_or_in_mesh():
    table = overlapping(["cancer", "melanoma", "ischemia", "ischemic stroke"])
    assert table.tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("text", "heading"),
    [("tumours", "Neoplasms"), ("antibiotics", "Anti-Bacterial Agents"), ("insulin", "Insulin"), ("PET", None)],
)
def test_descriptors_go_by_their_usual_names(text, heading):
    assert getattr(descriptor_named(text), "heading", None) == heading


def test_only_a_class_that_readers_know_includes_its_kinds():
    assert "Cefazolin" in [descriptor(each).heading for each in hyponyms_of(descriptor_named("cephalosporins"))]
    assert hyponyms_of(descriptor_named("alcohols")) == []
