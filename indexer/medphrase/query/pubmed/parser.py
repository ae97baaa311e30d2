"""Parsing a query by PubMed's rules: operators in any case, strictly left to right.

What is not supported is refused with its position, never ignored. A mistake with one likely meaning gives a warning.
"""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import groupby

from medphrase.deadlines import check_deadline
from medphrase.errors import QueryError
from medphrase.query.ast import Node, Term, combine, depth, line_reference, terms
from medphrase.query.pubmed import history, tags
from medphrase.query.pubmed.operators import KnownNames, with_operators
from medphrase.query.pubmed.other_systems import refuse_other_systems
from medphrase.query.pubmed.tokens import OPERATORS, UNDECODED, Token, tokens

MAX_LENGTH = 100_000
MAX_DEPTH = 50
MAX_REFERENCED_TERMS = 20_000

_MAX_NESTING = 100
_LOOSE_STAR = 'a wildcard is part of its word, as in deaf* or "hearing aid*". Move it, or remove it.'
_SINGLE_QUOTES = "'‘’‚`´"
_MIN_STEM = 4
_STRAY = re.compile(r"[*/.,;+]+")
_RANGE_WORDS = ("to", "through", "thru", *"-–—")
_AFTER_OPERAND = ("operator", "close", "end")
_LETTERS = {"word": "w", "open": "(", "close": ")", "tag": "t"}
_PMID_LIST = re.compile(r"(?i:PMIDs?:?\s*)?[0-9]+(?:(?:\s+OR\s+|[\s,;]+)[0-9]+)*[,;]?")


def parse(
    query: str, lines: Collection[int] | None = None, known_names: KnownNames | None = None
) -> tuple[Node, list[str]]:
    """Return a query's tree, and warnings. `lines` are the numbers of a strategy's earlier lines."""
    check_deadline()
    check_text(query)
    warnings: list[str] = []
    if _PMID_LIST.fullmatch(query.strip()):
        if re.fullmatch("(?:19|20)[0-9]{2}", query.strip()):  # it may be meant as a year
            warnings.append("A number alone is a PMID. Quote it to search for it as a word.")
        pmids = [Term(match[0], "pmid", False, match.start()) for match in re.finditer("[0-9]+", query)]
        return combine("OR", pmids), warnings
    refuse_other_systems(query)
    start, end = history.label_length(query, warnings.append), history.notes_start(query)
    found = list(tokens(" " * start + query[start:end], warnings.append))
    parser = _Parser(with_operators(_with_whole_names(found), known_names, warnings.append), lines)
    tree = parser.expression(0)
    if parser.next.kind == "close":
        raise QueryError("this bracket closes nothing. Remove it, or add a `(`.", parser.next.position)
    return history.with_notes(tree, query, end), list(dict.fromkeys(warnings + parser.warnings))


def check_text(query: str) -> None:
    if len(query) > MAX_LENGTH:
        raise QueryError(f"a query may have up to {MAX_LENGTH:,} characters. Split it.", MAX_LENGTH)
    if unreadable := UNDECODED.search(query):
        raise QueryError("this is not valid text. Check the terminal's encoding.", unreadable.start())


def too_deep(position: int) -> QueryError:
    return QueryError(f"operators may nest {MAX_DEPTH} deep. Put terms with one operator together.", position)


