"""From what a user asks for to what an engine runs."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from medphrase.citation import IndexedCitation
from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Dsl, Everything, Range, Values, Without, Words
from medphrase.engines.proximity import word_start
from medphrase.errors import QueryError, ServerError, UsageError
from medphrase.query import dsl
from medphrase.query.ast import Node, Term, combine, quoted, terms
from medphrase.query.compile.compiler import Compiler
from medphrase.query.compile.filters import MAX_FILTERS, read_filter
from medphrase.query.compile.headings import Headings, keys_of
from medphrase.query.compile.parts import Parts
from medphrase.query.compile.positions import Positions
from medphrase.query.compile.topics import Topic, Topics
from medphrase.query.compile.words import content_words, words_of
from medphrase.query.dialects import PUBMED, Dialect, dialect_of
from medphrase.query.mistakes import located
from medphrase.query.pubmed import tags
from medphrase.query.pubmed.filters import is_filter
from medphrase.query.pubmed.parser import check_text
from medphrase.query.pubmed.strategy import in_line
from medphrase.query.pubmed.tokens import UNDECODED, foreign_syntax_advice
from medphrase.query.request import Request
from medphrase.query.strategy import StrategyLine, SubqueryBuilder, compile_lines
from medphrase.stored_citation import SAMPLE_KEY, SAMPLE_KEY_LIMIT
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import search_words

MAX_PROSE_WORDS = 280  # each is three of a server's clauses
_MAX_RANKING_WORDS = 32
_RANKING_TAGS = ("", "ti", "ab", "tiab", "tw", "ot", "all", "mh", "majr", "nm", "kp", "topic")
_ENRICHED_TAGS = ("", "ti", "tiab", "tw", "all", "kp", "topic")


@dataclass(frozen=True)
class Plan:
    clause: Clause
    rank_by: dict[str, float]
    translation: str
    warnings: tuple[str, ...]
    narrowed: Node  # as written, with a strategy's lines, the phrases and the filters put in; not mapped to MeSH
    is_prose: bool = False
    dialect: Dialect = PUBMED  # of the query, and so of the translation
    lines: tuple[StrategyLine, ...] = ()
    written: tuple[tuple[Node, Clause], ...] = ()  # each term of the query or of any line, with its clause
    dsl_texts: tuple[str, ...] = ()  # what a query in the server's language searches for
    theme_labels: tuple[str, ...] = ()
    theme_topics: tuple[Topic, ...] = ()  # of those labels
    pinned: tuple[str, ...] = ()  # PMIDs that come first, if they are hits
    # Given the best hits with their scores, what to add to each score.
    bonuses: Callable[[Sequence[tuple[float, IndexedCitation]]], list[float]] | None = None


class Planner:
    """Plans requests for one publication of a library, and remembers the headings and topics that it looks up."""

    def __init__(self, engine: Engine, publication: Publication) -> None:
        self.engine, self.publication = engine, publication
        self.keys = partial(keys_of, engine, publication)
        self.headings = Headings(engine, publication)
        self.topics = Topics(self.keys)
        self.positions = Positions(engine, publication)
        self.parts = Parts(engine, publication)

    def compiler(self) -> Compiler:
        return Compiler(self.keys, self.headings, self.topics, self.positions)

    def plan(self, request: Request) -> Plan:
        """Plan everything but the request's theme, which `search.themes.browser` adds."""
        builder = _PlanBuilder(self.compiler(), self.parts, request)
        if request.strategy is not None:
            plan = builder.strategy(request.strategy)
        elif request.is_prose:
            plan = builder.prose(request.query)
        else:
            plan = builder.query(request.query if request.dsl is None or request.query.strip() else "*")
        plan = _filtered(plan, request.filters, request.without_filters)
        if request.dsl is not None:
            plan = self._with_dsl(plan, dsl.query_in(request.dsl))
        return self._on_enriched_index(plan) if self.publication.enriched else plan

    def lines_of(self, plan: Plan) -> tuple[StrategyLine, ...]:
        """A strategy's lines, or a query as one line, whose number is 0."""
        return plan.lines or (StrategyLine(0, "", SubqueryBuilder(self.compiler()).subquery(plan.narrowed)),)

    def _with_dsl(self, plan: Plan, query: Mapping[str, Any]) -> Plan:
        try:
            self.engine.search(AllOf((Dsl(query), Values("pmid", ()))), {}, 0, 0)  # only to have it checked
        except ServerError as error:
            if error.status != 400:
                raise
            raise QueryError(str(error)) from None
        written = json.dumps(query, ensure_ascii=False, default=str)
        others = plan.translation.removeprefix("* AND ")
        texts = tuple(islice(filter(search_words, dsl.searched_texts(query)), _MAX_RANKING_WORDS))
        words = [word for text in texts for word in search_words(text)][:_MAX_RANKING_WORDS]
        return replace(
            plan,
            clause=AllOf((plan.clause, Dsl(query))),
            rank_by=plan.rank_by or dict.fromkeys(words, 1.0),
            translation=written if others == "*" else f"{written} AND ({others})",
            dsl_texts=texts,
        )

    def _on_enriched_index(self, plan: Plan) -> Plan:
        """Refuse the tags that would find nothing there, and leave out the hits that have no keyphrases yet."""
        for term in terms(plan.narrowed):
            if term.kind not in _ENRICHED_TAGS or is_filter(term):
                advice = "Search your own fields with --dsl"
                raise QueryError(f"an enriched index has no MEDLINE field for {term}. {advice}.", term.position)
        is_enriched = Range(SAMPLE_KEY, 0, SAMPLE_KEY_LIMIT)
        (lacking,) = self.engine.count_each(Without(plan.clause, (is_enriched,)), [Everything()])
        warning = f"{lacking:,} more hit(s) have no keyphrases yet, and are left out. Run `medphrase enrich`."
        warnings = (*plan.warnings, warning) if lacking else plan.warnings
        return replace(plan, clause=AllOf((plan.clause, is_enriched)), warnings=warnings)


