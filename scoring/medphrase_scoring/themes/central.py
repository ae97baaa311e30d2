"""The keyphrases that are central to each theme."""

from typing import NamedTuple

import numpy as np

from medphrase_scoring.arrays import Groups, best_first
from medphrase_scoring.themes.clustering import UNASSIGNED, Clusters
from medphrase_scoring.themes.sketches import KEYPHRASE, Sketches


class Central(NamedTuple):
    key_id: int
    merit: float
    precision: float  # the share of the hits with this keyphrase that are in the theme
    example: int  # a citation that has it


def central_phrases(sketches: Sketches, clusters: Clusters, most: int) -> list[list[Central]]:
    """A phrase is central if many of a theme's typical citations stress it, and few others do."""
    citation, ids, weights = sketches.of_kind(KEYPHRASE)
    theme, anywhere = clusters.theme[citation], Groups(ids)
    pairs = Groups((theme - UNASSIGNED) << 32 | ids)
    first = pairs.first_rows()
    precision = pairs.sizes / anywhere.sizes[anywhere.of_rows()[first]]
    stress = np.bincount(pairs.of_rows(), np.sqrt(weights) * (clusters.typicality[citation] + 0.05))
    merit = stress * precision * pairs.sizes / (pairs.sizes + 1)
    found: list[list[Central]] = [[] for _ in range(clusters.theme.max() + 1)]
    for row in best_first(theme[first] - UNASSIGNED, most, merit).tolist():
        if theme[entry := first[row]] != UNASSIGNED:
            found[theme[entry]].append(Central(int(ids[entry]), merit[row], precision[row], int(citation[entry])))
    return found
