"""How long the command takes for a strategy of 500 lines, and for `expand` with 1,000 seeds, beside one plain search.

    python benchmarks/long_requests.py --library DIR [--server URL --index-name NAME]

Each run is a new process. Each line is `#n OR word*`. The words come from the library's own abstracts: the 500
commonest, which is the worst case, and every sixth of the 3,000 commonest. The seeds are drawn at random, so the query
misses nearly all, which is the worst case too. On a server, CPU time is the client's alone.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import medphrase

LINES = 500
SEEDS = 1000
RUNS = 3


def common_words(library: medphrase.Library) -> list[str]:
    citations = library.get(hit.pmid for hit in library.search("hasabstract", limit=400).hits)
    words = (sorted({word[:6] for word in re.findall("[a-z]{5,}", each.abstract.lower())}) for each in citations)
    return [word for word, _ in Counter(word for each in words for word in each).most_common(6 * LINES)]


def chain(words: list[str]) -> str:
    return "\n".join([f"#1 {words[0]}*", *(f"#{at + 1} #{at} OR {word}*" for at, word in enumerate(words[1:], 1))])


def timed(arguments: list[str], text: str) -> tuple[float, float]:
    """Seconds, and seconds of CPU."""
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "medphrase", *arguments]
    subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--library", required=True)
    parser.add_argument("--server", default="none")
    parser.add_argument("--index-name", default="medphrase")
    options = parser.parse_args()
    place = ["--library", options.library, "--server", options.server, "--index-name", options.index_name]
    library = medphrase.open(options.library, server=options.server, index_name=options.index_name)
    words, pmids = common_words(library), [hit.pmid for hit in library.search("hasabstract", limit=10_000).hits]
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds.txt")
        seeds.write_text("\n".join(random.Random(0).sample(pmids, SEEDS)))
        cases = {
            "one plain search": (["search", words[0]], ""),
            "500 lines, mixed words": (["search", "--strategy", "-"], chain(words[::6])),
            "500 lines, the commonest words": (["search", "--strategy", "-"], chain(words[:LINES])),
            "1,000 seeds, one concept": (["expand", "cancer", f"--seeds={seeds}"], ""),
            "1,000 seeds, three concepts": (["expand", "cancer AND children AND surgery", f"--seeds={seeds}"], ""),
        }
        best = {name: min(timed([*more, *place], text) for _ in range(RUNS)) for name, (more, text) in cases.items()}
    plain, plain_cpu = best["one plain search"]
    for name, (seconds, cpu) in best.items():
        print(
            f"{name:<32}{seconds:6.2f} s ({seconds / plain:.1f} times), CPU {cpu:.2f} s ({cpu / plain_cpu:.1f} times)"
        )


if __name__ == "__main__":
    main()
