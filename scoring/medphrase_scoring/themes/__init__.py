"""Grouping citations into themes, from the sketches that they store."""
