"""Suggestions for each concept of a query, and the query or the strategy with those that are accepted."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

from medphrase.engines.clauses import AllOf, Everything, Without
from medphrase.errors import QueryError, UsageError
from medphrase.query.ast import Node, combine, line_reference, quoted, terms
from medphrase.query.compile.filters import read_filter
from medphrase.query.plan import Plan, Planner
from medphrase.query.request import Request
from medphrase.results.search import ExampleTitle, Expansion, ExpansionTerm
from medphrase.search.expansion.concepts import (
    Additions,
    QueryConcept,
    concepts_of,
    expanded,
    numbered,
    split_concepts,
    whole_search,
)
from medphrase.search.expansion.counts import HitCounter
from medphrase.search.expansion.pubmed_query import for_pubmed, has_keyphrase
from medphrase.search.expansion.seed_files import Seeds, read_seeds
from medphrase.search.expansion.senses import Mapper, is_class
from medphrase.search.expansion.suggester import Suggester
from medphrase.search.expansion.suggestions import Choice, Suggestions, to_write
from medphrase.search.hits import get
from medphrase.search.themes.ids import steps_of

MAX_CONCEPTS = 20
_MAX_TITLES, _MAX_TITLE = 1000, 300  # how many examples are read, and the characters of each
_INDEXING_TAGS = ("mh", "majr", "nm", "pa")  # a block has these first, and then its words
_MAX_NAMED = 30  # seeds in one warning
_MAX_WORDS = 200  # untagged, whose concepts are looked for


class Expander:
    """Expands one request. `plan_of` plans any request, with its theme.

    With `keep_scope`, the phrases, filters and theme narrow the counts, and stay out of the query.
    """

    def __init__(
        self, planner: Planner, plan_of: Callable[[Request], Plan], request: Request, keep_scope: bool
    ) -> None:
        self._plan_of, self._plan = plan_of, plan_of(request)
        self._request, self._dialect = request, self._plan.dialect
        self._beside = replace(request, query="*", strategy=None, is_prose=False) if keep_scope else Request("*")
        is_fixed = all(step.labels and not step.theme_count for step in steps_of(request.theme))  # whatever the hits
        scope = replace(self._beside, dialect="pubmed", theme=self._beside.theme if is_fixed else None)
        self._counter = HitCounter(planner, plan_of(scope).clause)
        self._mapper = Mapper(self._counter)
        self._warnings: list[str] = []
        self._typed = self._dialect.read_lines(request.strategy)[0] if request.strategy is not None else {}
        if self._typed:
            trees = self._dialect.line_trees(self._typed, self._counter.compiler.known_names)[0]
        else:
            trees = {1: planner.plan(Request(request.query, request.is_prose, dialect=request.dialect)).narrowed}
        if not keep_scope and (last := self._with_scope(line_reference(max(trees)))) != line_reference(max(trees)):
            trees[max(trees) + 1] = last
        untagged = [term for tree in trees.values() for term in terms(tree) if term.is_bare]
        if sum(term.text.count(" ") for term in untagged) > _MAX_WORDS:
            raise UsageError(f"`expand` takes up to {MAX_CONCEPTS} concepts. Expand a part at a time.")
        self._lines = numbered({line: split_concepts(tree, self._mapper.split) for line, tree in trees.items()})
        self._tree = whole_search(self._lines)
        self._keeps_scope = keep_scope

    def expand(self, seeds: Seeds | None, choice: Choice) -> Expansion:
        counter, concepts = self._counter, self._concepts()
        seed_set = read_seeds(counter.engine, seeds)
        held = [seed.pmid for seed in seed_set.citations]
        suggester = Suggester(
            counter, self._mapper, self._tree, self._plan.clause if self._request.theme else Everything()
        )
        suggestions = suggester.suggest(concepts, seed_set.citations)
        accepted = choice.among(suggestions)
        try:
            query, strategy, wider = self._written(accepted)
        except QueryError as error:
            raise UsageError(f"With these suggestions, {error.reason} Or choose fewer, with --accept.") from None

        before = counter.fitted(AllOf((counter.clause(self._tree), counter.scope)))
        found, reached = counter.matched(before, held), counter.matched(wider.clause, held)
        still_missed = tuple(pmid for pmid in held if pmid not in reached)
        total = self._total(counter.total(before))
        self._warnings += _missed_seed_warnings(suggester, still_missed)
        self._warnings += _library_warnings(counter, self._mapper, self._tree, concepts)
        return Expansion(
            query=query,
            strategy=strategy,
            total=total,
            expanded_total=counter.total(wider.clause),
            suggestions=self._rows(suggestions, accepted),
            seeds=seed_set.report(found),
            still_missed=still_missed,
            warnings=(*self._plan.warnings, *seed_set.warnings, *suggester.warnings, *self._warnings),
        )

    def _with_scope(self, node: Node) -> Node:
        """A tree with the request's phrases and filters as terms."""
        request, counter = self._request, self._counter
        required = [
            *(quoted(text, "kp") for text in request.phrases),
            *(read_filter(each)[0] for each in request.filters),
        ]
        excluded = [quoted(text, "kp") for text in request.without_phrases]
        for text in request.without_filters:
            term, exact = read_filter(text)
            if counter.total(AllOf((self._plan.clause, Without(counter.clause(term), (exact,))))):
                self._warnings.append(f"`NOT {term}` would exclude more than the filter `{text}`, so it was left out.")
            else:
                excluded.append(term)
        return combine("NOT", [combine("AND", [node, *required]), *excluded])

    def _concepts(self) -> list[QueryConcept]:
        concepts = concepts_of(self._tree, self._dialect)
        if len(concepts) > MAX_CONCEPTS and not self._typed:
            raise UsageError(
                f"`expand` takes up to {MAX_CONCEPTS} concepts, not {len(concepts)}. Expand a part at a time."
            )
        if len(concepts) > MAX_CONCEPTS:
            self._warnings.append(f"Only the first {MAX_CONCEPTS} of the {len(concepts)} concepts were widened.")
        return concepts[:MAX_CONCEPTS]

    def _written(self, accepted: Suggestions) -> tuple[str, str | None, Plan]:
        """The wider query and strategy, and the plan of the text, so that its count is what a user gets."""
        additions: Additions = defaultdict(list)
        for concept, its in accepted.items():
            new = [(term, each.source) for each in to_write(its) for term in terms(each.node(concept))]
            for term, source in sorted(new, key=lambda pair: pair[0].kind not in _INDEXING_TAGS):
                after = source if self._typed else -1  # in a strategy, a term joins the line that it comes from
                for place, nodes in concept.expanded_by([term], after).items():
                    additions[place] += nodes
        dialect = self._dialect
        query = dialect.write(for_pubmed(self._counter, expanded(self._tree, additions)))
        if not self._typed:
            return query, None, self._plan_of(replace(self._beside, query=query, dialect=dialect.name))
        rows = []
        for number, tree in self._lines.items():
            text = self._typed.get(number)
            if text is None:
                text = dialect.write(for_pubmed(self._counter, expanded(tree, additions)))
            elif any(term.position in additions for term in terms(tree)):
                text = dialect.write(expanded(tree, additions))
            rows.append(dialect.numbered.format(number, text))
        strategy = "\n".join(rows)
        return query, strategy, self._plan_of(replace(self._beside, query="", strategy=strategy, dialect=dialect.name))

    def _total(self, counted: int) -> int:
        """The request's own total, with a warning if `adds` counts from another."""
        if self._request.theme and not self._keeps_scope:
            self._warnings.append(
                "The theme lends its phrases, but the counts and the expanded query are those of the whole query."
            )
            return counted
        exact = self._counter.total(self._plan.clause)
        if exact != counted and self._request.theme:
            self._warnings.append("This theme depends on the hits, so a wider query changes it, and `adds` is rough.")
        elif exact != counted:
            self._warnings.append(
                "In the expanded query the filters are tags, which also match other spellings. "
                f"That alone changes the hits from {exact:,} to {counted:,}, and `adds` counts from there."
            )
        return exact

    def _rows(self, suggestions: Suggestions, accepted: Suggestions) -> tuple[ExpansionTerm, ...]:
        pmids = list({pmid: None for its in suggestions.values() for each in its for pmid in each.examples})
        titles = {each.pmid: each.title[:_MAX_TITLE] for each in get(self._counter.engine, pmids[:_MAX_TITLES])}
        return tuple(
            ExpansionTerm(
                text=each.text,
                concept=str(concept),
                kind=each.shown_kind,
                adds=each.adds,
                syntax=self._dialect.write(each.node(concept)),
                accepted=each in accepted[concept],
                finds=each.finds,
                words=each.forms,
                examples=tuple(ExampleTitle(pmid, titles[pmid]) for pmid in each.examples if pmid in titles),
            )
            for concept, its in suggestions.items()
            for each in its
        )


