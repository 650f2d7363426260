import pytest

from support.project import Project, copy_project


@pytest.fixture
def built(rendered, once, tmp_path):
    """DEC-001 to DEC-005 with a commit each. 3 is a child of 2, and 5 is pinned."""

    def fill(folder):
        copy_project(rendered(), folder / "project")
        _build(Project(folder / "project", folder / "scratch"))

    copy_project(once("rollback-built", fill) / "project", tmp_path / "built")
    return Project(tmp_path / "built", tmp_path / "built-scratch")


def _build(project):
    session = project.session()
    steps = [
        ("Base", [], "base.py"),
        ("Use a cache", ["--chosen", "redis"], "cache.py"),
        ("Warm it nightly", ["--parent", "DEC-002"], "warm.py"),
        ("Dark theme", [], "theme.css"),
        ("Never force-push", ["--pin"], "ci.yml"),
    ]
    for title, flags, name in steps:
        session.prompt(title)
        decision = project.decide(title, *flags)
        project.write(f"src/{name}", f"{title}\n")
        project.commit(f"{title}\n\nDecision: {decision}")
    session.prompt("Thanks.")
