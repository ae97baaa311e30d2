"""A batch of texts with the linguistic analysis that all keyphrase methods share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medphrase_scoring.arrays import Array, Groups, Ids, chain, chain_spans
from medphrase_scoring.keyphrases.words import SHAPES, StemHashes, describe_words
from medphrase_scoring.phrases.candidates import find_roles
from medphrase_scoring.text.abbreviations.definitions import Definition, find_definitions
from medphrase_scoring.text.tagger.tagger import Tagged, tag
from medphrase_scoring.text.tokens import Document, Tokens, tokenise

_TEXT_BITS = 16  # so a batch may have 65,536 texts

AnnotationReader = Callable[[Tokens], tuple[Tagged, list[Definition]]]


class Text(NamedTuple):
    passages: Document
    body: int = 0  # how many of the last passages are a full text's body


class AnalyzedBatch:
    """The tokens, stems, tags and abbreviations of some texts. The costly parts are computed on first use."""

    def __init__(self, texts: Sequence[Text], annotations: AnnotationReader | None = None) -> None:
        """`annotations` supplies stored tags and abbreviations, so that they need not be found again."""
        self.texts = texts
        self.tokens = tokenise([text.passages for text in texts])
        self.roles = find_roles(self.tokens)
        forms = np.empty(len(self.tokens.words), np.uint64)
        forms[self.tokens.word] = self.roles.form
        self._words = describe_words(self.tokens.words, forms)
        self.stems = StemHashes(self.tokens, self._words["stem"], self._words["stem_size"])
        self.bounds = self.tokens.bounds
        if annotations:
            self.tagged, self.definitions = annotations(self.tokens)

    @cached_property
    def tagged(self) -> Tagged:
        return tag(self.tokens)

    @cached_property
    def shapes(self) -> dict[str, Array]:
        """The word shapes, `SHAPES`, of each token."""
        return {name: self._words[name].take(self.tokens.word) for name in SHAPES}

    @cached_property
    def definitions(self) -> list[Definition]:
        return find_definitions(self.tokens.text)

    @cached_property
    def defined_texts(self) -> Array:
        """Which text each definition is in."""
        return np.searchsorted(self.offsets, [each.short_start for each in self.definitions], "right") - 1

    @cached_property
    def defined_stems(self) -> Ids:
        """The ids of each definition's short form and long form."""
        places = np.array(self.definitions, np.intp).reshape(-1, 2, 2)
        start = np.searchsorted(self.tokens.end, places[..., 0], "right")
        return self.stems.of_spans(start, np.searchsorted(self.tokens.start, places[..., 1]))

    @cached_property
    def body_starts(self) -> Array:
        """Each text's first token after its title and abstract."""
        abstracts = (passages[: len(passages) - body] for passages, body in self.texts)
        return np.searchsorted(
            self.tokens.start, self.offsets + [sum(map(len, each)) + len(each) for each in abstracts]
        )

    @cached_property
    def in_body(self) -> Array:
        in_body: Array = np.arange(len(self.tokens.word)) >= self.body_starts[self.tokens.document]
        return in_body

    @cached_property
    def offsets(self) -> Array:
        """Where each text starts in `tokens.text`."""
        offsets: Array = self.tokens.end[self.bounds[:-1] - 1]
        return offsets

    @cached_property
    def same_words(self) -> tuple[Array, Array]:
        """A number for each content word, shared by those with one stem and text; and the words' token indices."""
        content = np.flatnonzero(self.roles.is_content)
        return Groups(self.in_text(self.stems.word[content], self.tokens.document[content])).of_rows(), content

    def word_counts(self, holds: Array) -> Array:
        """For each content word, the frequency of its stem in its text, counting only tokens where `holds` is true."""
        (words, content), counts = self.same_words, np.zeros(len(holds), np.int32)
        counts[content] = np.bincount(words.compress(holds[content]), minlength=len(words))[words]
        return counts

    @cached_property
    def abstract_counts(self) -> Array:
        """`word_counts` over the title and abstract."""
        return self.word_counts(~self.in_body)

    def in_text(self, ids: Ids, text: Array) -> Ids:
        """Keys that sort by text first. The text's number takes the place of an id's highest bits."""
        keys = chain(ids, ids)
        keys >>= np.uint64(_TEXT_BITS)
        keys |= text.astype(np.int64, copy=False).view(np.uint64) << np.uint64(64 - _TEXT_BITS)
        return keys

    def share_before(self, token: Array) -> Array:
        """The relative position of each of these tokens in its text, from 0 to 1."""
        text = self.tokens.document[token]
        shares: Array = (token - self.bounds[text]) / np.diff(self.bounds)[text]
        return shares

    @staticmethod
    def total(per_token: Array, start: Array, end: Array) -> Array:
        """The sum of `per_token` over each span."""
        so_far = np.cumsum(per_token, dtype=np.result_type(per_token, np.int32))
        sums: Array = so_far.take(end - 1) - so_far.take(start - 1)
        return sums

    def characters(self, start: Array, end: Array) -> Array:
        """Where spans of tokens start and end in their own texts, whose passages stand one character apart."""
        tokens = self.tokens
        # A last apostrophe is a closing quote, or a possessive whose noun is not in the span.
        is_loose = self.shapes["loose_apostrophe"]
        places: Array = np.column_stack([tokens.start[start], tokens.end[end - 1] - is_loose[end - 1]])
        return places - self.offsets[tokens.document[start], None]

    def string_ids(self, start: Array, end: Array) -> Ids:
        """The ids under which a library counts these spans of tokens."""
        return chain_spans(self.roles.id, start, end)
