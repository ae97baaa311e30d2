"""PubMed's filters: the search that each `[Filter]` term stands for, and the labels by which a history lists them."""

import re
from collections.abc import Iterator

from medphrase.errors import QueryError
from medphrase.query.ast import Node, Term, combine
from medphrase.query.pubmed import codes, tags
from medphrase_scoring.text.folding import search_words

_REVIEWS = """review, literature review, scoping review, narrative review, qualitative review, evidence review,
quantitative review, meta-review, critical review, mixed studies review, mapping review, cochrane review,
search and review, integrative review"""
_REVIEW_TITLES = " OR ".join(f'"systematic {kind.strip()}"[ti]' for kind in _REVIEWS.split(","))
# NLM's strategy of December 2018.
_SYSTEMATIC = f"""({_REVIEW_TITLES}) NOT comment[pt] NOT protocol[ti] NOT protocols[ti] NOT medline[sb]
    OR ("cochrane database syst rev"[ta] AND review[pt]) OR "systematic review"[pt]"""
TYPES = """
adaptive clinical trial, address, autobiography, bibliography, biography, case reports, classical article,
clinical conference, clinical study, clinical trial, clinical trial protocol, clinical trial phase i,
clinical trial phase ii, clinical trial phase iii, clinical trial phase iv, clinical trial veterinary, collected work,
comment, comparative study, congress, consensus development conference, consensus development conference nih,
controlled clinical trial, corrected and republished article, dataset, dictionary, directory, duplicate publication,
editorial, electronic supplementary materials, english abstract, equivalence trial, evaluation study,
expression of concern, festschrift, government publication, guideline, historical article, interactive tutorial,
interview, introductory journal article, journal article, lecture, legal case, legislation, letter, meta analysis,
multicenter study, network meta analysis, news, newspaper article, observational study, observational study veterinary,
overall, patient education handout, periodical index, personal narrative, portrait, practice guideline,
pragmatic clinical trial, preprint, published erratum, randomized controlled trial,
randomized controlled trial veterinary, research support n i h extramural, research support n i h intramural,
research support non u s gov t, research support u s gov t non p h s, research support u s gov t p h s,
research support u s government, retracted publication, retraction of publication, review, scientific integrity review,
scoping review, technical report, twin study, validation study, video audio media, webcast
"""
_AGED = 'aged[mh] OR "aged, 80 and over"[mh]'
_INFANTS = 'infant[mh] OR "infant, newborn"[mh]'
# Each age group's range as its label gives it, and its search. Narrower groups are named, for a library without trees.
_AGES = {
    "allchild": ("0 18", f'{_INFANTS} OR child[mh] OR "child, preschool"[mh] OR adolescent[mh]'),
    "newborn": ("0 1", '"infant, newborn"[mh]'),
    "allinfant": ("0 23", _INFANTS),
    "infant": ("1 23", "infant[mh:noexp]"),
    "preschoolchild": ("2 5", '"child, preschool"[mh]'),
    "child": ("6 12", "child[mh:noexp]"),
    "adolescent": ("13 18", "adolescent[mh]"),
    "alladult": ("19", f'adult[mh] OR "young adult"[mh] OR "middle aged"[mh] OR {_AGED}'),
    "youngadult": ("19 24", '"young adult"[mh]'),
    "adult": ("19 44", "adult[mh:noexp]"),
    "middleagedaged": ("45", f'"middle aged"[mh] OR {_AGED}'),
    "middleaged": ("45 64", '"middle aged"[mh]'),
    "aged": ("65", _AGED),
    "80andover": ("80", '"aged, 80 and over"[mh]'),
}
# The strategies of Haynes and others, as PubMed's user guide lists them.
_CLINICAL_QUERIES = {
    "therapybroad": """(clinical[tiab] AND trial[tiab]) OR "clinical trials as topic"[mh] OR "clinical trial"[pt]
        OR random*[tiab] OR "random allocation"[mh] OR "therapeutic use"[sh]""",
    "therapynarrow": '"randomized controlled trial"[pt] OR (randomized[tiab] AND controlled[tiab] AND trial[tiab])',
    "diagnosisbroad": """sensitiv*[tiab] OR "sensitivity and specificity"[mh] OR diagnose[tiab] OR diagnosed[tiab]
        OR diagnoses[tiab] OR diagnosing[tiab] OR diagnosis[tiab] OR diagnostic[tiab] OR diagnosis[mh:noexp]
        OR "diagnostic equipment"[mh:noexp] OR "diagnostic errors"[mh:noexp] OR "diagnostic imaging"[mh:noexp]
        OR "diagnostic services"[mh:noexp] OR "diagnosis, differential"[mh:noexp] OR diagnosis[sh:noexp]""",
    "diagnosisnarrow": "specificity[tiab]",
    "etiologybroad": 'risk*[tiab] OR risk*[mh:noexp] OR "cohort studies"[mh] OR group[tw] OR groups[tw] OR grouped[tw]',
    "etiologynarrow": """(relative[tiab] AND risk*[tiab]) OR "relative risk"[tw] OR risks[tw]
        OR "cohort studies"[mh:noexp] OR (cohort[tiab] AND (study[tiab] OR studies[tiab]))""",
    "prognosisbroad": """incidence[mh:noexp] OR mortality[mh] OR "follow up studies"[mh:noexp] OR prognos*[tw]
        OR predict*[tw] OR course*[tw]""",
    "prognosisnarrow": "prognos*[tiab] OR (first[tiab] AND episode[tiab]) OR cohort[tiab]",
    "clinicalpredictionguidesbroad": """predict*[tiab] OR "predictive value of tests"[mh] OR score[tiab] OR scores[tiab]
        OR "scoring system"[tiab] OR "scoring systems"[tiab] OR observ*[tiab] OR "observer variation"[mh]""",
    "clinicalpredictionguidesnarrow": "validation[tiab] OR validate[tiab]",
}


