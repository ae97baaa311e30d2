"""The senses of a query's terms: their concepts in the vocabulary, also if no entry term matches exactly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from os.path import commonprefix

from medphrase.citation import IndexedCitation
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Pattern, Values, Words
from medphrase.engines.stems import stems
from medphrase.query.ast import Node, Operation, Term, combine, quoted, terms
from medphrase.query.compile import untagged
from medphrase.query.compile.headings import Entry
from medphrase.query.pubmed.tags import TEXT_TAGS
from medphrase.search.expansion.concepts import is_truncated, uninverted, wording_of
from medphrase.search.expansion.counts import NOTHING, HitCounter, in_text, indexed_with
from medphrase.search.feedback import prose_of
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.phrases.variants import GREEK, forms
from medphrase_scoring.text.abbreviations.definitions import find_definitions
from medphrase_scoring.text.folding import plain_name, search_words
from medphrase_scoring.text.spelling import can_be_head
from medphrase_scoring.text.stop_words import STOP_WORDS
from medphrase_scoring.text.words import normalise

SHORT_FORM = re.compile(r"[A-Z]{2,5}s?")  # `COLD` and `AIDS` mean other things too, so they are not synonyms

_MAX_FOUND = 3000
_LONGEST = 5  # words, or MeSH terms, in a concept
_MIN_QUALITY = 0.7
_MAX_MODIFIERS = 2
_COMMONEST, _COMPARED = 30, 3  # headings of a text's citations
_MAX_WORDINGS = 30
_HITS = 50  # that are read for definitions
# Chosen on concepts from outside the benchmark's reviews.
_MIN_AGREEING = 0.6
_MIN_INDEXED = 4  # citations with a text and with headings: fewer say nothing
_MIN_PRECISION = 0.4  # the share of those that have a heading
_MIN_RECALL = 0.12  # the share of that heading's citations that have the text
_INDEXED = Pattern(EXACT_TERMS, "sb:medline|mh:humans|mh:animals")
_EMPTY_WORDS = {"agent", "drug", "disease", "disorder", "syndrome", "procedure", "therapy", "infection", "receptor"}


class NumberedEntry(Entry, frozen=True):
    concept: str = ""  # its id


@dataclass(frozen=True)
class Sense:
    """What one term of a query stands for in the vocabulary."""

    term: Term
    entries: tuple[NumberedEntry, ...] = ()
    is_inferred: bool = False  # from its citations, and not from a term of nearly the same words
    modifier: str = ""  # the words that make it a part of a class of drugs: the `atypical` of antipsychotics

    @property
    def wording(self) -> str:
        return wording_of(self.term)

    @property
    def head(self) -> str:
        return self.wording.removeprefix(self.modifier).strip()

    @property
    def modified_synonyms(self) -> list[str]:
        """The class's other names after the modifier, as in `atypical neuroleptics`."""
        names = (re.sub("(?i) (agent|drug|medication)s?$", "", text) for text in self.synonyms)
        return [f"{self.modifier} {name.lower()}" for name in dict.fromkeys(names)] if self.modifier else []

    @property
    def synonyms(self) -> list[str]:
        """The entries' terms in natural order, without short forms."""
        texts = (text for each in self.entries for text in (each.name, *each.terms) if not SHORT_FORM.fullmatch(text))
        return list({tuple(search_words(text)): text for text in map(uninverted, texts)}.values())


def find_entries(counter: HitCounter, clause: Clause) -> list[NumberedEntry]:
    """Concepts, the oldest first. Of a drug's brands, those are the best known."""
    found = counter.engine.find("concepts", clause, NumberedEntry, _MAX_FOUND) if counter.publication.concepts else []
    return sorted(found, key=lambda each: (len(each.concept), each.concept, each.record))


def heading_names(counter: HitCounter, sense: Sense) -> list[str]:
    headings = (each for each in sense.entries if each.is_heading and not each.is_publication_type)
    return list(dict.fromkeys(map(counter.headings.name_of, headings)))


