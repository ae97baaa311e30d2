"""The PMIDs of citations that are known to be relevant, as people save them."""

import csv
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from medphrase.errors import InputError, UsageError
from medphrase.medline.values import as_pmid
from medphrase.records import Citation

Seeds = str | os.PathLike[str] | Iterable[str | int]
MAX_SEEDS = 1000

_MAX_ROWS = 10 * MAX_SEEDS  # with repeats
_MAX_BLOCKS = 40  # 10 MB
_LABEL = re.compile(r"(?i)\b(?:pmids?|pubmed[ _]?ids?)\s*[:=-]?|(?:https?://)?[\w.]*ncbi\.nlm\.nih\.gov/(?:pubmed/)?")
_COLUMN = re.compile(r"(?i)\s*(?:pmid|pubmed[ _]?id)\s*")
_ADVICE = "Give PMIDs, a table with a PMID column, or a file that `index` reads."


def read_seeds(seeds: Seeds) -> list[str]:
    """Distinct, in the order given. A string is a file's name."""
    if isinstance(seeds, str | os.PathLike):
        listed = _of_file(Path(seeds))
    else:
        listed = [_checked(str(seed)) for seed in islice(seeds, _MAX_ROWS)]
    if len(pmids := list(dict.fromkeys(listed))) > MAX_SEEDS:
        raise UsageError(f"There may be up to {MAX_SEEDS:,} seeds. Give fewer.")
    return pmids


def _checked(text: str) -> str:
    if pmid := as_pmid(text):
        return pmid
    raise UsageError(f"The seed {text[:40]!r} is not a PMID. Give its digits only.")


def _of_file(path: Path) -> list[str]:
    from medphrase.medline import reader, stream

    if path.is_file():  # a pipe can be read only once
        with suppress(reader.OtherFormat):
            return [each.pmid for each in islice(reader.read(path), _MAX_ROWS) if isinstance(each, Citation)]
    try:
        blocks = list(islice(stream.utf8_blocks(path), _MAX_BLOCKS + 1))
        if len(blocks) > _MAX_BLOCKS:
            raise InputError(f"{path} is too large for a list of seeds. {_ADVICE}")
        pmids = _of_text(path, b"".join(blocks).decode(errors="replace").splitlines())
    except OSError as error:
        raise reader.unreadable(path, error) from None
    except (stream.Damage, csv.Error) as damage:
        raise InputError(f"{path}: {damage}. Save or export the file again.") from None
    if not pmids:
        raise InputError(f"{path} holds no PMID. {_ADVICE}")
    return pmids


def _of_text(path: Path, lines: list[str]) -> list[str]:
    pmids = []
    for number, line in enumerate(_pmid_column(lines) or lines, 1):
        for item in re.findall(r"""[^\s,;"'/\[\]]+""", _LABEL.sub(" ", line.partition("#")[0])):
            if pmid := as_pmid(item.removesuffix(".0")):  # a spreadsheet's number
                pmids.append(pmid)
            elif item != "OR":
                raise InputError(f"{path}, line {number}: {item[:40]!r} is not a PMID. {_ADVICE}")
    return pmids


def _pmid_column(lines: list[str]) -> list[str]:
    """Of a table with a header, such as PubMed's CSV."""
    for delimiter in ",\t;":
        rows = csv.reader(lines, delimiter=delimiter)
        for place, name in enumerate(next(rows, [])):
            if _COLUMN.fullmatch(name):
                return [name, *("".join(row[place : place + 1]) for row in rows)]
    return []