class _Parser:
    def __init__(self, tokens: list[Token], lines: Collection[int] | None) -> None:
        self._tokens = tokens[::-1]
        self._lines = lines
        self._references = 0
        self.warnings: list[str] = []

    @property
    def next(self) -> Token:
        return self._tokens[-1]

    def _take(self, kind: str) -> Token | None:
        return self._tokens.pop() if self.next.kind == kind else None

    def expression(self, nesting: int) -> Node:
        tree = self._operand(nesting)
        steps = list(self._steps(nesting))
        self._warn_of_missing_operators(tree, steps)
        for operator, group in groupby(steps, key=lambda step: step[0] or "AND"):
            _, positions, operands = zip(*group, strict=True)
            tree = combine(operator, [tree, *operands])
            if depth(tree) > MAX_DEPTH:
                raise too_deep(positions[0])
        return tree

    def _warn_of_missing_operators(self, first: Node, steps: list[tuple[str, int, Node]]) -> None:
        """Terms side by side are joined by AND. That is seldom meant among alternatives, or in a strategy."""
        has_alternatives = any(operator == "OR" for operator, _, _ in steps)
        for before, (operator, _, after) in zip([first, *(step[2] for step in steps)], steps, strict=False):
            if not operator and (has_alternatives or self._lines is not None):
                pair = f"`{_last_term(before)}` and `{str(next(terms(after)))[:60]}`"
                self.warnings.append(f"There is no operator between {pair}, so AND was used. Check it.")

    def _steps(self, nesting: int) -> Iterator[tuple[str, int, Node]]:
        """Each further operator, or "" if none is written, with its position and its operand."""
        while self.next.kind not in ("end", "close"):
            position = self.next.position
            if (self.next.kind, self.next.text) == ("word", "*"):
                raise QueryError(_LOOSE_STAR, position)
            token = self._take("operator")
            operator = token.text if token else ""
            if operator == "AND" and (self.next.kind, self.next.text) == ("operator", "NOT"):
                operator = self._tokens.pop().text
            yield operator, position, self._operand(nesting)

    def _operand(self, nesting: int) -> Node:
        if bracket := self._take("open"):
            tree = self._group(bracket, nesting)
        elif line := self._take("line"):
            tree = self._line(line)
            if self.next.kind == "word" and self.next.text.lower() in _RANGE_WORDS:
                raise QueryError("a range of lines needs its operator, as in or/1-5. Add it.", self.next.position)
        else:
            self._skip_exp()
            tree = self._phrase(token) if (token := self._take("quoted") or self._take("dates")) else self._words()
            if isinstance(tree, Term) and 0 < tree.text.find("*") < _MIN_STEM:
                self.warnings.append(f"`{tree.text[:80]}` was searched in full. PubMed wants four letters before `*`.")
        if self.next.kind == "word" and _STRAY.fullmatch(self.next.text) and self._tokens[-2].kind in _AFTER_OPERAND:
            self.warnings.append(f"A stray `{self._tokens.pop().text[:10]}` after `{_last_term(tree)}` was left out.")
        return tree

    def _group(self, bracket: Token, nesting: int) -> Node:
        if nesting == _MAX_NESTING:
            raise QueryError(f"brackets may nest {_MAX_NESTING} deep. Remove some.", bracket.position)
        references = self._references
        tree = self.expression(nesting + 1)
        if not self._take("close"):
            raise QueryError("this bracket is never closed. Add a `)`.", bracket.position)
        if self.next.kind != "tag":
            return tree
        if self._references > references:
            raise QueryError("a line takes no tag. Put the tag on that line's terms.", self.next.position)
        tag = self._tag() or ""
        self.warnings.append(
            f"[{tag}] after a bracket was given to each term inside that has no tag. PubMed ignores it."
        )
        return history.with_tag(tree, tag)

    def _skip_exp(self) -> None:
        """Pass over the `exp` of `exp Child[mh]`, which authors carry over from Ovid."""
        if (self.next.kind, self.next.text.lower()) != ("word", "exp") or self._tokens[-2].kind == "tag":
            return
        after = next((token for token in self._tokens[:-30:-1] if token.kind not in ("word", "quoted")), self.next)
        if after.kind == "tag" and tags.short_form(after.text) in ("mh", "majr"):
            self._tokens.pop()
            self.warnings.append("`exp` before a heading was left out: [mh] includes narrower headings without it.")

    def _phrase(self, token: Token) -> Term:
        text = token.text
        if (self.next.kind, self.next.text) == ("word", "*") and text[-1:].isalnum():
            text += self._tokens.pop().text
            self.warnings.append(f'The `*` after a quotation mark was moved inside it: "{text[:80]}".')
        return Term(text, self._tag(), token.kind == "quoted", token.position)

    def _words(self) -> Node:
        words = list(iter(partial(self._take, "word"), None))
        if not words:
            raise QueryError(_missing_term(self.next), self.next.position)
        tag, first, texts = self._tag(), words[0], [word.text for word in words]
        if "*" in texts[1:]:
            raise QueryError(_LOOSE_STAR, words[texts.index("*", 1)].position)
        if not tag and len(words) == 1 and first.text in map(str, self._lines or ()):
            self.warnings.append(f"`{first.text}` was read as line #{first.text}. To search for the number, quote it.")
            return self._line(first)
        if not tag and (phrase := _in_single_quotes(texts)):
            self.warnings.append(f'Only double quotes make a phrase. For one, write "{phrase[:80]}".')
        is_phrase = bool(tag) and len(words) > 1 and tag not in tags.AUTHOR_TAGS  # there, quotes make initials exact
        return Term(" ".join(texts), tag, is_phrase, first.position, tuple(word.position for word in words))

    def _line(self, token: Token) -> Node:
        if self._lines is None:
            raise QueryError(
                f"#{token.text} names a line of a strategy. Give the lines with --strategy.", token.position
            )
        if int(token.text) not in self._lines:
            raise QueryError(f"there is no earlier line #{token.text}. Correct the number.", token.position)
        self._references += 1
        if self._references > MAX_REFERENCED_TERMS:
            raise QueryError(f"the lines named here pass {MAX_REFERENCED_TERMS:,} terms. Name fewer.", token.position)
        return line_reference(int(token.text), token.position)

    def _tag(self) -> str | None:
        if not (token := self._take("tag")):
            return None
        if tag := tags.short_form(token.text):
            return tag
        if tags.is_vernacular_title(token.text):
            self.warnings.append(f"[{token.text[:40]}] was searched as [tiab], which includes the vernacular title.")
            return "tiab"
        if tags.short_form(token.text.partition(":")[0]):
            advice = f"`:noexp` goes with {_listed(tags.TREE_TAGS)}, and `:~N` with {_listed(tags.PROXIMITY_TAGS)}"
        else:
            advice = f"Use one of {_listed(tags.TAGS)}"
        raise QueryError(f"[{token.text[:40]}] is not a supported tag. {advice}.", token.position)


