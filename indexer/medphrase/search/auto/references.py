"""Citation matching: finding the paper that a title or a reference names.

A reference is not parsed, so its style does not matter. Its words and numbers retrieve candidates, and each candidate
is then checked: which of its fields stand in the text, and how much of the text is left over.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from medphrase.citation import MAX_PMID_DIGITS, Citation
from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Everything, Range, Values, Words
from medphrase.io.writers.lines import article_number
from medphrase.query.pubmed.stop_words import STOP_WORDS
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.text.folding import search_words

YEAR = re.compile(r"(?<![\w-])((?:18|19|20)[0-9]{2})[a-e]?(?![\w])")
MAX_TITLE_WORDS = 120
MAX_SCANNED = 3000  # citations of a journal's year, in an index that lacks volumes and pages

_CANDIDATES = 15
_SAME_TITLES = 5
_CLOSEST, _FEWEST_SHARED = 3, 3  # citations, and words
_MAX_WORDS = 150
_MAX_REFERENCE_WORDS = 100
_LONG_TITLE = 6  # words, from which a title is seldom part of other text by chance
_SIMILAR = 90  # percent

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_SHAPE = re.compile(rf"{YEAR.pattern}|[0-9)]\s?[:,(]\s?[a-zA-Z]?[0-9]|\bet al\b|[a-z],? (?:[A-Z]\.? ?){{1,3}}[.,]")
_PAGES = r"(?:pp?\. ?)?[a-zA-Z]?[0-9]+(?: ?[-‐-―−]+ ?[a-zA-Z]?[0-9]+)?"
_VOLUME = r"\b[0-9]{1,4} ?(?:\([^()]{1,20}\))?"
_SOURCE = re.compile(  # a year, a volume and a page, as the styles of references order them
    rf"""\b(?:18|19|20)[0-9]{{2}}(?:\ {_MONTH}[^;]{{0,6}})?[;,]\s?(?-x:{_VOLUME}: ?{_PAGES})
    | (?-x:{_VOLUME}(?:: ?{_PAGES},? \(?|, ?{_PAGES} \())(?:18|19|20)[0-9]{{2}}\)?\.?$
    | [(\s](?:18|19|20)[0-9]{{2}}[a-e]?[).].*(?-x:[a-z][.,]* {_VOLUME}[:,] ?{_PAGES})\.?$
    | \bvol\.\ ?[0-9].*\bpp?\.\ ?[a-zA-Z]?[0-9]
    """,
    re.VERBOSE,
)
_WITHOUT_A_YEAR = re.compile(rf"(?P<journal>[^\W\d][^\d:;]{{1,80}}?)[.,]? {_VOLUME}: ?{_PAGES}\.?")
_OPTIONAL = re.compile(  # what a reference may have or lack, and is never needed to tell papers apart
    rf"""^\W*[0-9]{{1,3}}[.)\]]\s                                 # its number in the list
    | \bEpub\b[^.]{{0,20}} | \b(?:cited|accessed|published\ online)\b[^.\])]{{0,25}}
    | \b{_MONTH}\ [0-9]{{1,2}}(?:-[0-9]{{1,2}})?(?=[;,.)]|\s*$) | (?<=[(,.]\ )[0-9]{{1,2}}\ {_MONTH}
    | \b{_MONTH} | \b(?:spring|summer|autumn|fall|winter)\b
    | (?<=[0-9])\ ?\((?![0-9]{{4}}\)\s*[:.,;]?\s*(?:$|\w*[0-9]))[^()]{{1,20}}\)    # an issue, but not a year
    | \b(?:no|issue|suppl|pt)\b\.?\ ?[0-9]+(?:-[0-9]+)?
    | (?<=[0-9])\ ?[-‐-―−]+\ ?[a-zA-Z]{{0,2}}[0-9]+(?:\.e[0-9]+)?\b                # a last page
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LABELS = """al article author available crossref doi eds et free google internet issue journal number page pages pii
pmc pp print pubmed retrieved scholar suppl title vol volume year ahead online"""
_IGNORED = STOP_WORDS | frozenset(_LABELS.split())
_HEDGES = frozenset(("around", "circa", "maybe", "paper", "probably", "published"))
_REMARK = re.compile(r"\(author's transl\)|[(\[]proceedings[)\]]")
_SUBTITLE = re.compile(r"[:?.] | ?-- ?| [-–—] ")


