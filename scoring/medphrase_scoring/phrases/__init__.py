"""Candidate strings and their statistics, after Kim et al. 2012."""
