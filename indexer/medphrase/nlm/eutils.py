"""NCBI's E-utilities at the rate that NCBI allows, and a search for all of a query's PMIDs, past its limit of 9,999."""

import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial
from statistics import median_low
from typing import Any

from lxml import etree

from medphrase.citation import as_pmid
from medphrase.errors import UsageError
from medphrase.nlm.client import HttpClient, body, check_status
from medphrase.nlm.errors import DownloadError, NotFound, Unavailable

# Seconds between requests. NCBI allows 3 a second, or 10 with a key, and counts them as they arrive.
INTERVAL, INTERVAL_WITH_KEY = 0.36, 0.11
_NO_SUCH_IDS = b"ID list is empty"
_REASON = re.compile(r'(?s)<ERROR>(.*?)</ERROR>|"(?:error|ERROR)"\s*:\s*"(.*?)"')
_BAD_QUERY = re.compile(r"(?i)empty term|invalid query|syntax|can ?not be translated")
MAX_SEARCH_RESULTS = 9_999
_FIRST_DAY = date(1700, 1, 1)
_LAST_PMID = 999_999_999
_NOTICES = {
    "ErrorList/PhraseNotFound": "NCBI found nothing for {}, and may have left it out of the search.",
    "ErrorList/FieldNotFound": "NCBI does not know the tag {}, and searched all fields in its place.",
    "WarningList/QuotedPhraseNotFound": "NCBI knows no phrase {}, and may have searched for its words apart.",
    "WarningList/PhraseIgnored": "NCBI ignored {} in the query.",
    "WarningList/OutputMessage": "NCBI says: {}",
}
# NCBI says these of every empty result, and of a page cut at MAX_SEARCH_RESULTS.
_ROUTINE_NOTICES = ("No items found", "Restrictions achieved")


class Eutils:
    def __init__(self, client: HttpClient, folders: Sequence[str]) -> None:
        self._client, self._folders = client, list(folders)
        self._key = os.environ.get("NCBI_API_KEY", "").strip()
        if not re.fullmatch(r"[\w.-]*", self._key, re.ASCII):
            raise UsageError("NCBI_API_KEY holds characters that no API key has. Copy the key again.")
        identity = {"tool": "medphrase", "email": os.environ.get("NCBI_EMAIL", "").strip(), "api_key": self._key}
        self._constant = {"db": "pubmed", "retmode": "xml"} | {name: value for name, value in identity.items() if value}
        self._next_turn = 0.0

    def esearch(self, **parameters: Any) -> etree._Element:
        return self._call("esearch.fcgi", "eSearchResult", parameters)[1]

    def efetch(self, pmids: Sequence[str]) -> tuple[bytes, set[str]]:
        """A MEDLINE document, and the PMIDs that it holds."""
        content, root = self._call("efetch.fcgi", "PubmedArticleSet", {"id": ",".join(pmids)})
        paths = ("PubmedArticle/MedlineCitation/PMID", "PubmedBookArticle/BookDocument/PMID")
        return content, {(found.text or "").strip() for path in paths for found in root.iterfind(path)}

    def _call(self, utility: str, root: str, parameters: dict[str, Any]) -> tuple[bytes, etree._Element]:
        """Try each folder in turn, and keep to the first that answers."""
        while True:
            url = self._folders[0] + utility
            try:
                reply = self._client.retrying(partial(self._once, url, root, parameters))
            except NotFound:
                if len(self._folders) == 1:
                    raise DownloadError(f"There are no E-utilities at {url}. Check --source.") from None
                del self._folders[0]
            else:
                del self._folders[1:]
                return reply

    def _once(self, url: str, expected: str, parameters: dict[str, Any]) -> tuple[bytes, etree._Element]:
        self._client.pause(max(self._next_turn - time.monotonic(), 0))
        try:
            # POST takes a query of any length, and keeps the key out of addresses, which get logged.
            with self._client.open("POST", url, data=self._constant | parameters) as response:
                content = body(url, response)
        finally:  # counted from the reply, since a request that is slow to connect arrives close to the next
            self._next_turn = time.monotonic() + (INTERVAL_WITH_KEY if self._key else INTERVAL)
        root = _parse_xml(content)
        if response.is_success and root is not None and root.tag == expected and _is_answer(root):
            return content, root
        if expected == "PubmedArticleSet" and _NO_SUCH_IDS in content:
            return b"", etree.Element(expected)
        reason = self._reason(content)
        if "api key invalid" in reason.lower():
            raise UsageError("NCBI does not know the key in NCBI_API_KEY. Copy it again, or unset the variable.")
        if expected == "eSearchResult" and _BAD_QUERY.search(reason) and "backend" not in reason.lower():
            raise UsageError(f"NCBI refused the query: {reason}. Try it on PubMed's own site.")
        if not (reason and (response.is_success or response.status_code == 400)):  # how its back end's faults come
            check_status(url, response)
        raise Unavailable(f"{url} answered: {reason}." if reason else f"{url} sent an error page or a cut-off reply.")

    def _reason(self, content: bytes) -> str:
        match = _REASON.search(content[:5000].decode(errors="replace"))
        reason = " ".join((match[1] or match[2] or "").split()).rstrip(".") if match else ""
        return (reason.replace(self._key, "(the key)") if self._key else reason)[:300]  # NCBI quotes a key back


