"""Parsing a query by PubMed's rules: operators in capitals, strictly left to right.

What is not supported is refused with its position, never ignored.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter

from medphrase.errors import QueryError
from medphrase.query.tags import LONG_FORMS, TAGS
from medphrase.query.tree import Node, Term, combine, depth
from medphrase_scoring.text.folding import search_words

MAX_LENGTH = 100_000
MAX_DEPTH = 18  # servers refuse much deeper queries

QUOTES = '"“”„‟″«»'
_TOKEN = re.compile(
    rf"""(?P<open>\() | (?P<close>\)) | \[(?P<tag>[^\[\]]*)\] | [{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]
    | (?P<word>[^\s()\[\]{QUOTES}]+) | (?P<stray>\S)""",
    re.VERBOSE,
)
_OPERATORS = ("AND", "OR", "NOT")
_PMID_LIST = re.compile(r"(?i:PMIDs?:?\s*)?[0-9]+(?:(?:\s+OR\s+|[\s,;]+)[0-9]+)*[,;]?")
_SMALL_WORD = re.compile("an|are|as|at|by|for|from|in|is|of|on|the|to|with|[Aa]nd|[Oo]r|[Nn]ot")
# Other systems' syntax, which would otherwise be searched for as words.
_FOREIGN = {
    r"[-!][^\W\d].*": "to leave a word out, write NOT before it",
    r".*\|.*": "write OR",
    r".*\w\?\w.*|.*\w\$[0-9]*": "wildcards are not supported. Join the word's forms with OR",
    r"(?i:adj[0-9]*|(?:near|next|w|pre)/[0-9]+)": "proximity is not supported. Use AND, or quote a phrase",
    r".*\.(?:ti|ab|tw|mp|kw|kf|sh)(?:,[a-z]{2})*\.?": "write a tag such as [ti]",
    r"(?i:title|abstract|author|ti|ab|mh):\w.*": "write a tag such as [ti]",
    r"(?i:#[0-9]+|hasabstract|hasfulltext|hasstructuredabstract)": "it is not supported. Remove it",
}


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    position: int


def parse(query: str) -> tuple[Node, list[str]]:
    """The tree, and warnings."""
    if len(query) > MAX_LENGTH:
        raise QueryError(f"a query may have up to {MAX_LENGTH:,} characters. Split it.", MAX_LENGTH)
    if unreadable := re.search("[\ud800-\udfff]", query):
        raise QueryError("this is not valid text. Check the terminal's encoding.", unreadable.start())
    if _PMID_LIST.fullmatch(query.strip()):
        is_like_a_year = re.fullmatch("(?:19|20)[0-9]{2}", query.strip())
        warnings = ["A number alone is a PMID. Quote it to search for it as a word."] if is_like_a_year else []
        return Term(" ".join(re.findall("[0-9]+", query)), "pmid"), warnings
    parser = _Parser([*_tokens(query), _Token("end", "", len(query))])
    tree = parser.expression(0)
    if parser.next.kind == "close":
        raise QueryError("this bracket closes nothing. Remove it, or add a `(`.", parser.next.position)
    return tree, parser.warnings


def _tokens(query: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(query):
        kind = match.lastgroup or ""
        for pattern, advice in _FOREIGN.items() if kind == "word" else ():
            if re.fullmatch(pattern, match[0][:100]):
                raise QueryError(f"`{match[0][:40]}`: {advice}, or quote it as text.", match.start())
        if kind == "stray":
            raise QueryError(f"this {match[0]} has no partner. Add one, or remove it.", match.start())
        yield _Token("operator" if match[0] in _OPERATORS else kind, " ".join(match[kind].split()), match.start())


class _Parser:
    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens = tokens[::-1]
        self.warnings: list[str] = []

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, kind: str) -> _Token | None:
        return self._tokens.pop() if self.next.kind == kind else None

    def expression(self, nesting: int) -> Node:
        tree = self._operand(nesting)
        for operator, group in groupby(self._steps(nesting), key=itemgetter(0)):
            _, positions, operands = zip(*group, strict=True)
            tree = combine(operator, [tree, *operands])
            if depth(tree) > MAX_DEPTH:
                raise QueryError(
                    f"operators may nest {MAX_DEPTH} deep. Put terms with one operator together.", positions[0]
                )
        return tree

    def _steps(self, nesting: int) -> Iterator[tuple[str, int, Node]]:
        """Each further operator, with its position and its operand."""
        while self.next.kind not in ("end", "close"):
            position = self.next.position
            operator = token.text if (token := self._take("operator")) else "AND"
            if token and operator == "AND" and (self.next.kind, self.next.text) == ("operator", "NOT"):
                operator = self._tokens.pop().text
            yield operator, position, self._operand(nesting)

    def _operand(self, nesting: int) -> Node:
        if bracket := self._take("open"):
            if nesting == 100:
                raise QueryError("brackets may nest 100 deep. Remove some.", bracket.position)
            tree = self.expression(nesting + 1)
            if not self._take("close"):
                raise QueryError("this bracket is never closed. Add a `)`.", bracket.position)
            return tree
        if quoted := self._take("quoted"):
            return Term(quoted.text, self._tag(), True, quoted.position)
        words = list(iter(partial(self._take, "word"), None))
        if not words:
            raise QueryError(_missing_term(self.next), self.next.position)
        if tag := self._tag():
            return Term(" ".join(word.text for word in words), tag, len(words) > 1, words[0].position)
        self._searchable(words)
        return Term(" ".join(word.text for word in words), position=words[0].position)

    def _tag(self) -> str | None:
        if not (token := self._take("tag")):
            return None
        tag = LONG_FORMS.get(token.text.lower(), token.text.lower())
        if tag not in TAGS:
            supported = " ".join(f"[{name}]" for name in TAGS)
            raise QueryError(f"[{token.text[:40]}] is not a supported tag. Use one of {supported}.", token.position)
        return tag

    def _searchable(self, words: list[_Token]) -> list[_Token]:
        """As in PubMed, `quality of life` does not demand the `of`."""
        kept = [word for word in words if not _is_idle(word.text)]
        for text in dict.fromkeys(word.text for word in words if kept and _is_idle(word.text)):
            is_operator = text.upper() in _OPERATORS
            advice = f"write {text.upper()} for the operator" if is_operator else "quote a phrase to keep it"
            self.warnings.append(f"`{text}` was not searched for: {advice}.")
        return kept or words


def _is_idle(word: str) -> bool:
    return bool(_SMALL_WORD.fullmatch(word)) or not (search_words(word) or "*" in word)


def _missing_term(found: _Token) -> str:
    if found.kind == "tag":
        return "a tag must follow a word or a quoted phrase. If the brackets are part of a name, quote the name."
    if found.text == "NOT":
        return "NOT needs a term before it. To leave something out of everything, write `* NOT ...`."
    if found.kind == "operator":
        return f"{found.text} needs a term before it. Add one, or remove the operator."
    return "a term is missing here. Add one; `*` is everything."
