"""A citation's document: its record, with its keyphrases and the fields that only searches use."""

from base64 import b64encode

import msgspec

from medphrase.medline.values import MAX_PMID_DIGITS, sortable_date

_LOTS = 2**52  # which JSON's numbers hold exactly
_ODD = 0x9E3779B97F4A7


class _Dated(msgspec.Struct):
    date: str = ""


_date_decoder = msgspec.json.Decoder(_Dated)


def citation_document(pmid: int, citation: bytes, keyphrases: bytes, sketch: bytes) -> bytes:
    date_order = sortable_date(_date_decoder.decode(citation).date) * 10**MAX_PMID_DIGITS + pmid
    # Splicing fields in spares decoding and encoding the rest.
    fields = citation[:-1], keyphrases, date_order, pmid * _ODD % _LOTS, b64encode(sketch)
    return b'%b,"keyphrases":%b,"date_order":%d,"lot":%d,"sketch":"%b"}' % fields