def _parse_xml(content: bytes) -> etree._Element | None:
    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=False))
    except etree.XMLSyntaxError:
        return None


def _is_answer(root: etree._Element) -> bool:
    return root.find("ERROR") is None and (root.tag != "eSearchResult" or root.findtext("Count", "").isdecimal())


@dataclass(frozen=True)
class _Slice:
    """A slice of a query's hits: by the day they entered PubMed (each has just one), and within a day by PMID."""

    days: tuple[date, date] | None = None
    pmids: tuple[int, int] | None = None

    def parameters(self, query: str) -> dict[str, Any]:
        term = {"term": "({}) AND {}:{}[uid]".format(query, *self.pmids) if self.pmids else query}
        if not self.days:
            return term
        return term | {"datetype": "edat", "mindate": f"{self.days[0]:%Y/%m/%d}", "maxdate": f"{self.days[1]:%Y/%m/%d}"}

    def halves(self, sample: list[str]) -> list["_Slice"]:
        first, last = self.days or (_FIRST_DAY, date.today() + timedelta(days=3 * 365))
        if first < last:
            middle = first + (last - first) // 2
            return [_Slice((first, middle)), _Slice((middle + timedelta(days=1), last))]
        (low, high), pivot = self.pmids or (1, _LAST_PMID), median_low(map(int, sample))
        return [replace(self, pmids=each) for each in ((low, pivot), (pivot + 1, high)) if low <= pivot < high]


@dataclass
class SearchHits:
    promised: int
    pmids: list[str]
    translation: str | None = None
    warnings: list[str] = field(default_factory=list)


def first_hits(eutils: Eutils, query: str) -> SearchHits:
    """The count, and as many PMIDs as one search gives."""
    return _search(eutils, query, _Slice())


def all_pmids(eutils: Eutils, query: str, first: SearchHits, advance: Callable[[int], object]) -> set[str]:
    found: set[str] = set()
    todo = [(_Slice(), first)]
    while todo:
        part, hits = todo.pop()
        advance(len(set(hits.pmids) - found))
        found.update(hits.pmids)
        if hits.promised > len(hits.pmids) > 0:
            halves = [(half, _search(eutils, query, half)) for half in part.halves(hits.pmids)]
            if any(inner.promised < hits.promised for _, inner in halves):  # else the server ignores the limits
                todo += halves
    return found


def _search(eutils: Eutils, query: str, part: _Slice) -> SearchHits:
    def page(start: int) -> SearchHits:
        root = eutils.esearch(**part.parameters(query), retstart=start, retmax=MAX_SEARCH_RESULTS - start)
        pmids = [pmid for each in root.iterfind("IdList/Id") if (pmid := as_pmid(each.text or ""))]
        said = ((notice, each.text or "") for path, notice in _NOTICES.items() for each in root.iterfind(path))
        notices = [notice.format(text) for notice, text in said if not text.startswith(_ROUTINE_NOTICES)]
        return SearchHits(int(root.findtext("Count", "")), pmids, root.findtext("QueryTranslation"), notices)

    hits = page(0)
    while len(hits.pmids) < hits.promised <= MAX_SEARCH_RESULTS and (more := page(len(hits.pmids)).pmids):
        hits.pmids += more
    return hits