def _last_term(node: Node) -> str:
    return str(node)[:60] if isinstance(node, Term) else _last_term(node.operands[-1])


def _with_whole_names(found: list[Token]) -> list[Token]:
    """The tokens, with a MeSH name that has brackets, such as `Poly(ADP-ribose) Polymerases[mh]`, as one."""
    kinds = "".join("&" if token.text.upper() in OPERATORS else _LETTERS.get(token.kind, " ") for token in found)
    for name in reversed(list(re.finditer(r"w{1,12}\(w{1,6}\)w{0,12}(?=t)", kinds))):
        if (tags.short_form(found[name.end()].text) or "").startswith(("mh", "majr", "nm")):
            text = " ".join(each.text for each in found[slice(*name.span())]).replace("( ", "(").replace(" )", ")")
            if kinds[max(name.start() - 2, 0) : name.start()] == "w&" and found[name.start() - 1].text == "and":
                reason = "it is not clear where this name starts. Put it in quotes."
                raise QueryError(reason, found[name.start() - 1].position)
            found[slice(*name.span())] = [Token("quoted", text, found[name.start()].position)]
    return found


def _in_single_quotes(words: list[str]) -> str:
    """The first run of several words between single quotes, or "". An apostrophe or a prime opens none."""
    start = None
    for place, word in enumerate(words):
        if start is None and word[0] in _SINGLE_QUOTES:
            start = place
        if start is not None and word.rstrip(".,;:?!").endswith(tuple(_SINGLE_QUOTES)):
            if place > start:
                return " ".join(words[start : place + 1]).strip(f"{_SINGLE_QUOTES}.,;:?! ")
            start = start if len(word) == 1 else None
    return ""


def _listed(names: tuple[str, ...]) -> str:
    return " ".join(f"[{name}]" for name in names)


def _missing_term(found: Token) -> str:
    if found.kind == "tag":
        return "a tag must follow a word or a quoted phrase. If the brackets are part of a name, quote the name."
    if found.text == "NOT":
        return "NOT needs a term before it. To leave something out of everything, write `* NOT ...`."
    if found.kind == "operator":
        return f"{found.text} needs a term before it. Add one, or remove the operator."
    return "a term is missing here. Add one; `*` is everything."
