"""A batch's tokens as rows of facts for the tagger, with blank rows that keep each sentence from seeing the next."""

import numpy as np

from medphrase_scoring.arrays import Array
from medphrase_scoring.text.tagging.features import REACH
from medphrase_scoring.text.tagging.letters import CAPITALISED, LOWER, UPPER, case_of, spell
from medphrase_scoring.text.tagging.lexicon import Lexicon
from medphrase_scoring.text.tokens import BREAK, Tokens


class Layout:
    """A form is a word in one case: `Cells` has one where its capital means something, and one where it does not."""

    def __init__(self, tokens: Tokens, opens_sentence: Array, lexicon: Lexicon) -> None:
        facts = spell(tokens.words)
        facts |= lexicon.describe(facts)
        case = np.array([case_of(word) for word in tokens.words], np.uint8)
        blank = tokens.words.index(BREAK)

        lowered = _capitals_mean_nothing(case.take(tokens.word), facts["usual_case"].take(tokens.word), opens_sentence)
        lowered_words, extra_form = np.unique(tokens.word[lowered], return_inverse=True)
        form = tokens.word.copy()
        form[lowered] = len(case) + extra_form
        self.forms = {name: np.append(fact, fact[lowered_words]) for name, fact in facts.items()}
        self.forms["case"] = np.append(case, np.full(len(lowered_words), LOWER, np.uint8))

        self.row = np.arange(len(form)) + REACH * np.cumsum(opens_sentence)  # of each token
        self.form = np.full(self.row[-1] + REACH, blank)  # of each row
        self.form[self.row] = form
        self.filled = self.form != blank
        self.columns = {name: fact.take(self.form) for name, fact in self.forms.items()}


def _capitals_mean_nothing(case: Array, usual_case: Array, opens_sentence: Array) -> Array:
    """True for a capital that opens a sentence, and for those of sentences in Title Case or in ALL CAPS."""
    starts = np.append(0, np.flatnonzero(opens_sentence))
    sizes = np.diff(starts, append=len(case))

    def count(chosen: Array) -> Array:
        return np.add.reduceat(chosen & (usual_case == LOWER), starts, dtype=np.int32)

    is_capitalised, is_upper = case == CAPITALISED, case == UPPER
    lower, capitalised, upper = count(case == LOWER), count(is_capitalised & ~opens_sentence), count(is_upper)
    in_title_case = np.repeat(capitalised > lower, sizes)
    in_capitals = np.repeat(upper > lower + capitalised, sizes)
    meaningless: Array = is_capitalised & (opens_sentence | in_title_case | in_capitals)
    meaningless |= is_upper & in_capitals & (usual_case != UPPER)
    return meaningless
