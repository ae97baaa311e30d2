"""How reading grows with a library: search, facets, themes, suggestions and export, in a small one and a large one.

    python benchmarks/query_scale.py SMALL LARGE
    python benchmarks/query_scale.py SMALL LARGE --server URL

SMALL and LARGE are library folders, or with --server the names of indexes. synthetic.py makes a large library from a
small one. Each time is the median of three runs after a first one. No run is answered from a cache of results.

Facets are set beside one plain aggregation: a single request for the same six fields and rows, with the engine's
defaults, whose counts may be too low and whose phrases have no labels.
"""

import argparse
import time
from functools import partial
from statistics import median

import medphrase
from measuring import machine
from medphrase.engines.base import TermsRequest
from medphrase.query.compile.filters import FIELDS
from medphrase.query.request import Request
from queries import themes_of

QUERIES = ("cochlear implant", "hearing loss", "cancer", "patients", '"of the"[tiab]', "*")
TYPED = ("cochlear im", "hearing lo", "canc", "pa", "patients AND c", "c")  # for each query, as narrow or as broad
EXPORTS = (("*", "pmids"), ('"of the"[tiab]', "pmids"), ("patients", "jsonl"))
ROWS = 20
RUNS = 3
MAX_FACETS_RATIO, MAX_FACETS_SECONDS, MAX_EXPORT_RATIO = 5, 3, 1.3


def seconds(library, work):
    library._interpreter_for.cache_clear()  # it remembers counts
    if library._engine.is_shared:
        alias = library._engine._indexes.alias("citations")
        # With `request` alone, a server drops its global ordinals too.
        library._engine._client.request("POST", f"/{alias}/_cache/clear?request=true&query=true")
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm_seconds(library, work):
    return median([seconds(library, work) for _ in range(1 + RUNS)][1:])


def plain_aggregation(library, clause):
    depth = ROWS * 3 // 2 + 10 if library._engine.is_shared else 10 * ROWS
    return library._engine.aggregate(clause, dict.fromkeys(FIELDS.values(), TermsRequest(ROWS, depth)))


def report_queries(library):
    """Returns whether the facets met their targets."""
    print(f"\n{library.status().citations:,} citations, in ms\n")
    print("| Query | Hits | Search | Facets | Plain aggregation | Ratio | Themes | Typed | Suggest |")
    print("|---" * 9 + "|")
    are_met = True
    for query, typed in zip(QUERIES, TYPED, strict=True):
        clause = library._plan(Request(query)).clause
        search, facets, plain, themes, suggest = (
            1000 * warm_seconds(library, work)
            for work in (
                partial(library.search, query),
                partial(library.facets, query, limit=ROWS),
                partial(plain_aggregation, library, clause),
                partial(themes_of, library, clause),
                partial(library.suggest, typed, limit=8),
            )
        )
        are_met &= facets <= min(MAX_FACETS_RATIO * plain, 1000 * MAX_FACETS_SECONDS)
        times = f"{search:,.0f} | {facets:,.0f} | {plain:,.0f} | {facets / plain:.1f} | {themes:,.0f}"
        hits = library.search(query, limit=0).total
        print(f"| `{query}` | {hits:,} | {times} | `{typed}` | {suggest:,.0f} |", flush=True)
    return are_met


def export_microseconds(library, query, format):
    def export():
        for _ in library.export(query, format=format):
            pass

    return 1e6 * seconds(library, export) / library.search(query, limit=0).total


def report_exports(small, large):
    """Returns whether they met their target. The small library's is timed before and after the large one's."""
    print("\n| Export | Format | Small, µs for each citation | Large | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for query, format in EXPORTS:
        _, before, long, after = (export_microseconds(each, query, format) for each in (small, small, large, small))
        short = (before + after) / 2
        ratios.append(long / short)
        print(f"| `{query}` | {format} | {short:,.2f} | {long:,.2f} | {ratios[-1]:.2f} |", flush=True)
    return max(ratios) <= MAX_EXPORT_RATIO


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("small")
    parser.add_argument("large")
    parser.add_argument("--server")
    arguments = parser.parse_args()
    small, large = (
        medphrase.open(arguments.server, index_name=name) if arguments.server else medphrase.open(name, server="none")
        for name in (arguments.small, arguments.large)
    )
    print(machine())
    report_queries(small)
    facets, exports = report_queries(large), report_exports(small, large)
    print(f"\nLarge facets within {MAX_FACETS_RATIO} plain aggregations and {MAX_FACETS_SECONDS} s: {facets}")
    print(f"Export within {MAX_EXPORT_RATIO} of the small library's time for each citation: {exports}")


if __name__ == "__main__":
    main()
