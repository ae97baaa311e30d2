"""The citations that are most like one citation. docs/guides/searching.md has the method and its measure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from medphrase.citation import Citation, IndexedCitation
from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import AllOf, AnyOf, Values, Without, Words
from medphrase.engines.stems import stems
from medphrase.errors import UnknownCitation
from medphrase.query.plan import Plan
from medphrase.search.feedback import TfIdf, Vector, content_words, prose_of, weighted_sum
from medphrase.search.hits import get
from medphrase_scoring.text.abbreviations.definitions import find_definitions

Senses = dict[str, list[str]]  # the stems of a long form, by its short form's stem

_WORDS = 30
_KEYPHRASE_WEIGHT = 0.3
_MAX_SHORT_FORMS = 30


def more_like(engine: Engine, publication: Publication, plan: Plan, pmid: str) -> Plan:
    """The plan, changed to find the other citations that share this one's words of highest TF-IDF."""
    if not (found := get(engine, [pmid])):
        raise UnknownCitation(f"PMID {pmid} is not in the library. Check it, or index a file that has it.")
    citation = found[0]
    subjects = [each.long_form or each.text for each in citation.keyphrases[:5]]
    words = content_words(" ".join([*subjects, *(heading.name for heading in citation.mesh if heading.major)]))
    tfidf = TfIdf(engine, publication, [citation], words)
    text, known = tfidf.of_citations[0], tfidf.spelling.keys()
    senses = {short: long for short, long in senses_in(citation).items() if known >= {short, *long}}
    text = [each for stem in text for each in (stem, *senses.get(stem, ()))]  # a short form also says its long form
    vector = weighted_sum([tfidf.vector(text), tfidf.vector(stems(words))], [1, _KEYPHRASE_WEIGHT])
    shares = _shares_in_that_sense(engine, tfidf, senses)
    vector = {stem: weight * shares.get(stem, 1) for stem, weight in vector.items()}

    weights = {word: _WORDS * weight for word, weight in tfidf.top_words(vector, _WORDS).items()}
    any_word = AnyOf(tuple(Words(("text",), (word,)) for word in weights)) if weights else Values("pmid", ())
    worth = {
        stem: weight * tfidf.idf(stem) for stem, weight in zip(stems(list(weights)), weights.values(), strict=True)
    }
    return replace(
        plan,
        clause=Without(any_word, (Values("pmid", (pmid,)),)),
        rank_by=weights,
        translation=f"words of PMID {pmid}: {', '.join(weights) or 'it shares none'}",
        bonuses=partial(_without_other_senses, senses, worth) if senses.keys() & worth else None,
    )


def senses_in(citation: Citation) -> Senses:
    """The short forms of one word that a citation defines."""
    text = "\n".join(prose_of(citation))
    pairs = (
        (content_words(text[each.short_start : each.short_end]), content_words(text[each.long_start : each.long_end]))
        for each in find_definitions(text)[:_MAX_SHORT_FORMS]
    )
    return {stems(short)[0]: stems(long) for short, long in pairs if len(short) == 1 and long}


def other_senses(own: Senses, others: Senses) -> list[str]:
    """The short forms whose long forms differ. A shared last word, such as `disease`, does not make them one."""

    def starts(long: Sequence[str]) -> set[str]:
        return {stem[:4] for stem in long[:-1] or long}

    return [short for short in own.keys() & others.keys() if starts(own[short]).isdisjoint(starts(others[short]))]


def _shares_in_that_sense(engine: Engine, tfidf: TfIdf, senses: Senses) -> Vector:
    """For each short form, the share of its citations that also have the words of this long form."""
    clauses = {
        stem: Words(("text",), (tfidf.spelling[stem],)) for short, long in senses.items() for stem in (short, *long)
    }
    both = [AllOf(tuple(clauses[stem] for stem in (short, *long))) for short, long in senses.items()]
    counts = engine.count_each(AnyOf(tuple(clauses[short] for short in senses)), both) if senses else []
    return {short: count / max(tfidf.citations_with(short), 1) for short, count in zip(senses, counts, strict=True)}


def _without_other_senses(
    senses: Senses, worth: Mapping[str, float], hits: Sequence[tuple[float, IndexedCitation]]
) -> list[float]:
    """Bonuses that take from each hit what it scored by a short form that it defines as something else."""
    losses = []
    for score, citation in hits:
        loss = 0.0
        if differing := [short for short in other_senses(senses, senses_in(citation)) if short in worth]:
            counts = Counter(stems(content_words(" ".join([citation.title, *prose_of(citation)]))))
            parts = {stem: worth[stem] * counts[stem] / (counts[stem] + 1.2) for stem in worth}  # as BM25 saturates
            loss = score * sum(parts[short] for short in differing) / sum(parts.values())
        losses.append(loss)
    return [max(losses) - loss for loss in losses]
