"""The vocabularies, model and variant rule that a call gives. They are read before the library is touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import get_args

from msgspec import structs

from medphrase.errors import InputError, UsageError
from medphrase.store import kept
from medphrase.store.folder import Folder
from medphrase.store.manifest import Kept, Manifest, Method
from medphrase_scoring.phrases.variants import RULES
from medphrase_scoring.quality import models
from medphrase_scoring.vocabulary.reader import read_vocabulary
from medphrase_scoring.vocabulary.tables import Vocabulary, VocabularyError

METHODS: tuple[Method, ...] = get_args(Method)
_MAX_MODEL_BYTES = 100_000_000


@dataclass(frozen=True)
class Choices:
    """None leaves a setting as the library remembers it."""

    vocabularies: dict[Kept, Vocabulary] | None
    variants: str | None
    quality: str | tuple[str, models.Model] | None  # a method, or a file's name and its model

    @classmethod
    def read(cls, vocabularies: Sequence[Path] | None, variants: str | None, model: str | Path | None) -> "Choices":
        if variants not in (None, *RULES):
            raise UsageError(f"Variants are {' or '.join(RULES)}, not {variants!r}.")
        return cls(
            None if vocabularies is None else dict(map(_identified, vocabularies)),
            variants,
            (model.name, _read_model(model)) if isinstance(model, Path) else model,
        )

    def remember(self, folder: Folder, manifest: Manifest) -> list[str]:
        """Returns warnings."""
        old = manifest.settings
        changes = {"variants": self.variants or old.variants, "quality": self._keep_model(folder) or old.quality}
        manifest.settings = structs.replace(
            old, vocabularies=self._keep_vocabularies(folder, old.vocabularies), **changes
        )
        if manifest.settings != old:
            folder.commit(manifest)
        names = {each.name for each in manifest.settings.vocabularies}
        return [
            f"The vocabulary {each.name} is no longer used. To use several, give them all in one call."
            for each in old.vocabularies
            if names and each.name not in names
        ]

    def _keep_vocabularies(self, folder: Folder, old: tuple[Kept, ...]) -> tuple[Kept, ...]:
        if self.vocabularies is None:
            return old
        for each, vocabulary in self.vocabularies.items():
            kept.keep_vocabulary(folder, each.digest, vocabulary)
        return tuple(self.vocabularies)

    def _keep_model(self, folder: Folder) -> str | Kept | None:
        if not isinstance(self.quality, tuple):
            return self.quality
        name, model = self.quality
        return Kept(name, kept.keep_model(folder, model))


def read_terms(path: Path) -> Vocabulary:
    try:
        return read_vocabulary(path)
    except VocabularyError as error:
        raise InputError(str(error)) from None


def _identified(path: Path) -> tuple[Kept, Vocabulary]:
    vocabulary = read_terms(path)
    with path.open("rb") as file:
        return Kept(_printable(path.name), file_digest(file, "sha256").hexdigest()[:16]), vocabulary


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _read_model(path: Path) -> models.Model:
    advice = f"Give a file that `medphrase train` wrote, or one of {', '.join(METHODS)}."
    try:
        if path.stat().st_size > _MAX_MODEL_BYTES:
            raise ValueError(f"it has over {_MAX_MODEL_BYTES:,} bytes")
        return models.decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {advice}") from None
    except ValueError as error:
        raise InputError(f"{path} can't be used as a model: {error}. {advice}") from None
