"""How well the characters of a short form can be found, in order, in the words before it."""

import re

FUNCTION_WORDS = frozenset("a an and as at by de for from in into of on or per s the to with".split())  # noqa: SIM905
NEXT, INSIDE, NO_INITIAL, SKIP_FUNCTION, SKIP, SKIP_LAST = 3, 7, 10, 2, 12, 4

_WORD = re.compile(r"[^\W\d_]+|\d+")


def align(letters: str, window: str, limit: int) -> tuple[int, int] | None:
    words = list(_WORD.finditer(window))[-len(letters) - 6 :]
    best: tuple[int, int] | None = None
    seen: dict[tuple[int, int], int] = {}
    # Right to left: the letters still to place, the word to place them in or before, and the cost so far.
    stack = [(len(letters), len(words) - 1, 0)]
    while stack:
        left, index, cost = stack.pop()
        if index < 0 or cost > limit or seen.get((left, index), limit + 1) <= cost:
            continue
        seen[left, index] = cost
        word = words[index][0]
        skip = SKIP_FUNCTION if word in FUNCTION_WORDS else SKIP
        stack.append((left, index - 1, cost + skip + (SKIP_LAST if left == len(letters) else 0)))
        end, inner = len(word), 0
        for i in range(left - 1, -1, -1):
            if word[0] == letters[i]:
                total = cost + (NEXT * (left - i - 1) if word.startswith(letters[i:left]) else inner)
                if i:
                    stack.append((i, index - 1, total))
                elif total <= limit and word not in FUNCTION_WORDS:
                    best, limit = (words[index].start(), total), total - 1
            end = word.rfind(letters[i], 1, end)
            if end < 0:
                break
            inner += INSIDE
            if i:
                stack.append((i, index - 1, cost + inner + NO_INITIAL))
    return best
