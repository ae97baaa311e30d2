"""Quick twins of the record classes, which the readers build.

A frozen dataclass is ten times slower to make than a msgspec Struct, and a citation needs a dozen. A twin has the same
fields, and its JSON leaves out those that are empty. Users only ever see the dataclasses.
"""

from dataclasses import MISSING, fields
from typing import TYPE_CHECKING, Any

import msgspec

from medphrase import records


def _twin(kind: Any) -> Any:
    specification = [
        (each.name, Any, msgspec.NODEFAULT if each.default is MISSING else each.default) for each in fields(kind)
    ]
    return msgspec.defstruct(kind.__name__, specification, frozen=True, omit_defaults=True, gc=False)


if TYPE_CHECKING:
    from dataclasses import replace as replace

    from medphrase.records import ArticleId as ArticleId
    from medphrase.records import Citation as Citation
    from medphrase.records import Contributor as Contributor
    from medphrase.records import Heading as Heading
    from medphrase.records import Link as Link
    from medphrase.records import OtherAbstract as OtherAbstract
    from medphrase.records import Qualifier as Qualifier
    from medphrase.records import Substance as Substance
else:
    replace = msgspec.structs.replace
    ArticleId = _twin(records.ArticleId)
    Citation = _twin(records.Citation)
    Contributor = _twin(records.Contributor)
    Heading = _twin(records.Heading)
    Link = _twin(records.Link)
    OtherAbstract = _twin(records.OtherAbstract)
    Qualifier = _twin(records.Qualifier)
    Substance = _twin(records.Substance)


def finished(record: records.Record) -> records.Record:
    if isinstance(record, records.Deletion):
        return record
    return msgspec.json.decode(msgspec.json.encode(record), type=records.Citation)
