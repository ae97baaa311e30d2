"""The two syntaxes, PubMed's and Ovid's, and how to tell which one a text is in."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from medphrase.errors import UsageError
from medphrase.query.ast import Node
from medphrase.query.ovid import fields
from medphrase.query.ovid import parser as ovid_parser
from medphrase.query.ovid import strategy as ovid_strategy
from medphrase.query.ovid import writer as ovid_writer
from medphrase.query.ovid.tables import without_table
from medphrase.query.pubmed import parser as pubmed_parser
from medphrase.query.pubmed import strategy as pubmed_strategy
from medphrase.query.pubmed import tags
from medphrase.query.pubmed import writer as pubmed_writer
from medphrase.query.pubmed.operators import KnownNames
from medphrase.query.pubmed.tokens import QUOTES


@dataclass(frozen=True)
class Dialect:
    name: str
    parse: Callable[..., tuple[Node, list[str]]]  # takes a query, the earlier lines' numbers and `KnownNames`
    read_lines: Callable[[str], tuple[dict[int, str], list[str]]]
    write: Callable[..., str]  # takes a tree and, optionally, a function that is told of each loss
    numbered: str  # the format of a strategy's line

    def line_trees(
        self, queries: Mapping[int, str], known_names: KnownNames | None = None
    ) -> tuple[dict[int, Node], list[str]]:
        """Each line's own tree, in which an earlier line is a `line_reference`, and warnings."""
        trees: dict[int, Node] = {}
        warnings = []
        for number, query in queries.items():
            with pubmed_strategy.in_line(number):
                trees[number], its_warnings = self.parse(query, trees.keys(), known_names)
            warnings += its_warnings
        return trees, warnings


PUBMED = Dialect("pubmed", pubmed_parser.parse, pubmed_strategy.read_lines, pubmed_writer.write, "#{} {}")
OVID = Dialect("ovid", ovid_parser.parse, ovid_strategy.read_lines, ovid_writer.write, "{}. {}")
DIALECTS = {each.name: each for each in (PUBMED, OVID)}

_QUOTED = re.compile(f"[{QUOTES}][^{QUOTES}\n]*[{QUOTES}]")
_TAG = re.compile(r"(?<![./])(?<![./] )\[([^\[\]]{2,40})\]")
_CODE, _COMMON_CODE = f"(?:{'|'.join(fields.CODES)})", "(?:ti|ab|tw|mp|kw|kf|sh|pt|fs)"
_END = r"(?=\s*(?:$|[)\[]|\([0-9]|\t|[0-9,]+$)|\s+(?:or|and|not)\b)"
_OVID = re.compile(
    rf"""\.\s?{_COMMON_CODE}(?:,\s?[a-z]{{2}}){{0,20}}\.(?!\w) | \.{_COMMON_CODE}(?:,\s?[a-z]{{2}}){{0,20}}(?![^\s)])
    | \.(?:\((?:{_CODE}|sa_year)\)|{_CODE}(?:,\s?[a-z]{{2}}){{0,20}})\.{_END} | [)"]\.{_CODE}\b
    | (?:[^\W\d]|[^\W\d][ -]?[0-9]|[")])/{_END} | (?:\bexp\s|(?:^|[\s(])\*)[^/\n\[]{{2,100}}/
    | /[a-z]{{2}}(?:(?:,\s?[a-z]{{2}}){{1,20}}{_END}|\s\[(?-i:[A-Z][a-z])) | "/[a-z]{{2}}{_END}
    | (?<=[\s)])adj[0-9]*(?=[\s(]) | (?<!\w)(?:or|and)/\s?\#?[0-9]
    | \blimit\s+\#?[0-9]+\s+to\b | \bremove\s+duplicates\s+from\b
    | [^\W\d]\$ | [^\W\d][?\#][^\W\d]""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_COMMENT_OR_ADDRESS = re.compile(r"(?:^|\s|https?:)//.*|^\s*#(?!\s?[0-9]).*|\b10\.[0-9]{4,9}/\S+", re.MULTILINE)


def dialect_of(text: str, name: str = "auto") -> Dialect:
    """The dialect of this name. For `auto`, it is Ovid's if the text has more of its marks than of PubMed's tags."""
    if name != "auto":
        if name not in DIALECTS:
            raise UsageError(f"The dialect is 'auto', 'pubmed' or 'ovid', not {str(name)[:40]!r}.")
        return DIALECTS[name]
    text = text[: pubmed_strategy.MAX_LENGTH].replace("\r", "\n")
    if "\n" in text.strip():
        with suppress(UsageError):  # which is for the dialect's reader to raise
            text = without_table(text)
    text = _COMMENT_OR_ADDRESS.sub("", _QUOTED.sub('""', text))
    found = (tags.short_form(match[1]) or "" for match in _TAG.finditer(text))
    pubmed_marks = sum(tag.partition(":")[0] in fields.TAGS_WITH_CODES for tag in found)
    ovid_marks = sum(1 for _ in _OVID.finditer(text))
    return OVID if ovid_marks > pubmed_marks else PUBMED
