"""Keyphrases of documents that need not be in a library, and the training and evaluation of their models."""
