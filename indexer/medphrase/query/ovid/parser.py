"""Parsing a line of Ovid's syntax into the syntax tree.

Fields follow what they apply to, so `structure` reads the whole line first. Each term is then built with its fields.
What is not supported is refused with its position, never ignored.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product

from medphrase.deadlines import check_deadline
from medphrase.engines.proximity import Proximity, Span
from medphrase.errors import QueryError
from medphrase.query.ast import Node, Term, combine, depth, line_reference, moved
from medphrase.query.ovid import fields, limits
from medphrase.query.ovid import terms as term_of
from medphrase.query.ovid.structure import (
    LINE,
    MAX_PROXIMITY_DEPTH,
    PRECEDENCE,
    Group,
    Structure,
    StructureReader,
    WithFields,
    check_words,
    is_heading,
    leaves,
    too_many_adj,
)
from medphrase.query.ovid.tokens import DASH, FIELDS, tokens
from medphrase.query.pubmed.operators import KnownNames
from medphrase.query.pubmed.other_systems import refuse_other_systems
from medphrase.query.pubmed.parser import MAX_DEPTH, MAX_REFERENCED_TERMS, check_text, too_deep
from medphrase.query.pubmed.tokens import Token
from medphrase_scoring.text.folding import plain_name

_MAX_CASES = 16

_LIMIT = re.compile(r"\s*limit\s+#?([0-9]{1,9})\s+to\b\s*", re.IGNORECASE)
_DUPLICATES = re.compile(r"\s*remove\s+duplicates\s+from\s+(?=#?[0-9]+\b)", re.IGNORECASE)
_USE = re.compile(r"(?:(?<=[/\]])|(?<=\.[a-z]{2}\.)|(?<=[,/][a-z]{2})|(?<=,[a-z]{2}\.)) +use (\w+(?:, ?\w+)*)\s*$")
_REGISTERED = re.compile(r'(?<![^\s(])(?:0|[0-9]+-[0-9]+-[0-9]|[0-9A-Z]{10}) \(([^()"]+)\)(?=\.rn\b)')
_MEDLINE_SEGMENT = re.compile("med[a-z0-9]*|mes[a-z]|p[pr]e[mz][a-z]?|prmz|pmoz", re.IGNORECASE)
_OVID_ONLY = re.compile(r"(?<!['’])/de\b|(?<=[/0-9a-z] )\[[^\[\]]*\]$")  # drug effects, and a comment
_COMMAND = re.compile(
    r"limits?\b|[0-9]+ limit|from [0-9]+ keep|remove dup|(?:or|and)/|(?:combine|search|sets?|lines?) #?[0-9]+$",
    re.IGNORECASE,
)
_ONLY_NUMBERS = re.compile(rf"(?:[#0-9\s,./+&]|{DASH}|and|or|not)+", re.IGNORECASE)


@dataclass(frozen=True)
class _Case:
    """One way for an operand of adj to match: any of some spans, in a citation that also has each of `required`."""

    spans: tuple[Span, ...]
    required: tuple[tuple[Span, ...], ...] = ()


def parse(
    query: str, lines: Collection[int] | None = None, known_names: KnownNames | None = None
) -> tuple[Node, list[str]]:
    """Return a line's tree, and warnings. `lines` are the numbers of a strategy's earlier lines."""
    check_deadline()
    check_text(query)
    warnings: dict[str, None] = {}
    if limit := _LIMIT.match(query):
        limited = StructureReader(limits.tokens(query, limit.end()), warnings.setdefault).line()
        syntax: Structure = Group("AND", (Token("text", limit[1], limit.start(1)), limited), limit.start(1))
    else:
        if duplicates := _DUPLICATES.match(query):  # one database has none
            query = " " * duplicates.end() + query[duplicates.end() :]
        if use := _USE.search(query, max(len(query) - 100, 0)):
            _check_databases(use[1], use.start(1))
            query = query[: use.start()]
        # Ovid shows a substance as `50-78-2 (Aspirin)`, but NLM has since changed most of those numbers.
        query = _REGISTERED.sub(lambda match: f'"{match[1]}"'.ljust(len(match[0])), query)
        if not re.search(FIELDS, query, re.VERBOSE | re.IGNORECASE):
            refuse_other_systems(_OVID_ONLY.sub(lambda match: " " * len(match[0]), query))
        syntax = StructureReader(tokens(query), warnings.setdefault, known_names).line()
    builder = _TreeBuilder(lines, warnings.setdefault)
    tree = builder.tree(syntax, ())
    if builder.has_fields and builder.without_fields:
        listed = ", ".join(f"`{text[:40]}`" for text in builder.without_fields[:5])
        warnings[f"Fields apply only to the term or the brackets before them, so .mp. was used for {listed}."] = None
    return tree, list(warnings)


class _TreeBuilder:
    """Makes a line's tree from its structure."""

    def __init__(self, lines: Collection[int] | None, warn: term_of.Warn) -> None:
        self._lines = lines
        self._warn = warn
        self._references = 0
        self.has_fields = False
        self.without_fields: list[str] = []

    def tree(self, syntax: Structure, codes: tuple[str, ...]) -> Node:
        """`codes` are the fields that apply, if any were written."""
        match syntax:
            case Term():
                return syntax
            case WithFields(operand, its_codes, position):
                if set(its_codes) <= fields.WORD_CODES and self._is_only_lines(operand):
                    advice = "Write its terms again with the fields, or quote a number to search for it"
                    raise QueryError(f"fields can't be added to an earlier line. {advice}.", position)
                self.has_fields = True
                return self.tree(operand, its_codes)
            case Token("limit"):
                return self._limit(syntax)
            case Token("lines"):
                return self._combined_lines(syntax)
            case Token():
                return self._term(syntax, codes)
        if syntax.operator.startswith("ADJ"):
            return self._proximity(syntax, codes)
        tree = combine(syntax.operator, [self.tree(operand, codes) for operand in syntax.operands])
        if depth(tree) > MAX_DEPTH:
            raise too_deep(syntax.position)
        return tree

    def _is_only_lines(self, syntax: Structure) -> bool:
        if isinstance(syntax, Group):
            return syntax.operator in PRECEDENCE and all(map(self._is_only_lines, syntax.operands))
        return isinstance(syntax, Token) and (syntax.kind == "lines" or self._could_be_line(syntax))

    def _could_be_line(self, token: Token) -> bool:
        return bool(re.fullmatch("#?[0-9]{1,3}", token.text)) and int(token.text.lstrip("#")) in (self._lines or ())

    def _limit(self, token: Token) -> Node:
        search = limits.search_for(token)
        if plain_name(token.text) in limits.CLINICAL_QUERIES:
            self._warn(f"The limit {token.text} was searched as `{search}`. Ovid's current version may differ.")
        try:
            tree, warnings = parse(search)
        except QueryError as error:
            raise QueryError(error.reason, token.position) from None
        for warning in warnings:
            self._warn(warning)
        return moved(tree, token.position)

    def _combined_lines(self, token: Token) -> Node:
        found = []
        for part in re.finditer(rf"([0-9]+)(?:\s*{DASH}\s*#?([0-9]+))?", token.text):
            first, last, position = int(part[1][:9]), int((part[2] or part[1])[:9]), token.position + part.start()
            if first > last:
                raise QueryError("this range ends before it starts. Swap its numbers.", position)
            self._line(last, token.position + part.start(2 if part[2] else 1))
            found += [self._line(number, position) for number in range(first, last + 1)]
        tree = combine("OR" if "or" in token.text.lower() else "AND", found)
        if depth(tree) > MAX_DEPTH:
            raise too_deep(token.position)
        return tree

    def _line(self, number: int, position: int) -> Node:
        if self._lines is None:
            advice = "Give the lines with --strategy, or quote the number as text"
            raise QueryError(f"{number} names a line of a strategy. {advice}.", position)
        if number not in self._lines:
            raise QueryError(f"there is no earlier line {number}. Correct the number, or quote it as text.", position)
        self._references += 1
        if self._references > MAX_REFERENCED_TERMS:
            raise QueryError(f"the lines named here pass {MAX_REFERENCED_TERMS:,} terms. Name fewer.", position)
        return line_reference(number, position)

    def _term(self, token: Token, codes: tuple[str, ...]) -> Node:
        text, position = token.text, token.position
        if not codes and (line := LINE.fullmatch(text)):
            if line[2]:
                _check_databases(line[2], position + line.start(2))
            return self._line(int(line[1]), position)
        self._check_text(token, codes)
        if is_heading(token, codes):
            self.has_fields = True
            return term_of.heading_term(text, position)
        if not codes:
            self.without_fields.append(text)
        return term_of.phrase_term(text, codes or (fields.DEFAULT,), position, self._warn)

    def _check_text(self, token: Token, codes: tuple[str, ...]) -> None:
        check_words(token)
        if not codes and _COMMAND.match(token.text):
            advice = "Write `limit 5 to humans` or `or/1-5`, or add a field to search for these words"
            raise QueryError(f"this command is not supported. {advice}.", token.position)
        if re.fullmatch("(?i)exp [^/]*", token.text) and {"sh", "mp", "tw", "ti", "ab"}.intersection(codes):
            raise QueryError("exp goes with a heading, as in exp Asthma/. Or quote it as text.", token.position)
        if not codes and _ONLY_NUMBERS.fullmatch(token.text) and not token.text.isdigit():
            raise QueryError("an operator is missing between these numbers. Add one, or quote them.", token.position)
        if self._could_be_line(token) and set(codes) <= fields.WORD_CODES:
            self._warn(f"`{token.text}` stands among words, so it was searched as a number, and not as a line.")
        if joined := re.search(r"\w{1,40}[*$](?:or|and) \S+", token.text):
            self._warn(f"`{joined[0][:80]}` was searched as one phrase. A space may be missing before the operator.")

    def _proximity(self, group: Group, codes: tuple[str, ...]) -> Node:
        inner = set(_codes_within(group))
        if len(inner | {codes} - {()}) > 1:
            raise QueryError(
                "both sides of adj must have the same fields. Put them after its brackets.", group.position
            )
        codes, start = codes or next(iter(inner), ()), leaves(group)[0].position

        def any_of(spans: Iterable[Span]) -> Node:
            field_codes = codes or (fields.DEFAULT,)
            return combine("OR", [term_of.proximity_term(each, field_codes, start, self._warn) for each in spans])

        cases = self._cases(group, codes, 0)
        tree = combine("OR", [combine("AND", list(map(any_of, (case.spans, *case.required)))) for case in cases])
        if not codes:
            self.without_fields.append(term_of.written(cases[0].spans[0]))
        return tree

    def _cases(self, syntax: Structure, codes: tuple[str, ...], nesting: int) -> list[_Case]:
        """The ways in which an operand of adj can match. There is only one, unless it has `and`."""
        if isinstance(syntax, WithFields):
            return self._cases(syntax.operand, codes, nesting)
        if not isinstance(syntax, Group):
            if isinstance(syntax, Term) or syntax.kind != "text" or is_heading(syntax, codes):
                raise QueryError("adj joins words, and not headings or lines. Use `and`.", syntax.position)
            self._check_text(syntax, codes)
            return [_Case((term_of.words(syntax.text, syntax.position),))]
        if syntax.operator == "NOT":
            raise QueryError("`not` can't stand within adj. Move it out of the brackets.", syntax.position)
        if self._is_only_lines(syntax.operands[0]) and self._is_only_lines(syntax.operands[-1]) and not codes:
            raise QueryError("adj joins words, and not lines. Use `and`, or quote the numbers.", syntax.position)
        is_adj = syntax.operator not in PRECEDENCE
        if is_adj and nesting == MAX_PROXIMITY_DEPTH:
            raise too_many_adj(syntax.position)
        parts = [self._cases(operand, codes, nesting + is_adj) for operand in syntax.operands]
        if syntax.operator == "OR":
            plain = tuple({span: None for part in parts for case in part if not case.required for span in case.spans})
            others = [case for part in parts for case in part if case.required]
            return [_Case(plain), *others] if plain else others
        if syntax.operator == "AND":
            self._warn("With `and` inside adj, a hit has all of those terms, and at least one of them is near.")
        found = []
        for cases in product(*parts):
            operands, required = [case.spans for case in cases], [each for case in cases for each in case.required]
            spans = (_adjacent(syntax, operands),) if is_adj else tuple(span for each in operands for span in each)
            found.append(_Case(spans, (*required, *(() if is_adj else operands))))
            if len(found) > _MAX_CASES:
                raise QueryError("this adj has too many groups with `and`. Split it.", syntax.position)
        return found


