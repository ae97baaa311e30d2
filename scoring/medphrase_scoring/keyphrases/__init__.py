"""The phrases that say what one citation is about."""
