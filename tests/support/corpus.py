"""A small made-up library that the contract suite searches."""

import random

from support.medline import article, plain_article

TOPICS = {
    "Deafness": ["cochlear implants", "hearing loss", "hair cells", "speech perception", "vestibular aqueduct"],
    "Insulin": ["insulin resistance", "beta cells", "glucose tolerance", "adipose tissue", "weight loss"],
    "Asthma": ["airway inflammation", "mast cells", "lung function", "inhaled steroids", "peak flow"],
}
GROUPS = ["children", "infants", "adults", "mice", "rats"]
JOURNALS = ["Annals of Examples", "Example Letters", "Journal of Examples", "Zeitschrift für Beispiele"]


def _generated(count):
    choose = random.Random(7)
    for pmid in range(1000, 1000 + count):
        heading = choose.choice(sorted(TOPICS))
        first, second, third = choose.sample(TOPICS[heading], 3)
        group, other = choose.choice(GROUPS), choose.choice(choose.choice(list(TOPICS.values())))
        yield {
            "pmid": str(pmid),
            "title": f"{first.capitalize()} and {second} in {group}.",
            "abstract": f"We studied {first} in {group} with {third}. The {other} was seen with marker{pmid % 97}.",
            "mesh": [heading, group.capitalize()],
            "journal": choose.choice(JOURNALS),
            "year": choose.randrange(1995, 2004),
        }


GENERATED = list(_generated(300))
_SPECIAL = [
    article(1, "TNF-α and NF-κB in Guillain‐Barré syndrome.", "Ærø had 10<sup>5</sup> cells in 5% CO<sub>2</sub>."),
    article(
        2, "TNF-alpha in Guillain-Barre syndrome after COVID-19.", "We saw 105\u00a0cases in Sjo\u0308gren's disease."
    ),
    article(
        3,
        "Quokka sleep",
        "apnoea in the wild.",
        date="<MedlineDate>Summer 2017</MedlineDate>",
        in_article="<AuthorList><Author><LastName>Müllerson</LastName><ForeName>Ada</ForeName><Initials>A</Initials>"
        "<AffiliationInfo><Affiliation>Wombat Institute</Affiliation></AffiliationInfo></Author></AuthorList>",
        in_citation='<SupplMeshList><SupplMeshName UI="C1">Numbat syndrome</SupplMeshName></SupplMeshList>'
        '<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><RefSource>Ex Lett. 2018</RefSource>'
        "<PMID>4</PMID></CommentsCorrections></CommentsCorrectionsList>"
        '<OtherAbstract Type="Publisher" Language="spa"><AbstractText>El sueño del marsupial.</AbstractText>'
        "</OtherAbstract><KeywordList><Keyword>pouch young</Keyword><Keyword>burrow depth</Keyword></KeywordList>",
    ),
    article(
        4, "Retraction.", "An aid to organs, by Example et al.", date="<Year>2018</Year><Month>Feb</Month>", journal=""
    ),
    article(5, "[Not Available].", date=""),
    article(6, "A sequence of " + "ACGT" * 10_000, "Counts of 10⁷ per well.", journal="J" * 40_000),
]
RECORDS = _SPECIAL + [
    plain_article(
        row["pmid"],
        row["title"],
        row["abstract"],
        mesh=row["mesh"],
        journal=row["journal"],
        date=f"<Year>{row['year']}</Year>",
    )
    for row in GENERATED
]
