"""Where sentences start. Each full stop is judged by the word before it and the word after it."""

from collections.abc import Callable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from medphrase_scoring.arrays import Array
from medphrase_scoring.text.names import OPENERS
from medphrase_scoring.text.tokens import BREAK, Tokens


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NEVER_LAST = _listed("vs Vs VS cf Cf viz ca approx Approx Dr Drs Mr Mrs Prof St Mt Fig Figs fig figs FIG incl syn")
_SELDOM_LAST = _listed(
    "al Inc Ltd Co Corp Jr subsp ssp var cv pv bv sv gen nov comb fam Eq eq Eqs Suppl Tab Natl Acad Sci Proc Biol Chem "
    "Biochem Biophys Mol Exp Med Immunol Virol Physiol Pharmacol Clin Res Commun Eur Am Int Rev Ann Soc Lett Acta Ed "
    "Engl Br Microbiol Bacteriol Genet Endocrinol Angew Phys Univ Dept Sp Spp Gen"
)
_SHORT_FORMS = _listed(
    "etc sp spp no No NO nos Nos nr Nr ref Ref refs vol Vol pp ed eds resp min sec hr hrs wk wks mo yr yrs wt mol ml "
    "mg kg mm cm conc max temp Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Staph Strep Ps Cl Str Ae An Cx"
)
# Not the stop words: the tagger's weights and users' stored counts would then change with that list.
_FUNCTION_WORDS = _listed(
    "a about after against all also although among an and are as at based be because before between both but by can "
    "compared could despite did do does during each few for from had has have here how however if in into is it its "
    "many may more most neither no none nor not of on one only or other our over per several since some such than "
    "that the their then there these they this those though through thus to two under unlike upon using was we were "
    "what when where whereas whether which while who why will with within without yet"
)
_OPENING_WORDS = _FUNCTION_WORDS | _listed(
    "additionally conclusion conclusions consequently data finally further furthermore hence importantly "
    "interestingly methods moreover nevertheless notably overall patients recently results similarly therefore"
)

_OTHER, _BREAK, _STOP, _QUERY, _CLOSER, _OPENER, _QUOTE = range(7)
_MARKS = (
    {BREAK: _BREAK, ".": _STOP} | dict.fromkeys("?!", _QUERY) | dict.fromkeys(")]}”’»", _CLOSER)
    | dict.fromkeys("([{“‘«", _OPENER) | dict.fromkeys("\"'", _QUOTE)
)  # fmt: skip

# How much a word looks like the first of a sentence: `,`  `of`  `coli`  `12`  `p53`  `Cells`  `The`.
_MARK, _FUNCTION, _LOWER, _NUMBER, _NAME, _CAPITAL, _OPENING, _NEVER = range(8)
_MAX_CLOSERS = 3


def sentence_starts(tokens: Tokens) -> NDArray[np.bool_]:
    """True for each token that opens a sentence: always the first after a BREAK, and never a BREAK."""
    mark = np.frombuffer(bytes(map(_MARKS.get, tokens.words, repeat(_OTHER))), np.uint8).take(tokens.word)
    is_break = mark == _BREAK
    starts = np.append(False, is_break[:-1])

    stop = np.flatnonzero((mark == _STOP) | (mark == _QUERY))
    stop = stop[~is_break[stop - 1] & ~is_break[stop + 1]]
    first = stop + 1
    for _ in range(_MAX_CLOSERS):
        first += (mark[first] == _CLOSER) | (mark[first] == _QUOTE) & _is_attached(tokens, first)
    grade = _each(_start_grade, tokens, first + np.isin(mark[first], (_OPENER, _QUOTE)))
    needed = np.where(mark[stop] == _QUERY, _NUMBER, _grade_needed(tokens, mark, stop))
    # A lost space (`cells.The`) is told from a name (`ClinicalTrials.gov`, `B.A`) by a word that opens sentences.
    lost_space = (grade == _OPENING) & (_length(tokens, first) > 1) & (needed <= _NUMBER)
    opens = (grade >= needed) & (lost_space | ~_is_attached(tokens, first))
    starts[first[opens]] = True

    # The number of an item belongs to the sentence after it: `2. Cells were ...`
    items = np.flatnonzero(starts[stop - 1] & (_length(tokens, stop - 1) <= 2))
    starts[first[items[_each(str.isdigit, tokens, stop[items] - 1) > 0]]] = False
    opening: NDArray[np.bool_] = starts & ~is_break
    return opening


def _grade_needed(tokens: Tokens, mark: Array, stop: Array) -> Array:
    """For each full stop, the lowest `_start_grade` of the next word at which it ends a sentence."""
    last = stop - 1
    needed = _each(_grade_needed_after, tokens, last)
    letters = np.flatnonzero(_length(tokens, last) == 1)
    letters = letters[_each(str.isalpha, tokens, last[letters]) > 0]
    letter = last[letters]
    before = letter - 1
    dotted = mark[before] == _STOP  # i.v.  U.S.  J. R. Smith
    dotted &= _length(tokens, before - 1) <= 2
    is_capital = _each(str.isupper, tokens, letter) > 0
    # `by J. Smith` and `John F. Kennedy` go on, where `vitamin D. Patients` does not.
    is_initial = is_capital & np.isin(_each(_start_grade, tokens, before), (_MARK, _FUNCTION, _OPENING))
    is_initial |= is_capital & (_each(str.istitle, tokens, before) > 0) & (_length(tokens, before) > 2)
    is_initial &= ~_is_attached(tokens, letter) | np.isin(mark[before], (_BREAK, _OPENER))  # mg/L.  37 °C.
    needed[letters] = np.select([dotted & ~is_capital, dotted | is_initial], [_CAPITAL, _OPENING], _NAME)
    for at, place in zip(letters[dotted].tolist(), tokens.start[letter[dotted]].tolist(), strict=True):
        if tokens.text[place - 2 : place + 1].lower() in ("e.g", "i.e", "c.f"):
            needed[at] = _NEVER
    return needed


def _grade_needed_after(word: str) -> int:
    if word in _NEVER_LAST:
        return _NEVER
    if word in _SELDOM_LAST:
        return _OPENING
    if word in _SHORT_FORMS:
        return _CAPITAL
    return _LOWER if len(word) > 5 and word.islower() else _NUMBER  # a long word is no abbreviation


def _start_grade(word: str) -> int:
    if word[0].isupper():
        return _OPENING if word.lower() in _OPENING_WORDS and word.istitle() else _CAPITAL
    if word[0].isdigit():
        return _NAME if any(map(str.isalpha, word)) else _NUMBER
    if not word[0].isalpha():
        return _NAME if word[0] in OPENERS and len(word) > 1 else _MARK
    if word.isascii() and word.isalpha() and word.islower():
        return _FUNCTION if word in _FUNCTION_WORDS else _LOWER
    return _NAME


def _each(describe: Callable[[str], int], tokens: Tokens, at: Array) -> Array:
    """An attribute of the tokens at some places, worked out once for each distinct word."""
    distinct, inverse = np.unique(tokens.word[at], return_inverse=True)
    return np.array([describe(tokens.words[word]) for word in distinct.tolist()], np.intp)[inverse]


def _is_attached(tokens: Tokens, at: Array) -> Array:
    attached: Array = tokens.start[at] == tokens.end[at - 1]
    return attached


def _length(tokens: Tokens, at: Array) -> Array:
    length: Array = tokens.end[at] - tokens.start[at]
    return length