def filter_name(text: str) -> str:
    """`Meta-Analysis` and `meta analysis` both give `metaanalysis`."""
    return "".join(search_words(text))


# The sidebar joins the filters of one group with OR, and the groups with AND.
_GROUPS = {
    "type": {
        **{filter_name(name): f'"{name.strip()}"[pt]' for name in TYPES.split(",")},
        **dict.fromkeys(("systematic", "systematicreview", "systematicreviews"), _SYSTEMATIC),
        **dict.fromkeys(("booksdocs", "booksanddocuments"), "pmcbook"),
        "evaluationstudies": "evaluationstudy[sb]",
        "validationstudies": "validationstudy[sb]",
    },
    "species": {
        **dict.fromkeys(("humans", "human"), "humans[mh:noexp]"),
        **dict.fromkeys(("animal", "animals", "otheranimals"), "animals[mh:noexp]"),
    },
    "sex": {"female": "female[mh:noexp]", "male": "male[mh:noexp]"},
    "language": {filter_name(name): f"{code}[la]" for name, code in codes.LANGUAGES.items()},
    "age": {name: search for name, (_, search) in _AGES.items()},
}
_SEARCHES = {
    **{name: search for group in _GROUPS.values() for name, search in group.items()},
    **_CLINICAL_QUERIES,
    "all": "*",
    "excludepreprints": "* NOT preprint[pt]",
    "indexingmethodmanual": "medline[sb] NOT indexingmethod_automated NOT indexingmethod_curated",
}
# The filters that a citation's exact terms answer.
SUBSETS = {
    **dict.fromkeys(("fha", "abstract", "hasabstract", "onlyitemswithabstracts"), ("abstract",)),
    **{name: (name,) for name in ("medline", "publisher", "oldmedline")},
    "inprocess": ("in process", "in data review"),
    "pubmednotmedline": ("pubmed not medline",),
}
NEWER_SUBSETS = {  # which an engine lacks if release 1 published it
    "hasstructuredabstract": ("structured abstract",),
    **dict.fromkeys(("pmcbook", "pubmedbooks"), ("book",)),
    **dict.fromkeys(("pubmedpmc", "pmc"), ("pmc",)),
    **{f"pubstatus{each}": (f"pubstatus {each}",) for each in ("aheadofprint", "epublish", "ppublish")},
    **{f"indexingmethod{each}": (f"indexingmethod {each}",) for each in ("automated", "curated")},
    **{f"jsubset{each}": (f"jsubset {each}",) for each in codes.JOURNAL_SUBSETS},
}

