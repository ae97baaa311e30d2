"""The drugs of a class, by generic and brand name.

MeSH gives them by pharmacological action or by its tree. The library tells which of them matter, and which belong to a
part of a class that MeSH has no heading for, such as the atypical antipsychotics.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from medphrase.engines.clauses import AllOf, AnyOf, Clause, Pattern, Values, literal
from medphrase.query.ast import quoted
from medphrase.query.compile.headings import Entry
from medphrase.query.dialects import PUBMED
from medphrase.search.expansion.concepts import QueryConcept, uninverted
from medphrase.search.expansion.counts import HitCounter, Overlap, in_text, indexed_with
from medphrase.search.expansion.senses import (
    NumberedEntry,
    Sense,
    find_entries,
    is_class,
    is_whole_heading,
    mention_clause,
)
from medphrase.search.expansion.suggestions import Suggestion
from medphrase.search.feedback import prose_of
from medphrase_scoring.text.folding import search_words

MAX_DRUGS = 200

_MAX_CANDIDATES = 2000
_MAX_BRANDS = 30  # of a drug, that are counted
_UNWRITTEN_BRANDS = 2  # of a drug, that are offered though no citation has them
_HITS = 200  # that are read for examples
_MIN_STEM = 5
_FAMILY = len("D27.505.519.625.850")  # the start of a tree number that like actions share
# Chosen on classes from outside the benchmark's reviews.
_MIN_SHARE = 0.04  # of a drug's citations that name the class. Below it, the drug is known for something else
_MIN_RATIO = 0.25  # the same, as a part of the usual share, for a class that authors seldom name
_PRIOR = 5  # citations, which are taken to name it as often as is usual
_MIN_NAMED = 0.04  # of the citations that have a drug beside the class, the share that give it as an example
_SALT = re.compile(
    r"(?<=[a-z]{5}) (?:(?:di)?hydrochloride|hydrobromide|bromide|sodium|potassium|calcium|magnesium|[a-z]+ate)$", re.I
)
_INORGANIC = re.compile(r"(?:ium|ic|ous|zinc|gold|silver|copper|yl) ", re.I)  # the salt is the drug: magnesium sulfate
_NAME = re.compile(r"[^\W\d_]{4,}(?:[ -][^\W\d_]+){0,2}")  # and not a formula or a code
_ITEM = r"[a-z]{4,}(?: \([^()]{1,30}\))?"


@dataclass(frozen=True)
class _Drug:
    entry: Entry
    heading: str
    is_listed: bool  # whether MeSH itself puts it in the class

    @property
    def name(self) -> str:
        """Its generic name, without the salt: authors write `quetiapine`, and MeSH Quetiapine Fumarate."""
        name = uninverted(self.heading)
        return name if _INORGANIC.search(name) else _SALT.sub("", name)


def members(counter: HitCounter, concept: QueryConcept, sense: Sense, source: int) -> tuple[list[Suggestion], int]:
    """Each drug and then its brands, the library's own drugs first. Also, how many drugs were left out."""
    listed = _listed(counter, sense)
    by_tree = bool(listed) and not any(each.may_be_action for each in sense.entries)
    listed = listed or _with_stem(counter, sense)
    if not listed and not any(map(is_class, sense.entries)):
        return [], 0
    named = mention_clause(counter, [sense])
    examples, texts = _examples(counter, sense, named) if sense.modifier or not listed else (Counter(), [])
    drugs = _drugs(counter, listed, examples)
    overlaps = dict(zip(drugs, counter.overlaps(named, [in_text(each.name) for each in drugs]), strict=True))
    indexed = dict(zip(drugs, counter.totals([indexed_with(each.heading) for each in drugs]), strict=True))
    drugs = [each for each in drugs if overlaps[each].alone or _NAME.fullmatch(each.name)]
    if sense.modifier:
        sure = _in_part(drugs, overlaps, examples, texts) | _modified(counter, sense, drugs, overlaps)
    else:
        sure = _in_class(drugs, overlaps, by_tree)
    drugs.sort(
        key=lambda each: (
            not (overlaps[each].alone or indexed[each]),
            each not in sure,
            -overlaps[each].both,
            -overlaps[each].alone - indexed[each],
            not each.entry.is_heading,
            each.name.lower(),
        )
    )
    shown = drugs[:MAX_DRUGS]
    brands = _brands(counter, [each for each in shown if overlaps[each].alone or each.entry.is_heading])
    # The class's own heading, exploded or with [pa], finds the citations that are indexed with the drugs that it lists.
    is_action = any(each.may_be_action for each in sense.entries)
    has_pa = concept.dialect is PUBMED and sense.term.kind not in ("mh", "majr")
    is_whole = bool(sense.entries) and all(is_whole_heading(counter, each) for each in sense.entries)
    is_covered = is_whole and not sense.modifier and (has_pa or not is_action)
    found = []
    for drug in shown:
        tag = f"{concept.heading_tag}:noexp" if drug.entry.is_heading else "nm"
        needs_heading = not (is_covered and drug.is_listed) and (indexed[drug] or drug.entry.is_heading)
        headings = (quoted(drug.heading, tag),) if needs_heading else ()
        found.append(Suggestion(drug.name, "member", headings, belongs=drug in sure, source=source))
        found += [Suggestion(name, "member", belongs=drug in sure, source=source) for name in brands.get(drug, ())]
    return found, len(drugs) - len(shown)


