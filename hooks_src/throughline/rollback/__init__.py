"""Returning the code to a decision, by a new commit, and back again."""
