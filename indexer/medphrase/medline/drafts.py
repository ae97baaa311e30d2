"""Quick twins of the record classes, which the readers build.

A frozen dataclass is ten times slower to make than a msgspec Struct, and a citation needs a dozen. A twin has the same
fields, and its JSON leaves out those that are empty. Users only ever see the dataclasses.
"""

from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

import msgspec

from medphrase import records

_TWINS = ("ArticleId", "Citation", "Contributor", "Heading", "Link", "OtherAbstract", "Qualifier", "Substance")
__all__ = [
    "ArticleId",
    "Citation",
    "Contributor",
    "Heading",
    "Link",
    "OtherAbstract",
    "Qualifier",
    "Substance",
    "replace",
]


def _twin(kind: Any) -> Any:
    specification = [
        (each.name, Any, msgspec.NODEFAULT if each.default is MISSING else each.default) for each in fields(kind)
    ]
    return msgspec.defstruct(kind.__name__, specification, frozen=True, omit_defaults=True, gc=False)


if TYPE_CHECKING:
    from dataclasses import replace

    from medphrase.records import ArticleId, Citation, Contributor, Heading, Link, OtherAbstract, Qualifier, Substance
else:
    replace = msgspec.structs.replace
    ArticleId, Citation, Contributor, Heading, Link, OtherAbstract, Qualifier, Substance = (
        _twin(getattr(records, name)) for name in _TWINS
    )


def finished(record: records.Record) -> records.Record:
    if isinstance(record, records.Deletion):
        return record
    return msgspec.json.decode(msgspec.json.encode(record), type=records.Citation)
