"""The search box's ranking, beside a strict search's.

    python benchmarks/search_box.py {fit,dev,test} DATA_FOLDER [WORK_FOLDER]

`fit` gives the weights of the rescoring, and `dev` its mean average precision, on SciFact's training queries and topics
made from headings. `test` is Medlars and SciFact's test queries. Libraries are kept in WORK_FOLDER, if one is given.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import medphrase
from expansion import DEPTH, average_precision, searched
from heading_topics import heading_collections
from medphrase.query.compile.words import content_words
from medphrase.query.request import Request
from medphrase.search.auto import ranking
from medphrase.search.hits import RESCORED
from retrieval_sets import beir_citations, beir_topics, library_of

HEADING_COLLECTIONS = 4
HEADINGS_WEIGHT = 0.3  # in the fit, against SciFact's 1
# The training queries are long, and gain nothing by adjacency. Someone who types two words expects it to count.
LEAST = ranking.Features(key_terms=0, passage=0, phrases=0.15, keyphrases=0, related_forms=0, feedback=0)


def collections(data, split, work):
    """Each set's name, with a library and its topics."""
    for name, part in [("scifact", "train")] if split == "dev" else [("medlars", "test"), ("scifact", "test")]:
        folder = data / "retrieval" / name
        yield name, library_of(work / name, beir_citations(folder)), beir_topics(folder, part)
    if split == "dev":
        made = heading_collections(data / "medline/bulk/pubmed20n0014.xml.gz", HEADING_COLLECTIONS)
        for at, (citations, topics) in enumerate(made):
            yield "headings", library_of(work / f"headings-{at}", citations), topics


def typed(library, text):
    try:
        return [pmid for each in library.rankings({"query": text}, auto=True, limit=DEPTH) for pmid, _ in each.hits]
    except medphrase.QueryError:
        return []


def measure(sets):
    rows = {}
    for name, library, topics in sets:
        for text, good in topics:
            rows.setdefault(name, []).append([average_precision(run(library, text), good) for run in (searched, typed)])
    for name, pairs in rows.items():
        table = np.column_stack([pairs, np.diff(pairs)])
        means = table[np.random.default_rng(0).integers(len(table), size=(2000, len(table)))].mean(axis=1)
        print(f"{name}, {len(table)} queries: MAP (95% bootstrap interval)")
        for label, *figures in zip(
            ("--any", "--auto", "gain"), table.mean(axis=0), *np.percentile(means, [2.5, 97.5], 0), strict=True
        ):
            print("  {:7.4f} ({:.3f} to {:.3f})".format(*figures), label)


def examples(library, topics):
    """For each topic with a relevant hit among the best: their scores with their features, and their labels."""
    for text, good in topics:
        plan = library._plan(Request(text, is_prose=True))
        hits = library._engine.search(plan.clause, plan.rank_by, 0, RESCORED).hits
        labels = np.array([citation.pmid in good for _, citation in hits])
        if len(hits) == RESCORED and labels.any():
            found = ranking.features(text, library._interpreter().counts.idf(content_words(text)), hits)
            yield np.column_stack([[score for score, _ in hits], found]), labels / labels.sum()


def fit(sets):
    """A listwise softmax loss (ListNet), with a temperature for each set. BM25's weight is 1."""
    by_set = {}
    for name, library, topics in sets:
        by_set.setdefault(name, []).extend(examples(library, topics))
    arrays = [list(map(np.array, zip(*rows, strict=True))) for rows in by_set.values()]

    def loss(values):
        weights = np.r_[1, values[2:]]
        return -sum(
            share * (labels * log_softmax(temperature * (table @ weights), axis=1)).sum(axis=1).mean()
            for (table, labels), temperature, share in zip(arrays, values, (1, HEADINGS_WEIGHT), strict=False)
        )

    start = np.r_[0.1, 0.1, np.ones(len(ranking.WEIGHTS))]
    best = minimize(loss, start, bounds=[(least, None) for least in (0, 0, *LEAST)]).x
    print(ranking.Features(*best[2:].round(2).tolist()))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[1] not in ("fit", "dev", "test"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        split, work = "test" if sys.argv[1] == "test" else "dev", Path([*sys.argv, temporary][3])
        (fit if sys.argv[1] == "fit" else measure)(collections(Path(sys.argv[2]), split, work))
