"""Typed words as a query in strict syntax that wants them all."""

import re
from collections.abc import Iterator, Mapping, Sequence

from medphrase.errors import QueryError
from medphrase.query import ast
from medphrase.query.compile.headings import Entry, Headings
from medphrase.query.compile.untagged import has_subheading
from medphrase.query.pubmed.parser import parse
from medphrase.query.pubmed.stop_words import are_stop_words
from medphrase.query.pubmed.tokens import QUOTES, foreign_syntax_advice
from medphrase.search.auto.counts import Counts
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.stop_words import NAMES, STOP_WORDS

_MAX_TERM_WORDS = 6  # of a MeSH term
_MAX_WORD_LENGTH = 50
_TOKEN = re.compile(rf"[{QUOTES}]([^{QUOTES}]+)[{QUOTES}]|[^\s{QUOTES}]+")
_EDGES = re.compile(r"^[\W_]+|[\W_]+$")
_MARKS = re.compile(r"[^\w.,/'’\u00ad\u0300-\u036f]+")
_SHORT_FORM = re.compile("[A-Z]{2,5}s?")
_WITH_SUBHEADING = re.compile(
    r"(?P<heading>\w[\w ,'()-]{0,150}?) ?/ ?(?P<subheading>[a-zA-Z][a-zA-Z &]{3,40})(?P<star>\*?)"
)
_OPERATOR = re.compile(r"\b(?<![-/])(?:and|or|not)(?![-/])\b")
_SENTENCE = re.compile(
    r"\?|[a-z]{2}\.\s*$|^\W*(?i:what|which|why|how|when|where|does|do|is|are|can|could|should)\s|^Who\s"
    r"|\s(?:is|are|was|were|does|do|can|has|have|should)\s"
)
_REQUEST = re.compile(
    r"^\W*(?:(?:please|find|show|give|tell|me|i|am|need|want|looking|for|any|some|recent|latest)\s+){0,6}"
    r"(?:papers?|articles?|studies|research|literature|information|what is known)\s+(?:on|about)\s|^tell me about\s",
    re.IGNORECASE,
)


def is_sentence(text: str) -> bool:
    """Whether a text is a question or a statement, of which a good paper need not have every word."""
    return len(text.split()) > 2 and bool(_SENTENCE.search(text) or _REQUEST.match(text))


def has_quotes(text: str) -> bool:
    return any(match[1] for match in _TOKEN.finditer(text))


def subject_of(text: str) -> str:
    """The text without an opening such as `find papers about`."""
    return _REQUEST.sub("", text, count=1)


def short_forms(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if _SHORT_FORM.fullmatch(word)]


def heading_query(text: str, headings: Headings) -> str:
    """The query for a text that is only a heading with its subheading. A star at its end marks a major topic."""
    if (match := _WITH_SUBHEADING.fullmatch(text)) and not re.search(r"\b(?:AND|OR|NOT|exp)\b", text):
        name = f"{match['heading']}/{match['subheading']}"
        if has_subheading(name, headings, lambda _: None) and headings.entries([match["heading"]])[match["heading"]]:
            return str(ast.quoted(name, "majr" if match["star"] else "mh"))
    return ""


def all_words_query(text: str, headings: Headings, counts: Counts) -> str:
    """The query, or "" if the text has no word. Quoted phrases stay phrases, and `or` joins what is beside it."""
    if text.isupper() and len(text.split()) > 3:
        text = text.lower()
    tokens = list(_tokens(text))
    terms = _terms(tokens, headings)
    exact = {token: _as_short_form(token, counts) for at, token in enumerate(tokens) if _is_unmapped(at, token, terms)}
    if query := _with_operators(text, exact):
        return query
    is_droppable = are_stop_words(tokens)
    if is_sentence(text):
        is_droppable = [
            is_stop or _is_function_word(token) for token, is_stop in zip(tokens, is_droppable, strict=True)
        ]
    in_terms = {
        at
        for (start, end), _ in terms
        if not (is_droppable[start] or is_droppable[end - 1])
        for at in range(start, end)
    }
    kept: list[str] = []
    joins = False
    for at, token in enumerate(tokens):
        if token.lower() in ("or", "not", "and/or") or (token.lower() == "and" and at not in in_terms):
            joins = bool(kept) and token.lower().endswith("or")
        elif not is_droppable[at] or at in in_terms or all(is_droppable):
            word = f'"{token}"' if _needs_quotes(token) else exact.get(token, token)
            kept.append(f"({kept.pop()} OR {word})" if joins else word)
            joins = False
    if all(re.fullmatch("[0-9,]+", word) for word in kept):  # or they would be PMIDs
        kept = [f'"{word}"' for word in kept]
    # Side by side, words can be syntax by chance, as `TI nanoparticles` is CINAHL's.
    queries = " ".join(kept), " AND ".join(word for word in kept if word.lower() != "and")
    return next(filter(_is_only_its_terms, queries), "")


