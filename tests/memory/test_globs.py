import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from support.project import git
from throughline.base import globs

PARTS = ["a", "b.py", "src", "*", "**", "*.py", "?", "[ab]", "[!a]*", "s*c", "*.*", "*s*c*", "[^a]"]
patterns = st.builds(
    lambda lead, parts, tail: lead + "/".join(parts) + tail,
    st.sampled_from(["", "", "/"]),
    st.lists(st.sampled_from(PARTS), min_size=1, max_size=3),
    st.sampled_from(["", "", "/"]),
)
PATHS = ["a", "b.py", "src/a", "src/b.py", "src/a/b.py", "a/src/b.py", "b/b/b/a", "sync/x.txt"]


def test_patterns_match_as_git_matches_them(tmp_path):
    git(tmp_path, "init", "-q")

    @settings(max_examples=200)
    @given(patterns)
    def agree(pattern):
        (tmp_path / ".gitignore").write_text(pattern + "\n")
        done = subprocess.run(
            ["git", "check-ignore", *PATHS], cwd=tmp_path, capture_output=True, text=True
        )
        covered = [path for path in PATHS if globs.covers([pattern], path)]
        assert covered == done.stdout.split()
        assert all(globs.anchor(pattern) in globs.anchors(path) for path in covered)

    agree()


def test_a_later_negation_excepts_a_path():
    assert not globs.covers(["web/**", "!web/*.md"], "web/a.md")
    assert globs.covers(["web/**", "!web/*.md"], "web/a.js")


def test_a_bracketed_folder_name_matches_itself():
    assert globs.covers(["app/[id]/page.tsx"], "app/[id]/page.tsx")
