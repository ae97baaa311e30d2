"""What extraction looks up in a library, by its folder or on its server: statistics, variant keys and labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from medphrase.engines.base import Engine, Phrase
from medphrase.engines.clauses import Values
from medphrase.query.compile.headings import keys_of
from medphrase.search.phrases import labels_of
from medphrase.store.folder import Folder
from medphrase.store.labels import LabelTable
from medphrase.store.statistics import corpus_of
from medphrase.store.vocabulary import VariantKeys
from medphrase_scoring.arrays import Array, Ids, places_of
from medphrase_scoring.keyphrases.features.corpus import LISTED, Corpus
from medphrase_scoring.phrases.strings import Strings
from medphrase_scoring.vocabulary.concepts import all_forms

_IDS_AT_ONCE = 10_000  # the most hits that a server gives
_NO_LABELS = "The library lacks labels, as after an earlier release or a build that stopped. Run `medphrase publish`."


def _loose_forms(texts: Sequence[str]) -> list[str]:
    return list(all_forms(pa.array(texts, pa.string()), "careful")[1].to_pylist())


@dataclass(frozen=True)
class PhraseLookup:
    """Its defaults serve where there is no library."""

    corpus: Corpus = field(default_factory=Corpus)
    keys: Callable[[Sequence[str]], list[str]] = _loose_forms
    labels: Callable[[Sequence[str]], dict[str, str]] = lambda keys: {}  # of those keys that have one
    warnings: tuple[str, ...] = ()

    @classmethod
    def in_folder(cls, folder: Folder) -> "PhraseLookup":
        manifest = folder.read_manifest()
        is_labelled = all(part.is_labelled for part in manifest.parts.values())
        return cls(
            corpus_of(folder, manifest, False),
            VariantKeys.of(folder, manifest),
            LabelTable.of(folder, manifest).labels,
            () if is_labelled else (_NO_LABELS,),
        )

    @classmethod
    def on_server(cls, engine: Engine, has_model: bool) -> "PhraseLookup":
        """A keyphrase model is kept only in the folder, so the caller must have that of a library with its own."""
        if not (publication := engine.publication()):
            raise engine.unpublished()
        model = publication.scoring.keyphrase_model
        warning = f"The library's keyphrase model, {model}, is not on the server. Give it with --model."
        return cls(
            Corpus(partial(_counts_on_server, engine), publication.total_words),
            partial(keys_of, engine, publication),
            partial(labels_of, engine, publication),
            () if has_model or model == "shipped" else (warning,),
        )


def _counts_on_server(engine: Engine, ids: Ids) -> dict[str, Array]:
    """The side index's counts of strings, given by their sorted ids. These are also the ids of its documents."""
    phrases: list[Phrase] = []
    for start in range(0, len(ids), _IDS_AT_ONCE):
        signed = ids[start : start + _IDS_AT_ONCE].view(np.int64)
        phrases += engine.find("phrases", Values("_id", tuple(map(str, signed.tolist()))), Phrase, len(signed))
    values = {name: np.zeros(len(ids)) for name in LISTED}
    if phrases:
        # The text of a garbled name may not give back its id.
        found, places = places_of(Strings([each.text for each in phrases]).id, ids)
        for name, column in values.items():
            column[places] = np.array([getattr(each, name) for each in phrases])[found]
    return values