def _is_only_its_terms(query: str) -> bool:
    """Whether a query parses, with no word at its start that is taken for a label, as `Search` is."""
    try:
        first = next(ast.terms(parse(query)[0]))
    except QueryError:
        return False
    return not search_words(query[: first.position])


def _with_operators(text: str, exact: Mapping[str, str]) -> str:
    """Keywords joined by `or` or `not` in lower case, as a query. In a sentence or a title, these are mere words."""
    others = _OPERATOR.sub(" ", text)
    if not {"or", "not"}.intersection(_OPERATOR.findall(text)) or is_sentence(text) or re.search("[:;,*]", text):
        return ""
    if any(are_stop_words(_TOKEN.sub(lambda match: "" if match[1] else match[0], others).split())):
        return ""

    def written(token: re.Match[str]) -> str:
        word = token[0].strip("()")
        in_capitals = _OPERATOR.sub(lambda operator: operator[0].upper(), word)
        return token[0] if token[1] else token[0].replace(word, exact.get(word, in_capitals))

    query = _TOKEN.sub(written, text)
    return query if _is_only_its_terms(query) else ""


def _tokens(text: str) -> Iterator[str]:
    """Words and quoted phrases, without any mark that would be syntax."""
    for match in _TOKEN.finditer(text):
        words = [_MARKS.sub("-", _EDGES.sub("", word)) for word in (match[1] or match[0]).split()]
        words = [word for word in words if search_words(word) and len(word) <= _MAX_WORD_LENGTH]
        if words:
            yield f'"{" ".join(words)}"' if match[1] else words[0]


def _is_function_word(token: str) -> bool:
    return (token.lower() in STOP_WORDS and token not in NAMES and len(token) > 1) or token == "I"


def _needs_quotes(token: str) -> bool:
    return not token.startswith('"') and bool(foreign_syntax_advice(token))


Terms = list[tuple[tuple[int, int], list[Entry]]]


def possible_terms(text: str) -> list[str]:
    """The runs of a text's words that are looked up in MeSH."""
    return list(_spans(list(_tokens(text))[-40:]).values())


def _spans(tokens: Sequence[str]) -> dict[tuple[int, int], str]:
    return {
        (start, end): text
        for start in range(len(tokens))
        for end in range(start + 1, min(start + _MAX_TERM_WORDS, len(tokens)) + 1)
        if '"' not in (text := " ".join(tokens[start:end]))
    }


def _terms(tokens: Sequence[str], headings: Headings) -> Terms:
    """The spans of tokens that are MeSH terms, with their headings."""
    spans = _spans(tokens)
    entries = headings.entries(list(spans.values()))
    return [(span, found) for span, text in spans.items() if (found := [e for e in entries[text] if e.is_heading])]


def _is_unmapped(at: int, token: str, terms: Terms) -> bool:
    """Whether a token is a short form that MeSH lacks. A heading must have it with capitals: `PET` is not Pets."""
    if not _SHORT_FORM.fullmatch(token):
        return False
    around = [(end - start, entries) for (start, end), entries in terms if start <= at < end]
    if not around:
        return True
    size, entries = max(around, key=lambda each: each[0])
    written = re.compile(rf"\b(?=\w+[A-Z])(?i:{token.removesuffix('s')})s?\b")  # `ApoE` for `APOE`
    return size == 1 and not all(any(map(written.search, entry.terms)) for entry in entries)


def _as_short_form(token: str, counts: Counts) -> str:
    """Quoted, since its stem is also that of words: `AGE` is not `aging`. `SNP` keeps `SNPs`, which is no word."""
    other = token.removesuffix("s") if token.endswith("s") else f"{token}s"
    return f'("{token}" OR "{other}")' if counts.is_mostly_written(other) else f'"{token}"'
