"""The vocabulary as an engine holds it: phrases' keys, headings by their terms, narrower headings and drug classes."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct
from rapidfuzz import fuzz, process

from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import AnyOf, Clause, Pattern, Values, literal
from medphrase.query.pubmed import codes
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.phrases.variants import Rule, forms, variant_keys, without_signs
from medphrase_scoring.text.folding import plain_name

_WINDOW = 10_000
_TEXTS_PER_REQUEST = 1000
_REMEMBERED = 512
_MIN_SIMILARITY = 75  # of a heading that is offered for a misspelt one, out of 100
_MAX_NEAR_WORDS = 3
_MAX_BRANCH = 30  # the highest is D27

Keys = Callable[[Sequence[str]], list[str]]


class Entry(Struct, frozen=True):
    """A concept that a text names."""

    record: str
    name: str
    terms: tuple[str, ...]
    forms: tuple[str, ...]
    entries: tuple[str, ...]
    trees: tuple[str, ...]
    heading: str = ""  # its record's name. Release 1 stored neither this nor the actions
    actions: tuple[str, ...] = ()  # the plain names of its pharmacological actions

    @property
    def is_heading(self) -> bool:
        return bool(self.trees or re.fullmatch("D[0-9]+", self.record))

    @property
    def may_be_action(self) -> bool:
        return any(tree.startswith("D27") for tree in self.trees)  # Chemical Actions and Uses

    @property
    def is_publication_type(self) -> bool:
        return bool(self.trees) and all(tree.startswith("V") for tree in self.trees)


class _ConceptName(Struct):
    name: str


class Headings:
    """Looks MeSH headings up in one publication, and caches the answers."""

    def __init__(self, engine: Engine, publication: Publication) -> None:
        self._engine = engine
        self._rule = variant_rule(publication)
        self._has_concepts = bool(publication.concepts)
        self.is_from_release_1 = publication.projection < 2
        self._entries: dict[str, list[Entry]] = {}
        self.names: Callable[[Entry, bool], tuple[str, ...]] = lru_cache(_REMEMBERED)(self._names)
        self.members: Callable[[str], tuple[Entry, ...]] = lru_cache(_REMEMBERED)(self._members)
        self.former_names: Callable[[Entry], tuple[str, ...]] = lru_cache(_REMEMBERED)(self._former_names)
        self._concepts_of: Callable[[str], list[Entry]] = lru_cache(_REMEMBERED)(self._look_up_record)

    @cached_property
    def has_trees(self) -> bool:
        return self._has_concepts and bool(self._engine.find("concepts", Pattern("trees", ".+"), _ConceptName, 1))

    @cached_property
    def has_actions(self) -> bool:
        may_have = self._has_concepts and not self.is_from_release_1
        return may_have and bool(self._engine.find("concepts", Pattern("actions", ".+"), _ConceptName, 1))

    def count(self, clause: Clause) -> int:
        """How many citations match."""
        return self._engine.search(clause, {}, 0, 0).total

    def entries(self, texts: Sequence[str]) -> dict[str, list[Entry]]:
        """The concepts that have each text as a term or, failing that, as a variant of one."""
        known = self._entries if len(self._entries) < 20 * _REMEMBERED else {}
        new = [text for text in dict.fromkeys(texts) if text not in known] if self._has_concepts else []
        for start in range(0, len(new), _TEXTS_PER_REQUEST):
            known |= self._look_up(new[start : start + _TEXTS_PER_REQUEST])
        self._entries = known
        return {text: known.get(text, []) for text in texts}

    def _look_up(self, texts: list[str]) -> dict[str, list[Entry]]:
        names = {text: plain_name(text) for text in texts}
        variants = {text: forms(text, self._rule) for text in texts}
        every_form = tuple({form: None for pair in variants.values() for form in pair})
        wanted = AnyOf((Values("entries", tuple(names.values())), Values("forms", every_form)))
        found = sorted(self._engine.find("concepts", wanted, Entry, _WINDOW), key=lambda each: (each.record, each.name))
        return {
            text: _as_written(text, [each for each in found if names[text] in each.entries])
            or [each for each in found if any(form in each.forms for form in variants[text])]
            or _category(names[text])
            for text in texts
        }

    def split(self, text: str) -> tuple[str, str]:
        """The heading and the subheading of `Asthma/drug therapy`. The second is "" if the slash is part of a name."""
        heading, _, subheading = text.rpartition("/")
        is_whole = not (plain_name(heading) and plain_name(subheading)) or (
            not codes.is_spelt_out(plain_name(subheading)) and _has_slash(self.entries([text])[text])
        )
        return (text, "") if is_whole else (heading.strip(), subheading.strip())

    def name_of(self, entry: Entry) -> str:
        """The name of a concept's record. In a library of release 1, only the citations show which name that is."""
        if entry.heading:
            return entry.heading
        names = [each.name for each in self._concepts_of(entry.record)]
        clauses = [Values(EXACT_TERMS, (f"mh:{plain_name(name)}", f"nm:{plain_name(name)}")) for name in names]
        counts = self._engine.count_each(AnyOf(tuple(clauses)), clauses) if len(names) > 1 else [0]
        return names[counts.index(max(counts))] if max(counts) else entry.name

    def nearest(self, text: str, tag: str) -> str | None:
        """The heading for a tag whose term is most like a text. It must start like one of the first words."""
        name = plain_name(text)[:100]
        starts = [word[:3] for word in name.split()[:_MAX_NEAR_WORDS] if len(word) > 2]
        if len(name) > 6:  # for a typo in the first letters
            starts.append(f".?.?.?.?{name[3:7]}")
        clause = AnyOf(tuple(Pattern("entries", f"{start}.*") for start in starts))
        found = self._engine.find("concepts", clause, Entry, _WINDOW) if starts else []
        wanted = (each for each in found if each.is_heading and each.is_publication_type == (tag == "pt"))
        owners = {term: each for each in wanted if tag != "pa" or each.may_be_action for term in each.entries}
        best = process.extractOne(name, sorted(owners), scorer=_similarity, score_cutoff=_MIN_SIMILARITY)
        return self.name_of(owners[best[0]]) if best else None

    def _members(self, text: str) -> tuple[Entry, ...]:
        """The concepts of the drugs that have this pharmacological action, or a narrower one, sorted by record."""
        if not self.has_actions:
            return ()
        actions = [plain_name(text), *(name for each in self.entries([text])[text] for name in self.names(each, True))]
        found = {(each.record, each.name): each for each in self._with_actions(sorted(set(actions)))}
        return tuple(found[key] for key in sorted(found))

    def _with_actions(self, actions: list[str]) -> list[Entry]:
        found = self._engine.find("concepts", Values("actions", tuple(actions)), Entry, _WINDOW)
        if len(found) < _WINDOW or len(actions) == 1:  # MeSH's largest action has under a fifth of that
            return found
        return self._with_actions(actions[::2]) + self._with_actions(actions[1::2])

    def _look_up_record(self, record: str) -> list[Entry]:
        found = self._engine.find("concepts", Values("record", (record,)), Entry, _WINDOW)
        return sorted(found, key=lambda each: each.name)

    def _names(self, entry: Entry, explode: bool) -> tuple[str, ...]:
        """Plain names of all of a record's concepts, since citations of another year may use any of them."""
        if explode and entry.trees:
            return tuple(sorted(set(map(plain_name, self._below(entry.trees)))))
        return tuple(sorted({plain_name(each.name) for each in self._concepts_of(entry.record)}))

    def _former_names(self, entry: Entry) -> tuple[str, ...]:
        """The plain terms of a record that name no other. NLM keeps a heading's old name as one, as do older files."""
        terms = {term for each in self._concepts_of(entry.record) for term in each.entries}
        found = self._engine.find("concepts", Values("entries", tuple(terms)), Entry, _WINDOW)
        return tuple(sorted(terms - {plain_name(each.name) for each in found if each.record != entry.record}))

    def _below(self, trees: Sequence[str]) -> list[str]:
        patterns = [Pattern("trees", literal(f"{tree}.") + ".*") for tree in trees]
        if len(names := self._found(AnyOf((Values("trees", tuple(trees)), *patterns)))) < _WINDOW:
            return names
        return [*self._found(Values("trees", tuple(trees))), *self._starting(f"{tree}." for tree in trees)]

    def _starting(self, prefixes: Iterable[str]) -> Iterable[str]:
        """The names under some prefixes of tree numbers. A branch too large for one answer is fetched in parts."""
        for prefix in prefixes:
            if len(names := self._found(Pattern("trees", literal(prefix) + ".*"))) < _WINDOW:
                yield from names
            else:
                yield from self._found(Values("trees", (prefix,)))
                yield from self._starting(prefix + mark for mark in ".0123456789")

    def _found(self, clause: Clause) -> list[str]:
        return [each.name for each in self._engine.find("concepts", clause, _ConceptName, _WINDOW)]


