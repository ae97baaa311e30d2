"""The keyphrases that are central to each theme."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from medphrase_scoring.arrays import Groups, best_first
from medphrase_scoring.themes.clustering import UNASSIGNED, Clusters
from medphrase_scoring.themes.sketches import KEYPHRASE, Sketches

MOSTLY = 0.5
_EVERYWHERE = 0.15  # a phrase of this share of the hits, and not mostly in one theme, is the query in other words
_OF_ONE_CITATION = 0.2
_SPARES = 2  # times as many as are wanted get the closer look


class Central(NamedTuple):
    key_id: int
    merit: float
    precision: float  # the share of the hits with this keyphrase that are in the theme
    example: int  # a citation that has it


def central_phrases(sketches: Sketches, table: sparse.csr_array, clusters: Clusters, most: int) -> list[list[Central]]:
    """A phrase is central if many of a theme's citations stress it, if together they resemble the whole theme rather
    than one corner of it, and if few other citations have it."""
    citation, ids, weights = sketches.of_kind(KEYPHRASE)
    anywhere, pairs = Groups(ids), Groups((clusters.theme[citation] - UNASSIGNED) << 32 | ids)
    first = pairs.first_rows()
    theme, precision = clusters.theme[citation[first]], pairs.sizes / anywhere.sizes[anywhere.of_rows()[first]]
    having = sparse.csr_array((weights**0.75, (pairs.of_rows(), citation)), (len(first), len(sketches)))
    stress = having @ (np.maximum(clusters.typicality, 0) + 0.01)
    rows = best_first(theme - UNASSIGNED, _SPARES * most, stress * precision)
    rows = rows[theme[rows] != UNASSIGNED]
    resemblance = stress[rows] / np.sqrt((having[rows] @ table).power(2).sum(axis=1) + 1)
    is_everywhere = (pairs.sizes / precision > _EVERYWHERE * len(sketches)) & (precision < MOSTLY)
    merit = stress[rows] * resemblance * precision[rows] * ~is_everywhere[rows]
    merit *= np.where(pairs.sizes[rows] > 1, 1, _OF_ONE_CITATION)
    found: list[list[Central]] = [[] for _ in range(clusters.theme.max() + 1)]
    for place in best_first(theme[rows], most, merit).tolist():
        entry = first[row := rows[place]]
        found[theme[row]].append(Central(int(ids[entry]), merit[place], precision[row], int(citation[entry])))
    return found
