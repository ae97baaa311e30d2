"""How words are written."""

import numpy as np

from medphrase_scoring.arrays import Array
from medphrase_scoring.text.tokens import Tokens

_ENDING = 4  # letters


def word_shapes(tokens: Tokens) -> dict[str, Array]:
    """For each token: its `letters`, its `ending`, and whether it is an `acronym` or has a `digit` or a `hyphen`."""
    codes = np.frombuffer((" " * _ENDING + " ".join([*tokens.words, ""])).encode("utf-32-le"), np.uint32)
    ends = np.flatnonzero(codes == ord(" "))[_ENDING - 1 :]
    starts, ends = ends[:-1] + 1, ends[1:]

    def count(holds: Array) -> Array:
        return np.add.reduceat(holds, starts, dtype=np.int32)

    ends = ends - (codes[ends - 1] == ord("s"))
    ending = np.zeros(len(ends), np.uint64)
    for back in range(1, _ENDING + 1):
        ending = ending << np.uint64(16) | (codes[ends - back] | 32) * (ends - back >= starts)
    characters = codes.view("U1")
    shapes = {
        "letters": count(np.strings.isalpha(characters)),
        "ending": ending,
        "acronym": count(np.strings.isupper(characters)) > 1,
        "digit": count(np.strings.isdigit(characters)) > 0,
        "hyphen": count(codes == ord("-")) > 0,
    }
    return {name: values.take(tokens.word) for name, values in shapes.items()}
