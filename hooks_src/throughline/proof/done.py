"""The steps, under the names by which `events` calls them."""

from .claims import ask_for_tests
from .runs import note_background_test, note_test

__all__ = ["ask_for_tests", "note_background_test", "note_test"]
