"""Ranking with the words of a query's best hits."""

from collections import Counter
from dataclasses import replace

from medphrase.engines.base import Engine, Publication
from medphrase.query.plan import Plan
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.stop_words import STOP_WORDS


def expanded(engine: Engine, publication: Publication, plan: Plan) -> Plan:
    """The same hits, ranked also by the words that the best of them share."""
    hits = engine.search(plan.clause, plan.rank_by, 0, 10).hits if plan.rank_by else []
    texts = (search_words(f"{citation.title} {citation.abstract}") for _, citation in hits)
    shared = Counter(word for words in texts for word in dict.fromkeys(words) if word not in STOP_WORDS)
    return replace(plan, rank_by={word: count / 30 for word, count in shared.most_common(10)} | plan.rank_by)