def _adjacent(group: Group, operands: list[tuple[Span, ...]]) -> Span:
    (first, *more), (second, *others) = operands
    if group.operator == "ADJ":
        if more or others or isinstance(first, Proximity) or isinstance(second, Proximity):
            return Proximity(tuple(operands), 0, is_ordered=True)
        return first + second
    distance = int(group.operator[3:12])
    if not 1 <= distance <= fields.MAX_DISTANCE:
        raise QueryError(
            f"adj takes a number from 1 to {fields.MAX_DISTANCE}. Change it, or use `and`.", group.position
        )
    return Proximity(tuple(operands), distance - 1)


def _codes_within(syntax: Structure) -> list[tuple[str, ...]]:
    if isinstance(syntax, WithFields):
        return [syntax.codes, *_codes_within(syntax.operand)]
    return [each for operand in syntax.operands for each in _codes_within(operand)] if isinstance(syntax, Group) else []


def _check_databases(names: str, position: int) -> None:
    """What follows `use`. A line that is for MEDLINE among other databases runs as it is."""
    if not any(map(_MEDLINE_SEGMENT.fullmatch, re.split(", ?", names))):
        advice = "Remove the lines that are for other databases"
        raise QueryError(f"`{names[:40]}` is not a part of MEDLINE. {advice}.", position)