def mention_clause(counter: HitCounter, senses: Sequence[Sense]) -> Clause:
    """The citations that name a concept itself, by its words or its heading, and not only something narrower."""
    whole = [sense for sense in senses if not sense.modifier]
    own = [_written(sense.term) for sense in senses if sense.wording]
    synonyms = [in_text(text) for sense in whole for text in sorted(sense.synonyms, key=len)[:_MAX_WORDINGS]]
    synonyms += [in_text(text) for sense in senses for text in sense.modified_synonyms[:_MAX_WORDINGS]]
    used = [clause for clause, total in zip(synonyms, counter.totals(synonyms), strict=True) if total]
    names = [name for sense in whole for name in heading_names(counter, sense)]
    return AnyOf((*list(dict.fromkeys([*own, *used]))[: 4 * _MAX_WORDINGS], indexed_with(*names)))


def _written(term: Term) -> Clause:
    """A term's words as a phrase in titles and abstracts, with the last one in either number."""
    if not (words := search_words(wording_of(term))):
        return NOTHING
    *first, last = words
    one = forms(last)[1] if last.endswith("s") and last.isalpha() else last
    lasts = [f"{last}*"] if is_truncated(term) and not first else dict.fromkeys([last, one, f"{one}s"])
    return AnyOf(tuple(Words(TEXT_TAGS["tiab"], (*first, each)) for each in lasts))


