"""Automatic term mapping: untagged words that are a MeSH term also search its heading, and stop words are dropped."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from medphrase.query.ast import Node, Term, combine, quoted
from medphrase.query.compile import tagged
from medphrase.query.compile.headings import Entry, Headings
from medphrase.query.pubmed import codes, tags
from medphrase.query.pubmed.stop_words import are_stop_words
from medphrase.query.pubmed.tokens import OPERATORS
from medphrase_scoring.text.folding import plain_name, search_words

_MAX_TERM_WORDS = 6
_MAX_SUBHEADING_WORDS = 4
_MAX_SLASHES = 10
_MAX_MAPPED_WORDS = 500  # more than this are refused anyway
# The stop words that not even a MeSH term needs. It keeps the others: `vitamin a`, `migraine without aura`.
_SMALL_WORD = re.compile("an|are|as|at|by|for|from|in|is|of|on|the|to|with|[Aa]nd|[Oo]r|[Nn]ot")
_NEGATIONS = ("no", "neither", "nor", "without")
_SHORT_FORM = re.compile("[A-Z]{1,5}s?")

Span = tuple[int, int]


def phrases_in(term: Term) -> dict[Span, str]:
    """The spans of a bare term's words that could be MeSH terms."""
    words = term.text.split()[:_MAX_MAPPED_WORDS]
    is_stop_word = are_stop_words(words)
    return {
        (start, end): text
        for start in range(len(words))
        for end in range(start + 1, min(start + _MAX_TERM_WORDS, len(words)) + 1)
        if not (_is_ignorable(words[start]) or _is_ignorable(words[end - 1]) or all(is_stop_word[start:end]))
        and "*" not in (text := " ".join(words[start:end]))
        and not any(word.lower() in tags.FILTERS for word in words[start:end])
    }


def mapped(term: Term, headings: Headings, warn: Callable[[str], None]) -> Node:
    """The tree that searches an untagged term. As in PubMed, `quality of life` does not demand the `of`."""
    texts = term.text.split()
    positions = term.word_positions or [term.position] * len(texts)
    words = [Term(text, position=position) for text, position in zip(texts, positions, strict=True)]
    is_droppable = [is_stop or _is_ignorable(text) for text, is_stop in zip(texts, are_stop_words(texts), strict=True)]
    if all(is_droppable):  # dropping a whole term would change what the operators join
        return combine("AND", words) if words else term
    phrases = phrases_in(term)
    entries = headings.entries(list(phrases.values()))
    names = {span: _headings(text, entries[text], headings) for span, text in phrases.items()}
    qualified = _with_subheadings(texts, headings, warn)
    parts: list[Node] = []
    for start, end in _longest_first(len(words), names | qualified):
        if (start, end) in qualified:
            heading = replace(qualified[start, end][0], position=words[start].position)
            if re.search("/[a-z]{2}$", heading.text):  # as Ovid writes it too, with a narrower meaning
                warn(
                    f"`{heading.text[:80]}` was read as in PubMed, with narrower headings and subheadings. "
                    "If the search is Ovid's, give --dialect ovid."
                )
            parts.append(tagged.mapped(heading, headings, warn))
            continue
        found = [replace(each, position=words[start].position) for each in names.get((start, end), ())]
        kept = []
        for word in words[start:end]:
            if found and word.text.lower() == "and":  # as in `head and neck cancer`
                continue
            if _is_ignorable(word.text) if found else is_droppable[start]:
                warn(f"`{word.text}` was not searched for: {_advice(word.text)}.")
            else:
                kept.append(word)
        if kept:
            parts.append(combine("OR", [*found, combine("AND", kept)]))
    if len(words) > len(parts) == 1 and isinstance(parts[0], Term) and parts[0].text.isdigit():
        return replace(parts[0], is_quoted=True)  # in the translation, it would read as a PMID
    return combine("AND", parts)


def _longest_first(count: int, names: dict[Span, list[Term]]) -> Iterator[Span]:
    """The spans of the MeSH terms, and of the single words between them."""
    start = 0
    while start < count:
        ends = range(start + _MAX_TERM_WORDS + _MAX_SUBHEADING_WORDS, start, -1)
        end = next((end for end in ends if names.get((start, end))), start + 1)
        yield start, end
        start = end


def _with_subheadings(words: list[str], headings: Headings, warn: Callable[[str], None]) -> dict[Span, list[Term]]:
    """The spans that are a heading with its subheading, as `Asthma/drug therapy` is."""
    found = {}
    for slash in [place for place, word in enumerate(words) if "/" in word][:_MAX_SLASHES]:
        for start in range(max(slash - _MAX_TERM_WORDS, 0), slash + 1):
            for end in range(slash + 1, min(slash + 1 + _MAX_SUBHEADING_WORDS, len(words)) + 1):
                if has_subheading(text := " ".join(words[start:end]), headings, warn):
                    found[start, end] = [Term(text, "mh", True)]
    return found


def has_subheading(text: str, headings: Headings, warn: Callable[[str], None]) -> bool:
    """Whether a text without a MeSH tag is a heading with its subheading. `MRI/CT` and `PK/PD` are not."""
    written = text.rpartition("/")[2].strip()
    name = codes.subheading(plain_name(written))
    if "/" not in text or "*" in text or not name or _is_ignorable(written.split()[-1]):
        return False
    heading, subheading = headings.split(text)
    is_spelt_out = name == plain_name(written)
    if not subheading or _is_ignorable(heading.split()[0]) or _is_ignorable(heading.split()[-1]):
        return False
    if not headings.has_trees:
        return is_spelt_out
    if not any(each.is_heading and not _is_mistaken(heading, each) for each in headings.entries([heading])[heading]):
        return False
    if is_spelt_out or (written.islower() and name not in codes.SUBHEADINGS_NOW_HEADINGS):
        return True
    warn(f"`{text[:80]}` was searched as text. For the subheading `{name}`, add [mh].")
    return False


def _advice(word: str) -> str:
    if word.upper() in OPERATORS:
        return f"write {word.upper()} between two terms for the operator"
    if word.lower() in _NEGATIONS:
        return "quote a phrase to keep it, or write NOT to leave something out"
    return "quote a phrase to keep it"


def _headings(text: str, entries: Sequence[Entry], headings: Headings) -> list[Term]:
    """The MeSH terms for a text. As in PubMed, a class of drugs also finds its members."""
    found = []
    for each in entries:
        if each.is_heading and not _is_mistaken(text, each):
            name = headings.name_of(each)
            found.append(quoted(name, "pt" if each.is_publication_type else "mh"))
            if each.may_be_action and headings.members(name):
                found.append(quoted(name, "pa"))
    return list(dict.fromkeys(found))


def _is_mistaken(text: str, entry: Entry) -> bool:
    """Whether a word only looks like an abbreviation in MeSH: `AIDS` is a disease, but `aids` is a word."""
    name = plain_name(text)
    terms = [term for term in entry.terms if plain_name(term) == name]
    return bool(terms) and all(_SHORT_FORM.fullmatch(term) and term not in (text, entry.name) for term in terms)


def _is_ignorable(word: str) -> bool:
    return bool(_SMALL_WORD.fullmatch(word)) or not (search_words(word) or "*" in word)
