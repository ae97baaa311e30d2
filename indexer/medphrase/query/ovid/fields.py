"""Ovid's field codes, and what each one searches."""

import re
from collections.abc import Sequence

from medphrase.engines.clauses import MAX_GAP
from medphrase.query.pubmed import filters
from medphrase.query.pubmed.tags import TEXT_TAGS
from medphrase_scoring.text.folding import plain_name

DEFAULT = "mp"
# Words and phrases, in these fields of the index.
TEXT = {
    "ti": ("title",),
    "ab": ("abstract",),
    "tw": ("title", "abstract"),
    "kf": ("keywords",),
    "kw": ("keywords",),
    "ot": ("vernacular_title",),
    "in": TEXT_TAGS["ad"],
    "mp": TEXT_TAGS["tw"],
    "af": TEXT_TAGS["all"],
}
# Words within names: the kinds of exact term, and the wider text field that serves for proximity.
NAME_WORDS = {
    "hw": ("mh|pt", "indexing"),
    "fx": ("sh", "indexing"),
    **dict.fromkeys(("nm", "rn", "ox", "px", "rx"), ("nm", "indexing")),
    **dict.fromkeys(("jw", "nw"), ("ta", "names")),
}
WORD_CODES = {*TEXT, *NAME_WORDS}
# Whole values, with the tag that searches them. Where several codes share a tag, the first is the one to write.
WHOLE_NAMES = {
    "sh": "mh:noexp",
    "pt": "pt:noexp",
    "fs": "sh:noexp",
    "xs": "sh",
    **dict.fromkeys(("jn", "ja", "nj", "jc", "is"), "ta"),
}
VALUES = {"au": "au", "fa": "au", "lg": "la", "la": "la", "ui": "pmid", "an": "pmid", "do": "aid"}
VALUES |= {"cp": "pl", "vo": "vi", "ip": "ip", "pg": "pg", "si": "si"}
DATES = {"yr": "dp", "ed": "dcom", "dt": "crdt", "ez": "edat", "da": "mhda", "ep": "epdat", "rd": "lr"}
DATES |= {"dc": "crdt", "em": "dcom", "dp": "dp"}
CODES = (*TEXT, *NAME_WORDS, *WHOLE_NAMES, *VALUES, *DATES, "st", "sb", "cm", "dz")
TAGS_WITH_CODES = (*TEXT_TAGS, "majr", *(tag.partition(":")[0] for tag in (WHOLE_NAMES | VALUES | DATES).values()))

MAX_DISTANCE = MAX_GAP + 1  # the number after `adj`
REGISTRY_NUMBER = re.compile(r"[0-9]+-[0-9]+-[0-9]|EC [0-9.-]+|(?=.*[0-9])[0-9A-Z]{10}")
EVERYTHING = "docz"  # in the field `dz`
STATUSES = {
    "medline": "medline",
    "publisher": "publisher",
    "in process": "inprocess",
    "pubmed not medline": "pubmednotmedline",
}
# Ovid also files these as headings, so that `Letter/` works.
PUBLICATION_TYPES = frozenset(map(plain_name, [*filters.TYPES.split(","), "systematic review", "retraction notice"]))

_PARTS_OF_TITLE_ABSTRACT = ("title", "abstract", "keywords", "vernacular_title")


def indexed(codes: Sequence[str]) -> tuple[str, ...]:
    """The index's text fields for some codes.

    Original titles have no field of their own. Beside titles and abstracts, the field that holds all three serves.
    """
    found = dict.fromkeys(field for code in codes for field in TEXT.get(code, ()))
    if "title_abstract" in found or found.keys() >= {"title", "abstract", "vernacular_title"}:
        return "title_abstract", *(each for each in found if each not in (*_PARTS_OF_TITLE_ABSTRACT, "title_abstract"))
    return tuple(found)


def nearest_tag(codes: Sequence[str]) -> str:
    """The one PubMed tag that is most like some codes of words."""
    searched = set(indexed(codes))
    if not searched:
        return "ta" if NAME_WORDS[codes[0]][0] == "ta" else "nm"
    exact = (tag for tag, its_fields in TEXT_TAGS.items() if searched == set(its_fields))
    if "title" in searched or "title_abstract" in searched:
        return next(exact, "tw" if "indexing" in searched else "tiab")
    return next(exact, "ab" if "abstract" in searched else "ot")
