"""The default method's candidates: the library's strings, and names that hold a slash or an initial."""

from string import ascii_uppercase

import numpy as np

from medphrase_scoring.arrays import Array
from medphrase_scoring.keyphrases.reading import Reading
from medphrase_scoring.phrases.candidates import MAX_WORDS
from medphrase_scoring.text.tagging.tags import NOUNS, among


def find_spans(reading: Reading) -> tuple[Array, Array]:
    """The first token of each, and the one after its last."""
    roles, tag, letters = reading.roles, reading.tagged.tag, reading.shapes["letters"]
    is_word = roles.is_content & (reading.stems.word != 0)
    joins = roles.is_link | _joins_a_name(reading)
    # The tagger can take a noun for a verb, so one word is kept anyway, and so is a title's whole phrase.
    can_go_on = ~among(tag, "VBD VBP VBZ MD") | reading.tokens.in_title
    can_close = is_word & (among(tag, f"{NOUNS} CD LS SYM VBG JJ") | reading.tokens.in_title)
    can_stand_alone = is_word & (letters > 0) & (reading.tokens.end - reading.tokens.start > 1)
    start = np.flatnonzero(roles.can_open)
    joined, found = roles.is_link[start], []
    for length in range(1, MAX_WORDS + 1):
        found.append(start[(can_close if length > 1 else can_stand_alone)[start + length - 1]])
        following = start + length
        can_join = joins[following] & ~joined & is_word[following - 1] | roles.extends_link[following]
        grows = (is_word[following] | can_join) & can_go_on[following - 1]
        start, joined = start[grows], (joined | joins[following])[grows]
    start = np.concatenate(found)
    end = start + np.repeat(np.arange(1, MAX_WORDS + 1), list(map(len, found)))
    is_worded = reading.total(letters * is_word, start, end) > 0
    return start[is_worded], end[is_worded]


def _joins_a_name(reading: Reading) -> Array:
    """The marks in `PI3K/Akt pathway` and `E. coli`."""
    tokens, roles = reading.tokens, reading.roles
    touches_previous = tokens.start == np.roll(tokens.end, 1)
    is_slash = tokens.are("/") & np.roll(touches_previous, -1)
    is_initial = tokens.are(".") & np.roll(tokens.are(*ascii_uppercase), 1) & ~np.roll(roles.is_capitalised, -1)
    joins: Array = touches_previous & (is_slash | is_initial)
    return joins
