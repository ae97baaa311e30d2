"""The library folder. It is the truth, and an engine is a projection of it."""
