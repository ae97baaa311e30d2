"""A plain list of terms, one a line."""

from pathlib import Path

from medphrase_scoring.vocabulary.stream import lines
from medphrase_scoring.vocabulary.tables import Vocabulary, from_records


def read_list(path: Path) -> Vocabulary:
    return from_records(("", [("", line.strip(), False)], []) for _, line in lines(path) if line.strip())