class _PlanBuilder:
    """Builds one plan, of a query with its required and excluded keyphrases."""

    def __init__(self, compiler: Compiler, parts: Parts, request: Request) -> None:
        self._dialect = dialect_of(request.query if request.strategy is None else request.strategy, request.dialect)
        self._compiler, self._parts = compiler, parts
        self._required = list(map(_keyphrase, request.phrases))
        self._excluded = list(map(_keyphrase, request.without_phrases))

    def query(self, query: str) -> Plan:
        tree, warnings = self._dialect.parse(query, None, self._compiler.known_names)
        return self._plan(tree, *self._compiler.compile(tree), warnings)

    def strategy(self, strategy: str) -> Plan:
        """Plan a strategy. The search is the line with the highest number."""
        with located(strategy, self._dialect):
            lines, warnings = compile_lines(strategy, self._dialect, self._compiler)
            last = lines[-1].root
            with in_line(lines[-1].number):
                plan = self._plan(last.whole, last.searched, last.clause, warnings)
        return replace(plan, lines=lines)

    def prose(self, text: str) -> Plan:
        check_text(text)
        counts = Counter(content_words(text))
        if not counts:
            raise QueryError("there is no word to search for. Add some.")
        if len(counts) > MAX_PROSE_WORDS:
            raise QueryError(f"prose may have up to {MAX_PROSE_WORDS} different words, not {len(counts)}. Shorten it.")
        tree = combine(
            "OR", [Term(word, is_quoted=bool(foreign_syntax_advice(word)) or word in tags.FILTERS) for word in counts]
        )
        clause: Clause = AnyOf(tuple(Words(("text",), (word,)) for word in counts))
        rank_by = {word: float(count) for word, count in counts.items()}
        narrowed = self._narrowed(tree)
        return Plan(self._with_phrases(clause), rank_by, str(narrowed), (), narrowed, is_prose=True)

    def _plan(self, tree: Node, searched: Node, clause: Clause, warnings: list[str]) -> Plan:
        warnings = list(dict.fromkeys([*warnings, *self._compiler.warnings]))
        searched = self._narrowed(searched)
        return Plan(
            clause=self._with_phrases(self._parts.fitted(clause)),
            rank_by=_ranking(searched),
            translation=self._dialect.write(searched),
            warnings=tuple(warnings),
            narrowed=self._narrowed(tree),
            dialect=self._dialect,
            written=tuple(self._compiler.written.items()),
        )

    def _narrowed(self, tree: Node) -> Node:
        return combine("NOT", [combine("AND", [tree, *self._required]), *self._excluded])

    def _with_phrases(self, clause: Clause) -> Clause:
        if self._required:
            clause = AllOf((clause, self._compiler.compile(combine("AND", self._required))[1]))
        if self._excluded:
            clause = Without(clause, (self._compiler.compile(combine("OR", self._excluded))[1],))
        return self._parts.fitted(clause) if self._required or self._excluded else clause


def _filtered(plan: Plan, required: Sequence[str], excluded: Sequence[str]) -> Plan:
    """Add filters to a plan. Each is a facet's name and a row's text: `mesh:Humans` or `years:2000-2010`."""
    if not (required or excluded):
        return plan
    if len(required) + len(excluded) > MAX_FILTERS:
        raise UsageError(f"There may be up to {MAX_FILTERS} filters. Write the others into the query.")
    clause, tree, translation = plan.clause, plan.narrowed, f"({plan.translation})"
    for operator, filters in (("AND", required), ("NOT", excluded)):
        if filters:
            terms, clauses = zip(*map(read_filter, filters), strict=True)
            clause = AllOf((clause, *clauses)) if operator == "AND" else Without(clause, clauses)
            tree = combine(operator, [tree, *terms])
            translation = f" {operator} ".join([translation, *map(plan.dialect.write, terms)])
    return replace(plan, clause=clause, narrowed=tree, translation=translation)


def _keyphrase(text: str) -> Term:
    if UNDECODED.search(text):
        raise UsageError(f"The phrase {text[:80]!r} is not valid text. Check the terminal's encoding.")
    if not any(forms(text)):
        raise UsageError(f"The phrase {text!r} has no word in it. Choose one that `facets` shows.")
    return quoted(text, "kp")


def subjects(plan: Plan) -> list[str]:
    """The texts of the first terms that say what the hits are about."""
    return [*(term.text for term in _subject_terms(plan.narrowed)), *plan.dsl_texts][:_MAX_RANKING_WORDS]


def _subject_terms(tree: Node) -> list[Term]:
    wanted = terms(tree, only_wanted=True)
    return [term for term in wanted if term.kind in _RANKING_TAGS and not is_filter(term) and term.text != "*"]


def _ranking(searched: Node) -> dict[str, float]:
    """The words that rank the hits. A wildcard ranks by its start, and a mapped heading adds no words."""
    wanted = _subject_terms(searched)
    typed = {term.position for term in wanted if term.is_bare}
    wanted = [term for term in wanted if not (term.tag == "mh" and term.position in typed)]
    words = dict.fromkeys(filter(None, (word_start(word) for term in wanted for word in words_of(term))))
    return dict.fromkeys(list(words)[:_MAX_RANKING_WORDS], 1.0)
