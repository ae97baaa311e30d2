"""The terms that find missed seeds for the fewest extra hits: a greedy cover."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from medphrase.citation import IndexedCitation
from medphrase.engines.clauses import Clause
from medphrase.query.ast import quoted
from medphrase.search.expansion.concepts import QueryConcept, uninverted
from medphrase.search.expansion.counts import HitCounter
from medphrase.search.expansion.evidence import ConceptEvidence
from medphrase.search.expansion.suggestions import MAX_SUGGESTIONS, Suggestion, distinct
from medphrase.search.feedback import prose_of
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.stop_words import STOP_WORDS

_READ = 30  # seeds, whose terms are the candidates for all
_STRINGS, _CANDIDATES = 2000, 200  # how many are looked up, and how many of each source are judged
_LONGEST = 3
_MIN_QUALITY = 0.7
_SLACK = 20  # costs of fewer hits than this are much alike


def cover(
    counter: HitCounter,
    concept: QueryConcept,
    evidence: ConceptEvidence,
    *,
    reach: Clause,
    failing: Sequence[IndexedCitation],
    known: Sequence[Suggestion],
    taken: set[str],
) -> list[Suggestion]:
    """Choose terms that find the failing seeds. Costs are counted in `reach`.

    The concept's sure suggestions are tried first. The seeds' own terms need evidence that they belong to it.
    """

    def choose(suggestions: list[Suggestion], pmids: list[str]) -> list[Suggestion]:
        clauses = [each.rough_clause(counter, concept) for each in suggestions]
        matches = counter.engine.match_each(pmids, clauses) if clauses else []
        useful = [row for row in zip(suggestions, clauses, matches, strict=True) if row[2]]
        costs = counter.counts(reach, [clause for _, clause, _ in useful])
        finds = {each: set(found) for each, _, found in useful}
        worth = {each: 1 / (cost + _SLACK) for each, cost in zip(finds, costs, strict=True)}
        return [replace(each, finds=tuple(sorted(finds[each], key=int))) for each in _greedy(worth, finds)]

    chosen = choose([each for each in known if each.is_safe or each.belongs], [seed.pmid for seed in failing])
    found = {pmid for each in chosen for pmid in each.finds}
    if left := [seed for seed in failing if seed.pmid not in found]:
        doubtful = [each for each in known if not (each.is_safe or each.belongs)]
        listed = [each for each in doubtful if each.kind in ("narrower", "member", "related")]
        short_forms = [each for each in doubtful if each.kind == "abbreviation"]
        own = distinct(_candidates(counter, concept, left[:_READ]), taken | {each.words for each in known})
        supported = [*listed, *evidence.unambiguous(short_forms), *evidence.supported(own)]
        chosen += choose(supported, [seed.pmid for seed in left])
    return chosen


def _greedy(worth: dict[Suggestion, float], finds: dict[Suggestion, set[str]]) -> list[Suggestion]:
    left = {pmid for suggestion in worth for pmid in finds[suggestion]}
    chosen: list[Suggestion] = []
    while left and len(chosen) < MAX_SUGGESTIONS:
        chosen.append(max(worth, key=lambda suggestion: worth[suggestion] * len(finds[suggestion] & left)))
        left -= finds[chosen[-1]]
    for suggestion in chosen[::-1]:  # a later choice may have made an earlier one needless
        if finds[suggestion] <= {pmid for other in chosen if other != suggestion for pmid in finds[other]}:
            chosen.remove(suggestion)
    return chosen


def _candidates(counter: HitCounter, concept: QueryConcept, seeds: Sequence[IndexedCitation]) -> list[Suggestion]:
    """The seeds' headings, keywords, keyphrases and other phrases."""
    names = Counter(name for seed in seeds for name in sorted(_headings(seed, concept)))
    phrases = Counter(text for seed in seeds for text in (*seed.keywords, *(each.text for each in seed.keyphrases)))
    strings = Counter(text for seed in seeds for text in dict.fromkeys(_strings(_searched(seed, concept.text_tag))))
    listed = counter.engine.phrases("text", [text for text, _ in strings.most_common(_STRINGS)])
    good = sorted(
        (each for each in listed if each.quality >= _MIN_QUALITY), key=lambda each: (-strings[each.text], each.text)
    )
    tag = concept.heading_tag or "mh"
    return [
        *(Suggestion(uninverted(name), "seed", (quoted(name, tag),)) for name, _ in names.most_common(_CANDIDATES)),
        *(Suggestion(text, "seed") for text, _ in phrases.most_common(_CANDIDATES)),
        *(Suggestion(each.written, "seed") for each in good[:_CANDIDATES]),
    ]


def _searched(citation: IndexedCitation, tag: str) -> list[str]:
    title, *abstract = prose_of(citation)
    keywords = list(citation.keywords)
    return {"ti": [title], "ab": abstract, "ot": keywords}.get(tag, [title, *keywords, *abstract])


def _headings(citation: IndexedCitation, concept: QueryConcept) -> set[str]:
    tag = concept.heading_tag
    return {heading.name for heading in citation.mesh if tag == "mh" or (tag and heading.major)}


def _strings(passages: Iterable[str]) -> Iterator[str]:
    for words in map(search_words, passages):
        for start in range(len(words)):
            for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                if words[end - 1] in STOP_WORDS:
                    break
                yield " ".join(words[start:end])
