"""Deciding what a typed text is: a query, an identifier, a reference, a title, an author, or words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from medphrase.citation import Citation
from medphrase.engines.clauses import AllOf, Clause, Everything, Values, Words
from medphrase.errors import QueryError
from medphrase.query.ast import Term, combine, quoted
from medphrase.query.compile.words import content_words
from medphrase.query.plan import MAX_PROSE_WORDS, Plan, Planner
from medphrase.query.pubmed.parser import check_text
from medphrase.query.request import Request
from medphrase.results.search import SearchResult
from medphrase.search.auto import identifiers, ranking, syntax
from medphrase.search.auto.authors import AuthorSearch, author_search
from medphrase.search.auto.counts import Counts, anywhere, in_names
from medphrase.search.auto.references import (
    MAX_TITLE_WORDS,
    YEAR,
    Match,
    TypedReference,
    closest_to,
    is_surely_a_reference,
    journal_before_a_page,
    looks_like_a_reference,
    with_title,
)
from medphrase.search.auto.spelling import Corrections, Speller, corrected
from medphrase.search.auto.words import (
    all_words_query,
    has_quotes,
    heading_query,
    is_sentence,
    possible_terms,
    subject_of,
)
from medphrase_scoring.text.folding import search_words

MAX_LENGTH = 5000  # characters that are read of a text that is not a query

_MAX_ALL_WORDS = 40
_ENOUGH_ANSWERS = 20  # a page. A sentence whose words are all in fewer citations is ranked by any
_SHORT_SENTENCE = 5  # words. `Selkoe DJ amyloid hypothesis.` is no sentence, for all its full stop
_TITLE_WORDS = 4  # a shorter text is a subject, even if it is also a title
_ONLY_A_TITLE = 9  # content words
_PINNED = 10
_REMEMBERED = 256
_MARKUP = re.compile(r"</?(?:i|b|em|sub|sup)>| [-|] (?:PubMed|PMC)\s*$")

_ALL_WORDS = "Searched for all the words."
_HINT = "Nothing matches this as a query. For a title, a reference, a question or a typo, search with --auto."


@dataclass(frozen=True)
class Interpretation:
    kind: str  # query, identifier, reference, title, author, words or any
    query: str  # in strict syntax; for `any`, prose
    description: str
    subject: str = ""  # the words by which hits are rescored
    corrections: Corrections = field(default_factory=dict)
    first_author: str = ""  # a query for the papers that the text may cite, which come first
    closest: tuple[str, ...] = ()  # the PMIDs of the papers that a text with a wrong detail may mean, which come first


class Interpreter:
    """Reads texts for one publication of a library.

    A reading depends on the text and the library, never on filters, so that narrowing a search only drops hits.
    """

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.counts = Counts(planner)
        self._engine = planner.engine
        self._speller = Speller(planner, self.counts)
        self._has_citations = planner.publication.enriched is None
        self.read = lru_cache(_REMEMBERED)(self._read)
        self.as_typed = lru_cache(_REMEMBERED)(self._as_typed)
        self._with_title = lru_cache(_REMEMBERED)(partial(with_title, planner.engine))

    def strict(self, request: Request) -> Request:
        """The request that says the same without `auto`."""
        found = self.read(request.query)
        return replace(request, query=found.query, is_prose=found.kind == "any", auto=False)

    def ranked(self, plan: Plan, text: str) -> Plan:
        """The plan of a text, with the papers that it names first, and its other best hits rescored."""
        found = self.read(text)
        if found.kind == "query":
            return plan
        plan = replace(plan, written=())  # the interpretation already says what was not found
        if found.kind in ("identifier", "reference"):
            return plan
        words = list(dict.fromkeys(content_words(found.subject)))[:MAX_PROSE_WORDS]
        is_short = len(search_words(found.subject)) < _TITLE_WORDS
        may_be_a_title = found.kind != "author" and (is_short or self._may_be_a_title(found.subject))
        pinned = [each.pmid for each in self._with_title(found.subject)] if may_be_a_title else []
        pinned += found.closest
        if found.first_author:
            pinned += self._cited(AllOf((plan.clause, self.counts.clause(found.first_author))), words)
        bonuses = partial(ranking.bonuses, found.subject, self.counts.idf(words)) if words else None
        return replace(plan, pinned=tuple(dict.fromkeys(pinned)), bonuses=bonuses)

    def explained(self, result: SearchResult, text: str) -> SearchResult:
        """The result with the corrections that were run, or with those that would find more."""
        found = self.read(text)
        corrections, did_you_mean = found.corrections, ""
        if not corrections and found.kind in ("query", "words") and result.total <= self._speller.few:
            corrections, did_you_mean = self._did_you_mean(_cleaned(text), found)
        pairs = tuple({"from": typed, "to": better} for typed, better in corrections.items())
        return replace(result, interpretation=found.description, corrections=pairs, did_you_mean=did_you_mean)

    def words_query(self, text: str) -> str:
        """The query for all of a text's words, or "" if it has none or too many."""
        return (
            all_words_query(text, self.planner.headings, self.counts)
            if len(search_words(text)) <= _MAX_ALL_WORDS
            else ""
        )

    def prefetch(self, texts: Sequence[str]) -> None:
        """Look up at one go what reading each of the texts as words would ask for."""
        plain = [text for text in texts if not syntax.is_boolean(text)]
        self.planner.headings.entries([term for text in texts for term in possible_terms(text)])
        words = [word for text in plain for word in content_words(text)]
        clauses = [self.counts.clause(query) for query in map(self.words_query, plain) if query]
        self.counts.estimated([*clauses, *map(anywhere, words), *map(in_names, words)])

    def _as_typed(self, typed: str) -> Interpretation | None:
        """The reading of a text without a correction. None if it is words, and too few citations have them all."""
        check_text(typed)
        typed = identifiers.searched_in_address(typed) or typed
        as_query, text = Interpretation("query", typed, "Read as a query in the search syntax."), _cleaned(typed)
        if heading := heading_query(text, self.planner.headings):
            return Interpretation("query", heading, "Read as a MeSH heading with its subheading.")
        if syntax.is_boolean(typed):
            return (not syntax.is_surely_boolean(typed) and self._pasted_despite_syntax(text)) or as_query
        if not search_words(text):
            return as_query
        if found := self._identified(typed, text) or self._named(text):
            return found
        found = None if self._is_a_reference(text) else self._by_words(text)
        if not found and has_quotes(text) and not is_sentence(text) and not looks_like_a_reference(text):
            return replace(as_query, query=self.words_query(text) or typed)
        return found

    def _read(self, typed: str) -> Interpretation:
        """The text as it was typed. Failing that, as corrected, or else by any of its words."""
        if found := self.as_typed(typed):
            return found
        text = _cleaned(typed)
        unknown, rare = self._speller.corrections(text, also_rare=not is_sentence(text))
        is_a_reference = self._is_a_reference(text)
        for corrections in filter(None, [unknown, rare and unknown | rare]):
            better = corrected(text, corrections)
            if found := self._named(better) or (None if is_a_reference else self._by_words(better)):
                return _corrected(found, corrections)
        if is_a_reference:
            return _nothing(
                text, "Read as a reference. The library lacks it. For papers like it, search for a subject."
            )
        if len(search_words(text)) == 1 and (query := self.words_query(text)):
            return Interpretation("words", query, "No citation has this word.")
        text = corrected(text, unknown)
        return _corrected(self._half_remembered(text) or self._by_any_word(text), unknown)

    def _pasted_despite_syntax(self, text: str) -> Interpretation | None:
        """A title or a reference that only seems to be a query, as with `NOT` in capitals or `[Au]`."""
        if self._has_citations and looks_like_a_reference(text):
            matches = self._as_reference(identifiers.without_identifiers(text))
            if cited := [each.citation for each in matches if each.page or syntax.is_boolean(each.citation.title)]:
                return _cited_as(cited)
        is_in_capitals = text.isupper() and len(text.split()) >= _ONLY_A_TITLE
        if any(is_in_capitals or syntax.is_boolean(each.title) for each in self._with_title(text)):
            return _as_title(text)
        return None

    def _identified(self, typed: str, text: str) -> Interpretation | None:
        if not self._has_citations:
            return None
        if pmids := identifiers.pmids_in(typed):
            name = f"PMID {pmids[0]}" if len(pmids) == 1 else f"a list of {len(pmids):,} PMIDs"
            query = " OR ".join(f"{pmid}[pmid]" for pmid in pmids)
            (found,) = self.counts.exact([Values("pmid", tuple(pmids))])
            lacks = f" The library lacks {f'{len(pmids) - found:,} of them' if len(pmids) > 1 else 'it'}."
            return Interpretation("identifier", query, f"Read as {name}.{lacks if found < len(pmids) else ''}")
        if not (given := identifiers.identifiers_in(typed)):
            if search_words(identifiers.without_identifiers(text)):
                return None
            description = "This address has no DOI or PMID in it. Search for the paper's title."
            return _nothing(text, description) if "/" in text else None
        if len(given) > identifiers.MAX_IDENTIFIERS:
            raise QueryError(f"a text may have up to {identifiers.MAX_IDENTIFIERS} identifiers. Split it.")
        terms = [term for each in given for term in each.terms]
        counts = dict(zip(terms, self.counts.exact([self.counts.clause(str(term)) for term in terms]), strict=True))
        known = {each: term for each in given if (term := next(filter(counts.get, each.terms), None))}
        if not known and (cited := self._named(identifiers.without_identifiers(text))):
            return cited
        query = str(combine("OR", [*known.values()] or [given[0].terms[0]]))
        name = given[0].name if len(given) == 1 else f"{len(given)} identifiers"
        lacking = ", ".join([each.name for each in given if each not in known][:5])
        lacks = f" The library lacks {lacking if len(given) > 1 else 'it'}." if lacking else ""
        return Interpretation("identifier", query, f"Read as {name}.{lacks}")

    def _named(self, text: str) -> Interpretation | None:
        """The paper that a reference or a title names."""
        titled = self._with_title(text) if self._may_be_a_title(text) else []
        if titled:
            query = self.words_query(text) if len(content_words(text)) < _ONLY_A_TITLE else ""
            own = Values("pmid", tuple(each.pmid for each in titled))
            if query and self._has_citations and self.counts.exact([AllOf((self.counts.clause(query), own))])[0]:
                description = "Read as a title, which comes first among the citations with all its words."
                return Interpretation("title", query, description, text)
            return _as_title(text)
        if self._has_citations and looks_like_a_reference(text):
            matches = self._as_reference(text)
            return _cited_as([each.citation for each in matches]) if matches else None
        return None

    def _as_reference(self, text: str) -> list[Match]:
        return TypedReference(text).matches(self._engine, self.planner.publication)

    def _is_a_reference(self, text: str) -> bool:
        """Whether a text can only name a paper, so that other papers with its words are no answer."""
        if not self._has_citations:
            return False
        journal = journal_before_a_page(text)
        return is_surely_a_reference(text) or bool(journal and self.counts.total(str(quoted(journal, "ta"))))

    def _may_be_a_title(self, text: str) -> bool:
        """Whether some title has a long text. The same request counts what reading it as words would need."""
        if not _TITLE_WORDS <= len(phrase := search_words(text)) <= MAX_TITLE_WORDS:
            return False
        return bool(self.counts.estimated([Words(("title",), tuple(phrase)), *_all_and_each(text)])[0])

    def _by_words(self, text: str) -> Interpretation | None:
        """The text as an author, or as words that a hit must all have. None if that finds too little."""
        text = subject_of(text)
        is_prose = is_sentence(text) and not has_quotes(text)
        query = "" if is_prose and not self._has_enough_answers(text) else self.words_query(text)
        if query:
            self.prefetch([text])
        author = self._author_search(text)
        if author and author.is_sure and (found := self._by_author(author)):
            return found
        if not (query and self.counts.estimated([self.counts.clause(query)])[0]):
            return None
        typed = search_words(text)
        operators = " and ".join(
            f"“{each}”" for each in ("or", "not") if each in typed and f" {each.upper()} " in query
        )
        description = f"Searched for the words, and read {operators} as in a query." if operators else _ALL_WORDS
        found = Interpretation("words", query, description, text.partition(" not ")[0] if "not" in operators else text)
        if author and author.is_cited:
            first_author = " AND ".join([f"{author.names[0]}[1au]", *([f"{author.year}[dp]"] if author.year else [])])
            return replace(found, subject=author.rest, first_author=first_author)
        return found

    def _has_enough_answers(self, sentence: str) -> bool:
        clauses = _all_and_each(sentence)
        return bool(clauses) and self.counts.estimated(clauses)[0] >= _ENOUGH_ANSWERS

    def _author_search(self, text: str) -> AuthorSearch | None:
        is_prose = is_sentence(text) and len(text.split()) > _SHORT_SENTENCE and not looks_like_a_reference(text)
        return author_search(self.counts, text) if self._has_citations and not is_prose else None

    def _by_author(self, author: AuthorSearch) -> Interpretation | None:
        words = self.words_query(author.rest)
        parts = [*(f"{name}[au]" for name in author.names), *([f"({words})"] if words else [])]
        subject = author.rest if words else ""
        description = f"Read as the {'authors' if len(author.names) > 1 else 'author'} {' and '.join(author.names)}"
        if author.year:
            description += f", the year {author.year}"
        if subject:
            description += f", and the words {subject}"
        # A paper is also cited by the year in which it came out online.
        for dates in ([f"{author.year}[dp]"], [f"{author.year}[epdat]"]) if author.year else ([],):
            if self.counts.total(query := " AND ".join([*parts, *dates])):
                first_author = f"{author.names[0]}[1au]" if author.is_cited else ""
                return Interpretation("author", query, f"{description}.", subject, {}, first_author)
        return None

    def _half_remembered(self, text: str) -> Interpretation | None:
        """A text with an author or a year, of which some detail must be wrong."""
        if is_sentence(text) or not self._has_citations:
            return None
        author = self._author_search(text)
        if not (author and author.is_sure):
            return self._by_closest(text) if YEAR.search(text) else None
        if found := self._by_author(replace(author, year="")):
            return _without_a_detail(found)
        if len(content_words(author.rest)) > 1 and (found := self._by_closest(text)):
            return found
        found = self._by_author(replace(author, rest="")) or self._by_author(replace(author, year="", rest=""))
        return found and _without_a_detail(found)

    def _by_closest(self, text: str) -> Interpretation | None:
        if not (closest := tuple(each.pmid for each in closest_to(self._engine, text))):
            return None
        description = "The closest by author, journal, year and title come first, and then those with any of the words."
        return _without_a_detail(replace(self._by_any_word(text), description=description, closest=closest))

    def _by_any_word(self, text: str) -> Interpretation:
        subject = subject_of(text)
        if len(set(search_words(subject))) > MAX_PROSE_WORDS:
            subject = " ".join(list(dict.fromkeys(content_words(subject)))[:MAX_PROSE_WORDS])
        if not any(self.counts.of_words(content_words(subject)[:MAX_PROSE_WORDS]).values()):
            description = "No citation has any of these words."
        elif is_sentence(text):
            description = "Read as a question or a statement, and ranked by any of its words."
        else:
            description = "No citation has all the words, so these are ranked by any of them."
        return Interpretation("any", subject, description, subject)

    def _cited(self, within: Clause, words: Sequence[str]) -> list[str]:
        """The hits that an author and a year most likely mean: those with the other words in the title."""
        in_title: list[Clause] = [Words(("title",), (word,)) for word in words]
        found = self._engine.best_matches(AllOf((within, *in_title)), in_title or [Everything()], _PINNED)
        return [each.pmid for each in found]

    def _did_you_mean(self, text: str, found: Interpretation) -> tuple[Corrections, str]:
        if len(found.query) > MAX_LENGTH or (total := self.counts.total(found.query)) > self._speller.few:
            return {}, ""  # a filter left few
        unknown, rare = self._speller.corrections(syntax.searched_text(found.query) if found.kind == "query" else text)
        if corrections := unknown | rare:
            better = self.read(suggestion := corrected(text, corrections))
            if better.kind != "any" and self.counts.total(better.query) > total:
                return corrections, suggestion
        return {}, ""


