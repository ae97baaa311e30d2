"""MeSH, by stem ids, as it is shipped. It is the same for every library, so that a ranker's trees stay valid."""

import io
from functools import cache

import numpy as np

from medphrase_scoring.arrays import Array, Groups, Ids, Table, chain, digest
from medphrase_scoring.keyphrases.stems import stem_phrases
from medphrase_scoring.models import shipped
from medphrase_scoring.vocabulary.concepts import in_natural_order
from medphrase_scoring.vocabulary.tables import Vocabulary

_OF_A_TERM = ("record", "branch", "depth", "is_name")


@cache
def _tables() -> tuple[Table, Table]:
    with np.load(io.BytesIO(shipped("glossary.npz"))) as arrays:
        terms = Table(arrays["term"], **{name: arrays[name] for name in _OF_A_TERM})
        return terms, Table(arrays["word"], terms=arrays["terms_with"])


def are_terms(stems: Ids) -> Array:
    return _tables()[0].rows(stems) >= 0


def term_records(stems: Ids) -> Array:
    """Each one's descriptor, by its number from 1; 0 for a string that is no term."""
    return _tables()[0](stems, "record")[0]


def find_terms(stems: Ids) -> dict[str, Array]:
    """All are 0 for a string that is no term."""
    return dict(zip(_OF_A_TERM, _tables()[0](stems, *_OF_A_TERM), strict=True))


def terms_with(words: Ids) -> Array:
    """How many terms have each word."""
    return _tables()[1](words, "terms")[0]


def glossary_tables(terms: Vocabulary, trees: Vocabulary) -> dict[str, Array]:
    rows = terms.terms.to_pydict()
    stems, words, term_of_word = stem_phrases(list(map(in_natural_order, rows["term"])))
    is_name = np.array(rows["is_name"])
    distinct = Groups(stems)
    best = distinct.best_rows(is_name)
    tree_of = dict(sorted(zip(*trees.trees.to_pydict().values(), strict=True), reverse=True))
    places = [tree_of.get(rows["record"][row], "").split(".") for row in best.tolist()]
    words = words[Groups(chain(words, stems[term_of_word])).first_rows()]
    return {
        "term": distinct.keys,
        "record": (np.unique(rows["record"], return_inverse=True)[1][best] + 1).astype(np.uint16),
        "branch": np.array([digest(".".join(place[:2]).encode()) % 65_535 + 1 for place in places], np.uint16),
        "depth": np.array(list(map(len, places)), np.uint8),
        "is_name": is_name[best],
        "word": Groups(words).keys,
        "terms_with": Groups(words).sizes.astype(np.uint32),
    }
