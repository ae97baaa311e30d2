"""What a reader with only the server's URL sees."""

import medphrase


def pmids(server, name):
    return sorted(hit.pmid for hit in medphrase.open(server, index_name=name).search("*", limit=100).hits)
