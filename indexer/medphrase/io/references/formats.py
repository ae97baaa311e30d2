"""Telling which export a text is, by its start."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from medphrase.io.references import pubmed_text, tables, tagged
from medphrase.io.references.id_lists import is_id_list, listed_references
from medphrase.io.references.reference import Reference
from medphrase.io.streams import is_binary

_AS_RIS = "Export the references as RIS or CSV"
_NOT_READ = {
    r"(?im)\A(?:.{0,200}\n){0,20}?\s*@[a-z]+\s*\{\s*+(?:jabref|\w++\s*=|[^\s,{}]*+\s*+,\s*[\w-]+\s*=)": "BibTeX",
    r"\s*(?:<\?xml[^>]*>\s*)?<xml>\s*<records>": "EndNote XML",
    r"\s*%[0A] .+\n%[A-Z0-9] ": "EndNote's tagged export",
    r"\s*Reference Type: .*\n+Record Number: ": "EndNote's list of all fields",
    r"\s*(?:FN .+\nVR [0-9]|PT [JBSPC]\s*\n[A-Z]{2} )": "Web of Science's plain text",
    r"\s*RT [A-Z][\w ,]+\n(?:SR|ID|A1|T1) ": "RefWorks' tagged export",
    r"\s*Scopus\s+EXPORT DATE": "Scopus's plain text",
    r"(?s).{0,3000}?(?<![^\n])RECORD 1\s+TITLE\n": "Embase's plain text",
    r"\s*Record #1 of [0-9]+\s+ID: ": "the Cochrane Library's plain text",
    r"(?s).{0,20000}?(?<![^\n])<[0-9]+>\s*\n(?:Unique Identifier|Accession Number|Title|Authors?)\b": (
        "an Ovid export with its fields' full names"
    ),
}
_JSON_OR_XML = re.compile(r"""\s*+(?:(?:#|//|```).*+\s++)*+(?:[{<]|\[\s*[\[{"0-9]|.*+\s++\{")""")
_HEAD_BYTES = 1 << 16


class ReferenceFormat(NamedTuple):
    name: str  # completes "this is ..."
    read: Callable[[Iterable[tuple[int, str]]], Iterator[Reference]] | None = None
    advice: str = _AS_RIS  # for a format that has no reader


ID_LIST = ReferenceFormat("a list of PMIDs or DOIs", listed_references)
_UNKNOWN_TABLE = ReferenceFormat(
    "a CSV table with no known column", advice="Give it a header, with columns named Title, Abstract, PMID or DOI"
)


def export_of(start: bytes) -> ReferenceFormat | None:
    """`start` is a file's first block, from `as_utf8`. Only its ASCII tells the format."""
    head = re.sub(r"\r\n?", "\n", start[:_HEAD_BYTES].decode(errors="replace"))
    if tagged.RIS_OPENING.match(head):
        return ReferenceFormat("an RIS export", tagged.ris_references)
    if tagged.OVID_OPENING.search(head):
        return ReferenceFormat("an Ovid export", tagged.ovid_references)
    for opening, name in _NOT_READ.items():
        if re.match(opening, head):
            return ReferenceFormat(name)
    if is_binary(start):
        return None
    if _JSON_OR_XML.match(head):
        return ID_LIST if "{" not in head and is_id_list(head) else None
    if header := tables.find_header(head):
        return ReferenceFormat("a CSV table", partial(tables.table_references, header=header))
    if is_id_list(head):
        return ID_LIST
    if pubmed_text.is_abstract_text(head):
        return ReferenceFormat('PubMed\'s "Abstract (text)"', pubmed_text.abstract_references)
    if pubmed_text.is_summary_text(head):
        return ReferenceFormat('PubMed\'s "Summary (text)"', pubmed_text.summary_references)
    return _UNKNOWN_TABLE if tables.is_table(head) else None
