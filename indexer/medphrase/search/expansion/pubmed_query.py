"""Rewriting a query for PubMed, which lacks `[kp]` and `[topic]`. The result keeps every hit."""

from medphrase.engines.clauses import Without
from medphrase.query.ast import Node, Operation, Term, combine, quoted, terms
from medphrase.query.compile.topics import Topic
from medphrase.search.expansion.concepts import EVERYTHING
from medphrase.search.expansion.counts import HitCounter
from medphrase.search.expansion.suggestions import Suggestion, distinct

_SAMPLE = 200
_OWN_TAGS = ("kp", "topic")


def has_keyphrase(node: Node) -> bool:
    return any(term.tag in _OWN_TAGS for term in terms(node))


def for_pubmed(counter: HitCounter, node: Node) -> Node:
    if isinstance(node, Term):
        return _as_words(counter, node) if node.tag in _OWN_TAGS else node
    if node.operator != "NOT":
        needed = [each for each in node.operands if node.operator == "OR" or each != EVERYTHING] or [EVERYTHING]
        joined = combine(node.operator, [for_pubmed(counter, operand) for operand in needed])
        return combine(node.operator, list(dict.fromkeys(joined.operands))) if isinstance(joined, Operation) else joined
    # Under NOT, a keyphrase's words would exclude more than it does.
    first, *others = node.operands
    kept = (for_pubmed(counter, first), *(each for each in others if not has_keyphrase(each)))
    return Operation("NOT", kept) if len(kept) > 1 else kept[0]


def _as_words(counter: HitCounter, term: Term) -> Node:
    """Gathers wordings and headings until they find every citation that the term does."""
    if term.tag == "topic":
        (topic,) = counter.topics([term.text])
    else:
        topic = Topic(term.text, (), tuple(counter.keys([term.text])), ())
    found: list[Node] = [quoted(text, "tiab") for text in (term.text, *map(" ".join, topic.wordings[1:]))]
    found += [quoted(heading, "mh") for heading in topic.headings[:1]]
    while lost := counter.engine.search(_lost(counter, term, found), {}, 0, _SAMPLE).hits:
        texts = (each.long_form or each.text for _, hit in lost for each in hit.keyphrases if each.key in topic.keys)
        more = [
            quoted(suggestion.text, "tiab") for suggestion in distinct(Suggestion(text, "variant") for text in texts)
        ]
        more += dict.fromkeys(quoted(heading, "mh") for _, hit in lost for heading in topic.headings_in(hit))
        found += [each for each in more if each not in found] or [Term(hit.pmid, "pmid") for _, hit in lost]
    return combine("OR", found)


def _lost(counter: HitCounter, term: Term, found: list[Node]) -> Without:
    return Without(counter.clause(term), (counter.clause(combine("OR", found)),))
