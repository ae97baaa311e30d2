"""Small PDFs, written by hand so that each line is where a test puts it."""


def line(text, x, y, size=10, bold=False, turned=False):
    matrix = "0 1 -1 0" if turned else "1 0 0 1"
    # The fonts below put the ligature at code 1.
    return (
        f"BT /{'B' if bold else 'R'} {size} Tf {matrix} {x} {y} Tm <{text.replace('ﬁ', chr(1)).encode().hex()}> Tj ET"
    )


def column(x, y, *texts):
    """Lines in body type. A leading tab indents, and a leading `#` makes a heading."""
    return [
        line(text.lstrip("\t#"), x + 12 * text.startswith("\t"), y - 12 * number, bold=text.startswith("#"))
        for number, text in enumerate(texts)
    ]


def pdf(*pages, encrypted=False):
    font = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding<</Differences[1/fi]>>>>"
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]>>",
        font.format("Times-Roman"),
        font.format("Times-Bold"),
    ]
    for page in map("\n".join, pages):
        resources = "/Resources<</Font<</R 3 0 R/B 4 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>" if encrypted else ""
    return (
        f"{text}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(text)}\n%%EOF".encode()
    )
