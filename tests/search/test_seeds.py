"""Seeds that have a DOI, and seeds that have no id."""

from pathlib import Path

import pytest

import medphrase
from support.medline import article, write

CITATIONS = {
    1: ("Otters sleep.", "10.5555/a.1"),
    2: ("Voles sleep.", "10.5555/A.2"),
    3: ("Otters swim.", "10.5555/a-2"),
    4: ("Otters eat.", "10.5555/twice"),
    5: ("Otters eat again.", "10.5555/twice"),
}


@pytest.fixture(scope="module", params=["embedded", "server"])
def library(request, tmp_path_factory, open_on):
    place = tmp_path_factory.mktemp("seeds")
    ids = '<ArticleIdList><ArticleId IdType="doi">{}</ArticleId></ArticleIdList>'
    articles = (article(pmid, title, in_data=ids.format(doi)) for pmid, (title, doi) in CITATIONS.items())
    medphrase.index(write(place / "all.xml", *articles), place / "library", workers=1)
    return open_on(request.param, place / "library")


def test_a_seed_is_matched_by_its_doi_or_named(library):
    Path("seeds.csv").write_text("Title,DOI,PMID\nOne,,1\nTwo,10.5555/a.2,\nThree,10.5555/gone,\nFour,,\n")
    result = library.expand("otters", seeds="seeds.csv")
    assert (result.seeds.found, result.seeds.missed, result.seeds.not_in_library) == (("1",), ("2",), ("10.5555/gone",))
    assert "line 5 ('Four')" in result.warnings[0] and "DOIs: 10.5555/gone." in result.warnings[1]


def test_doubtful_matches_are_named(library):
    Path("seeds.csv").write_text("DOI,PMID\n10.5555/twice,\n10.5555/a.1,3\n")
    result = library.expand("otters", seeds="seeds.csv")
    assert sorted(result.seeds.found) == ["3", "4", "5"]
    assert result.warnings[0].endswith("seeds: 10.5555/twice.") and result.warnings[1].endswith("PMIDs: 3.")


def test_seeds_are_limited(library):
    Path("seeds").write_text("\n".join(map(str, range(1, 1002))))
    with pytest.raises(medphrase.UsageError, match="seeds: There may be up to 1,000 seeds"):
        library.expand("otters", seeds="seeds")
