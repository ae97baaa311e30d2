"""The phrases that the default ranker weighs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from medphrase_scoring.arrays import Array, Ids
from medphrase_scoring.keyphrases.glossary import are_terms, find_terms
from medphrase_scoring.keyphrases.network import Columns
from medphrase_scoring.keyphrases.phrases import Phrases, word_counts
from medphrase_scoring.keyphrases.reading import Reading
from medphrase_scoring.keyphrases.spans import find_spans
from medphrase_scoring.keyphrases.usage import Usage
from medphrase_scoring.phrases.candidates import MAX_WORDS
from medphrase_scoring.phrases.contexts import TAG_BITS, noun_phrase_places


@dataclass(frozen=True)
class Candidates:
    """One row for each phrase of each text, text by text."""

    text: Array
    span: Array  # where in its text the occurrence that reads best starts and ends
    stem: Ids
    sense: Ids  # the stem id of a short form's long form, and else its own
    words: Ids  # the stem ids of its content words, with 0 in the other places
    strings: Ids  # the library's ids of the whole, the first word and the last
    values: Columns
    traits: Columns  # ids for `Choices`

    def take(self, rows: Array) -> "Candidates":
        values, traits = ({name: each[rows] for name, each in kind.items()} for kind in (self.values, self.traits))
        text, span, stem, sense, words = (
            each[rows] for each in (self.text, self.span, self.stem, self.sense, self.words)
        )
        return Candidates(text, span, stem, sense, words, self.strings[rows], values, traits)


def find_candidates(reading: Reading) -> Candidates:
    shapes = reading.shapes
    usage = Usage(phrases := _with_a_chance(Phrases.of(reading, *find_spans(reading))))
    (start, end), stem, stems, terms = phrases.shown, phrases.stem, reading.stems, find_terms(phrases.stem)
    values = usage.describe() | {name: terms[name] for name in ("depth", "is_name")}
    values |= dict(_written(reading, shapes, start, end))

    members = np.minimum(start[:, None] + np.arange(MAX_WORDS), end[:, None])
    is_member = members < end[:, None]
    is_word = is_member & reading.roles.is_content[members]
    values |= dict(_words_in_text(reading, members, is_word, end))
    is_multiword, first, in_title = end - start > 1, phrases.first, values["in_title"] > 0
    traits = {
        "phrase": stem,
        "stressed": stem + np.where(in_title, 2, values["count"] > 1).astype(np.uint64),
        "first_word": stems.word[start] + is_multiword,
        "last_word": stems.word[end - 1] + is_multiword,
        "last_pair": stems.of_spans(np.maximum(end - 2, start), end) * is_multiword,
        "tags": (reading.tagged.tag[members] * is_member) @ 2 ** (TAG_BITS * np.arange(MAX_WORDS, dtype=np.uint64)),
        "ending": shapes["ending"][end - 1] * np.uint64(2) + is_multiword,
        "before": reading.roles.id[first - 1] + in_title,
        "after": reading.roles.id[phrases.min(phrases.end)] + in_title,
        "record": terms["record"],
        "branch": terms["branch"],
    }
    return Candidates(
        phrases.text,
        reading.characters(start, end),
        stem,
        usage.sense,
        stems.word[members] * is_word,
        np.column_stack([reading.string_ids(start, end), reading.roles.id[start], reading.roles.id[end - 1]]),
        {name: each.astype(np.float32) for name, each in values.items()},
        traits,
    )


def _with_a_chance(phrases: Phrases) -> Phrases:
    """The rest are hardly ever keywords: fragments that are said once, and what a body says in passing."""
    reading, start, end, count = phrases.reading, phrases.start, phrases.end, phrases.count
    nominal, opening, closing, _ = noun_phrase_places(reading.roles, reading.tagged, start, end)
    is_plain, in_title = reading.total(~reading.roles.is_content, start, end) == 0, reading.tokens.in_title[start]
    is_likely = nominal & closing & is_plain | in_title & (is_plain | nominal & opening & closing)
    is_repeated = (count > 2) | (count > 1) & phrases.any(nominal & (opening | closing))
    has_a_chance = (phrases.any(is_likely) | is_repeated) & (~reading.in_body[phrases.first] | (count > 2))
    has_a_chance |= are_terms(phrases.stem) & ((count > 1) | phrases.any(nominal | (end - start > 1)))
    long_forms = phrases.find(reading.defined_stems[:, 1], reading.defined_texts)
    has_a_chance[long_forms[long_forms >= 0]] = True
    return phrases.take(np.flatnonzero(has_a_chance))


def _written(reading: Reading, shapes: Columns, start: Array, end: Array) -> Iterator[tuple[str, Array]]:
    yield "words", end - start
    yield "links", reading.total(~reading.roles.is_content, start, end)
    yield "coordinated", reading.total(reading.tokens.are("and", "And", "AND", "versus", "Versus"), start, end)
    yield from ((name, reading.total(shapes[name], start, end)) for name in ("letters", "acronym", "digit", "hyphen"))


def _words_in_text(reading: Reading, members: Array, is_word: Array, end: Array) -> Iterator[tuple[str, Array]]:
    count, in_title = word_counts(reading, ~reading.in_body), word_counts(reading, reading.tokens.in_title) > 0
    yield "first_word_count", count[members[:, 0]]
    yield "last_word_count", count[end - 1]
    yield "least_word_count", np.where(is_word, count[members], count.max()).min(axis=1)
    yield "words_in_title", (in_title[members] & is_word).sum(axis=1) / is_word.sum(axis=1)
