"""The shipped weights and tables. The scripts in benchmarks/ rebuild them, and NOTICE credits their data."""

from importlib.resources import files


def shipped(name: str) -> bytes:
    return (files(__name__) / name).read_bytes()
