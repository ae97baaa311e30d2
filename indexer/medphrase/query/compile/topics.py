"""Topics: what `[topic]` searches, and the evidence that puts a citation under a theme's label."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from medphrase.citation import IndexedCitation
from medphrase.engines.clauses import AnyOf, Clause, Everything, Values, Without, Words
from medphrase.query.compile.headings import Keys
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.text.folding import plain_name, search_words
from medphrase_scoring.text.spelling import plural, singular

Wordings = tuple[tuple[str, ...], ...]  # each as search words

_REMEMBERED = 100_000
_plain = lru_cache(1 << 15)(plain_name)


@dataclass(frozen=True)
class Topic:
    """A phrase with its variants. If it names a MeSH descriptor, also its synonyms and all that is narrower."""

    text: str
    wordings: Wordings
    keys: tuple[str, ...]  # of keyphrases
    headings: tuple[str, ...]  # as plain names

    def keyphrases_in(self, citation: IndexedCitation) -> list[str]:
        return [each.text for each in citation.keyphrases if each.key in self.keys]

    def headings_in(self, citation: IndexedCitation) -> list[str]:
        return [each.name for each in citation.mesh if _plain(each.name) in self.headings]


def label_evidence(label: Sequence[Topic]) -> tuple[Clause, Clause, Clause]:
    """A clause for each kind of evidence: a mention or heading, a keyphrase or major heading, and the title."""
    wordings = [words for topic in label for words in topic.wordings]
    keys = tuple(key for topic in label for key in topic.keys)

    def headings(tag: str) -> list[Clause]:
        terms = tuple(f"{tag}:{name}" for topic in label for name in topic.headings)
        return [Values(EXACT_TERMS, terms)] if terms else []

    return (
        AnyOf((*(Words(("title_abstract",), words) for words in wordings), *headings("mh"))),
        AnyOf((Values("keyphrases.keys", keys), *headings("majr"))),
        AnyOf(tuple(Words(("title",), words) for words in wordings)),
    )


def with_evidence(label: Sequence[Topic]) -> Clause:
    """The clause for citations with any evidence. A phrase in the title is also a mention."""
    return _any(label_evidence(label)[:2])


def theme_clause(labels: Sequence[Sequence[Topic]], number: int) -> Clause:
    """The citations whose strongest evidence is for this label, where earlier labels win ties. -1 is for no label."""
    if number < 0:
        return Without(Everything(), (_any(map(with_evidence, labels)),)) if labels else Everything()
    evidence = list(map(label_evidence, labels))
    own, earlier, later = evidence[number], evidence[:number], evidence[number + 1 :]
    kept: list[Clause] = []
    for kind in range(len(own)):  # from weak to strong, so that each rule overrides those before it
        rivals = [label[kind] for label in earlier] + [label[kind + 1] for label in later if kind + 1 < len(own)]
        claimed = _any([*kept, own[kind]])
        kept = [Without(claimed, (_any(rivals),)) if rivals else claimed]
    return kept[0]


def _any(clauses: Iterable[Clause]) -> AnyOf:
    """One flat OR, with one clause for all the values of a field, since servers limit the number of clauses."""
    flat = [each for clause in clauses for each in (clause.clauses if isinstance(clause, AnyOf) else [clause])]
    values: dict[str, list[str]] = {}
    for each in flat:
        if isinstance(each, Values):
            values.setdefault(each.field, []).extend(each.values)
    others = (each for each in flat if not isinstance(each, Values))
    return AnyOf((*others, *(Values(field, tuple(its_values)) for field, its_values in values.items())))


class Topics:
    """Finds the topics of texts for one state of a library, and remembers their keys."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._key_of: dict[str, str] = {}

    def __call__(self, texts: Sequence[str], among: Container[int] | None = None) -> list[Topic]:
        """The topic of each text. `among` keeps only these narrower descriptors, which is much quicker to search."""
        described = [_describe(text, among) for text in texts]
        key_of = self._key_of if len(self._key_of) < _REMEMBERED else {}
        if new := sorted({phrase for _, phrases, _ in described for phrase in phrases if phrase not in key_of}):
            key_of |= zip(new, self._keys(new), strict=True)
        self._key_of = key_of
        return [
            Topic(text, wordings, tuple(sorted({key_of[each] for each in phrases})), headings)
            for text, (wordings, phrases, headings) in zip(texts, described, strict=True)
        ]


def _describe(text: str, among: Container[int] | None) -> tuple[Wordings, list[str], tuple[str, ...]]:
    """A topic's wordings, its keyphrases and its headings."""
    from medphrase_scoring.themes.descriptors import descriptor, descriptor_named, hyponyms_of  # which needs NumPy

    *modifiers, head = words = search_words(text)
    if not (named := descriptor_named(text)):
        heads = dict.fromkeys((head, singular(head), plural(singular(head))))
        return tuple((*modifiers, each) for each in heads), [text], ()
    kinds = [descriptor(number) for number in hyponyms_of(named) if among is None or number in among]
    wordings = dict.fromkeys((tuple(words), *(tuple(each.split()) for each in named.wordings)))
    phrases = [text, *named.names[:2], *named.wordings, *(each.names[0] for each in kinds)]
    return tuple(wordings), phrases, tuple(_plain(each.heading) for each in (named, *kinds))