class Mapper:
    """Finds the senses of terms, and the concepts in a run of untagged words."""

    def __init__(self, counter: HitCounter) -> None:
        self._counter = counter
        self._senses: dict[Term, Sense] = {}

    def sense(self, term: Term) -> Sense:
        if term not in self._senses:
            found = self._exact(term) or self._spelt_out(term) or self._nearest(term)
            if found is None or found.is_inferred:
                found = self._part_of_class(term) or found
            self._senses[term] = found or Sense(term)
        return self._senses[term]

    def listed_sense(self, term: Term) -> Sense:
        """As `sense`, but only by the vocabulary's own terms, which is far quicker."""
        return self._exact(term) or Sense(term)

    def split(self, term: Term) -> list[Term]:
        """Split untagged words into concepts, the longest first. What a search maps to one heading stays whole."""
        words = term.text.split()
        marked = Term(term.text, word_positions=tuple(range(len(words))))
        mapped = untagged.mapped(marked, self._counter.headings, lambda _: None)
        units = mapped.operands if isinstance(mapped, Operation) and mapped.operator == "AND" else (mapped,)
        places = [[each.position for each in terms(unit)] for unit in units]

        def joined(first: int, last: int) -> Term:
            return Term(" ".join(words[min(places[first]) : max(places[last]) + 1]))

        parts, first = [], 0
        while first < len(units):
            ends = range(min(first + _LONGEST, len(units)) - 1, first, -1)
            last = next((end for end in ends if self._is_one_concept(joined(first, end), units[end])), first)
            parts.append(joined(first, last))
            first = last + 1
        return parts

    def _is_one_concept(self, term: Term, head: Node) -> bool:
        if self.sense(term).entries:
            return True
        if any(each.kind == "mh" for each in terms(head)):  # `severe asthma` gains more from the synonyms of asthma
            return False
        listed = self._counter.engine.phrases("text", [normalise(term.text)])
        return any(phrase.quality >= _MIN_QUALITY for phrase in listed)

    def _exact(self, term: Term) -> Sense | None:
        counter, text = self._counter, wording_of(term)
        if not search_words(text):
            return Sense(term)
        found = find_entries(counter, Values("key", tuple(counter.keys([text]))))
        if not found and (SHORT_FORM.fullmatch(text) or term.kind in ("mh", "majr", "nm", "pa")):
            found = find_entries(counter, Values("entries", (plain_name(term.text.strip('"')),)))
            found = [each for each in found if text in each.terms or not SHORT_FORM.fullmatch(text)]
        return Sense(term, tuple(found)) if found else None

    def _spelt_out(self, term: Term) -> Sense | None:
        """The sense of a short form's long form, if most of its definitions agree on one."""
        short = wording_of(term)
        if not SHORT_FORM.fullmatch(short):
            return None
        hits = self._counter.engine.search(in_text(short), dict.fromkeys(search_words(short), 1.0), 0, _HITS).hits
        pairs = definitions([citation for _, citation in hits])
        longs = Counter(forms(long)[1] for its, long in pairs if its.removesuffix("s") == short.removesuffix("s"))
        for long, times in longs.most_common(1):
            if times > _MIN_AGREEING * longs.total() and (sense := self._exact(Term(long))):
                return Sense(term, sense.entries, is_inferred=True)
        return None

    def _nearest(self, term: Term) -> Sense | None:
        """The heading that the text's citations have, or else the only one with nearly the same words."""
        counter, words = self._counter, search_words(wording_of(term))
        if len(words) > _LONGEST or not "".join(words).isascii() or (len(words) == 1 and re.fullmatch(GREEK, words[0])):
            return None
        alike = [each for each in find_entries(counter, _similar_terms(words)) if not each.is_publication_type]
        written = _written(term)
        indexed, values = counter.engine.count_values(AllOf((written, _INDEXED)), {"mesh.name": _COMMONEST})
        senses = list(self._candidates(term, [name for name, _ in values["mesh.name"]], alike))[:_COMPARED]
        # A class's citations may be indexed with its drugs, and not with its heading.
        classes = _closest([each for each in alike if each.may_be_action], words)[:1]
        senses += [(counter.headings.name_of(each), Sense(term, (each,))) for each in classes]
        fits = [(self._fit(written, indexed, name, sense), sense) for name, sense in senses]
        if any(fit for fit, _ in fits):
            return max(fits, key=lambda pair: pair[0])[1]
        return self._by_words(term, alike, indexed)

    def _candidates(self, term: Term, names: list[str], alike: list[NumberedEntry]) -> Iterator[tuple[str, Sense]]:
        """Of some headings, those that a term could stand for."""
        counter, words = self._counter, search_words(wording_of(term))
        for name, entries in counter.headings.entries(names).items():
            records = {each.record for each in entries}
            is_same = forms(uninverted(name))[1] == forms(wording_of(term))[1]
            is_site = any(tree.startswith("A") for each in entries for tree in each.trees)  # Hip Joint, of its surgery
            if its := _closest([each for each in alike if each.record in records], words)[:1]:
                yield name, Sense(term, tuple(its))
            elif is_same or (_may_name(words, name) and not is_site):
                found = [each for each in find_entries(counter, Values("record", tuple(records))) if each.name == name]
                unlisted = NumberedEntry(name, name, (name,), (), (), ("",), heading=name)
                yield name, Sense(term, tuple(found or [unlisted]), is_inferred=not is_same)

    def _by_words(self, term: Term, alike: list[NumberedEntry], indexed: int) -> Sense | None:
        """The heading that only adds a word such as `agents`, or the only similar one if no citation could tell."""
        counter, words = self._counter, search_words(wording_of(term))
        certain = [each for each in alike if _added_words(each, words) <= _EMPTY_WORDS]
        if len(words) == 1 and (not words[0].endswith("s") or is_truncated(term)):
            return None
        if not certain and len(words) > 1 and len({each.record for each in alike}) == 1:
            (uses,) = counter.totals([indexed_with(counter.headings.name_of(alike[0]))])  # it may be newer than they
            certain = alike if min(indexed, uses) < _MIN_INDEXED else []
        (record, most), (_, second), *_ = [*Counter(each.record for each in certain).most_common(), ("", 0), ("", 0)]
        its = [each for each in certain if each.record == record]
        return Sense(term, tuple(_closest(its, words)[:1])) if most > second else None

    def _fit(self, written: Clause, indexed: int, name: str, sense: Sense) -> float:
        """The F-measure of a heading as a search for the text's citations, or 0 if it is too poor."""
        counter = self._counter
        tags = ["mh", "pa"] if sense.entries[0].may_be_action and counter.headings.has_actions else ["mh"]
        exploded = counter.clause(combine("OR", [quoted(name, tag) for tag in tags]))
        own, every = counter.engine.count_each(written, [indexed_with(name), AllOf((exploded, _INDEXED))])
        precision, recall = every / (indexed + 1), (own + 0.5) / (counter.totals([indexed_with(name)])[0] + 1)
        if sense.is_inferred and indexed < _MIN_INDEXED:
            return 0
        needs_recall = sense.is_inferred or " " not in sense.wording.replace("-", " ")
        if precision < _MIN_PRECISION or (needs_recall and recall < _MIN_RECALL):
            return 0
        return 2 * precision * recall / (precision + recall)

    def _part_of_class(self, term: Term) -> Sense | None:
        """A class of drugs after words that narrow it and are no subject themselves, as in `inhaled steroids`."""
        words = wording_of(term).split()
        for cut in range(1, min(len(words), _MAX_MODIFIERS + 1)):
            modifier, head = " ".join(words[:cut]), Term(" ".join(words[cut:]))
            if STOP_WORDS.intersection(search_words(modifier)) or self._exact(Term(modifier)):
                return None
            sense = self._exact(head)
            if sense and any(map(is_class, sense.entries)):
                is_adjective = not can_be_head(words[cut - 1].lower())
                if is_adjective or term.tag or self._counter.totals([_written(term)])[0]:
                    return Sense(term, sense.entries, modifier=modifier)
        return None


