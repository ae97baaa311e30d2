"""The files that a source lists, read from the folder pages of Apache, nginx or Python's server."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import unescape
from itertools import groupby
from urllib.parse import unquote

from medphrase.nlm.client import HttpClient
from medphrase.nlm.errors import DownloadError, NotFound, Unavailable
from medphrase.store.manifest import EDITIONS_PER_YEAR

# A link, and the rest of its row.
_LINK = re.compile(
    r"""(?is)<a\s[^<>]*?href\s*=\s*["']?([^\s"'<>?#]*)[^<>]*>[^<]*((?:(?!<a\s|<tr|<li|<hr|</pre|<address).){0,400})"""
)
_TAG = re.compile(r"<[^<>]*>")
_DATE_AND_SIZE = re.compile(
    r"\s*(?P<date>(?:\d{4}-\d\d-\d\d|\d\d-[A-Za-z]{3}-\d{4})[ T]\d\d:\d\d(?::\d\d)?)?"
    r"\s*(?:(?P<size>\d{1,15}(?:\.\d+)?)(?P<unit>[KMG]?)(?!\S))?"
)
_ERROR_PAGE = re.compile(r"(?i)error|unavailable|maintenance|forbidden|denied|blocked|try again|too many|bad gateway")
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_NAME = re.compile(r"(?:pubmed|medline)([0-9]{2})n([0-9]{4,5})\.xml\.gz")


@dataclass(frozen=True)
class RemoteFile:
    folder: str
    name: str
    size: int | None = None  # Apache rounds it
    stamp: str = ""  # changes when the file does. Empty if the listing gives no date

    @property
    def url(self) -> str:
        return self.folder + self.name


def read_listing(client: HttpClient, folder: str, names: re.Pattern[str]) -> list[RemoteFile]:
    """The files whose names match."""

    def attempt() -> list[RemoteFile]:
        page = client.text(folder)
        listed = parse_listing(folder, page)
        # A file and its checksum are not replaced at the same moment, so a change of either must show.
        stamps = {each.name: each.stamp for each in listed}
        files = [
            replace(each, stamp=f"{each.stamp} {stamps.get(f'{each.name}.md5', '')}".strip())
            for each in listed
            if names.fullmatch(each.name)
        ]
        if not files and _ERROR_PAGE.search(_TAG.sub(" ", page)):
            raise Unavailable(f"{folder} sent an error page in place of its list of files.")
        return files

    return client.retrying(attempt)


def parse_listing(folder: str, page: str) -> list[RemoteFile]:
    """The files that a page links to. Only a link's last part is used, so no page can send us elsewhere."""
    files = {}
    for target, row in _LINK.findall(page):
        name = unquote(unescape(target)).rpartition("/")[2]
        details = _DATE_AND_SIZE.match(unescape(_TAG.sub(" ", row)))
        assert details  # every part is optional
        size = round(float(details["size"]) * _UNITS[details["unit"]]) if details["size"] else None
        files[name] = RemoteFile(folder, name, size, f"{details['date']} {size}" if details["date"] else "")
    return list(files.values())


def edition_of(file: RemoteFile) -> int:
    """pubmed26n0012 is 2600012."""
    year, number = _NAME.findall(file.name)[0]
    return int(year) * EDITIONS_PER_YEAR + int(number)


def year_of(edition: int) -> int:
    return edition // EDITIONS_PER_YEAR


@dataclass(frozen=True)
class CitationFiles:
    """The baseline and update files that a source lists, each in NLM's order."""

    folder: str
    baseline: list[RemoteFile]
    updates: list[RemoteFile]

    @property
    def newest_year(self) -> int:
        """A year begins with its baseline."""
        return year_of(edition_of((self.baseline or self.updates)[-1]))

    @property
    def files(self) -> list[RemoteFile]:
        return sorted({edition_of(file): file for file in self.baseline + self.updates}.values(), key=edition_of)

    def of_year(self, year: int) -> "CitationFiles":
        baseline, updates = (
            [file for file in files if year_of(edition_of(file)) == year] for files in (self.baseline, self.updates)
        )
        return CitationFiles(self.folder, baseline, updates)

    def gaps(self, held: Iterable[int]) -> list[str]:
        """For one year's files: the names before the last that are neither listed nor held."""
        listed = [edition_of(file) for file in self.files]
        first = year_of(listed[-1]) * EDITIONS_PER_YEAR + 1 if listed else 0
        missing = set(range(first, max(listed, default=0))) - {*listed, *held}
        return [f"pubmed{year_of(each):02}n{each % EDITIONS_PER_YEAR:04}.xml.gz" for each in sorted(missing)]


def list_citation_files(client: HttpClient, folders: Sequence[str]) -> CitationFiles:
    """The files of the first folder that has any."""
    refusals = []
    for folder in folders:
        try:
            lists = [_files(client, f"{folder}{name}/") for name in ("baseline", "updatefiles")]
        except Unavailable:
            raise
        except DownloadError as refusal:
            refusals.append(str(refusal))
            continue
        if any(lists):
            return CitationFiles(folder, *lists)
    raise DownloadError(
        refusals[0]
        if refusals
        else f"No file such as pubmed26n0001.xml.gz is listed in baseline/ or updatefiles/ of {' or '.join(folders)}. "
        "Check --source, or run the command again later: NLM empties these folders when it changes the year."
    )


def _files(client: HttpClient, folder: str) -> list[RemoteFile]:
    try:
        return sorted(read_listing(client, folder, _NAME), key=edition_of)
    except NotFound:
        return []


def in_ranges(names: Sequence[str]) -> str:
    """Names in order, with each run shortened to its ends."""
    runs = groupby(enumerate(names), lambda each: edition_of(RemoteFile("", each[1])) - each[0])
    ends = ([name for _, name in run] for _, run in runs)
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in ends)
