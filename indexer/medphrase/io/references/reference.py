"""One record of a reference list, made from fields that each program names in its own way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from medphrase.citation import as_pmid
from medphrase.io.medline.prose import is_placeholder

# Tags, columns and keys, as `field_name` gives them. The first that has a value is used.
TITLE = ("title", "ti", "t1", "articletitle", "documenttitle", "primarytitle", "itemtitle", "bti")
ABSTRACT = ("abstract", "ab", "n2", "abstracttext", "abstractnote", "abstracts")
PMID = ("pmid", "pmids", "pubmedid", "pubmedids", "medlinepmid", "pm")
DOI = ("doi", "dois", "do", "di", "doilink", "itemdoi")
ACCESSION = ("an", "ui", "accessionnumber")
LINK = ("url", "ur", "link", "l2", "l3", "lk", "m3", "aid", "lid")
_DATABASE = ("db", "dp", "database", "nameofdatabase", "databaseprovider")
_NOTE = ("extra", "n1", "note", "notes", "u1", "u2", "c2", "c3")
_PMID_TAGS = {"scopus": "c2", "embase": "c5"}  # other programs keep other numbers there

PUBMED_ADDRESS = r"(?:https?://)?(?:\w+\.)?ncbi\.nlm\.nih\.gov/(?:pubmed/)?"
_LINKED_PMID = re.compile(
    r"(?:pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed|europepmc\.org/\w+/MED)/([0-9]+)"
    r"|ovid.*[?&]D=(?:med|mes|prem|ppez|pmnm)\w*&.*\bAN=([0-9]+)"
)
# Only at a line's start: a note also names the PMIDs of comments and errata.
_LABELLED_PMID = re.compile(r"(?im)^(?:pmid|pubmed(?: ?id)?|medline):? ?([0-9]+)\b")
_PMID_CELL = re.compile(rf"(?i)(?:pmid:? ?|{PUBMED_ADDRESS})?([0-9]+)(?:\.0+|/| ?\[.*\])?")
_GROUPED = re.compile(r"[0-9]{1,3}(?:[,.'’\s][0-9]{3}){1,2}")
_DOI = re.compile(r"\b10\.[0-9]{4,9}/[^\s\"]+")
NO_VALUE = re.compile(r"(?i)#?n/?a|nan|null|\[no abstract available\]")
_MIN_PROSE_WORDS = 15
_ABOUT_THE_PAPER = re.compile(
    "author|affil|address|refer|cit|copyright|licen|conflict|fund|grant|note|assertion|keyword|keyphrase|mesh|term"
    "|title|journal|source|link|comment|reason|tags|otherabstract"
)


@dataclass(frozen=True)
class Reference:
    place: str  # such as "line 3"
    pmids: tuple[str, ...] = ()  # a table's row may name several papers of one study
    doi: str = ""
    title: str = ""
    abstract: str = ""
    id: str = ""  # a table's own, from a column of that name
    unread: str = ""  # the name of a field that holds prose, in a record with no field for an abstract
    warning: str = ""  # why the record may be misread


def reference_from(fields: Iterable[tuple[str, str]], place: str, warning: str = "") -> Reference:
    """`fields` are tags or columns, each with a value. A name may repeat."""
    fields = list(fields)
    has_abstract_field = any(field_name(name) in ABSTRACT for name, _ in fields)
    fields = [(name, text) for name, value in fields if (text := value.strip()) and not NO_VALUE.fullmatch(text)]
    values = defaultdict(list)
    for name, text in fields:
        values[field_name(name)].append(text)
    title, abstract = (next(filter(None, map(values.get, names)), [""]) for names in (TITLE, ABSTRACT))
    links = [unquote(link) for name in LINK for link in values[name] if "doi" in link or link.startswith("10.")]
    pmids = next(filter(None, _pmids(values)), ())
    doi = next(filter(None, map(doi_in, [*(text for name in DOI for text in values[name]), *links])), "")
    if doi and not pmids and (cell := next((text for name in PMID for text in values[name]), "")):
        warning = warning or f"{cell[:40]!r} is not a PMID, so the DOI is used"
    prose = (name for name, text in fields if not has_abstract_field and len(name) > 2 and is_prose(name, text))
    return Reference(
        place,
        pmids,
        doi,
        "" if is_placeholder(title[0]) else " ".join(title[0].split()),
        "\n".join(text for text in abstract if not is_placeholder(text)),
        "".join(values["id"][:1]) if "ty" not in values else "",
        next(prose, ""),
        warning,
    )


@lru_cache(maxsize=1 << 10)
def field_name(name: str) -> str:
    """`PubMed ID`, `pubmed_id` and `pubmedID` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def doi_in(text: str) -> str:
    """The first DOI, without its label, its address or the full stop after it."""
    match = _DOI.search(unquote(text) if "doi.org/" in text else text)
    return match[0].rstrip(".,;") if match else ""


def is_prose(name: str, text: str) -> bool:
    """Whether a field may be the paper's own text. Lists of names and addresses have few words in lower case."""
    words = text[:2000].split()
    if len(words) < _MIN_PROSE_WORDS or _ABOUT_THE_PAPER.search(field_name(name)):
        return False
    return sum(word[0].islower() for word in words) > len(words) / 2


def _pmids(values: dict[str, list[str]]) -> Iterator[tuple[str, ...]]:
    """What each place that may hold the PMID has, the surest first."""
    database = " ".join(text for name in _DATABASE for text in values[name]).lower()
    names = [*PMID, *(tag for source, tag in _PMID_TAGS.items() if source in database)]
    yield from (_pmids_in_cell(text) for name in names for text in values[name])
    for pattern, names in ((_LABELLED_PMID, [*ACCESSION, *_NOTE]), (_LINKED_PMID, [*LINK])):
        matches = (pattern.search(text) for name in names for text in values[name])
        yield from (_pmids_in_cell(match[match.lastindex or 1]) for match in matches if match)
    # An accession number is a PMID only in MEDLINE. Those of Embase and others look the same.
    is_medline = re.search(r"medline|pubmed|\bnlm\b", database) and not re.search("embase|central|proquest", database)
    if is_medline or not database:
        names = [*ACCESSION, "id"] if "ovid" in database and values["t1"] else [*ACCESSION]
        yield from (_pmids_in_cell(text) for name in names for text in values[name] if len(text.split(".")[0]) <= 8)


def _pmids_in_cell(cell: str) -> tuple[str, ...]:
    """Empty unless the cell has only PMIDs. A spreadsheet may group their digits, or add a decimal."""
    items = [re.sub("[^0-9]", "", cell)] if _GROUPED.fullmatch(cell) else [cell]
    if not _PMID_CELL.fullmatch(items[0]):
        items = re.findall(r"[^\s,;\"'\[\]]+", re.sub(r"(?i)pmid:?|\bOR\b|(?<=[0-9])[,]0\b|(?<=[0-9])/", " ", cell))
    pmids = [as_pmid(match[1]) if (match := _PMID_CELL.fullmatch(item)) else None for item in items]
    return tuple(filter(None, pmids)) if all(pmids) else ()
