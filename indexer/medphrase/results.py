"""What the API returns. The command line serialises the same objects."""

from dataclasses import dataclass

from medphrase.records import Keyphrase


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


@dataclass(frozen=True)
class Highlight:
    field: str
    text: str  # plain text
    spans: tuple[tuple[int, int], ...]  # where in `text` the query's words start and end


@dataclass(frozen=True, kw_only=True)
class Hit:
    pmid: str
    title: str
    score: float
    year: int | None
    journal: str
    authors: tuple[str, ...]
    keyphrases: tuple[Keyphrase, ...]
    highlights: tuple[Highlight, ...]
    retracted: bool


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    total: int
    translation: str
    hits: tuple[Hit, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class FacetRow:
    text: str
    count: int


@dataclass(frozen=True)
class PhraseRow:
    text: str
    key: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Facets:
    total: int
    translation: str
    phrases: tuple[PhraseRow, ...]
    mesh: tuple[FacetRow, ...]
    years: tuple[FacetRow, ...]
    journals: tuple[FacetRow, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Variant:
    text: str
    quality: float


@dataclass(frozen=True, kw_only=True)
class PhraseReport:
    """Counts and features are None where they are unknown; `warnings` then says why."""

    text: str
    key: str
    quality: float | None
    occurrences: int | None
    citations: int | None
    label: str
    variants: tuple[Variant, ...]
    features: dict[str, float | None]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ListedPhrase:
    text: str  # as it is usually written
    key: str
    quality: float
    occurrences: int
    citations: int


@dataclass(frozen=True, kw_only=True)
class TrainedModel:
    path: str
    method: str
    known_phrases: int  # that were found in the library's text
    unlabelled: int
    # Mean average precision on these strings: of the method, over three folds, and of the library's present model.
    map: float
    present_map: float | None  # None if that model needs the paper's tags, and these strings lack them
    warnings: tuple[str, ...] = ()


LEARNER_NAMES = {
    "default": "Default",
    "huber": "Huber",
    "huber_best_bins": "Huber, at its best bins",
    "cs_svm": "Cost-sensitive SVM",
    "naive_bayes": "Naive Bayes",
    "c_value": "C-value with tags",
}


@dataclass(frozen=True, kw_only=True)
class SetEvaluation:
    """Mean average precisions on one set of known phrases."""

    name: str  # U or F
    known: int
    unlabelled: int
    pool: str  # a digest of the strings and their labels. Figures compare only within one pool
    learners: dict[str, float]
    other_sets_model: dict[str, float]
    by_bins: dict[int, float]
    by_cost: dict[int, float]
    without: dict[str, float]
    published: dict[str, float]  # the paper's figures, on all of MEDLINE


@dataclass(frozen=True, kw_only=True)
class QualityEvaluation:
    citations: int  # in the sample
    sets: tuple[SetEvaluation, ...]
    plots: tuple[str, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ExtractedPhrase:
    text: str
    score: float
    field: str  # title, abstract, body or text
    start: int  # characters into that field
    end: int
    long_form: str | None = None  # of a short form that the document defines


@dataclass(frozen=True)
class Abbreviation:
    short: str
    long: str


@dataclass(frozen=True)
class Extraction:
    id: str
    keyphrases: tuple[ExtractedPhrase, ...]  # best first
    abbreviations: tuple[Abbreviation, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TrainedRanker:
    path: str
    abstracts: int  # with keywords, that it learned from
    full_texts: int
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Spread:
    """Over documents."""

    mean: float
    deviation: float


@dataclass(frozen=True, kw_only=True)
class MethodScores:
    method: str
    keywords: str  # present, for those that occur in the text; or all
    at: int
    documents: int
    precision: Spread
    recall: Spread
    f1: Spread


@dataclass(frozen=True, kw_only=True)
class PairedTest:
    """Two-sided p-values of the paired t-test. None if the difference is the same for every document."""

    methods: tuple[str, str]
    keywords: str
    at: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, kw_only=True)
class KeyphraseEvaluation:
    documents: int
    split: str
    scores: tuple[MethodScores, ...]
    tests: tuple[PairedTest, ...]
    warnings: tuple[str, ...] = ()
