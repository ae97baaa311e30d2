"""From vocabularies' terms to the keys of variant groups, and to the paper's set U."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medphrase_scoring.arrays import Array, Groups, Ids
from medphrase_scoring.phrases.strings import Strings
from medphrase_scoring.phrases.variants import Rule, forms
from medphrase_scoring.text.names import plain_name
from medphrase_scoring.text.words import normalise
from medphrase_scoring.vocabulary.tables import Vocabulary

_BATCH = 100_000
_TEXTS = pa.list_(pa.string())
CONCEPTS = pa.schema(
    dict.fromkeys(("concept", "key", "record", "name"), pa.string())
    | dict.fromkeys(("terms", "forms", "entries", "trees"), _TEXTS)
)
_SHORT_FORM = re.compile("[A-Z]{1,5}s?")


def in_natural_order(term: str) -> str:
    """`Leukemia, Myeloid, Acute` is `Acute Myeloid Leukemia`. As it is, `Nursing, Home` would be a nursing home."""
    return " ".join(reversed(term.split(", "))) if ", " in term else term


def phrase_ids(terms: Iterable[str]) -> Ids:
    """The ids that these terms have as candidate strings: sorted and distinct."""
    return np.unique(Strings([" ".join(normalise(in_natural_order(term)).split()) for term in terms]).id)


def known_phrases(vocabularies: Sequence[Vocabulary]) -> Ids:
    batches = (batch for each in vocabularies for batch in each.terms.to_batches(_BATCH))
    return np.unique(np.concatenate([phrase_ids([]), *(phrase_ids(batch["term"].to_pylist()) for batch in batches)]))


def find_concepts(vocabularies: Sequence[Vocabulary], rule: Rule) -> pa.Table:
    """One row of `CONCEPTS` for each concept. No form stands in two rows."""
    numbered = (each.terms.append_column("file", [np.full(len(each.terms), n)]) for n, each in enumerate(vocabularies))
    tables = [table.filter(pc.not_equal(table["concept"], "")) for table in numbered]
    if not sum(map(len, tables)):
        return CONCEPTS.empty_table()
    terms = pa.concat_tables(tables)
    concept = _codes(terms["concept"])
    exact, loose = _forms(terms, rule)
    is_worded = pc.not_equal(loose, "").to_numpy()
    if rule == "paper":
        form, has_form = loose, _first_of_each(_codes(loose))
        leader = _merged(concept, np.where(is_worded, _codes(loose), -1 - concept))
    else:
        form, has_form = _unambiguous(terms, concept, exact, loose)
        leader = np.arange(concept.max() + 1)

    named = terms.take(Groups(concept).best_rows(terms["is_name"].to_numpy()))
    trees = pa.concat_tables(each.trees for each in vocabularies)
    trees = trees.group_by("record", use_threads=False).aggregate([("tree", "distinct")])
    their_trees = trees["tree_distinct"].take(pc.index_in(named["record"], trees["record"]))
    is_distinct = _first_of_each(concept * len(terms) + _codes(terms["term"]))
    batches = terms.to_batches(_BATCH)
    entries = pa.chunked_array((list(map(plain_name, each["term"].to_pylist())) for each in batches), pa.string())
    return pa.table(
        {
            "concept": named["concept"],
            "key": named["concept"].take(leader),
            "record": named["record"],
            "name": named["term"],
            "terms": _listed(terms["term"], concept, is_distinct),
            "forms": _listed(form, concept, has_form & is_worded),
            "entries": _listed(entries, concept, _first_of_each(concept * len(terms) + _codes(entries))),
            "trees": pc.fill_null(their_trees, pa.scalar([], _TEXTS)),
        },
        CONCEPTS,
    )


def _forms(terms: pa.Table, rule: Rule) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """A short form that is not its concept's name has none: `COLD` and `AIDS` mean other things too."""
    exact, loose = [], []
    for batch in terms.to_batches(_BATCH):
        rows = zip(batch["term"].to_pylist(), batch["is_name"].to_pylist(), strict=True)
        texts = [in_natural_order(term) if is_name or not _SHORT_FORM.fullmatch(term) else "" for term, is_name in rows]
        found = {text: forms(text, rule) for text in set(texts)}
        exact.append([found[text][0] for text in texts])
        loose.append([found[text][1] for text in texts])
    return pa.chunked_array(exact, pa.string()), pa.chunked_array(loose, pa.string())


def _unambiguous(
    terms: pa.Table, concept: Array, exact: pa.ChunkedArray, loose: pa.ChunkedArray
) -> tuple[pa.ChunkedArray, Array]:
    """Each term's form, and the rows that own theirs. Where a loose form has two meanings, exact ones stand for it."""
    file, record = terms["file"].to_numpy(), _codes(terms["record"])

    def has_one_meaning(form: Array) -> Array:
        """In the first file that has it. Concepts of one record are near enough."""
        groups = Groups(form)
        group, first = groups.of_rows(), groups.first_rows()
        counts = file == file[first][group]
        varies = [groups.max(counts & (each != each[first][group])) for each in (concept, record)]
        is_clear: Array = ~(varies[0] & varies[1])[group]
        return is_clear

    form = pc.if_else(has_one_meaning(_codes(loose)), loose, exact)
    codes = _codes(form)
    owns = np.zeros(len(codes), bool)
    owns[Groups(codes).best_rows(terms["is_name"].to_numpy() - 2 * file)] = True
    return form, owns & has_one_meaning(codes)


def _merged(concept: Array, form: Array) -> Array:
    """The paper's rule: concepts that share a form are one group. For each concept, the first of its group."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    groups, size = Groups(form), int(concept.max()) + 1
    edges = concept, concept[groups.first_rows()][groups.of_rows()]
    components = Groups(connected_components(coo_matrix((np.ones(len(concept)), edges), (size, size)), False)[1])
    leaders: Array = components.first_rows()[components.of_rows()]
    return leaders


def _codes(texts: pa.ChunkedArray) -> Array:
    codes: Array = texts.combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)
    return codes


def _first_of_each(codes: Array) -> Array:
    is_first = np.zeros(len(codes), bool)
    is_first[Groups(codes).first_rows()] = True
    return is_first


def _listed(values: pa.ChunkedArray, concept: Array, is_wanted: Array) -> pa.Array:
    rows = np.flatnonzero(is_wanted)
    rows = rows[np.argsort(concept[rows], kind="stable")]
    bounds = np.searchsorted(concept[rows], np.arange(concept.max() + 2)).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, values.take(rows).combine_chunks())
