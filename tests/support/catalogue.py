"""A made-up library with every kind of field, and a plain evaluator of terms over its rows."""

import random
import re
from itertools import product

from support.medline import article

WORDS = ["hear", "hearing", "heart", "loss", "losses", "tumor", "tumour", "cell", "cells", "in", "acute", "child"]
# A record, its trees, and its concepts' terms. The first term names the heading.
MESH = [
    ("D1", ["C04"], [["Neoplasms", "Cancer"]]),
    ("D2", ["C04.100", "C08.200"], [["Lung Neoplasms", "Neoplasms, Lung"], ["Pulmonary Cancer"]]),
    ("D3", ["C04.100.300"], [["Carcinoma, Small Cell"]]),
    ("D4", ["C08"], [["Respiratory Tract Diseases"]]),
    ("D5", ["C01"], [["Acquired Immunodeficiency Syndrome", "AIDS"]]),
    ("D6", ["C14"], [["Myocardial Infarction", "Heart Attack"]]),
    ("D7", ["V03"], [["Clinical Trial"]]),
    ("D8", ["V03.100"], [["Randomized Controlled Trial"]]),
    ("D9", ["N01"], [["AC/DC Therapy"]]),
]
HEADINGS = [concepts[0][0] for _, trees, concepts in MESH if trees[0][0] != "V"]
QUALIFIERS = ["therapy", "drug therapy", "prevention & control", "genetics"]
AUTHORS = [("Smith", "John", "J"), ("Smith", "Jane A", "JA"), ("Smithson", "Bo", "B"), ("van Dijk", "Åsa", "A")]
TYPES = ["Review", "Clinical Trial", "Randomized Controlled Trial"]


def _rows(count):
    choose = random.Random(11)

    def text(most):
        return " ".join(choose.choices(WORDS, k=choose.randint(1, most)))

    def some(values, most):
        return choose.sample(values, choose.randint(0, most))

    for pmid in range(1, count + 1):
        yield {
            "pmid": str(pmid),
            "ti": [text(5)],
            "ab": [text(12)] * (pmid % 4 > 0),
            "ot": [text(2) for _ in range(pmid % 3)],
            "other": [text(2) for _ in range(2)] if pmid % 5 == 0 else [],
            "authors": (authors := some(AUTHORS, 3)),
            "ad": [text(3) for _ in authors],
            "mesh": [(name, some(QUALIFIERS, 2), choose.random() < 0.4) for name in some(HEADINGS, 2)],
            "pt": some(TYPES, 1),
            "la": choose.choice(["eng", "fre"]),
            "dp": (choose.randint(2000, 2002), choose.randint(1, 3), choose.randint(1, 3))[: choose.randint(1, 3)],
            "edat": (2003, choose.randint(1, 3), choose.randint(1, 3)),
        }


ROWS = list(_rows(150))


def _each(template, values):
    return "".join(template.format(*value) if isinstance(value, tuple) else template.format(value) for value in values)


def _date(parts):
    return _each("<{0}>{1}</{0}>", zip(("Year", "Month", "Day"), parts, strict=False))


def _heading(name, qualifiers, is_major):
    """The flag is on the first qualifier, if there is one."""
    flags = ["NY"[is_major], "N"]
    listed = _each('<QualifierName MajorTopicYN="{1}">{0}</QualifierName>', zip(qualifiers, flags, strict=False))
    flag = "N" if qualifiers else flags[0]
    return f'<MeshHeading><DescriptorName MajorTopicYN="{flag}">{name}</DescriptorName>{listed}</MeshHeading>'


def record(row):
    authors = _each(
        "<Author><LastName>{}</LastName><ForeName>{}</ForeName><Initials>{}</Initials>"
        "<AffiliationInfo><Affiliation>{}</Affiliation></AffiliationInfo></Author>",
        [(*author, place) for author, place in zip(row["authors"], row["ad"], strict=True)],
    )
    headings = "".join(_heading(*heading) for heading in row["mesh"]).replace("&", "&amp;")
    return article(
        row["pmid"],
        *row["ti"],
        *row["ab"],
        date=_date(row["dp"]),
        in_article=f"<AuthorList>{authors}</AuthorList><Language>{row['la']}</Language>"
        f"<PublicationTypeList>{_each('<PublicationType>{}</PublicationType>', row['pt'])}</PublicationTypeList>",
        in_citation=f"<MeshHeadingList>{headings}</MeshHeadingList>"
        + _each("<OtherAbstract><AbstractText>{}</AbstractText></OtherAbstract>", row["other"])
        + f"<KeywordList>{_each('<Keyword>{}</Keyword>', row['ot'])}</KeywordList>",
        in_data=f'<History><PubMedPubDate PubStatus="pubmed">{_date(row["edat"])}</PubMedPubDate></History>',
    )


def write_mesh(folder):
    terms = [
        f"{record}\t{record}M{number}\t{term}\t{'NY'[term == concept[0]]}\n"
        for record, _, concepts in MESH
        for number, concept in enumerate(concepts)
        for term in concept
    ]
    trees = [f"{record}\t{tree}\n" for record, its_trees, _ in MESH for tree in its_trees]
    (folder / "terms.tsv").write_text("DescriptorUI\tConceptUI\tTermName\tConceptPreferredTermYN\n" + "".join(terms))
    (folder / "trees.tsv").write_text("DescriptorUI\ttree_location\n" + "".join(trees))
    return [folder / "terms.tsv", folder / "trees.tsv"]


def _values(row, tag):
    return [value for field in (("ti", "ab", "ot", "other") if tag == "tiab" else [tag]) for value in row[field]]


def has_phrase(row, words, tag):
    pattern = r"\b" + " ".join(words).replace("*", r"\w*") + r"\b"
    return any(re.search(pattern, value) for value in _values(row, tag))


def has_near(row, words, tag, gap):
    return any(
        max(places) - min(places) + 1 - len(words) <= gap
        for value in _values(row, tag)
        for places in product(*([at for at, each in enumerate(value.split()) if each == word] for word in words))
    )


def has_heading(row, term, qualifier, tag):
    explodes = not tag.endswith(":noexp")
    trees = next(trees for _, trees, concepts in MESH if any(term in concept for concept in concepts))
    below = [
        concepts[0][0]
        for _, others, concepts in MESH
        if any(other == tree or (explodes and other.startswith(f"{tree}.")) for other in others for tree in trees)
    ]
    wanted = {qualifier, "drug therapy", "prevention & control"} if explodes and qualifier == "therapy" else {qualifier}
    return any(
        name in below
        and (is_major or tag.startswith("mh"))
        and (not qualifier or wanted.intersection(qualifiers if tag.startswith("mh") else qualifiers[:1]))
        for name, qualifiers, is_major in row["mesh"]
    )


def is_dated(row, first, last, tag):
    return (*first, 1, 1)[:3] <= (*row[tag], 1, 1)[:3] <= (*last, 99, 99)[:3]


def has_author(row, family, initials, is_exact, tag):
    return any(
        name == family and (its == initials or (its.startswith(initials) and not (is_exact and initials)))
        for name, _, its in row["authors"][: 1 if tag == "1au" else None]
    )
