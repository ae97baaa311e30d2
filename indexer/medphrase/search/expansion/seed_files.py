"""The citations that are known to be relevant, by PMID or DOI."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from medphrase.citation import IndexedCitation
from medphrase.engines.base import Engine
from medphrase.engines.clauses import Values
from medphrase.errors import InputError, UsageError
from medphrase.results.search import SeedReport
from medphrase.search.hits import MAX_HITS, get
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.text.folding import plain_name

Seeds = str | os.PathLike[str] | bytes | Iterable[str | int]  # a file, its content, or PMIDs and DOIs
MAX_SEEDS = 1000


class SeedSet(NamedTuple):
    pmids: list[str]
    citations: list[IndexedCitation]  # those that the library holds
    warnings: list[str]
    unknown_dois: tuple[str, ...] = ()

    def report(self, found: Collection[str]) -> SeedReport:
        held = {each.pmid for each in self.citations}
        return SeedReport(
            found=tuple(pmid for pmid in self.pmids if pmid in found),
            missed=tuple(pmid for pmid in self.pmids if pmid in held and pmid not in found),
            not_in_library=(*(pmid for pmid in self.pmids if pmid not in held), *self.unknown_dois),
        )


def read_seeds(engine: Engine, seeds: Seeds | None) -> SeedSet:
    """A seed with only a DOI gets the PMID of the library's citation that has it."""
    if seeds is None:
        return SeedSet([], [], [])
    from medphrase.io.references.reader import read_ids  # a search must not wait for the readers to load

    try:
        ids = read_ids(seeds, MAX_SEEDS + 1)
    except InputError as error:
        if isinstance(seeds, bytes):  # no file is at fault, but an argument
            raise UsageError(str(error)) from None
        raise
    if len(ids) > MAX_SEEDS:
        place = f"{seeds}: " if isinstance(seeds, str | os.PathLike) else ""
        raise UsageError(f"{place}There may be up to {MAX_SEEDS:,} seeds. Give fewer.")
    by_doi = _pmids_by_doi(engine, ids.dois)
    pmids = list(dict.fromkeys([*ids.pmids, *(pmid for doi in ids.dois for pmid in by_doi[doi])]))
    citations = get(engine, pmids)
    unknown = tuple(ids.dois[doi] for doi in ids.dois if not by_doi[doi])
    problems = {
        "No citation in the library has these seeds' DOIs": unknown,
        "Several citations have these DOIs, and all became seeds": [
            ids.dois[doi] for doi in ids.dois if len(by_doi[doi]) > 1
        ],
        "These seeds have another DOI in the library than in the file, so check their PMIDs": [
            each.pmid
            for each in citations
            if each.doi and (doi := ids.pmids.get(each.pmid)) and plain_name(doi) != plain_name(each.doi)
        ],
    }
    warnings = [f"{problem}: {', '.join(named)}." for problem, named in problems.items() if named]
    return SeedSet(pmids, citations, ids.warnings + warnings, unknown)


def _pmids_by_doi(engine: Engine, dois: Collection[str]) -> dict[str, list[str]]:
    """`dois` are in lower case. The index holds a DOI without its punctuation, so each hit is checked."""
    found = defaultdict(list)
    if dois:
        clause = Values(EXACT_TERMS, tuple(f"aid:{plain_name(doi)}" for doi in dois))
        for _, citation in engine.search(clause, {}, 0, MAX_HITS).hits:
            found[(citation.doi or "").lower()].append(citation.pmid)
    return found
