"""The syntactic context of each occurrence of a string."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from medphrase_scoring.arrays import Array, Ids, chain, places_of, rows_in
from medphrase_scoring.phrases.candidates import MAX_WORDS, CandidateOccurrences, Roles
from medphrase_scoring.text.abbreviations.definitions import Definition
from medphrase_scoring.text.tagger.tagger import Tagged
from medphrase_scoring.text.tagger.tags import NOUNS, TAGS
from medphrase_scoring.text.tokens import Tokens

CONTEXTS = (
    "nominal",  # its words are all in noun phrases, and the last is a noun
    "verbal",  # one of them is used as a verb
    "opening",  # no modifier stands before it in its noun phrase
    "closing",  # it ends its noun phrase
    "whole",  # nominal, opening and closing
    "after_noun",  # `[York] Heart Association`
    "after_article",
    "before_of",
    "before_pause",  # a comma, a full stop or a conjunction
    "cut_off",  # a mark cuts it out of a name: `[BALB/]c mice`, `[E.] coli`
    "plural",
    "qualified",  # it opens with an adjective or a participle
    "capitalised",  # at both ends, in the middle of a sentence
    "in_title",
    "defined",  # it is an abbreviation's long form: the paper's set F
)
TAG_BITS = 6
TAG_PLACES = MAX_WORDS + 2  # before, first, last, after, then the inner words

_GLUE = "/^-–−)]'="


def _is(*tags: str) -> Array:
    return np.isin(TAGS, tags)


_NOUN = _is(*NOUNS.split())
_PLURAL = _is("NNS", "NNPS")
_NUMBER = _is("CD", "LS", "SYM")
_FINITE_VERB = _is("VB", "VBD", "VBP", "VBZ", "MD")
_PARTICIPLE = _is("VBG", "VBN")
_ADJECTIVE = _is("JJ", "JJR", "JJS")
_ARTICLE = _is("DT", "PRP$")
_PAUSE = _is("", ",", ".", ":", "CC")


def find_contexts(
    candidates: CandidateOccurrences, tagged: Tagged, definitions: Sequence[Definition]
) -> dict[str, Array]:
    """For each of `CONTEXTS`, whether it holds for each occurrence."""
    contexts = span_contexts(
        candidates.tokens, candidates.roles, tagged, candidates.start, candidates.start + candidates.length
    )
    return contexts | {"defined": _are_long_forms(candidates, definitions)}


def noun_phrase_places(roles: Roles, tagged: Tagged, first: Array, end: Array) -> tuple[Array, Array, Array, Array]:
    """`nominal`, `opening`, `closing` and `verbal`, for any spans of tokens."""
    tag, last = tagged.tag, end - 1

    def anywhere(holds: Array) -> Array:
        so_far = np.cumsum(holds, dtype=np.int32)
        found: Array = so_far[last] > so_far[first - 1]
        return found

    noun, continues = _NOUN[tag], tagged.in_chunk & ~tagged.opens_chunk
    is_verb = _FINITE_VERB[tag] | _PARTICIPLE[tag] & ~tagged.in_chunk
    ends_name = noun | _NUMBER[tag] & np.roll(noun, 1)  # interleukin 2
    nominal = ends_name[last] & ~anywhere(is_verb | roles.is_content & ~tagged.in_chunk)
    opening = ~(continues & np.roll(roles.is_content & ~_NUMBER[tag], 1))[first]
    return nominal, opening, ~(continues & roles.is_content)[end], anywhere(is_verb)


def span_contexts(tokens: Tokens, roles: Roles, tagged: Tagged, first: Array, end: Array) -> dict[str, Array]:
    """All `CONTEXTS` but `defined`, for any spans of tokens."""
    tag, last = tagged.tag, end - 1
    nominal, opening, closing, verbal = noun_phrase_places(roles, tagged, first, end)
    glued_before, glued_after = _glue(tokens, roles)
    return {
        "nominal": nominal,
        "verbal": verbal,
        "opening": opening,
        "closing": closing,
        "whole": nominal & opening & closing,
        "after_noun": (tagged.in_chunk & ~tagged.opens_chunk & np.roll(_NOUN[tag], 1))[first],
        "after_article": _ARTICLE[tag][first - 1],
        "before_of": tokens.are("of")[end],
        "before_pause": _PAUSE[tag][end],
        "cut_off": (glued_before | _follows_initial(tokens, roles))[first] | glued_after[last],
        "plural": _PLURAL[tag][last],
        "qualified": (_ADJECTIVE | _PARTICIPLE)[tag][first],
        "capitalised": (roles.is_capitalised & roles.in_plain_case)[first] & roles.is_capitalised[last],
        "in_title": tokens.in_title[first],
    }


def sample_tags(candidates: CandidateOccurrences, tagged: Tagged, rows: Array) -> Ids:
    """The tags of section 2.2.3, in `TAG_PLACES` fields of `TAG_BITS`. Tag 0 is a sentence's end, or no inner word."""
    first, length = candidates.start[rows], candidates.length[rows]
    tag, opens = tagged.tag, tagged.opens_sentence
    closes = ~candidates.roles.is_content & np.roll(opens | (tagged.tag == 0), -1)  # the full stop is no word
    places = [(np.roll(tag, 1) * ~opens)[first], tag[first], tag[first + length - 1], (tag * ~closes)[first + length]]
    places += [tag.take(first + inner, mode="clip") * (inner < length - 1) for inner in range(1, MAX_WORDS - 1)]
    packed = np.zeros(len(rows), np.uint64)
    for tags in reversed(places):
        packed <<= np.uint64(TAG_BITS)
        packed |= tags
    return packed


def sample_keys(candidates: CandidateOccurrences) -> Ids:
    """A pseudo-random key for each token, which depends only on its document's text and its position."""
    document = candidates.tokens.document[1:]
    starts = candidates.tokens.bounds[:-1] - 1
    text_ids = np.add.reduceat(candidates.roles.id[1:], starts) if len(starts) else np.zeros(0, np.uint64)
    return np.append(np.uint64(0), chain(text_ids[document], np.arange(len(document)) - starts[document]))


def _follows_initial(tokens: Tokens, roles: Roles) -> Array:
    is_stop = tokens.are(".") & np.roll(tokens.are(*ascii_uppercase), 1)
    follows: Array = np.roll(is_stop, 1) & ~roles.is_capitalised
    return follows


def _glue(tokens: Tokens, roles: Roles) -> tuple[Array, Array]:
    """The tokens that are joined to a word before them by a mark with no space, and those joined to one after."""
    touches_previous = tokens.start == np.roll(tokens.end, 1)
    joins = tokens.are(*_GLUE) & touches_previous & np.roll(touches_previous & roles.is_content, -1)
    return np.roll(joins, 1), np.roll(joins, -1)


def _are_long_forms(candidates: CandidateOccurrences, definitions: Sequence[Definition]) -> Array:
    tokens, size = candidates.tokens, len(candidates.tokens.word)
    _, _, starts, ends = np.array(definitions, np.intp).reshape(-1, len(Definition._fields)).T
    first, last = rows_in(starts, tokens.start), rows_in(ends, tokens.end)
    long_forms = ((last - first + 1) * size + first)[(first >= 0) & (last >= 0)]
    is_long_form = np.zeros(len(candidates.start), bool)
    is_long_form[places_of(long_forms, candidates.length * size + candidates.start)[1]] = True
    return is_long_form
