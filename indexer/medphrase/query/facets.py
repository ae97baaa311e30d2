"""What a result set is about, with exact counts."""

from collections.abc import Sequence

from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import AllOf, Clause, Values
from medphrase.errors import UsageError
from medphrase.query.keys import keys_of
from medphrase.query.phrases import label_of, variants_by_key
from medphrase.query.plan import Plan
from medphrase.results.browsing import FacetRow, Facets, PhraseRow

MAX_ROWS = 5000
_KEYS = "keyphrases.keys"
_ALL_YEARS = 500
_HITS_FOR_LABELS = 200


def facets(engine: Engine, publication: Publication, plan: Plan, limit: int) -> Facets:
    if not 0 <= limit <= MAX_ROWS:
        raise UsageError(f"A facet may have from 0 to {MAX_ROWS:,} rows. Change the limit.")
    limits = {_KEYS: limit, "mesh.name": limit, "journal": limit, "year": _ALL_YEARS}
    total, counted = engine.count_values(plan.clause, limits)
    rows = {field: tuple(FacetRow(*row) for row in counted[field] if row[0]) for field in limits}
    labels = _labels(engine, publication, plan.clause, [row.text for row in rows[_KEYS]])
    return Facets(
        total=total,
        translation=plan.translation,
        phrases=tuple(PhraseRow(labels.get(row.text, row.text), row.text, row.count) for row in rows[_KEYS]),
        mesh=rows["mesh.name"],
        years=tuple(sorted(rows["year"], key=lambda row: -int(row.text))),
        journals=rows["journal"],
        warnings=plan.warnings,
    )


def _labels(engine: Engine, publication: Publication, clause: Clause, keys: Sequence[str]) -> dict[str, str]:
    """From the side index; for a phrase that is too rare to be there, from a hit."""
    labels = {key: label_of(variants, publication) for key, variants in variants_by_key(engine, keys).items()}
    while missing := set(keys) - set(labels):
        having = AllOf((clause, Values(_KEYS, tuple(sorted(missing)))))
        hits = engine.search(having, {}, 0, min(len(missing), _HITS_FOR_LABELS)).hits
        texts = [text for _, hit in hits for each in hit.keyphrases for text in (each.text, each.long_form) if text]
        found = zip(keys_of(engine, publication, texts), texts, strict=True)
        if not (more := {key: text for key, text in reversed(list(found)) if key in missing}):
            break  # the index changed just now
        labels |= more
    return labels
