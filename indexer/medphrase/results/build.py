"""What `index`, `enrich`, `status`, `verify`, `sync` and `fetch` report."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What one `index` call did. Each record is counted once, under one of the first four."""

    added: int
    revised: int
    deleted: int
    skipped: int  # superseded, already held, or the deletion of a citation that is not held
    files_applied: int
    files_already_loaded: int
    citations: int
    phrases: int
    seconds: dict[str, float] = field(default_factory=dict, compare=False)  # by stage
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Enrichment:
    """What one `enrich` call did, or in a dry run what it would do."""

    documents: int  # in the index
    added: int  # this and the next two: since the last run
    revised: int  # in their title or text
    deleted: int
    updated: int  # documents that were given a new `medphrase` object
    pending: int  # documents that changed during the run, which the next run updates
    dry_run: bool
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class FileStatus:
    name: str
    citations: int
    deletions: int


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How phrases were scored and grouped."""

    vocabularies: tuple[str, ...]  # the files' names
    variants: str  # careful or paper
    model: str  # shipped; default or paper, if it was learned from the library; or a file's name
    known_phrases: int  # how many it was learned from; 0 if it was not learned from the library
    background: bool  # whether the shipped counts are added to the library's
    keyphrase_model: str  # shipped, or a file's name
    keyphrase_method: str
    date: str | None  # of the last rescore
    citations: int  # how many the library had then
    changed: int  # how many have come, gone or changed their text since
    rescore_due: bool


@dataclass(frozen=True, kw_only=True)
class Status:
    citations: int
    phrases: int  # in the side index
    format: int
    data_date: str | None  # the latest DateRevised
    engine: str
    scoring: Scoring
    files: tuple[FileStatus, ...]
    warnings: tuple[str, ...] = ()
    enriched: tuple[str, ...] = ()  # for an index of the user's own: the fields that `enrich` reads


@dataclass(frozen=True)
class Inconsistency:
    place: str  # citations, keyphrases, catalog, statistics, kept, scores, ledger, unfinished or engine
    text: str
    repaired: bool = False


@dataclass(frozen=True, kw_only=True)
class Verification:
    ok: bool  # whether all is well now
    citations: int
    problems: tuple[Inconsistency, ...]
    files_needed: tuple[str, ...] = ()  # to be loaded again, for what a repair could not recover
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Synced(Summary):
    year: int | None  # of the baseline that readers see
    next_year: int | None  # of a baseline that is to replace it
    retired: tuple[int, ...]  # the years that this run took out
    reissued: tuple[str, ...]  # files that this run replaced
    missing: tuple[str, ...]  # gaps in the source's numbering
    files_left: int  # listed and not loaded
    mesh: tuple[str, ...]  # the MeSH files in use


@dataclass(frozen=True, kw_only=True)
class Fetched(Summary):
    translation: str | None  # the query as NCBI read it
    promised: int  # NCBI's count of the hits, or the distinct PMIDs given
    already_held: int  # and so not asked for
    received: int
    not_returned: tuple[str, ...]  # PMIDs that NCBI was asked for and did not send
