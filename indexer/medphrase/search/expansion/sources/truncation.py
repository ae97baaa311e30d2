"""Truncation: the shortest stem of a term whose words in the library stay on its topic."""

import re
from collections import Counter
from collections.abc import Sequence

from medphrase.engines.clauses import Clause, Without, Words
from medphrase.errors import QueryError
from medphrase.query.ast import Term
from medphrase.query.pubmed.tags import TEXT_TAGS
from medphrase.search.expansion.counts import HitCounter, Overlap, in_text
from medphrase.search.expansion.senses import common_start
from medphrase.search.expansion.suggestions import Suggestion
from medphrase.search.feedback import prose_of
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import search_words

_MIN_STEM = 4  # letters, which is the fewest that PubMed takes
_ROUNDS, _SAMPLE = 3, 15  # each round reads some citations that have none of the words seen so far
_MAX_WORDS = 4
_ENDING = re.compile(
    r"s|e|es|a|ae|y|ies|ias?|i[cs]|ics|al|ally|ical|ically|u[ms]|ous|s[ie]s|sy|sies|tics?|ions?|ations?|ates?|ated"
    r"|ives?|ings?|ed|[eo]rs?|ory|ism|ists?|ades?|[ae]nts?|[ae]nc[ey]|cy|cies|t|ity|ar|oid|itis|osis|otic|d|n|ns|l|c|cs|"
)
# Chosen on concepts from outside the benchmark's reviews.
_MIN_SHARE = 0.15  # of a derived word's citations that have the concept
_MIN_COMPOUND_SHARE = 0.5  # the same for any other word
_MAX_STRAY = 0.05  # of the citations that have the stem, the share that may have it only in other words
_MIN_GAIN = 2  # citations on the topic that a shorter stem must bring for each stray one


def truncation(counter: HitCounter, text: str, about: Clause, source: int) -> Suggestion | None:
    """The truncation of a text's last word, if it finds other forms. `about` is the citations on the concept."""
    *first, word = search_words(text) or [""]
    if len(word) < _MIN_STEM or not (word.isalpha() and word.isascii()) or len(first) >= _MAX_WORDS:
        return None
    stems = [word[:end] for end in range(len(word) - 1, _MIN_STEM - 1, -1) if _ENDING.fullmatch(word[end:])]
    found: dict[str, Overlap] = {}
    kept: list[str] = []
    for stem in [word, *stems]:
        try:
            unread = _read_words(counter, first, stem, found, about)
        except QueryError:  # a phrase with a wildcard can be too much for an engine
            break
        stray = [each for each in found if not _is_on_topic(each, word, stem, found[each])]
        noise = unread + sum(found[each].alone - found[each].both for each in stray)
        if noise > _MAX_STRAY * sum(each.alone for each in found.values()):
            break
        new = [each for each in found if each != word and each not in kept]
        gain = sum(found[each].alone if each == f"{word}s" else found[each].both for each in new if each not in stray)
        if gain > _MIN_GAIN * sum(found[each].alone - found[each].both for each in new if each in stray):
            kept = sorted(found, key=lambda each: (-found[each].alone, each))
    if not kept:
        return None
    stem = common_start([word, *kept])
    opening = "".join(f"{each} " for each in first)
    if re.search(r"['’]s\b", text):
        opening = opening.replace(" s ", "'s ")
    shown = tuple(opening + each for each in kept)
    return Suggestion(f"{opening}{stem}*", "truncation", belongs=True, source=source, forms=shown)


def _is_on_topic(other: str, word: str, stem: str, overlap: Overlap) -> bool:
    if forms(other)[1] == forms(word)[1] or other == f"{word}s":
        return True
    is_derived = _ENDING.fullmatch(other[len(stem) :]) or _ENDING.fullmatch(other[len(common_start([word, other])) :])
    return (overlap.both + 0.5) / (overlap.alone + 1) >= (_MIN_SHARE if is_derived else _MIN_COMPOUND_SHARE)


def _read_words(counter: HitCounter, first: Sequence[str], stem: str, found: dict[str, Overlap], about: Clause) -> int:
    """Add the library's words that have the stem to `found`. Returns how many citations have only further ones."""
    fields = TEXT_TAGS["tiab"]
    wild = counter.clause(Term(" ".join([*first, f"{stem}*"]), "tiab", True))
    pattern = re.compile(" " + " ".join([*first, rf"({stem}\S*)"]))
    for turn in range(_ROUNDS + 1):
        known = tuple(Words(fields, (*first, each)) for each in found)
        page = counter.engine.search(Without(wild, known) if known else wild, {}, 0, _SAMPLE if turn < _ROUNDS else 0)
        passages = (passage for _, hit in page.hits for passage in (*prose_of(hit), *hit.keywords))
        words = Counter(word for each in passages for word in pattern.findall(" " + " ".join(search_words(each))))
        if not (new := [word for word in words if word not in found]):
            break
        found |= zip(new, counter.overlaps(about, [in_text(" ".join([*first, each])) for each in new]), strict=True)
    return page.total