def _listed(counter: HitCounter, sense: Sense) -> list[Entry]:
    """The substances with the class's action or, for a class by structure, those below it in the tree."""
    found: list[Entry] = []
    for each in sense.entries:
        if each.may_be_action:
            found += counter.headings.members(counter.headings.name_of(each))
        elif is_class(each) and is_whole_heading(counter, each):
            below = AnyOf(tuple(Pattern("trees", literal(f"{tree}.") + ".*") for tree in each.trees))
            for kind in find_entries(counter, below):
                if kind.may_be_action:  # as Glucocorticoids is, below Adrenal Cortex Hormones
                    found += counter.headings.members(kind.name)
                elif kind.actions or not (counter.headings.has_actions or is_class(kind)):
                    found.append(kind)
    return found


def _with_stem(counter: HitCounter, sense: Sense) -> list[Entry]:
    """The drugs of a class that is called after the stem of their names, as the triptans and the sartans are."""
    word = sense.head.lower()
    stem = word.removesuffix("s")
    is_plural = any(map(is_class, sense.entries)) if sense.entries else word != stem
    if not (is_plural and len(stem) >= _MIN_STEM and re.fullmatch("[a-z]+", stem)):
        return []
    found = find_entries(counter, Pattern("entries", f"[a-z]+{stem}( [a-z]+)?"))
    found = [each for each in found if _is_substance(each) and re.search(rf"^\w+{stem}\b", each.name.lower())]
    classes = counter.headings.entries([action for each in found for action in each.actions])
    families = {
        each.record: {tree[:_FAMILY] for action in each.actions for one in classes[action] for tree in one.trees}
        for each in found
        if each.actions
    }
    usual = Counter(family for its in families.values() for family in its)
    if usual:  # which tells the statins from nystatin
        found = [each for each in found if any(2 * usual[one] > len(families) for one in families.get(each.record, ()))]
    return list(found) if sense.entries or len({each.record for each in found}) > 1 else []  # one may be chance


def _is_substance(entry: Entry) -> bool:
    in_tree = any(tree.startswith("D") for tree in entry.trees)
    return not is_class(entry) and (in_tree or bool(entry.actions) or bool(re.fullmatch("C[0-9]+", entry.record)))


def _drugs(counter: HitCounter, listed: Sequence[Entry], examples: Counter[str]) -> list[_Drug]:
    """One for each record. Authors' examples count if there are two, since MeSH does not vouch for them."""
    entries = counter.headings.entries([word for word, times in examples.items() if times > 1])
    given = [each for its in entries.values() for each in its if _is_substance(each)]
    drugs: dict[str, _Drug] = {}
    for is_listed, group in ((True, listed), (False, given)):
        for each in group:
            if each.record not in drugs and len(drugs) < _MAX_CANDIDATES:
                drugs[each.record] = _Drug(each, counter.headings.name_of(each), is_listed)
    return list(drugs.values())


def _examples(counter: HitCounter, sense: Sense, named: Clause) -> tuple[Counter[str], list[set[str]]]:
    """In how many hits each word is given as an example of the class (Hearst's patterns), and the words of each hit."""
    heads = {_pattern(text) for text in (sense.head, *sense.synonyms)}
    name = f"(?:{'|'.join(sorted(heads, key=lambda each: (-len(each), each)))})"
    if sense.modifier:
        name = rf"{_pattern(sense.modifier)}\W{{1,2}}(?:\w+\W)?{name}"
    name = rf"\b{name}\b(?: (?:drug|agent|medication|compound)s?)?(?: \(\w{{2,6}}\))?"
    lead = r"(?:,? ?\(?(?:such as|including|like|namely|e\.g\.,?|i\.e\.,?) | ?[(:] ?| )"
    after = re.compile(rf"{name}(?={lead}({_ITEM}(?:(?:,? and|,? or|,) {_ITEM}){{0,12}}))")
    before = re.compile(rf"({_ITEM})(?:(?:,| is| \() ?(?:an?|the|one of the) (?:[\w-]+,? ){{0,3}}| (?:and|or) other )$")
    rank_by = dict.fromkeys(search_words(sense.wording), 1.0)
    examples: Counter[str] = Counter()
    texts = []
    for _, citation in counter.engine.search(named, rank_by, 0, _HITS).hits:
        text = " ".join(prose_of(citation)).lower()
        lists = after.findall(text)
        for match in re.finditer(name, text):
            lists += before.findall(text[max(match.start() - 90, 0) : match.start()])
        examples.update({word for each in lists for word in search_words(each)})
        texts.append(set(search_words(text)))
    return examples, texts


