"""What is known of a string."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

from medphrase.engines.base import Engine, Phrase, Publication
from medphrase.results import PhraseReport, Variant
from medphrase.store.folder import Folder
from medphrase_scoring.phrases.features import Counts, Words, features, parts
from medphrase_scoring.phrases.variants import variant_key

_NO_FEATURES: dict[str, float | None] = {f"f{number}": None for number in range(1, 12)}


def variants_by_key(engine: Engine, keys: Sequence[str]) -> dict[str, list[Phrase]]:
    """The side index's phrases with each key, the most cited first."""
    groups: dict[str, list[Phrase]] = {}
    for phrase in sorted(engine.phrases("key", keys), key=lambda phrase: (-phrase.citations, phrase.text)):
        groups.setdefault(phrase.key, []).append(phrase)
    return groups


def report(
    engine: Engine, publication: Publication, folder: Folder | None, texts: Sequence[str]
) -> Iterator[PhraseReport]:
    """With the library's folder every string has its counts. Without it, only those of the side index do."""
    from medphrase_scoring.phrases.candidates import MAX_WORDS, split_phrases

    candidates = [tuple(words or ()) for words in split_phrases(texts)]
    needed = {part for words in candidates if words for part in parts(words)}
    counts, total_words = _from_folder(folder, needed) if folder else _from_side_index(engine, publication, needed)
    keys = [variant_key(text) for text in texts]
    groups = variants_by_key(engine, sorted(set(keys)))
    for text, key, words in zip(texts, keys, candidates, strict=True):
        variants, is_known = groups.get(key, []), bool(words) and parts(words) <= counts.keys()
        why_not = (
            f"The side index lists phrases of {publication.floor} or more citations. The library's folder has the rest."
            if words
            else f"Only strings of up to {MAX_WORDS} words with no stop word or punctuation are counted."
        )
        yield PhraseReport(
            text=text,
            key=key,
            quality=None,
            occurrences=counts[words].occurrences if is_known else None,
            citations=counts[words].citations if is_known else None,
            label=variants[0].written if variants else text,
            variants=tuple(Variant(variant.written, None) for variant in variants),
            features=features(words, counts, total_words) if is_known else dict(_NO_FEATURES),
            warnings=() if is_known else (why_not,),
        )


def _from_folder(folder: Folder, strings: set[Words]) -> tuple[dict[Words, Counts], int]:
    from medphrase.store.layers import MissingData
    from medphrase.store.statistics import exact_counts

    while True:
        manifest = folder.read_manifest()
        try:
            return exact_counts(folder, manifest, strings), manifest.total_words
        except MissingData:
            if folder.read_manifest().history == manifest.history:  # not merely merged by a writer just now
                raise


def _from_side_index(engine: Engine, publication: Publication, strings: set[Words]) -> tuple[dict[Words, Counts], int]:
    found = engine.phrases("text", sorted(" ".join(words) for words in strings))
    names = [field.name for field in fields(Counts)]
    counts = {tuple(phrase.text.split(" ")): Counts(*(getattr(phrase, name) for name in names)) for phrase in found}
    return counts, publication.total_words
