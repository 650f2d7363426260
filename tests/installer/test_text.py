"""Merging a page that the template has changed with the project's copy."""

from throughline_installer import text

BASE = b"| Say | To |\n|---|---|\n| handoff | *park* work |\n"
NEW = BASE.replace(b"work", b"the work")
FORMATTED = b"| Say     | To          |\n| ------- | ----------- |\n| handoff | _park_ work |\n"


def test_a_formatters_pass_is_no_conflict():
    assert text.merge(FORMATTED, BASE, NEW) == NEW


def test_an_edit_in_a_formatted_page_is_kept_as_a_conflict():
    merged = text.merge(FORMATTED.replace(b"work", b"a task"), BASE, NEW)
    assert text.CONFLICT in merged and b"a task" in merged
