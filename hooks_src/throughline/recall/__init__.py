"""Answering a look back from the records, the transcript and episodes."""
