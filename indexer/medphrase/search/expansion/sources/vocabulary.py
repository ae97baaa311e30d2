"""Terms from the side index's variant groups and from the vocabulary: headings, synonyms and narrower headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

from medphrase.engines.clauses import AnyOf, Clause, Pattern, Values, literal
from medphrase.query.ast import Operation, Term, quoted
from medphrase.query.dialects import PUBMED
from medphrase.search.expansion.concepts import QueryConcept, is_heading, is_truncated, uninverted
from medphrase.search.expansion.counts import NOTHING, HitCounter, in_text, indexed_with
from medphrase.search.expansion.senses import (
    SHORT_FORM,
    NumberedEntry,
    Sense,
    find_entries,
    heading_names,
    is_class,
    is_whole_heading,
    mention_clause,
)
from medphrase.search.expansion.suggestions import Suggestion
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import plain_name, search_words
from medphrase_scoring.text.spelling import can_be_head

_MAX_TREES = 50
_MAX_NARROWER = 40
_MIN_QUALITY = 0.3  # of another wording: `dementia of the Alzheimer` is cut off
_MAX_COUNTED = 300
_MAX_WORDINGS = 50
_PART = 0.1  # of a class's citations, that must name a part of it for its heading to stand for that part
_CHANCE = 2  # citations: so few do not make a name usual
_GLOSS = re.compile(r" \([A-Z]+\)")  # `Alzheimer Type Dementia (ATD)`


def listed_terms(counter: HitCounter, concept: QueryConcept, senses: Sequence[Sense]) -> list[Suggestion]:
    own = {forms(text)[1] for text in concept.wordings}
    mapped = counter.compiler.mapped(concept.node)
    choices = mapped.operands if isinstance(mapped, Operation) and mapped.operator == "OR" else (mapped,)
    searched = {plain_name(each.text) for each in choices if isinstance(each, Term) and is_heading(each)}
    found: list[Suggestion] = []
    for source, sense in enumerate(senses):
        found += _variants(counter, sense, source, own)
        found += _headings(counter, concept, sense, source, searched)
        if texts := sense.modified_synonyms[:_MAX_WORDINGS]:
            written = compress(texts, counter.totals(list(map(in_text, texts))))
            found += [Suggestion(text, _kind(text, own), source=source) for text in written]
        else:
            found += _synonyms(counter, sense, source, own)
            found += _narrower(counter, concept, sense, source)
    return found


def _kind(text: str, own: set[str]) -> str:
    if forms(text)[1] in own:
        return "variant"
    if SHORT_FORM.fullmatch(text):
        return "abbreviation"
    return "synonym" if " " in text or can_be_head(text.lower()) else "related"  # `aged` is in `rats aged 3 weeks`


def _variants(counter: HitCounter, sense: Sense, source: int, own: set[str]) -> Iterator[Suggestion]:
    """The library's wordings of the term, and of the concepts that it stands for."""
    texts = [] if is_truncated(sense.term) else [sense.wording]
    texts += [] if sense.modifier or sense.is_inferred else [each.name for each in sense.entries]
    keys = counter.keys(list(filter(None, texts)))
    group = counter.engine.phrases("key", sorted(set(keys))) if keys else []
    for each in sorted(group, key=lambda phrase: (-phrase.citations, phrase.text))[:_MAX_COUNTED]:
        if each.quality >= _MIN_QUALITY or forms(each.text)[1] in own:
            yield Suggestion(each.written, _kind(each.written, own) if sense.entries else "variant", source=source)