def with_title(engine: Engine, text: str) -> list[Citation]:
    """The citations whose title is the text. Failing that, for a long text, those whose title is mostly the text."""
    if not 0 < len(words := search_words(text)) <= MAX_TITLE_WORDS:
        return []
    found: Sequence[Citation] = engine.best_matches(Everything(), [Words(("title",), tuple(words))], _SAME_TITLES)
    exact = [each for each in found if words in (search_words(each.title), _title_words(each))]
    if exact or len(words) < _LONG_TITLE:
        return exact
    return [each for each in found if words == _main_title(each) or len(words) >= 0.7 * len(_title_words(each))]


def closest_to(engine: Engine, text: str) -> list[Citation]:
    """For a half-remembered reference: the citations whose title, authors, journal and year have most of its words."""
    words = set(search_words(text)[:_MAX_WORDS]) - _IGNORED - _HEDGES
    in_title, in_names = ([Words((field,), (word,)) for word in sorted(words)] for field in ("title", "names"))
    within = AllOf((AnyOf(tuple(in_title)), AnyOf(tuple(in_names))))
    found = engine.best_matches(within, [*in_title, *in_names], _CANDIDATES) if words else []

    def shared(citation: Citation) -> int:
        fields = citation.title, citation.journal, citation.journal_abbreviation, str(citation.year), *citation.authors
        return len(words.intersection(search_words(" ".join(fields))))

    best = sorted(found, key=shared, reverse=True)[:_CLOSEST]
    return [each for each in best if shared(each) >= max(len(words) / 2, _FEWEST_SHARED)]


def looks_like_a_reference(text: str) -> bool:
    return bool(_SHAPE.search(text)) and len(search_words(text)) >= 3


def is_surely_a_reference(text: str) -> bool:
    """Whether a text has a year, a volume and a page, and is too short to be prose that cites them."""
    return len(text.split()) <= _MAX_REFERENCE_WORDS and bool(_SOURCE.search(text))


def journal_before_a_page(text: str) -> str:
    """The `Lancet` of `Lancet 393:99`. Only the library can tell that it is a journal, and `ratio` is not."""
    return match["journal"] if (match := _WITHOUT_A_YEAR.fullmatch(text)) else ""


@dataclass(frozen=True)
class Match:
    """Which of a citation's fields a text has."""

    citation: Citation
    title_words: int  # 0 if it lacks the title
    author: bool
    year: bool
    journal: bool
    volume: bool
    page: bool
    other_words: int  # in the text, and in no field
    other_numbers: int

    @property
    def score(self) -> float:
        fields = self.author + self.year + self.journal + self.volume + self.page
        return 2 * bool(self.title_words) + fields - 0.25 * (self.other_words + self.other_numbers)

    @property
    def is_by_page(self) -> bool:
        is_placed = self.page and (self.volume or (self.year and not self.citation.volume))
        return is_placed and (self.journal or self.author) and not self.other_numbers and self.other_words <= 2

    @property
    def is_by_title(self) -> bool:
        details = self.author + self.year + self.journal + (self.volume and self.page)
        if self.title_words >= _LONG_TITLE:
            return details >= 2 or (details == 1 and self.other_words <= 2)
        return bool(self.title_words) and details >= 2 and self.other_words <= details - 2


