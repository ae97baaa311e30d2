"""Which spans of a text are passages."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medphrase.citation import Citation
from medphrase.io.documents.document import Passage, from_citation, from_fields, from_text

TITLE = "Cochlear implants in older adults"
FIRST = (
    "Hearing loss is common in old age, and it is linked to loneliness and to dementia. We followed 120 adults for two "
    "years after surgery in Oslo. Speech perception improved in most of them, whatever their age."
)
SECOND = "Few had vertigo after the operation, and none of the implants had to be taken out again."
LONG = [
    f"Paragraph {number} is here. " + "The implant worked well in this group. " * 13 + "End." for number in range(9)
]


def texts(document, passages):
    return [" ".join(document.fields[field][start:end].split()) for field, start, end in passages]


def parts(text):
    document = from_text("1", text)
    assert document.fields == {"text": text}
    return texts(document, [document.title])[0], texts(document, document.abstract), texts(document, document.body)


def body_of(*lines):
    document = from_fields("1", "", "", "\n".join(lines))
    return texts(document, document.body)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("width", [50, 72, 1000])
def test_a_paragraph_is_one_passage_however_it_is_wrapped(width, gap, line_end):
    text = gap.join(textwrap.fill(each, width) for each in [TITLE, FIRST, "Side effects", SECOND])
    assert parts(text.replace("\n", line_end)) == (TITLE, [FIRST, "Side effects", SECOND], [])


@pytest.mark.parametrize("text", [FIRST, textwrap.fill(FIRST, 60), textwrap.fill(FIRST, 60).replace("\n", "\n\n", 1)])
def test_one_paragraph_has_no_title(text):
    assert parts(text) == ("", [FIRST], [])


def test_a_long_or_labelled_first_paragraph_is_no_title():
    assert parts(f"{FIRST}\n\n{SECOND}") == ("", [FIRST, SECOND], [])
    assert parts(f"AIM: To test implants.\nRESULTS: {SECOND}") == ("", ["To test implants.", SECOND], [])


def test_markdown_marks_are_not_in_passages():
    text = f"# {TITLE}\n{FIRST}\n\nHarms\n-----\n- vertigo\n- tinnitus\n\n| a | b |\n\n## References\n- Lee A. 2001."
    assert parts(text) == (TITLE, [FIRST, "Harms", "vertigo", "tinnitus"], [])


def test_authors_and_affiliations_are_left_out():
    byline = "Ann Lee1, Bo Chen2 and J. van Dam1\n1 Department of Surgery, University of Oslo\nann@example.org"
    assert parts(f"Title: {TITLE}\n{byline}\n{FIRST}") == (TITLE, [FIRST], [])


@pytest.mark.parametrize("label", ["Abstract\n", "ABSTRACT: ", "Abstract—", "Abstract ", "**Abstract**\n", "Summary\n"])
def test_a_long_text_has_its_labelled_abstract(label):
    text = "\n".join([TITLE, "Ann Lee", label + FIRST, "1. Introduction", *LONG])
    assert parts(text) == (TITLE, [FIRST], ["1. Introduction", *LONG])


def test_a_lone_colon_ends_the_abstract_as_any_heading_does():
    text = "\n\n".join([TITLE, "Abstract", FIRST, ":", *LONG])
    assert parts(text) == (TITLE, [FIRST], [":", *LONG])


def test_a_structured_abstract_ends_where_the_body_opens():
    text = "\n".join([TITLE, "Abstract", "Background", FIRST, "Results", SECOND, "Background", *LONG])
    assert parts(text) == (TITLE, [FIRST, SECOND], ["Background", *LONG])


def test_without_a_label_the_opening_is_the_abstract():
    assert parts("\n".join([TITLE, *LONG])) == (TITLE, LONG[:3], LONG[3:])
    _, [opening], [rest] = parts(" ".join(LONG))
    assert (len(opening.split()), f"{opening} {rest}") == (252, " ".join(LONG))


@pytest.mark.parametrize(
    "listed",
    [
        "Keywords: deafness; speech perception",
        "KEY WORDS: deafness, E. coli, speech perception.",
        "**Keywords:** deafness, ageing",
        "Index Terms—deafness, ageing",
        "Keywords Deafness · Ageing",
        "Key words\ndeafness; ageing",
        "## Keywords\n\nDeafness, ageing",
        "Keywords:\nDeafness\nSpeech perception\nAgeing",
        "Keywords: deafness; speech\nperception; Ageing;\nQuality of life",
    ],
)
def test_keyword_lists_are_left_out(listed):
    text = f"{FIRST}\n{listed}\n{SECOND}"
    document = from_fields("1", TITLE, text, text)
    assert texts(document, document.abstract) == texts(document, document.body) == [FIRST, SECOND]
    assert parts(f"{TITLE}\n{text}") == (TITLE, [FIRST, SECOND], [])


def test_a_keyword_list_may_be_inside_a_paragraph():
    assert body_of(f"{FIRST} Keywords: deafness, ageing. {SECOND}") == [FIRST, SECOND]


@pytest.mark.parametrize(
    "sentence",
    [
        "References to earlier trials were checked.",
        "Keywords were searched in MEDLINE, Embase; and CINAHL.",
        "Keywords describing deafness, ageing and surgery gave 40 trials.",
        "We used these keywords: deafness, ageing.",
        "Funding limited the size of the trial.",
        "The odds fell (OR: 0.4). COPD: a common cause.",
    ],
)
def test_sentences_that_only_resemble_a_label_cut_nothing(sentence):
    assert body_of(FIRST, sentence, SECOND) == [FIRST, sentence, SECOND]


@pytest.mark.parametrize(
    "ending",
    [
        "References\nLee A (2001) Deafness. Lancet 3:1\nChen B (2003) Ageing",
        "7. LITERATURE CITED\nLee A. Deafness.",
        "References: Lee A. Deafness.\nChen B. Ageing.",
        "1. Lee A, Chen B. Deafness. Lancet 2001;3:1.",
        "Acknowledgements\nWe thank Ann.\nAuthors’ contributions\nAL wrote it.",
        "Competing interests: None.\nFunding: The Hearing Trust.",
    ],
)
def test_references_and_back_matter_are_left_out(ending):
    assert body_of(FIRST, ending) == [FIRST]


def test_content_resumes_after_back_matter_and_references():
    lines = ["Funding", "The Hearing Trust.", "Sample size", FIRST, "References", "Lee A. 2001.", "Methods", SECOND]
    assert body_of(*lines) == ["Sample size", FIRST, "Methods", SECOND]


def test_fields_are_kept_as_given_and_labels_are_not_passages():
    abstract = "Background\nEars age.\nMETHODS: We asked. Main results: They did. © 2020 The Authors."
    document = from_fields("7", " Ears ", abstract, "", ["ears"])
    assert document.fields == {"title": " Ears ", "abstract": abstract, "body": ""}
    assert (document.title, document.keywords) == (Passage("title", 1, 5), ("ears",))
    assert texts(document, document.abstract) == ["Ears age.", "We asked.", "They did."]


def test_a_citation_has_the_passages_that_a_library_counts():
    citation = Citation(
        pmid="5",
        title="[Goitre (author's transl)].",
        abstract="AIM: To look.\nMETHODS:\nWe saw. Copyright © 2020 Somebody.",
        abstract_labels=("AIM", "METHODS", ""),
        keywords=("goitre", "NASA Discipline"),
        keyword_owners=("NOTNLM", "NASA"),
    )
    document = from_citation(citation)
    assert (document.id, document.keywords) == ("5", ("goitre",))
    assert texts(document, [document.title, *document.abstract]) == ["[Goitre", "To look.", "We saw."]
    assert from_citation(Citation(pmid="6", title="[Not Available].")).title == Passage("title", 0, 0)


PIECES = [
    "\n",
    "\n\n",
    "\r",
    " ",
    ":",
    ". ",
    "# ",
    "- ",
    "**",
    "Abstract",
    "Keywords",
    "References",
    "AIM",
    "Title",
    "a",
]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, FIRST, " ".join(LONG)]), max_size=12).map("".join))
def test_passages_are_trimmed_and_never_overlap(text):
    for document in (from_text("1", text), from_fields("1", "", "", text)):
        place = document.title.end
        for _, start, end in sorted(document.abstract + document.body):
            assert place <= start < end <= len(text)
            assert text[start:end] == text[start:end].strip()
            place = end
