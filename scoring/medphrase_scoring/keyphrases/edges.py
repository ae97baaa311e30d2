"""How well a word opens, sits inside and closes a noun phrase, judged by its shape alone."""

from medphrase_scoring.text.words import is_content, normalise

Fit = tuple[float, float, float]  # opens, inside, closes

_GENERAL_NOUNS = """
ability activity addition advance aim amount analysis application approach article aspect assessment association author
basis case challenge change characteristic characterization ci cohort comment comparison concentration conclusion
condition correlation data day decrease degree determination development difference effect effectiveness efficacy
evaluation evidence experience experiment factor feature finding function group hour impact implication importance
increase individual influence insight investigation level literature mean measurement mechanism method min minute model
month need number observation order outcome overview paper parameter participant patient percent period perspective
presence problem property purpose rate relation relationship report research response result review role sample score
studies study subject time total treatment type update value week work year
"""
_GENERAL_MODIFIERS = """
additional associated available based better common current different effective eight first five four good great
greater high higher highest important increased large larger low lower lowest main major new nine normal novel old older
one possible potential present previous prospective recent related retrospective second seven significant similar simple
six small specific strong ten third three two up useful well
"""
_VERBS = """
accelerate activate affect alleviate alter ameliorate attenuate cause confer drive enable enhance facilitate help
highlight impair improve induce inhibit mediate modulate offer play predict prevent promote protect reduce regulate
restore stimulate suppress
"""
_NOUNS_LIKE_MODIFIERS = """
additive adhesive animal anomaly assembly biotic canal cephaly chemical clinic contraceptive crystal eed elderly
epidemic family fly hospital interval italy mammal material megaly metal mineral ovary pandemic pituitary professional
radical removal signal supply survival trial withdrawal
"""
_ADJECTIVES = "'s able al ary atory dependent free ful ible ic ive lar less like ous resistant term wide"
_NOUN_ENDINGS, _ADJECTIVE_ENDINGS = tuple(_NOUNS_LIKE_MODIFIERS.split()), tuple(_ADJECTIVES.split())

_LISTED: dict[str, Fit] = (
    {noun + ending: (0.3, 0.8, 0.3) for noun in _GENERAL_NOUNS.split() for ending in ("", "s")}
    | {verb + ending: (0.03, 0.03, 0.03) for verb in _VERBS.split() for ending in ("", "s")}
    | dict.fromkeys(_GENERAL_MODIFIERS.split(), (0.25, 0.4, 0.03))
    | dict.fromkeys(("situ", "silico", "vitro", "vivo"), (0.02, 1, 0.5))  # cut off from their `in`
)


def fit(word: str) -> Fit:
    normal = normalise(word)
    if not is_content(normal):
        return 0, 0, 0
    if not any(map(str.isalpha, normal)):
        return 0.001, 0.6, 0.25  # type 2 diabetes
    if len(normal) == 1:
        return (0.9, 1, 0.7) if word.isupper() or not word.isascii() else (0.05, 0.3, 0.05)  # T cell, vitamin D
    if normal in _LISTED:
        return _LISTED[normal]
    if word.isupper() or normal.endswith(_NOUN_ENDINGS):
        return 1, 1, 1
    if normal.endswith("ly") and normal != "early":
        return 0.15, 0.15, 0.02
    if normal.endswith("ed"):
        return (0.6, 0.6, 0.03) if "-" in normal else (0.4, 0.3, 0.02)
    if normal.endswith("ing"):
        return 0.45, 0.6, 0.7
    if len(normal) > 4 and normal.endswith(_ADJECTIVE_ENDINGS):
        return 1, 1, 0.08
    return 1, 1, 1