class TypedReference:
    def __init__(self, text: str) -> None:
        self._written = search_words(text)[: 4 * _MAX_WORDS]
        self._line = f" {' '.join(self._written)} "
        self._years = set(YEAR.findall(text))
        needed = [_without_label(word) for word in search_words(_OPTIONAL.sub(" ", text))][: 4 * _MAX_WORDS]
        self._numbers = [word for word in needed if not word.isalpha()]
        self._words = [word for word in needed if word.isalpha() and len(word) > 2 and word not in _IGNORED]

    def matches(self, engine: Engine, publication: Publication) -> list[Match]:
        """The citation that it names, or several that fit equally well."""
        for candidates in self._candidates(engine, publication):
            if found := [each for each in map(self._match, candidates) if each.is_by_title or each.is_by_page]:
                best = max(each.score for each in found)
                return [each for each in found if each.score == best]
        return []

    def _candidates(self, engine: Engine, publication: Publication) -> Iterator[Sequence[Citation]]:
        words = list(dict.fromkeys(word for word in self._written if word not in _IGNORED))[:_MAX_WORDS]
        names: list[Clause] = [Words(("names",), (word,)) for word in words]
        numbers = list(dict.fromkeys(self._numbers))[-20:]
        has_place = len(self._numbers) >= 2
        volume, page = (Values(EXACT_TERMS, tuple(f"{tag}:{each}" for each in numbers)) for tag in ("vi", "pg"))
        if len(words) > 2:
            in_title = [Words(("title",), (word,)) for word in words]
            found = engine.best_matches(Everything(), [*names, *in_title], _CANDIDATES)
            if any(self._match(each).title_words for each in found):
                yield found
        if not (has_place and names):
            return
        years = AnyOf(tuple(map(_published_in, sorted(self._years)[:5]))) if self._years else Everything()
        if publication.projection > 1:
            yield engine.best_matches(AllOf((volume, page, years)), names, 4 * _CANDIDATES)
            yield engine.best_matches(AllOf((page, years)), names, 4 * _CANDIDATES)
        elif named := [Words(("names",), (word,)) for word in words if word.isalpha()]:
            for limit in (10 * _CANDIDATES, MAX_SCANNED):
                found = engine.best_matches(years, named, limit)
                yield [each for each in found if _first_page(each) in numbers]
                if len(found) < limit:
                    return

    def _match(self, citation: Citation) -> Match:
        title = self._title_in_text(citation)
        families = [search_words(each.collective or each.family) for each in citation.contributors]
        journals = [
            search_words(name) for name in (citation.journal_abbreviation, citation.journal, citation.book_title)
        ]
        given = [word for each in citation.contributors for word in search_words(f"{each.given} {each.initials}")]
        names = [*title, *given, *(word for name in (*families, *journals) for word in name)]
        acronym = self._acronym(citation)
        known = {*names, acronym, *search_words(citation.publisher)}

        numbers = list(self._numbers)
        for word in title:
            _take(numbers, word)
        years = str(citation.year), (citation.date_electronic or "")[:4], *YEAR.findall(citation.date)
        year = any(each in self._years for each in years)
        for each in years:
            if _take(numbers, each) or _take(numbers, f"{each}a"):
                break
        volumes = [word for word in search_words(citation.volume) if not word.isalpha()]
        volume, page = _take(numbers, volumes[0] if volumes else ""), _take(numbers, _first_page(citation))
        known |= {*years, *search_words(f"{citation.volume} {citation.issue} {citation.pages}")}
        return Match(
            citation,
            title_words=len(title),
            author=any(self._has(family) for family in families[:1]),
            year=year,
            journal=bool(acronym) or any(map(self._has_journal, filter(None, journals))),
            volume=volume,
            page=page,
            other_words=sum(not any(name.startswith(word) for name in known) for word in set(self._words) - known),
            other_numbers=sum(number not in known for number in numbers),
        )

    def _has(self, words: Sequence[str]) -> bool:
        return bool(words) and f" {' '.join(words)} " in self._line

    def _title_in_text(self, citation: Citation) -> list[str]:
        """The words of the title, or of its part before a colon, if the text has them. A long one may have typos."""
        for words in (_title_words(citation), search_words(citation.vernacular_title), _main_title(citation)):
            line = " ".join(words)
            is_comparable = len(words) >= _LONG_TITLE and len(line) < len(self._line)
            if self._has(words) or (is_comparable and fuzz.partial_ratio(line, self._line, score_cutoff=_SIMILAR)):
                return words
        return []

    def _has_journal(self, name: Sequence[str]) -> bool:
        """Whether the text has a journal's name, with any of its words cut short or written out."""
        wanted, written = ([word for word in words if word not in STOP_WORDS] for words in (name, self._written))
        runs = (written[start : start + len(wanted)] for start in range(len(written) - len(wanted) + 1))
        return self._has(name) or (len(wanted) > 1 and any(all(map(_is_form_of, run, wanted)) for run in runs))

    def _acronym(self, citation: Citation) -> str:
        """The text's word, such as NEJM or PNAS, that has the initials of the journal."""
        initials = "".join(word[0] for word in search_words(citation.journal) if word not in STOP_WORDS)
        return next((word for word in self._words if initials.startswith(word)), "")


def _is_form_of(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _take(numbers: list[str], number: str) -> bool:
    """Remove one use of a number, if there is one."""
    if number not in numbers:
        return False
    numbers.remove(number)
    return True


def _without_label(word: str) -> str:
    return re.sub("^(?:pp?|vol)(?=[0-9]+$)", "", word)


def _first_page(citation: Citation) -> str:
    words = search_words(citation.pages or article_number(citation))
    return next((_without_label(word) for word in words if not word.isalpha()), "")


def _title_words(citation: Citation) -> list[str]:
    return search_words(_REMARK.sub(" ", citation.title))


def _main_title(citation: Citation) -> list[str]:
    return search_words(_SUBTITLE.split(citation.title, 1)[0])


def _published_in(year: str) -> Clause:
    first, last = int(year) * 10_000, int(year) * 10_000 + 1231
    in_print = Range("date_order", first * 10**MAX_PMID_DIGITS, (last + 1) * 10**MAX_PMID_DIGITS - 1)
    return AnyOf((in_print, Range("date_electronic", first + 101, last)))