_DATE = r"[0-9]{4}(?:/[0-9]{1,2}){0,2}"
_PUBLISHED = r"(?:published |publication date:? )?"
_SPAN = re.compile(rf"{_PUBLISHED}(?:from )?(?P<first>{_DATE})? ?(?:(?:to|[-‐-―−]) ?(?P<last>{_DATE}))?")
_RECENT = re.compile(rf"{_PUBLISHED}(?:in the )?(?:last )?([0-9]{{1,4}} )?((?:day|month|year)s?)")
_MAX_LABEL_PARTS = 4  # `Research Support, U.S. Gov't, P.H.S.`


def is_filter(term: Term) -> bool:
    """Whether the term is a filter word such as `hasabstract`, which PubMed also writes with some tags."""
    return term.text.lower() in tags.FILTERS and (term.is_bare or term.tag in ("all", "tw", "sb"))


def search_for(name: str) -> str | None:
    """The search that a filter stands for, in PubMed's syntax."""
    years = re.fullmatch("y([0-9]{1,3})", name)
    return f'"last {years[1]} years"[dp]' if years else _SEARCHES.get(name)


def from_labels(text: str, position: int) -> Node:
    """The tree for what a history prints after `Filters:`, such as `Humans, English, from 2010 - 2020`."""
    groups: dict[str, list[Term]] = {}
    for term in _labelled(text, position):
        name = filter_name(term.text)
        groups.setdefault(next((group for group in _GROUPS if name in _GROUPS[group]), name), []).append(term)
    if not groups:
        raise QueryError("no filter is named here. Add one, such as English.", position)
    return combine("AND", [combine("OR", terms) for terms in groups.values()])


def _labelled(text: str, position: int) -> Iterator[Term]:
    """A term for each label. A label may hold commas and `and`, so the longest is tried first."""
    parts = list(re.finditer(r"[^,;\s.][^,;]*", text.replace(" and ", ",    ")))[::-1]
    while parts:
        start = parts[-1].start()
        for count in range(min(_MAX_LABEL_PARTS, len(parts)), 0, -1):
            if term := _term(" ".join(text[start : parts[-count].end()].lower().split()).strip("."), position + start):
                yield term
                del parts[-count:]
                break
        else:
            raise unsupported(parts[-1][0].strip(), position + start)


def _term(label: str, position: int) -> Term | None:
    if (span := _SPAN.fullmatch(label)) and (span["first"] or span["last"]):
        last = span["last"] or ("3000" if "from" in label else span["first"])
        return Term(f"{span['first'] or 1000}:{last}", "dp", False, position)
    if recent := _RECENT.fullmatch(label):
        return Term(f"last {recent[1] or ''}{recent[2]}", "dp", True, position)
    name = filter_name(label).removesuffix("language")
    if ages := re.fullmatch(r"[a-z0-9 +]+: ?([^,;:]+)", label):
        span_of_ages = " ".join(re.findall("[0-9]+", ages[1].replace("birth", "0")))
        name = next((each for each in _AGES if _AGES[each][0] == span_of_ages), name)
    return Term(name, "sb", False, position) if name in _SEARCHES or name in SUBSETS else None


def unsupported(text: str, position: int) -> QueryError:
    if re.search("fulltext|ff?r?ft|^lo(?:attr|prov|all)|associateddata", filter_name(text)):
        advice = "NLM's files do not say which articles have links. Remove it, or use pubmed pmc[sb]"
    else:
        advice = "Remove it, or write a term with [mh], [pt], [la] or [dp]"
    return QueryError(f"the filter {text[:40]!r} is not supported. {advice}.", position)
