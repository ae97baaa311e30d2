"""A query as the user wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    text: str  # `*` is everything
    tag: str | None = None  # in its short form
    is_quoted: bool = False
    position: int = 0

    def __str__(self) -> str:
        is_bare = not self.is_quoted and " " not in self.text
        return (self.text if is_bare else f'"{self.text}"') + (f"[{self.tag}]" if self.tag else "")


@dataclass(frozen=True)
class Operation:
    operator: str  # AND, OR, or NOT: the first operand without the others
    operands: tuple["Node", ...]

    def __str__(self) -> str:
        shown = (f"({node})" if isinstance(node, Operation) else str(node) for node in self.operands)
        return f" {self.operator} ".join(shown)


Node = Term | Operation


def combine(operator: str, nodes: Sequence[Node]) -> Node:
    """A chain of one operator stays flat, however it is bracketed."""
    operands: list[Node] = []
    for node in nodes:
        if isinstance(node, Operation) and node.operator == operator and not (operands and operator == "NOT"):
            operands += node.operands
        else:
            operands.append(node)
    return Operation(operator, tuple(operands)) if len(operands) > 1 else operands[0]


def depth(node: Node) -> int:
    return 1 + max(map(depth, node.operands)) if isinstance(node, Operation) else 0
