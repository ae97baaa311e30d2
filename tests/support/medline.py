"""Made-up citations, in NLM's shapes."""

import gzip
from xml.sax.saxutils import escape

PROLOG = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" "pubmed_250101.dtd">
"""


def article(
    pmid,
    title="A title.",
    abstract="",
    *,
    version=1,
    revised="2020-01-15",
    date="<Year>2019</Year>",
    journal="Journal of Examples",
    mesh=(),
    in_article="",
    in_citation="",
    in_data="",
):
    """Every text is XML. An abstract that is not made of `AbstractText` elements becomes one."""
    if abstract and not abstract.startswith("<AbstractText"):
        abstract = f"<AbstractText>{abstract}</AbstractText>"
    headings = "".join(f'<MeshHeading><DescriptorName UI="D0">{name}</DescriptorName></MeshHeading>' for name in mesh)
    year, month, day = revised.split("-")
    return f"""<PubmedArticle>
  <MedlineCitation Status="MEDLINE" Owner="NLM">
    <PMID Version="{version}">{pmid}</PMID>
    <DateRevised><Year>{year}</Year><Month>{month}</Month><Day>{day}</Day></DateRevised>
    <Article PubModel="Print">
      <Journal><JournalIssue><PubDate>{date}</PubDate></JournalIssue><Title>{journal}</Title></Journal>
      <ArticleTitle>{title}</ArticleTitle>
      {f"<Abstract>{abstract}</Abstract>" if abstract else ""}{in_article}
    </Article>
    {f"<MeshHeadingList>{headings}</MeshHeadingList>" if mesh else ""}{in_citation}
  </MedlineCitation>
  <PubmedData>{in_data}</PubmedData>
</PubmedArticle>
"""


def plain_article(pmid, title, *sections, **more):
    abstract = "".join(f"<AbstractText>{escape(section)}</AbstractText>" for section in sections)
    return article(pmid, escape(title), abstract, **more)


def deletion(*pmids, version=1):
    listed = "".join(f'<PMID Version="{version}">{pmid}</PMID>' for pmid in pmids)
    return f"<DeleteCitation>{listed}</DeleteCitation>\n"


def document(*records):
    return f"{PROLOG}<PubmedArticleSet>\n{''.join(records)}</PubmedArticleSet>\n"


def write(path, *records):
    content = document(*records).encode()
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
    return path
