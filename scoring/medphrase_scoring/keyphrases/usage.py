"""How often, where and how a text uses each of its phrases. Counts are of the title and abstract, unless of `body`."""

from collections.abc import Iterator

import numpy as np

from medphrase_scoring.arrays import Array, Groups, chain
from medphrase_scoring.keyphrases.network import Columns
from medphrase_scoring.keyphrases.phrases import Phrases
from medphrase_scoring.phrases.contexts import span_contexts
from medphrase_scoring.text.tokens import BREAK

_HEADING = 14  # tokens at most
_OPENING_OF_BODY = 400
_NEVER = 999


class Usage:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases, reading = phrases, phrases.reading
        stems = reading.defined_stems
        short, long = (phrases.find(each, reading.defined_texts) for each in stems.T)
        self.sense = phrases.stem.copy()
        self.sense[short[short >= 0][::-1]] = stems[short >= 0, 1][::-1]  # the first definition stands
        self._is_long_form = np.bincount(long[long >= 0], minlength=len(phrases)) > 0
        self._long_form, pairs = np.arange(len(phrases)), np.flatnonzero((short >= 0) & (long >= 0))[::-1]
        self._long_form[short[pairs]] = long[pairs]

    def describe(self) -> Columns:
        phrases = self._phrases
        reading, in_body = phrases.reading, phrases.reading.in_body[phrases.start]
        contexts = span_contexts(reading.tokens, reading.roles, reading.tagged, phrases.start, phrases.end)
        counts = {"count": phrases.total(~in_body), "in_title": phrases.total(contexts["in_title"])}
        has_bodies = any(text.body for text in reading.texts)
        counts |= {"body_count": phrases.total(in_body)} if has_bodies else {}
        return (
            counts
            | {f"sense_{name}": self._pooled(each) for name, each in counts.items()}
            | {name: phrases.total(holds) / phrases.count for name, holds in contexts.items() if name != "in_title"}
            | {"is_short_form": self.sense != phrases.stem, "is_long_form": self._is_long_form}
            | dict(_in_front(phrases, contexts))
            | dict(_in_body(phrases) if has_bodies else ())
            | dict(_neighbours(phrases))
        )

    def _pooled(self, counts: Array) -> Array:
        """A short form's and its long form's together."""
        return np.bincount(self._long_form, counts, len(counts))[self._long_form]


def _in_front(phrases: Phrases, contexts: Columns) -> Iterator[tuple[str, Array]]:
    reading, start, text = phrases.reading, phrases.start, phrases.text
    tokens, opening, closing = reading.tokens, reading.bounds[:-1], reading.body_starts - 1
    title_lengths = np.bincount(tokens.document[1:], tokens.in_title[1:], len(opening)).astype(int)
    length, its_text = (closing - opening + 1)[text], tokens.document[start]
    in_front, in_title, offset = ~reading.in_body[start], contexts["in_title"], start - opening[its_text]
    sentence, colons = np.cumsum(reading.tagged.opens_sentence), np.cumsum(tokens.are(":"))
    sentences_left = np.where(in_front, sentence[closing][its_text] - sentence[start], _NEVER)
    first_sentence = sentence[np.minimum(opening + title_lengths + 1, closing)]
    first, last = np.minimum(phrases.first - opening[text], _NEVER), phrases.max(offset * in_front)
    ends_title = offset + phrases.end - start + ~reading.roles.is_content[phrases.end] >= title_lengths[its_text]
    yield "rate", 100 * phrases.total(in_front) / length
    yield "whole_count", phrases.total(contexts["whole"] & in_front)
    yield "whole_in_title", phrases.total(contexts["whole"] & in_title)
    yield "after_colon", phrases.total(in_title & (colons[start] > colons[opening - 1][its_text]))
    yield "ends_title", phrases.total(in_title & ends_title)
    yield "in_first_sentence", phrases.total(sentence[start] == first_sentence[its_text])
    yield "in_last_sentences", phrases.total(sentences_left < 2)
    yield "sentences_left", phrases.min(sentences_left)
    yield "first", first
    yield "first_share", np.minimum(first / length, 1)
    yield "first_in_abstract", phrases.min(np.where(in_title | ~in_front, _NEVER, offset - title_lengths[its_text]))
    yield "spread", np.maximum(last - first, 0) / length
    yield "text_length", np.minimum(length, _NEVER)
    yield "title_length", title_lengths[text]


def _in_body(phrases: Phrases) -> Iterator[tuple[str, Array]]:
    reading, start = phrases.reading, phrases.start
    in_body, lengths = reading.in_body[start], reading.bounds[1:] - reading.body_starts + 1
    its_text = reading.tokens.document[start]
    passage, offset = np.cumsum(reading.tokens.are(BREAK)), start - reading.body_starts[its_text]
    share = offset / lengths[its_text]
    yield "body_rate", 1000 * phrases.total(in_body) / lengths[phrases.text]
    yield "body_opening", phrases.total(in_body & (offset < _OPENING_OF_BODY))
    yield "body_ending", phrases.total(share > 0.75)
    yield "body_headings", phrases.total(in_body & (np.bincount(passage)[passage[start]] <= _HEADING))
    yield "body_first", 100 * phrases.min(np.where(in_body, share, 1))


def _neighbours(phrases: Phrases) -> Iterator[tuple[str, Array]]:
    """The share of occurrences that have the commonest word before them, and after."""
    reading, is_repeated = phrases.reading, (phrases.count > 1)[phrases.of_occurrence]
    for name, beside in (("left_habit", phrases.start - 1), ("right_habit", phrases.end)):
        has_one = np.flatnonzero(reading.roles.is_content[beside] & is_repeated)
        rows = phrases.of_occurrence[has_one]
        pairs, most = Groups(chain(reading.stems.word[beside[has_one]], rows)), np.zeros(len(phrases), int)
        np.maximum.at(most, rows[pairs.first_rows()], pairs.sizes)
        yield name, most / phrases.count
