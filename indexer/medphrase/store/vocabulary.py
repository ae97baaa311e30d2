"""The vocabulary as the snapshot pins it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medphrase.store.folder import Folder
from medphrase.store.layers import LayeredTable, column
from medphrase.store.manifest import Layer, Manifest
from medphrase_scoring.arrays import Ids, digest, places_of
from medphrase_scoring.phrases.variants import Rule, variant_keys
from medphrase_scoring.vocabulary.concepts import CONCEPTS


class _WrittenOnce(LayeredTable):
    @staticmethod
    def reduce(rows: pa.Table) -> pa.Table:
        return rows


class Concepts(_WrittenOnce):
    name = "concepts"
    schema = CONCEPTS.insert(0, pa.field("id", pa.uint64()))


class Forms(_WrittenOnce):
    """The key of each form that a concept has, by the form's digest."""

    name = "forms"
    schema = pa.schema({"id": pa.uint64(), "key": pa.string()})


def pin(folder: Folder, manifest: Manifest, concepts: pa.Table) -> None:
    forms = concepts["forms"].combine_chunks()
    keys = concepts["key"].take(pc.list_parent_indices(forms))
    tables = {
        Concepts: concepts.add_column(0, "id", [np.arange(len(concepts), dtype=np.uint64)]),
        Forms: pa.table({"id": _digests(forms.flatten().to_pylist()), "key": keys}).sort_by("id"),
    }
    for kind, rows in tables.items():
        manifest.tables[kind.name] = [Layer(manifest.generation, kind(folder).write(rows))]


def _digests(forms: Sequence[str]) -> Ids:
    return np.array([digest(form.encode()) for form in forms], np.uint64)


@dataclass(frozen=True)
class Keys:
    """Gives strings the keys of their variant groups."""

    forms: Forms
    rule: Rule

    @classmethod
    def of(cls, folder: Folder, manifest: Manifest) -> "Keys":
        return cls(Forms.of(folder, manifest), manifest.snapshot.settings.variants)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return variant_keys(texts, self.rule, self._concepts)

    def _concepts(self, forms: list[str]) -> dict[str, str]:
        if not self.forms.rows:
            return {}
        ids = _digests(forms)
        rows = self.forms.find(np.unique(ids))
        found, places = places_of(ids, column(rows, "id"))
        keys = rows["key"].take(places).to_pylist()
        return {forms[place]: key for place, key in zip(np.flatnonzero(found).tolist(), keys, strict=True)}
