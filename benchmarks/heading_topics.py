"""Topical queries for tuning, made from the major headings of MEDLINE citations. The text keeps no heading."""

import random
from collections import Counter, defaultdict

import medphrase

TOPICS = 30


def heading_collections(path, count):
    """Citations and topics. Every other collection has five times the unrelated citations; every third, no titles."""
    citations = [each for each in medphrase.read(path) if getattr(each, "abstract", "")]
    having = defaultdict(list)
    for citation in citations:
        for name in {heading.name for heading in citation.mesh if heading.major}:
            having[name].append(citation)
    overall = Counter(heading.name for citation in citations for heading in citation.mesh)
    names = sorted(name for name, found in having.items() if 10 <= len(found) <= 45)
    for seed in range(count):
        chance = random.Random(seed)
        chosen = chance.sample(names, TOPICS)
        others = chance.sample(citations, 2500 if seed % 2 else 500)
        pool = {each.pmid: each for each in [*others, *(each for name in chosen for each in having[name])]}.values()
        rows = [
            (each.pmid, *((each.title, each.abstract) if seed % 3 else ("", f"{each.title} {each.abstract}")), ())
            for each in pool
        ]
        relevant = [{each.pmid for each in pool if any(one.name == name for one in each.mesh)} for name in chosen]
        yield rows, list(zip([_query(name, having[name], overall, chance) for name in chosen], relevant, strict=True))


def _query(name, citations, overall, chance):
    """The heading and up to six that go with it, so that a query's length does not tell that it is topical."""
    beside = Counter(heading.name for citation in citations for heading in citation.mesh if heading.name != name)
    usual = sorted(beside, key=lambda other: -beside[other] / overall[other] ** 0.3)[:10]
    return ", ".join([name, *chance.sample(usual, chance.randint(0, 6))])
