"""Terms from a concept's best hits."""

import math
from collections import Counter
from collections.abc import Sequence

from medphrase.citation import IndexedCitation
from medphrase.search.expansion.concepts import QueryConcept
from medphrase.search.expansion.evidence import ConceptEvidence
from medphrase.search.expansion.senses import SHORT_FORM, definitions
from medphrase.search.expansion.suggestions import Suggestion, distinct, spaced
from medphrase_scoring.phrases.variants import forms

_CANDIDATES, _RELATED = 60, 12


def abbreviations(
    hits: Sequence[IndexedCitation], wordings: Sequence[str], synonyms: Sequence[str]
) -> list[Suggestion]:
    """The short forms of the concept, and the long forms of its short ones: the most often defined first."""
    long_forms = {forms(text)[1] for text in (*wordings, *synonyms)}
    sure = {forms(text)[1] for text in synonyms if not SHORT_FORM.fullmatch(text)}
    short_forms = set(map(spaced, wordings))
    found: Counter[str] = Counter()
    for short, long in definitions(hits):
        if {spaced(short), spaced(short.removesuffix("s"))} & short_forms:
            found[long] += 1
        elif len(short) > 1 and forms(long)[1] in long_forms:
            found[short] += 1
    return [Suggestion(text, "abbreviation", belongs=forms(text)[1] in sure) for text, _ in found.most_common()]


def related_terms(
    evidence: ConceptEvidence, concept: QueryConcept, hits: Sequence[IndexedCitation], taken: set[str]
) -> list[Suggestion]:
    """The hits' keyphrases that seem to be a name or a kind of the concept, best first."""
    keyphrases = [keyphrase for citation in hits for keyphrase in citation.keyphrases]
    shared = Counter(keyphrase.key for keyphrase in keyphrases)
    usual = Counter((keyphrase.key, keyphrase.long_form or keyphrase.text) for keyphrase in keyphrases)
    texts = {key: text for (key, text), _ in reversed(usual.most_common())}
    own = list(map(spaced, concept.wordings))
    suggestions = distinct((Suggestion(texts[key], "related") for key, _ in shared.most_common()), taken)
    suggestions = [each for each in suggestions if not any(words in each.words or each.words in words for words in own)]
    overlaps = evidence.supported(suggestions[:_CANDIDATES])
    return sorted(overlaps, key=lambda each: -overlaps[each].share * math.sqrt(overlaps[each].both))[:_RELATED]
