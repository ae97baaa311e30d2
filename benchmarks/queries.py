"""How long warm queries take, beside the bare engine's time for the same hits, and beside scikit-learn for themes.

    python benchmarks/queries.py LIBRARY [SERVER_URL]

The queries are the library's own phrases, drawn with a seed. Each is run once before it is timed.
"""

import random
import sys
import time

import numpy as np

import medphrase
from medphrase.query.themes import group_hits
from themes import lsa_k_means

QUERIES = 100
THEME_RUNS = {1000: 20, 10_000: 5}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(title, cases, **works):
    """`works` are called with each case in turn."""
    times = {name: [] for name in works}
    for case in cases:
        for name, work in works.items():
            work(case)
            times[name].append(1000 * seconds(lambda work=work, case=case: work(case)))
    print(f"{title}: median and 95th percentile")
    for name, each in times.items():
        print(f"  {name:20}{np.median(each):9,.1f}{np.percentile(each, 95):9,.1f} ms")


def main(library):
    draw, engine, publication = random.Random(0), library._engine, library._publication()
    common = [each.text for each in library.phrases(min_quality=0.8, limit=None) if each.citations >= 50]
    queries = [" ".join(filter(str.isalnum, text.lower().split())) or "cell" for text in draw.sample(common, QUERIES)]
    plans = {query: library._plan(query) for query in queries}
    prefixes = [query[: draw.randint(2, 10)] for query in queries]
    report("Suggest", prefixes, medphrase=library.suggest, engine=lambda text: engine.phrases("text", [text]))
    report(
        "Search with facets",
        queries,
        medphrase=lambda query: (library.search(query), library.facets(query)),
        engine=lambda query: engine.search(plans[query].clause, plans[query].rank_by, 0, 20),
    )

    pmids = [hit.pmid for hit in library.search("hasabstract", limit=10_000).hits]
    texts = {each.pmid: f"{each.title} {each.abstract}" for each in library.get(pmids)}
    for size, runs in THEME_RUNS.items():
        samples = [draw.sample(pmids, min(size, len(pmids))) for _ in range(runs)]
        report(
            f"Themes of {size:,} hits",
            [(sample, library._plan(" ".join(sample)).clause) for sample in samples],
            medphrase=lambda case: group_hits(engine, publication, case[1], (), None),  # past the library's memory
            told_12_themes=lambda case: group_hits(engine, publication, case[1], (), 12),
            engine=lambda case, size=size: engine.sketches(case[1], size),
            scikit_learn=lambda case: lsa_k_means([texts[pmid] for pmid in case[0]], 12),
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(medphrase.open(sys.argv[1], server=sys.argv[2] if sys.argv[2:] else "none"))
