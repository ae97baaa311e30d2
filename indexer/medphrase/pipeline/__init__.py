"""The stages of a build. Read build.py first: it calls them in order."""
