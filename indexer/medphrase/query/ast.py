"""A query as the user wrote it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from medphrase.engines.proximity import Span
from medphrase.query.pubmed.tokens import QUOTES


@dataclass(frozen=True)
class Term:
    """One search term with its tag. Bare words side by side, such as `heart attack`, are one term."""

    text: str  # `*` is everything
    tag: str | None = None  # in its short form, with its option: `ti`, `mh:noexp`, `tiab:~2`
    is_quoted: bool = False
    position: int = field(default=0, compare=False)
    word_positions: tuple[int, ...] = field(default=(), compare=False)  # of words written without quotes

    @property
    def kind(self) -> str:
        """The tag without its option."""
        return (self.tag or "").partition(":")[0]

    @property
    def option(self) -> str:
        return (self.tag or "").partition(":")[2]

    @property
    def is_bare(self) -> bool:
        return not self.tag and not self.is_quoted

    def __str__(self) -> str:
        return (f'"{self.text}"' if self.is_quoted else self.text) + (f"[{self.tag}]" if self.tag else "")


@dataclass(frozen=True, kw_only=True)
class OvidWords(Term):
    """A phrase or a proximity in Ovid's fields. `text` is in Ovid's syntax, and `tag` is the nearest of PubMed's."""

    fields: tuple[str, ...]  # Ovid's codes
    span: Span

    def __str__(self) -> str:
        return f"{self.text}.{','.join(self.fields)}."


@dataclass(frozen=True)
class OvidHeading(Term):
    """`heading/subheading`, with the narrower headings but not, as in PubMed, with the narrower subheadings."""


@dataclass(frozen=True)
class Operation:
    operator: str  # AND, OR, or NOT: the first operand without the others
    operands: tuple["Node", ...]

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        """The query's text. It is cached, since each theme's query repeats it, and it may list thousands of PMIDs."""
        shown = (f"({node})" if _has_parts(node) else str(node) for node in self.operands)
        return f" {self.operator} ".join(shown)


Node = Term | Operation


def _has_parts(node: Node) -> bool:
    return isinstance(node, Operation) or (node.is_bare and " " in node.text)


def combine(operator: str, nodes: Sequence[Node]) -> Node:
    """Join nodes with an operator. A chain of one operator stays flat, however it is bracketed."""
    operands: list[Node] = []
    for node in nodes:
        if isinstance(node, Operation) and node.operator == operator and not (operands and operator == "NOT"):
            operands += node.operands
        else:
            operands.append(node)
    return Operation(operator, tuple(operands)) if len(operands) > 1 else operands[0]


def depth(node: Node) -> int:
    return 1 + max(map(depth, node.operands)) if isinstance(node, Operation) else 0


def terms(node: Node, only_wanted: bool = False) -> Iterator[Term]:
    """The terms of a tree, left to right. `only_wanted` skips those under NOT."""
    if isinstance(node, Term):
        yield node
    else:
        for operand in node.operands[:1] if only_wanted and node.operator == "NOT" else node.operands:
            yield from terms(operand, only_wanted)


def map_terms(node: Node, change: Callable[[Term], Node]) -> Node:
    """The tree with each term replaced by what `change` returns for it."""
    if isinstance(node, Term):
        return change(node)
    return combine(node.operator, [map_terms(operand, change) for operand in node.operands])


def moved(node: Node, position: int) -> Node:
    """The tree with all its terms at one position, which errors will then point to."""
    if isinstance(node, Term):
        return replace(node, position=position, word_positions=())
    return Operation(node.operator, tuple(moved(operand, position) for operand in node.operands))


def line_reference(number: int, position: int = 0) -> Term:
    """A term that stands for an earlier line of a strategy."""
    return Term(f"#{number}", position=position)


def referenced_line(node: Node) -> int | None:
    """The number that `line_reference` was given."""
    is_reference = isinstance(node, Term) and node.is_bare and re.fullmatch("#[0-9]{1,9}", node.text)
    return int(str(node)[1:]) if is_reference else None


def quoted(text: str, tag: str) -> Term:
    """Any text as one term, without the marks that would be syntax."""
    return Term(" ".join(re.sub(f"[{QUOTES}*]", " ", text).split()), tag, True)
