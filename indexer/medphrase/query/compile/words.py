"""Terms that search text: words, phrases, wildcards and proximity."""

import re

from medphrase.engines.clauses import MAX_GAP, Clause, Near, Words
from medphrase.engines.proximity import Proximity, words_in
from medphrase.errors import QueryError
from medphrase.query.ast import OvidWords, Term
from medphrase.query.pubmed import tags
from medphrase_scoring.text.folding import fold, search_words
from medphrase_scoring.text.stop_words import NAMES, STOP_WORDS

MAX_WORD_LENGTH = 250
MAX_WILD_LENGTH = 60  # engines bound the size of a pattern
MAX_STARS = 3
MAX_NEAR_WORDS = 400

_WORD = re.compile(r"(?:[^\W_]|\*)+")
_FALSE_PLURAL = re.compile(r"[A-Z]{1,4}S|[a-zA-Z]{1,2}s")  # the stem of `ALS` is the `al` of `et al.`
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\W*$", re.IGNORECASE)


def words_of(term: Term) -> tuple[str, ...]:
    """Search words, with their wildcards. A bare `Alzheimer's` also finds `Alzheimer`."""
    if isinstance(term, OvidWords):
        return tuple(words_in(term.span))
    text = _POSSESSIVE.sub("", term.text) if term.is_bare else term.text
    words = tuple(re.sub(r"\*+", "*", word) for word in _WORD.findall(fold(text).lower()))
    if not words:
        raise QueryError("there is no word to search for here. Remove this term.", term.position)
    if max(map(len, words)) > MAX_WORD_LENGTH:
        raise QueryError(f"a word may have up to {MAX_WORD_LENGTH} characters. Shorten it.", term.position)
    if "*" in text:
        position = _position_of(term, text.index("*"))
        if any(word.startswith("*") for word in words):
            raise QueryError("`*` must follow a letter or digit. Add the word's start.", position)
        for word in words:
            check_pattern(word, position)
    return words


def content_words(text: str) -> list[str]:
    """A text's search words without stop words, unless it has no others. `ALL` and `NO` in capitals stay."""
    words = [word for word in search_words(re.sub(r"['’]s\b", "", text)) if len(word) <= MAX_WORD_LENGTH]
    names = {word.lower() for word in NAMES.intersection(re.findall("[A-Z]+", text)) if not text.isupper()}
    return [word for word in words if word not in STOP_WORDS or word in names] or words


def check_pattern(text: str, position: int) -> None:
    if "*" in text and (len(text.encode()) > MAX_WILD_LENGTH or text.count("*") > MAX_STARS):
        limits = f"{MAX_WILD_LENGTH} characters and {MAX_STARS} wildcards"
        raise QueryError(f"a word or name with `*` may have up to {limits}. Shorten it.", position)


def _position_of(term: Term, offset: int) -> int:
    """Where a character of the term's text stands in the query."""
    if not term.word_positions:
        return term.position + term.is_quoted + offset
    *earlier, started = term.text[:offset].split(" ")
    return term.word_positions[len(earlier)] + len(started)


def text_clause(term: Term) -> Clause:
    words = words_of(term)
    if term.option:
        return _near(term, words)
    if term.tag:
        return Words(tags.TEXT_TAGS[term.tag], words)
    is_exact = term.is_quoted or "*" in term.text or _FALSE_PLURAL.fullmatch(term.text)
    return Words(tags.UNTAGGED_QUOTED if is_exact else tags.UNTAGGED, words)


def _near(term: Term, words: tuple[str, ...]) -> Near:
    gap, count = int(term.option[1:]), len(words)
    if "*" in term.text:
        raise QueryError("proximity takes no wildcards. Join the word's forms with OR.", term.position)
    if count < 2 or len(set(words)) < count:
        raise QueryError("proximity needs two or more words, all different. Use a plain tag.", term.position)
    if gap > MAX_GAP:
        raise QueryError(
            f"proximity allows up to {MAX_GAP} words between. Lower the number, or use AND.", term.position
        )
    if count > MAX_NEAR_WORDS:
        raise QueryError(f"proximity takes up to {MAX_NEAR_WORDS} words. Use fewer.", term.position)
    return Near(tags.TEXT_TAGS[term.kind], Proximity(tuple(((word,),) for word in words), gap))