def _pattern(text: str) -> str:
    """A pattern for a class's name in either number, with or without `agents`."""
    words = [word for word in search_words(text) if word not in ("agent", "agents", "drug", "drugs")]
    return r"\W?".join(words).removesuffix("s") + "s?" if words else "$^"


def _in_class(drugs: Sequence[_Drug], overlaps: dict[_Drug, Overlap], by_tree: bool) -> set[_Drug]:
    """The drugs that the library does not know for something else.

    A class by structure has odd members, so there a drug must also act as most of the others do.
    """
    usual_share = median([overlaps[each].share for each in drugs if overlaps[each].both] or [0])
    least = min(_MIN_SHARE, _MIN_RATIO * usual_share)
    shares = {each: (both + _PRIOR * usual_share) / (alone + _PRIOR) for each, (both, alone) in overlaps.items()}
    sure = {each for each in drugs if shares[each] >= least}
    if not by_tree:
        return sure
    actions: Counter[str] = Counter()
    for each in drugs:
        actions.update(dict.fromkeys(each.entry.actions, overlaps[each].both + 1))
    usual = {action for action, weight in actions.items() if 2 * weight >= max(actions.values())}
    return {each for each in sure if not each.entry.actions or usual.intersection(each.entry.actions)}


def _in_part(
    drugs: Sequence[_Drug], overlaps: dict[_Drug, Overlap], examples: Counter[str], texts: Sequence[set[str]]
) -> set[_Drug]:
    """The drugs that authors give as examples, and the rarer ones that stand beside the class as often as those do.

    A drug that is often beside it and never an example is what it is compared with.
    """
    words = {each: search_words(each.name)[0] for each in drugs}
    beside = {each: sum(words[each] in text for text in texts) for each in drugs if overlaps[each].both}
    named = {each for each, times in beside.items() if examples[words[each]] >= max(1, _MIN_NAMED * times)}
    usual = median(overlaps[each].share for each in named) if named else 1
    return named | {each for each in beside if beside[each] * _MIN_NAMED < 1 and overlaps[each].share >= usual / 2}


def _modified(counter: HitCounter, sense: Sense, drugs: Sequence[_Drug], overlaps: dict[_Drug, Overlap]) -> set[_Drug]:
    """The drugs that authors often write after the class's modifier, as in `inhaled budesonide`."""
    written = [each for each in drugs if overlaps[each].alone]
    totals = counter.totals([in_text(f"{sense.modifier} {each.name}") for each in written])
    pairs = zip(written, totals, strict=True)
    return {each for each, total in pairs if total >= max(1, _MIN_NAMED * overlaps[each].alone)}


def _brands(counter: HitCounter, drugs: Sequence[_Drug]) -> dict[_Drug, list[str]]:
    """The drugs' other names: those that the library has for the drug, and the oldest few that it lacks."""
    by_record = {each.entry.record: each for each in drugs}
    concepts: dict[_Drug, list[NumberedEntry]] = defaultdict(list)
    for each in find_entries(counter, Values("record", tuple(by_record))) if drugs else ():
        concepts[by_record[each.record]].append(each)
    names = [(drug, name) for drug, its in concepts.items() for name in _other_names(drug, its)]
    totals = counter.totals([in_text(name) for _, name in names])
    written = [pair for pair, total in zip(names, totals, strict=True) if total]
    with_drug = [
        AllOf((in_text(name), AnyOf((in_text(drug.name), indexed_with(drug.heading))))) for drug, name in written
    ]
    agreeing = dict(zip(written, counter.totals(with_drug), strict=True))
    found: dict[_Drug, list[str]] = defaultdict(list)
    unwritten: Counter[_Drug] = Counter()
    for (drug, name), total in zip(names, totals, strict=True):
        if total and 2 * agreeing[drug, name] >= total:  # or else it is also a word, as `Muse` is
            found[drug].append(name)
        elif not total and name.isalpha() and not name.isupper() and unwritten[drug] < _UNWRITTEN_BRANDS:
            found[drug].append(name)
            unwritten[drug] += 1
    return found


def _other_names(drug: _Drug, concepts: Iterable[NumberedEntry]) -> list[str]:
    generic = search_words(drug.name)[0]
    brands = [each.name for each in concepts]
    synonyms = [term for each in concepts if each.name == drug.heading for term in each.terms]
    names = (name for name in (*brands, *synonyms) if _NAME.fullmatch(name) and generic not in name.lower())
    return list(dict.fromkeys(names))[:_MAX_BRANDS]
