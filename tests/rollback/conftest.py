import pytest


@pytest.fixture
def built(project):
    """DEC-001 to DEC-005 with a commit each. 3 is a child of 2, and 5 is pinned."""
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
    return project
