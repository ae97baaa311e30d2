"""Listing a request's themes, and narrowing a request to the theme that its id names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from medphrase.engines.clauses import MAX_CLAUSES, AllOf, Clause, Values, clause_count
from medphrase.errors import UnknownTheme, UsageError
from medphrase.query.ast import Node, combine, quoted
from medphrase.query.compile.topics import theme_clause, with_evidence
from medphrase.query.plan import Plan, Planner, subjects
from medphrase.query.request import Request
from medphrase.results.search import Theme, Themes
from medphrase.search.themes.ids import MAX_DEPTH, MAX_THEMES, NARROWINGS, OTHER, Labels, Step, id_of, name_of, steps_of
from medphrase.search.themes.sources import IndexedHits
from medphrase_scoring.text.folding import search_words

if TYPE_CHECKING:
    from medphrase.search.themes.finder import Grouping, ThemeFinder, ThemeGroup

_FEW_HITS = 30


@dataclass(frozen=True)
class _OpenedStep:
    """One step of a theme's id, worked out."""

    step: Step  # with its labels
    clause: Clause
    warnings: tuple[str, ...]

    @property
    def phrases(self) -> tuple[str, ...]:
        return _phrases(self.step)


class ThemeBrowser:
    """Lists and opens themes, for the publication that its planner serves."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner

    def themes(self, request: Request, count: int | None) -> Themes:
        check_count(count)
        if len(steps_of(request.theme)) == MAX_DEPTH:
            raise UsageError(f"Themes nest {MAX_DEPTH} deep. Narrow this one with a phrase.")
        plan = self._planner.plan(request)
        opened = self._open(plan, request)
        plan, parents = self._within(plan, opened), [each.step for each in opened]
        found = self._find(plan, opened, count)
        other = Step(OTHER, count or 0, {name: len(getattr(request, name)) for name in NARROWINGS}, found.labels)
        themes = []
        for group in found.groups:
            steps = [*parents, other._replace(name=name_of(found.labels[group.number]))]
            themes.append(described(group, found.labels, id_of(steps), str(_as_query(plan.narrowed, steps))))
        return Themes(
            total=found.total,
            analysed=found.analysed,
            translation=plan.translation,
            theme_labels=plan.theme_labels,
            themes=tuple(themes),
            unassigned=found.unassigned,
            other=id_of([*parents, other]),
            warnings=(*plan.warnings, *warnings_of(found, count)),
        )

    def plan(self, request: Request) -> Plan:
        plan = self._planner.plan(request)
        return self._within(plan, self._open(plan, request))

    def _open(self, plan: Plan, request: Request) -> list[_OpenedStep]:
        opened: list[_OpenedStep] = []
        for step in steps_of(request.theme):
            parent = self._within(self._planner.plan(_when_found(request, step)), opened)
            warnings: list[str] = []
            if step.labels is None:
                step, warnings = self._look_up(step, parent, opened)
            labels = step.labels or ()
            number = -1 if step.name == OTHER else list(map(name_of, labels)).index(step.name)
            clause = theme_clause(list(map(self._planner.topics, labels)), number)
            if step.theme_count or clause_count(AllOf((self._within(plan, opened).clause, clause))) > MAX_CLAUSES:
                total, numbers = self._finder.assign_sample(parent.clause, labels, bool(step.theme_count))
                clause = Values("pmid", tuple(pmid for pmid, its in numbers.items() if its == number))
                if len(numbers) < total:
                    warnings.append(f"The theme is of a sample: {len(numbers):,} of the {total:,} hits.")
            opened.append(_OpenedStep(step, clause, tuple(warnings)))
        return opened

    def _look_up(self, short: Step, parent: Plan, opened: Sequence[_OpenedStep]) -> tuple[Step, list[str]]:
        """Find the theme that a short id names. If the themes have changed, its label alone still says what it was."""
        labels = self._find(parent, opened, short.theme_count or None).labels
        if short.name in (OTHER, *map(name_of, labels)):
            return short._replace(labels=labels), []
        label = tuple(phrase.replace("-", " ") for phrase in short.name.split("_"))
        evidence = with_evidence(self._planner.topics(label))
        is_label = name_of(label) == short.name and not short.name.isdigit()
        if not is_label or not self._planner.engine.count_each(parent.clause, [evidence])[0]:
            raise UnknownTheme(f"This query has no theme {short.name}. Give an id that `themes` shows for it.")
        warning = f"{short.name} is not one of this query's present themes, so these are all the hits on that subject."
        return short._replace(theme_count=0, labels=(label,)), [warning]

    def _within(self, plan: Plan, opened: Sequence[_OpenedStep]) -> Plan:
        if not opened:
            return plan
        labels = [", ".join(each.phrases) or "Other" for each in opened]
        phrases = [phrase for each in opened for phrase in each.phrases]
        return replace(
            plan,
            clause=AllOf((plan.clause, *(each.clause for each in opened))),
            rank_by={word: 0.5 for phrase in phrases for word in search_words(phrase) if word != "s"} | plan.rank_by,
            translation=f"{plan.translation}, in the theme {' > '.join(labels)}",
            theme_labels=tuple(labels),
            theme_topics=tuple(self._planner.topics(phrases)),
            warnings=(*plan.warnings, *(warning for each in opened for warning in each.warnings)),
        )

    def _find(self, plan: Plan, opened: Sequence[_OpenedStep], count: int | None) -> "Grouping":
        """Group a plan's hits. The parents' labels count as the query's terms, so that no part is named after them."""
        asked = (*subjects(plan), *(phrase for each in opened for phrase in each.phrases))
        return self._finder.find(plan.clause, asked, count)

    @cached_property
    def _finder(self) -> "ThemeFinder":
        from medphrase.search.themes.finder import ThemeFinder  # which needs NumPy

        return ThemeFinder(IndexedHits(self._planner))


