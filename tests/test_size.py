"""The vendored code lands in other people's repositories, so it is held to a size."""

import ast
from collections import Counter

from support.project import REPO

PACKAGE = REPO / "hooks_src/throughline"
#: Lines of code in each folder; "" is the package's top. A budget may go down, and never up.
BUDGETS = {
    "": 445,
    "base": 1150,
    "brief": 375,
    "check": 1090,
    "clients": 1230,
    "commands": 2040,
    "handoff": 300,
    "history": 880,
    "hooks": 1005,
    "project": 575,
    "proof": 860,
    "recall": 1745,
    "records": 2845,
    "remember": 585,
    "rollback": 645,
    "rules": 2755,
    "session": 445,
    "shell": 1035,
    "views": 810,
}
MOST_SYNTAX_NODES = 243_900
LONGEST_SCRIPT = 150


def lines_of_code(path):
    """Those that are not blank, a comment or a docstring."""
    text = path.read_text("utf-8")
    in_docstrings = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            in_docstrings.update(range(node.lineno, node.end_lineno + 1))
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return sum(1 for number, line in lines if line[:1] not in "#" and number not in in_docstrings)


def test_each_folder_keeps_to_its_budget():
    sizes = Counter()
    for path in PACKAGE.rglob("*.py"):
        sizes["/".join(path.relative_to(PACKAGE).parts[:-1])] += lines_of_code(path)
    assert {name: size for name, size in sizes.items() if size > BUDGETS.get(name, 0)} == {}


def test_the_budget_is_not_met_by_squeezing():
    trees = [ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")]
    assert sum(1 for tree in trees for _ in ast.walk(tree)) <= MOST_SYNTAX_NODES


def test_each_hook_script_is_short_and_says_what_it_does():
    for path in PACKAGE.glob("hooks/*.py"):
        text = path.read_text("utf-8")
        assert len(text.splitlines()) <= LONGEST_SCRIPT, path.name
        assert ast.get_docstring(ast.parse(text)), path.name


def test_the_manual_is_short():
    assert sum(len(page.read_bytes().splitlines()) for page in REPO.glob("docs/*.md")) <= 1900
