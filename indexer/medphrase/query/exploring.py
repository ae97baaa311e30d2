"""The part of a library that finds themes."""

from medphrase.query.searching import Searching


class Exploring(Searching):
    pass
