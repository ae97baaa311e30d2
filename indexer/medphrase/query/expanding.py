"""The part of a library that widens a search."""

from medphrase.query.searching import Searching


class Expanding(Searching):
    pass
