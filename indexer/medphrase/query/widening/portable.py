"""A query without `[kp]`, which PubMed lacks. It keeps every hit."""

from medphrase.engines.clauses import Without
from medphrase.query.keys import keys_of
from medphrase.query.tree import Node, Operation, Term, combine, quoted, terms
from medphrase.query.widening.concepts import EVERYTHING
from medphrase.query.widening.counts import Counts
from medphrase.query.widening.offers import Offer, distinct

_SAMPLE = 200


def has_keyphrase(node: Node) -> bool:
    return any(term.tag == "kp" for term in terms(node))


def for_pubmed(counts: Counts, node: Node) -> Node:
    if isinstance(node, Term):
        return _as_words(counts, node) if node.tag == "kp" else node
    if node.operator != "NOT":
        needed = [each for each in node.operands if node.operator == "OR" or each != EVERYTHING] or [EVERYTHING]
        joined = combine(node.operator, [for_pubmed(counts, operand) for operand in needed])
        return combine(node.operator, list(dict.fromkeys(joined.operands))) if isinstance(joined, Operation) else joined
    # Under NOT, a keyphrase's words would exclude more than it does.
    first, *others = node.operands
    kept = (for_pubmed(counts, first), *(each for each in others if not has_keyphrase(each)))
    return Operation("NOT", kept) if len(kept) > 1 else kept[0]


def _as_words(counts: Counts, term: Term) -> Node:
    """Gathers wordings until they find every citation that has the keyphrase."""
    (key,) = keys_of(counts.engine, counts.publication, [term.text])
    found: list[Node] = [quoted(term.text, "tiab")]
    while lost := counts.engine.search(_lost(counts, term, found), {}, 0, _SAMPLE).hits:
        texts = (each.long_form or each.text for _, hit in lost for each in hit.keyphrases if each.key == key)
        wordings = [quoted(offer.text, "tiab") for offer in distinct(Offer(text, "variant") for text in texts)]
        found += [each for each in wordings if each not in found] or [Term(hit.pmid, "pmid") for _, hit in lost]
    return combine("OR", found)


def _lost(counts: Counts, term: Term, found: list[Node]) -> Without:
    return Without(counts.clause(term), (counts.clause(combine("OR", found)),))