def with_hint(result: SearchResult, request: Request) -> SearchResult:
    """A strict search's result. If plain text finds nothing, a warning points to `auto`."""
    if result.total or request != Request(request.query) or syntax.is_boolean(request.query):
        return result
    return replace(result, warnings=(*result.warnings, _HINT))


def _all_and_each(text: str) -> list[Clause]:
    """A clause for all of a text's words, then one for each. Empty if there are too many."""
    words = list(map(anywhere, dict.fromkeys(content_words(text))))
    return [AllOf(tuple(words)), *words] if 0 < len(words) <= _MAX_ALL_WORDS else []


def _cleaned(typed: str) -> str:
    typed = identifiers.searched_in_address(typed) or typed
    return " ".join(_MARKUP.sub("", typed[:MAX_LENGTH]).split())


def _corrected(found: Interpretation, corrections: Corrections) -> Interpretation:
    if not corrections:
        return found
    changes = ", ".join(f"{typed} to {better}" for typed, better in corrections.items())
    return replace(found, description=f"Corrected {changes}. {found.description}", corrections=corrections)


def _without_a_detail(found: Interpretation) -> Interpretation:
    return replace(found, description=f"No citation fits all of it. {found.description}")


def _nothing(text: str, description: str) -> Interpretation:
    return Interpretation("identifier", str(quoted(text[:200], "aid")), description)


def _as_title(text: str) -> Interpretation:
    return Interpretation("title", str(quoted(re.sub("[?#$]", " ", text), "ti")), "Read as a title.", text)


def _cited_as(citations: Sequence[Citation]) -> Interpretation:
    query = str(combine("OR", [Term(each.pmid, "pmid") for each in citations]))
    fit = f" {len(citations)} citations fit it equally well." if len(citations) > 1 else ""
    return Interpretation("reference", query, f"Read as a reference.{fit}")