def definitions(hits: Sequence[IndexedCitation]) -> Iterator[tuple[str, str]]:
    """The short and the long form of each abbreviation that some citations define."""
    text = "\n".join(passage for citation in hits for passage in prose_of(citation))
    for each in find_definitions(text):
        yield text[each.short_start : each.short_end], text[each.long_start : each.long_end]


def is_class(entry: Entry) -> bool:
    """Whether it is a class of substances, by action or by structure. MeSH names those in the plural."""
    is_chemical = any(tree.startswith("D") and not tree.startswith(("D05", "D08", "D12")) for tree in entry.trees)
    return entry.may_be_action or (is_chemical and entry.name.partition(",")[0].endswith("s"))


def is_whole_heading(counter: HitCounter, entry: NumberedEntry) -> bool:
    """Whether the headings below its own are kinds of it. Triptans are filed under Tryptamines, with serotonin."""
    is_structure = is_class(entry) and not entry.may_be_action
    return not is_structure or counter.headings.name_of(entry) == entry.name


def _start(word: str) -> str:
    """What a word shares with its inflections and derivations."""
    return common_start([word, *stems([word])])


def common_start(words: Sequence[str]) -> str:
    return commonprefix(words)  # noqa: RUF071 (these are not paths)


def _similar_terms(words: Sequence[str]) -> Clause:
    """Terms of the same words with other endings, and with at most one word more. MeSH lists each in several orders."""
    patterns = [f"{_start(word)}[a-z]*" if len(_start(word)) > 4 else f"{word}s?" for word in words]
    orders = permutations(patterns) if len(words) == 2 else [tuple(patterns)]
    texts = [
        " ".join([*order[:place], *extra, *order[place:]])
        for order in orders
        for place, extra in [(0, ()), *((place, ("[a-z]+",)) for place in range(1, len(words) + 1))]
    ]
    return Pattern("entries", "|".join(texts)) if max(map(len, texts)) < 100 else Values("entries", ())


def _added_words(entry: Entry, words: Sequence[str]) -> set[str]:
    """The fewest words that one of an entry's terms has beyond the given ones."""
    own = set(stems(words))
    terms = [term.split() for term in entry.entries]
    added = [
        {forms(word)[1] for word, stem in zip(term, stems(term), strict=True) if stem not in own}
        for term in terms
        if own <= set(stems(term))
    ]
    return min(added, key=lambda each: (len(each - _EMPTY_WORDS), len(each)), default={""})


def _closest(entries: list[NumberedEntry], words: Sequence[str]) -> list[NumberedEntry]:
    return sorted(entries, key=lambda each: (len(_added_words(each, words) - _EMPTY_WORDS), each.name != each.heading))


def _may_name(words: Sequence[str], heading: str) -> bool:
    """Whether a heading shares a word with a phrase, and is not just a part of it, as Cataract is of its surgery."""
    own, its = (
        {word[:6] for word in stems([word for word in each if word not in STOP_WORDS])} - set(stems([*_EMPTY_WORDS]))
        for each in (words, search_words(heading))
    )
    return len(words) > 1 and bool(own & its) and not its < own and len(its) + 1 >= len(own)
