"""The structure of a line of Ovid's syntax: its operators, brackets and fields, with each term still as text.

`adj` binds first, and the other operators go from left to right.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from medphrase.errors import QueryError
from medphrase.query.ast import Term
from medphrase.query.ovid import fields
from medphrase.query.ovid import terms as term_of
from medphrase.query.ovid.tokens import MAX_TERM_LENGTH
from medphrase.query.pubmed import tags
from medphrase.query.pubmed.operators import KnownNames
from medphrase.query.pubmed.parser import MAX_DEPTH, too_deep
from medphrase.query.pubmed.tokens import Token

MAX_NESTING = 50
MAX_PROXIMITY_DEPTH = 8

LINE = re.compile(r"#? ?([0-9]{1,9})\.?(?: use (\w+(?:, ?\w+)*))?", re.IGNORECASE)
_OTHER_PROXIMITY = re.compile(r"(?i:\b(?:near|next|adj|pre|w|n)/[0-9]+|\bnear[0-9]+\b)|(?<=\S )(?:NEAR|NEXT)(?= \S)")
_OTHER_OPERATOR = re.compile(r"(?:^| )(?:near|next|same|[nw][0-9]+)(?: |$)", re.IGNORECASE)
_CODE = "(?:ti|ab|tw|mp|kf|kw)"
# In a term without quotes, these would otherwise be searched for as words.
_MISTAKES = {
    r"/\s?freq\b": "freq is not supported. Remove it, to find the term however often it occurs",
    r"[{}]": "this comes from Ovid's Basic Search, which has no fixed meaning. Write the terms out",
    rf"\.\s?{_CODE}\b|^\.|(?:^|[\s,:;]){_CODE}(?:\s?,\s?{_CODE}\b|\.$)|:{_CODE}$|\.(?:tiab|title|abstract|mesh)\b": (
        "these fields are not well formed. Write them as in asthma.ti,ab"
    ),
    r"(?<=\S) in (?:ti|ab|pt|tg|mesh)$": "this is SilverPlatter's syntax. Write the fields as in asthma.ti,ab",
    r"=|\||&&": "this is not Ovid's syntax. Correct it, or quote the term as text",
}
PRECEDENCE = {"OR": 0, "NOT": 1, "AND": 2}  # as other systems have it. A line that relies on it gets a warning


@dataclass(frozen=True)
class Group:
    operator: str  # AND, OR, NOT, or ADJ with its number
    operands: tuple["Structure", ...]
    position: int


@dataclass(frozen=True)
class WithFields:
    operand: "Structure"
    codes: tuple[str, ...]
    position: int


Structure = Token | Group | WithFields | Term  # a token is a term's text, a limit, or lines


class StructureReader:
    def __init__(self, found: Iterable[Token], warn: term_of.Warn, known_names: KnownNames | None = None) -> None:
        self._tokens = list(found)[::-1]
        self._known_names = known_names
        self._warn = warn

    @property
    def _next(self) -> Token:
        return self._tokens[-1]

    def _take(self, kind: str) -> Token | None:
        return self._tokens.pop() if self._next.kind == kind else None

    def line(self) -> Structure:
        syntax = self._expression(0)
        if self._next.kind == "close":
            raise QueryError("this bracket closes nothing. Remove it, or add a `(`.", self._next.position)
        return syntax

    def _expression(self, nesting: int) -> Structure:
        syntax, steps = self._proximity(nesting), []
        while operator := self._take("operator"):
            if (operator.text.lower(), self._next.kind, self._next.text.lower()) == ("and", "operator", "not"):
                operator = self._tokens.pop()
            steps.append((operator, self._proximity(nesting)))
        previous = max(PRECEDENCE.values())
        for changes, (name, group) in enumerate(groupby(steps, lambda step: step[0].text.upper())):
            operators, operands = zip(*group, strict=True)
            if changes == MAX_DEPTH:
                raise too_deep(operators[0].position)
            if PRECEDENCE[name] > previous:
                self._warn(f"Operators were read from left to right: all before `{name.lower()}` is one group.")
            syntax, previous = Group(name, (syntax, *operands), operators[0].position), PRECEDENCE[name]
        return syntax

    def _proximity(self, nesting: int) -> Structure:
        """Operands joined by adj. The fields of the last apply to them all."""
        syntax, count = self._operand(nesting), 0
        while (start := self._next).kind not in ("end", "close") and start.text.upper() not in PRECEDENCE:
            if not (operator := self._take("operator")):
                self._check_side_by_side(syntax)
            elif operator.text.lower() == "adj" and re.match("[0-9]+(?: |$)", self._next.text):
                self._check_distance_apart()
            if (count := count + 1) > MAX_PROXIMITY_DEPTH:
                raise too_many_adj(start.position)
            name, operand = operator.text.upper() if operator else "ADJ", self._operand(nesting)
            if isinstance(operand, WithFields):
                syntax = replace(operand, operand=Group(name, (syntax, operand.operand), start.position))
            else:
                syntax = Group(name, (syntax, operand), start.position)
        return syntax

    def _check_side_by_side(self, before: Structure) -> None:
        """Words next to brackets are adjacent, as in `(breast or mammary) cancer`. All else lacks an operator."""
        after = self._next
        for token in (before, after):
            if isinstance(token, Token) and (other := _OTHER_OPERATOR.search(token.text)):
                raise _not_adj(other[0].strip(), token.position + other.start())
        if after.kind == "text":
            check_words(after)
        is_line = self._tokens[-2].kind == "end" and bool(LINE.fullmatch(after.text))
        if isinstance(before, Token) and before.position + len(before.text) == after.position:
            is_line = False  # as in 25(OH)D
        else:
            is_line = is_line or all(LINE.fullmatch(each.text) for each in leaves(before))
        if after.kind not in ("text", "open") or is_line or not _is_words(before):
            raise QueryError("an operator is missing here. Add `or` or `and`.", after.position)
        self._warn("Words or brackets with no operator between them were read as adjacent.")

    def _check_distance_apart(self) -> None:
        if " " in self._next.text or self._tokens[-2].kind == "open":
            raise QueryError("adj takes its number without a space, as in adj3. Or quote it.", self._next.position)

    def _operand(self, nesting: int) -> Structure:
        if bracket := self._take("open"):
            if nesting == MAX_NESTING:
                raise QueryError(f"brackets may nest {MAX_NESTING} deep. Remove some.", bracket.position)
            syntax = self._expression(nesting + 1)
            if not self._take("close"):
                raise QueryError("this bracket is never closed. Add a `)`.", bracket.position)
        elif token := self._take("lines") or self._take("limit"):
            syntax = token
        elif token := self._take("text"):
            syntax = self._whole_heading(token)
        else:
            found = "" if self._next.kind == "end" else f" before `{self._next.text[:40]}`"
            raise QueryError(f"a term is missing{found}. Add one, or quote this as text.", self._next.position)
        if suffix := self._take("fields"):
            syntax = WithFields(syntax, _codes(suffix), suffix.position)
        while note := self._take("note"):
            syntax = self._noted(syntax, note)
        return syntax

    def _noted(self, syntax: Structure, note: Token) -> Structure:
        """Square brackets hold a comment, or else one of the tags that Ovid has no field for, such as `[kp]`."""
        if not _is_words(syntax) or all(LINE.fullmatch(each.text) for each in leaves(syntax)):
            return syntax
        tag = tags.short_form(note.text[1:-1])
        if tag and tag.partition(":")[0] not in fields.TAGS_WITH_CODES and isinstance(syntax, Token):
            return Term(syntax.text.strip('"'), tag, syntax.text.startswith('"'), syntax.position)
        if tag:
            advice = "Write Ovid's field, as in asthma.ti,ab. or exp Asthma/"
            raise QueryError(f"{note.text} is a tag of PubMed's. {advice}.", note.position)
        self._warn(f"`{note.text[:80]}` was taken for a comment.")
        return syntax

    def _whole_heading(self, token: Token) -> Token:
        """`exp Wounds and Injuries/` is one heading that has lost its quotes."""
        while re.fullmatch(r'(?i)exp [^/"]*', token.text) and self._next.text.lower() == "and":
            rest = self._tokens[-2]
            if (
                rest.kind != "text"
                or len(token.text) > MAX_TERM_LENGTH
                or re.match(r'(?i)exp |[*"#]|[0-9]+$', rest.text)
            ):
                break
            token = replace(token, text=f"{token.text} and {rest.text}")
            del self._tokens[-2:]
        return self._known_heading(token)

    def _known_heading(self, token: Token) -> Token:
        """Without `exp`, only the vocabulary tells that `Sensitivity and Specificity/` is one heading."""
        operator, last, *after = [*self._tokens[:-5:-1], self._next]
        if not (self._known_names and operator.text.lower() == "and" and last.kind == "text"):
            return token
        suffix = next(each for each in after if each.kind != "close")
        if re.search('[/"]', token.text) or not (term_of.is_heading(last.text) or suffix.text.lower()[:3] == ".sh"):
            return token
        name = f"{token.text} and {last.text.partition('/')[0]}".lstrip("* ")
        if not self._known_names([Term(name)]):
            return token
        self._warn(f"`{name}` was read as one heading. In Ovid, it needs quotes.")
        del self._tokens[-2:]
        return replace(token, text=f"{token.text} and {last.text}")


def _codes(suffix: Token) -> tuple[str, ...]:
    if "sa_year" in suffix.text.lower():  # as Ovid's filter by year writes it
        return ("yr",)
    found = list(re.finditer("[a-z]{2}", suffix.text.lower()))
    for code in found:
        if code[0] not in fields.CODES:
            advice = f"It may be another database's. Remove it, or use one of {' '.join(fields.CODES)}"
            raise QueryError(f".{code[0]}. is not a supported field. {advice}.", suffix.position + code.start())
    return tuple(dict.fromkeys(code[0] for code in found))


def leaves(syntax: Structure) -> list[Token | Term]:
    if isinstance(syntax, WithFields):
        return leaves(syntax.operand)
    return [leaf for each in syntax.operands for leaf in leaves(each)] if isinstance(syntax, Group) else [syntax]


def _is_words(syntax: Structure) -> bool:
    """Whether a part of a line has only words, with no fields yet."""
    if isinstance(syntax, Group):
        return all(map(_is_words, syntax.operands))
    return isinstance(syntax, Token) and syntax.kind == "text" and not is_heading(syntax, ())


def is_heading(token: Token, codes: tuple[str, ...]) -> bool:
    """Within fields, `PET/CT` is a phrase, but `exp Asthma/dt` is still a heading."""
    return term_of.is_heading(token.text) and (not codes or bool(re.search(r'(?i)/$|^exp .*/|"/', token.text)))


def check_words(token: Token) -> None:
    if quoted := re.search(rf'"[^"]*?(\.{_CODE}[.,]|\sadj[0-9]+\s)[^"]*"', token.text):
        reason = f"`{quoted[1].strip()}` would be searched for as a word. Remove the quotes around it."
        raise QueryError(reason, token.position + quoted.start(1))
    unquoted = re.sub('"[^"]*"', lambda match: "_" * len(match[0]), token.text)
    if other := _OTHER_PROXIMITY.search(unquoted):
        raise _not_adj(other[0], token.position + other.start())
    for pattern, advice in _MISTAKES.items():
        if mistake := re.search(pattern, unquoted, re.IGNORECASE):
            raise QueryError(f"{advice}.", token.position + mistake.start())


def _not_adj(operator: str, position: int) -> QueryError:
    return QueryError(f"`{operator}` is not one of Ovid's operators. Write adj3, or quote it as text.", position)


def too_many_adj(position: int) -> QueryError:
    return QueryError(f"adj may nest {MAX_PROXIMITY_DEPTH} deep. Write adjacent words as a phrase.", position)
