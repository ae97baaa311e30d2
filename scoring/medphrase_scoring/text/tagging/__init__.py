"""The parts of the tagger. Its public face is `text.tagger`."""
