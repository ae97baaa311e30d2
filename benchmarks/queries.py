"""How long warm queries take, beside the bare engine's time for the same hits, and beside scikit-learn for themes.

    python benchmarks/queries.py LIBRARY [SERVER_URL]

The queries are the library's own phrases, drawn with a seed. Each is run once before it is timed.
"""

import random
import sys
import time

import numpy as np

import medphrase
from medphrase.query.plan import Planner
from medphrase.query.request import Request
from medphrase.search.themes.finder import ThemeFinder
from medphrase.search.themes.sources import IndexedHits
from themes import lsa_k_means

QUERIES = 100
THEME_RUNS = {1000: 20, 10_000: 5}


def seconds(work, case):
    work(case)
    start = time.perf_counter()
    work(case)
    return time.perf_counter() - start


def report(title, cases, **works):
    """`works` are called with each case in turn."""
    times = 1000 * np.array([[seconds(work, case) for work in works.values()] for case in cases])
    print(f"{title}: median and 95th percentile")
    for name, each in zip(works, times.T, strict=True):
        print(f"  {name:20}{np.median(each):9,.1f}{np.percentile(each, 95):9,.1f} ms", flush=True)


def common_queries(library, draw):
    common = [each.text for each in library.phrases(min_quality=0.8, limit=None) if each.citations >= 50]
    texts = draw.sample(common, min(QUERIES, len(common)))
    return [" ".join(filter(str.isalnum, text.lower().split())) or "cell" for text in texts]


def prefixes_of(queries, draw):
    return [query[: draw.randint(2, 10)] for query in queries]


def search_with_facets(library, query):
    return library.search(query), library.facets(query)


def clause_of(library, pmids):
    return library._plan(Request(" ".join(pmids))).clause


def themes_of(library, clause, count=None):
    """Past the library's memory of its last themes and topics."""
    return ThemeFinder(IndexedHits(Planner(library._engine, library._publication()))).find(clause, (), count)


def main(library):
    draw, engine = random.Random(0), library._engine
    queries = common_queries(library, draw)
    plans = {query: library._plan(Request(query)) for query in queries}
    prefixes = prefixes_of(queries, draw)
    report("Suggest", prefixes, medphrase=library.suggest, engine=lambda text: engine.phrases("text", [text]))
    report(
        "Search with facets",
        queries,
        medphrase=lambda query: search_with_facets(library, query),
        engine=lambda query: engine.search(plans[query].clause, plans[query].rank_by, 0, 20),
    )

    pmids = [hit.pmid for hit in library.search("hasabstract", limit=10_000).hits]
    texts = {each.pmid: f"{each.title} {each.abstract}" for each in library.get(pmids)}
    for size, runs in THEME_RUNS.items():
        samples = [draw.sample(pmids, min(size, len(pmids))) for _ in range(runs)]
        report(
            f"Themes of {size:,} hits",
            [(sample, clause_of(library, sample)) for sample in samples],
            medphrase=lambda case: themes_of(library, case[1]),
            told_12_themes=lambda case: themes_of(library, case[1], 12),
            engine=lambda case, size=size: engine.theme_vectors(case[1], size),
            scikit_learn=lambda case: lsa_k_means([texts[pmid] for pmid in case[0]], 12),
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(medphrase.open(sys.argv[1], server=sys.argv[2] if sys.argv[2:] else "none"))
