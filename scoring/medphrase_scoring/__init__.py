"""Text in, scores out. Private to medphrase: nothing here is a public name."""