def _as_written(text: str, entries: list[Entry]) -> list[Entry]:
    """Prefer the concepts whose term also has the text's punctuation: `Home, Nursing` is not `Home Nursing`."""
    return [each for each in entries if text.lower() in map(str.lower, each.terms)] or entries


def _category(name: str) -> list[Entry]:
    """A category, such as `diseases category`. PubMed takes it as a heading, though MeSH has no record for it."""
    if not (letter := codes.CATEGORIES.get(name)):
        return []
    trees = tuple(f"{letter}{number:02}" for number in range(1, _MAX_BRANCH + 1))
    return [Entry(name, name, (name,), (), (name,), trees, heading=name)]


def _similarity(text: str, term: str, **_: object) -> float:
    """Out of 100. It allows for typos, for another order of the words, and for a word more or less."""
    letters = max(fuzz.ratio(text, term), fuzz.token_sort_ratio(text, term))
    return 0.4 * letters + 0.6 * max(letters, fuzz.token_set_ratio(text, term))


def _has_slash(entries: list[Entry]) -> bool:
    return any("/" in term for each in entries for term in each.terms)


def variant_rule(publication: Publication) -> Rule:
    return "paper" if publication.scoring.variants == "paper" else "careful"


def keys_of(engine: Engine, publication: Publication, texts: Sequence[str]) -> list[str]:
    def concepts(forms: list[str]) -> dict[str, str]:
        found = engine.concepts(sorted(forms)) if publication.concepts else []
        return {form: concept.key for concept in found for form in concept.forms}

    if publication.format == 1:
        texts = list(map(without_signs, texts))
    return variant_keys(texts, variant_rule(publication), concepts)