def _missed_seed_warnings(suggester: Suggester, missed: Sequence[str]) -> Iterator[str]:
    """Why the expanded query misses some seeds. Each is named once, with the first reason that applies."""
    left = set(missed)

    def take(pmids: Sequence[str]) -> str:
        own = [pmid for pmid in pmids if pmid in left]
        left.difference_update(own)
        more = f" and {len(own) - _MAX_NAMED:,} more" if own[_MAX_NAMED:] else ""
        return ", ".join(own[:_MAX_NAMED]) + more

    for concept, pmids in suggester.uncovered.items():
        if named := take(pmids):
            yield (
                f"No term was found for the seeds {named}: none of theirs is known to belong to "
                f"`{shorten(str(concept), 80, placeholder=' …')}`. Read them, and add a term by hand. "
                "`search --seeds` names the lines that lose them."
            )
    if named := take(suggester.shut_out):
        yield f"No term finds the seeds {named}. Check the query's limits and its NOT."
    if named := take(missed):
        yield f"The expanded query still misses the seeds {named}. Accept the terms of the kind `seed` to find them."


def _library_warnings(
    counter: HitCounter, mapper: Mapper, tree: Node, concepts: Sequence[QueryConcept]
) -> Iterator[str]:
    if not concepts:
        yield "The query has no words or headings to widen."
    if not counter.publication.concepts:
        yield (
            "The library has no vocabulary, so there are no synonyms or narrower headings. "
            "Add MeSH with `medphrase index --vocabulary`."
        )
    entries = (entry for concept in concepts for entry in mapper.sense(concept.terms[0]).entries)
    if not counter.headings.has_actions and any(map(is_class, entries)):
        yield (
            "The library has no pharmacological actions, so a class may lack some of its drugs. "
            "Give MeSH's desc20xx.gz and supp20xx.gz to `medphrase index --vocabulary`."
        )
    if has_keyphrase(tree):
        yield (
            "PubMed has no keyphrases or topics, so the expanded query searches for their words, and excludes none. "
            "It may find more than `adds` says."
        )
