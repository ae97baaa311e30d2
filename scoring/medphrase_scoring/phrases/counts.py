"""The statistics that are sums over citations, so that batches add up and a deleted citation subtracts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medphrase_scoring.arrays import Array, Groups, chain, spans
from medphrase_scoring.phrases.candidates import Candidates
from medphrase_scoring.phrases.features import SUMS

COUNTS = pa.schema(
    {
        "id": pa.uint64(),
        "form": pa.uint64(),
        "text": pa.string(),
        "votes": pa.int32(),  # the evidence that `text` is how the string is usually written
        "words": pa.int8(),
        "first_word": pa.uint64(),  # ids, for f10 and f11
        "last_word": pa.uint64(),
    }
    | dict.fromkeys(SUMS, pa.int32())
)
_PLAIN_CASE_VOTE = 8


def count(candidates: Candidates) -> pa.Table:
    """One row for each written form. The rows of one `id` add up to that string's `SUMS`."""
    forms = Groups(candidates.form)
    sample = forms.first_rows()
    start, length = candidates.start[sample], candidates.length[sample]
    shares = _shares(candidates)
    return pa.table(
        {
            "id": candidates.id[sample],
            "form": forms.keys,
            "text": _texts(candidates, start, length),
            "votes": forms.sum(np.where(candidates.in_plain_case, _PLAIN_CASE_VOTE, 1)),
            "words": length,
            "first_word": candidates.word_id[start],
            "last_word": candidates.word_id[start + length - 1],
            **{name: forms.sum(shares[name]) for name in SUMS},
        },
        COUNTS,
    )


def _shares(candidates: Candidates) -> dict[str, Array]:
    """What each occurrence adds to each sum. What holds once for a citation goes to its first occurrence."""
    start, length = candidates.start, candidates.length
    mentions = Groups(chain(candidates.id, candidates.tokens.document[start]))
    in_citation = mentions.sizes[mentions.of_rows()]
    is_first = np.zeros(len(start), bool)
    is_first[mentions.first_rows()] = True
    suffix = candidates.prefix + (length > 1)
    return {
        "occurrences": np.ones(len(start), bool),
        "citations": is_first,
        "f2": is_first * (in_citation[suffix] - in_citation),
        "f3": is_first * (in_citation[candidates.prefix] - in_citation),
        "f4": candidates.is_content[start - 1],
        "f5": candidates.is_content[start + length],
    }


def _texts(candidates: Candidates, start: Array, length: Array) -> pa.Array:
    tokens = candidates.tokens
    words = pa.array(tokens.words, pa.string()).take(tokens.word[spans(start, length)])
    return pc.binary_join(pa.ListArray.from_arrays(np.append(0, np.cumsum(length)).astype(np.int32), words), " ")