def _headings(
    counter: HitCounter, concept: QueryConcept, sense: Sense, source: int, searched: set[str]
) -> Iterator[Suggestion]:
    """The headings that the concept lacks. That of a class of drugs comes with the search for its members."""
    for name in heading_names(counter, sense) if concept.heading_tag else ():
        if plain_name(name) in searched:
            continue
        is_action = any(each.may_be_action for each in sense.entries)
        explodes = all(is_whole_heading(counter, each) for each in sense.entries) and (is_action or not sense.modifier)
        tags = [f"{concept.heading_tag}{'' if explodes else ':noexp'}"]
        if is_action and not sense.modifier and concept.dialect is PUBMED and counter.headings.members(name):
            tags.append("pa")
        headings = tuple(quoted(name, tag) for tag in tags)
        belongs = (
            not sense.modifier
            or counter.overlaps(mention_clause(counter, [sense]), [indexed_with(name)])[0].share >= _PART
        )
        yield Suggestion(f"{name}[{concept.heading_tag}]", "heading", headings, belongs=belongs, source=source)


def _synonyms(counter: HitCounter, sense: Sense, source: int, own: set[str]) -> Iterator[Suggestion]:
    meant = list(sense.entries)
    kin = find_entries(counter, Values("record", tuple(each.record for each in meant))) if meant else []
    kin = [each for each in kin[:_MAX_COUNTED] if each not in meant]
    usual = _more_usual(counter, sense, kin)
    texts = [uninverted(term) for each in (*meant, *usual) for term in (each.name, *each.terms)]
    for text in texts[:_MAX_COUNTED]:
        if not _GLOSS.search(text):
            is_inferred = sense.is_inferred and _kind(text, own) == "synonym"
            yield Suggestion(text, "related" if is_inferred else _kind(text, own), belongs=is_inferred, source=source)
    # A heading's other concepts are brand names, salts and near relatives.
    if all(is_whole_heading(counter, each) for each in meant):
        for each in kin:
            if each not in usual:
                is_class_name = each.may_be_action and each.name == each.heading  # Anticonvulsants, for antiepileptics
                yield Suggestion(uninverted(each.name), "related", belongs=is_class_name, source=source)


def _more_usual(counter: HitCounter, sense: Sense, kin: list[NumberedEntry]) -> list[NumberedEntry]:
    """What authors call each heading: MeSH makes `breast cancer` another concept than Breast Neoplasms."""
    usual = []
    for each in sense.entries:
        others = [other for other in kin if other.record == each.record]
        if others and counter.headings.name_of(each) == each.name and not is_class(each):
            own, *written = counter.totals(list(map(_in_text, [each, *others])))
            if max(written) > max(own, _CHANCE):
                usual.append(others[written.index(max(written))])
    return usual


def _in_text(entry: NumberedEntry) -> Clause:
    texts = [entry.name, *(term for term in entry.terms if not SHORT_FORM.fullmatch(term))]
    wordings = list(dict.fromkeys(in_text(uninverted(text)) for text in texts if search_words(text)))
    return AnyOf(tuple(wordings[:_MAX_WORDINGS])) if wordings else NOTHING


def _narrower(counter: HitCounter, concept: QueryConcept, sense: Sense, source: int) -> list[Suggestion]:
    """A heading's children and grandchildren, the most used first."""
    meant = [each for each in sense.entries if is_whole_heading(counter, each)]
    trees = sorted({tree for each in meant for tree in each.trees if tree})[:_MAX_TREES]
    if not trees:
        return []
    below = AnyOf(tuple(Pattern("trees", rf"{literal(tree)}\.[0-9]+(\.[0-9]+)?") for tree in trees))
    records = {each.record for each in meant}
    found = [
        each for each in find_entries(counter, below) if each.record not in records and each.heading in ("", each.name)
    ]
    found.sort(key=lambda each: not any(tree.rpartition(".")[0] in trees for tree in each.trees))
    del found[_MAX_COUNTED:]
    uses = counter.totals([indexed_with(each.name) for each in found])
    names: dict[str, str] = {}
    for _, each in sorted(zip(uses, found, strict=True), key=lambda pair: -pair[0]):
        names.setdefault(each.record, each.name)
    return [
        Suggestion(uninverted(name), "narrower", (quoted(name, concept.heading_tag or "mh"),), source=source)
        for name in list(names.values())[:_MAX_NARROWER]
    ]