def _when_found(request: Request, step: Step) -> Request:
    """The request without the phrases and filters that were added after the theme was found."""
    held = {name: getattr(request, name)[: step.in_force[name]] for name in NARROWINGS}
    depends_on_hits = step.labels is None or step.theme_count
    if depends_on_hits and any(len(held[name]) < step.in_force[name] for name in NARROWINGS):
        raise UnknownTheme(f"Give the theme {step.name} with the phrases and filters that it was found with.")
    return replace(request, **{str(name): values for name, values in held.items()})


def _phrases(step: Step) -> tuple[str, ...]:
    """The phrases of a step's own label. Other has none."""
    return next((label for label in step.labels or () if name_of(label) == step.name), ())


def _as_query(query: Node, steps: Sequence[Step]) -> Node:
    def any_of(labels: Labels) -> Node:
        return combine("OR", [quoted(phrase, "topic") for label in labels for phrase in label])

    for step in steps:
        if phrases := _phrases(step):
            query = combine("AND", [query, any_of((phrases,))])
        elif step.labels:
            query = combine("NOT", [query, any_of(step.labels)])
    return query


def check_count(count: int | None) -> None:
    if count is not None and not 1 <= count <= MAX_THEMES:
        raise UsageError(f"Ask for 1 to {MAX_THEMES} themes, not {count}.")


def described(group: "ThemeGroup", labels: Labels, id: str, query: str) -> Theme:
    return Theme(
        id=id,
        label=", ".join(labels[group.number]),
        label_phrases=labels[group.number],
        support=group.support,
        phrases=group.phrases,
        size=len(group.pmids),
        pmids=group.pmids,
        titles=group.titles,
        years=group.years,
        query=query,
    )


def warnings_of(found: "Grouping", count: int | None) -> Iterator[str]:
    if found.analysed < found.total:
        yield f"The themes are of a fixed random sample: {found.analysed:,} of the {found.total:,} hits."
    if 0 < len(found.groups) < (count or 0):
        yield f"The hits give only {len(found.groups)} of the {count} themes."
    grouped = sum(len(group.pmids) for group in found.groups if len(group.pmids) > 1)
    if 0 < found.analysed < _FEW_HITS and grouped <= found.analysed / 2:
        yield "There are too few hits to find themes for most of them. Widen the search."
    elif found.analysed and not found.groups:
        yield "The hits have no subject in common beyond the query."
