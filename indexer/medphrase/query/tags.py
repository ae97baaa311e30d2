"""Field tags, and the fields that each one searches."""

_TITLE_AND_ABSTRACT = ("title_abstract",)

UNTAGGED = ("text", "names")  # `text` is stemmed
UNTAGGED_QUOTED = (*_TITLE_AND_ABSTRACT, "indexing", "names")
TEXT_TAGS = {
    "ti": ("title",),
    "ab": ("abstract",),
    "tiab": _TITLE_AND_ABSTRACT,
    "tw": (*_TITLE_AND_ABSTRACT, "indexing"),
    "ot": ("keywords",),
    "ad": ("contributors.affiliations",),
    "all": (*UNTAGGED_QUOTED, "contributors.affiliations"),
}
TAGS = (*TEXT_TAGS, "pmid", "kp")
LONG_FORMS = {
    "title": "ti",
    "abstract": "ab",
    "title/abstract": "tiab",
    "text word": "tw",
    "text words": "tw",
    "other term": "ot",
    "affiliation": "ad",
    "all fields": "all",
    "uid": "pmid",
    "keyphrase": "kp",
}

_LINK_TYPES = (
    *("CommentIn", "CommentOn", "ErratumIn", "ErratumFor", "ExpressionOfConcernIn", "ExpressionOfConcernFor"),
    *("RepublishedIn", "RepublishedFrom", "RetractionIn", "RetractionOf", "UpdateIn", "UpdateOf"),
)
LINK_FILTERS = {f"has{kind.lower()}": kind for kind in _LINK_TYPES}
