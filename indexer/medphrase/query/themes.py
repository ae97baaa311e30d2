"""Grouping a query's hits, from their sketches alone."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import Clause
from medphrase.query.theme_labels import choose_labels, further_phrases, name_phrases
from medphrase.results.browsing import FacetRow
from medphrase_scoring.themes.central import MOSTLY, central_phrases
from medphrase_scoring.themes.clustering import cluster
from medphrase_scoring.themes.sketches import Sketches
from medphrase_scoring.themes.space import vectors

MOST_ANALYSED = 10_000
_CANDIDATES = 12  # keyphrases for each theme


@dataclass(frozen=True)
class Group:
    label: str
    phrases: tuple[str, ...]
    leads: tuple[str, ...]  # the keyphrases that find it again
    pmids: tuple[str, ...]
    years: tuple[FacetRow, ...]


@dataclass(frozen=True)
class Grouping:
    total: int
    analysed: int
    groups: tuple[Group, ...] = ()
    unassigned: tuple[str, ...] = ()


def group_hits(
    engine: Engine, publication: Publication, clause: Clause, asked: Collection[str], count: int | None
) -> Grouping:
    total, packed = engine.sketches(clause, MOST_ANALYSED)
    if not packed:
        return Grouping(total, 0)
    sketches = Sketches.unpack(packed)
    table, pmids = vectors(sketches), list(map(str, sketches.pmid.tolist()))
    clusters = cluster(table, count)
    named = name_phrases(engine, publication, central_phrases(sketches, table, clusters, _CANDIDATES), pmids, asked)
    order, groups, is_grouped = np.argsort(-clusters.typicality, kind="stable"), [], np.zeros(len(pmids), bool)
    for theme, (phrases, label) in enumerate(zip(named, choose_labels(named), strict=True)):
        if label:
            is_grouped[rows := order[clusters.theme[order] == theme]] = True
            years = sorted(Counter(filter(None, sketches.year[rows].tolist())).items(), reverse=True)
            leads = [label.text, *(each.text for each in phrases if each.precision >= MOSTLY and each is not label)]
            groups.append(
                Group(
                    label.text,
                    tuple(further_phrases(phrases, label)),
                    tuple(leads),
                    tuple([pmids[row] for row in rows.tolist()]),
                    tuple(FacetRow(str(year), size) for year, size in years),
                )
            )
    return Grouping(total, len(pmids), tuple(groups), tuple([pmids[row] for row in np.flatnonzero(~is_grouped)]))
