"""MeSH as tab-separated tables: one of terms, one of tree numbers, and INDRA's, which has both."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from medphrase_scoring.vocabulary.columns import read_columns
from medphrase_scoring.vocabulary.stream import FETCH_AGAIN, lines
from medphrase_scoring.vocabulary.tables import TERMS, TREES, Record, Term, Vocabulary, fault, from_records, from_tables

TERM_COLUMNS = ("DescriptorUI", "ConceptUI", "TermName", "ConceptPreferredTermYN")
TREE_COLUMNS = ("DescriptorUI", "tree_location")
INDRA_ROW = re.compile(r"(D\d{6,9})\t([^\t]+)\t([^\t]*)\t((?:[A-Z]\d\d[\d.]*\|?)*)(?:\t[^\t]*)?")


def read_terms(path: Path, header: list[str]) -> Vocabulary:
    return from_tables(
        pa.table([*rows.columns[:3], pc.equal(rows[3], "Y")], schema=TERMS)
        for rows in read_columns(path, header, TERM_COLUMNS, "\t", header=True)
    )


def read_trees(path: Path, header: list[str]) -> Vocabulary:
    blocks = read_columns(path, header, TREE_COLUMNS, "\t", header=True)
    return from_tables(trees=(pa.table(rows.columns, schema=TREES) for rows in blocks))


def read_indra(path: Path) -> Vocabulary:
    return from_records(_indra_records(path))


def _indra_records(path: Path) -> Iterator[Record]:
    for number, line in lines(path):
        if row := INDRA_ROW.fullmatch(line):
            record, name, synonyms, trees = row.groups()
            terms: list[Term] = [(record, name, True)]
            terms += [(record, term, False) for term in synonyms.split("|") if term]
            yield record, terms, list(filter(None, trees.split("|")))
        elif line.strip():
            raise fault(path, "the row is not an id, a name, synonyms and tree numbers", FETCH_AGAIN, number)
