"""A few days' work in a project, which leave a record of every kind."""

import json
from contextlib import contextmanager

SETTINGS = ".agents/throughline/settings.json"


def record_everything(project):
    """Ends committed, with one rollback applied and one handoff parked."""
    project.write("src/cart.py", "def total():\n    return 1\n")
    project.commit()
    session = project.session(name="earlier")
    session.start()
    session.prompt("We use pnpm, never npm. The staging port is 8443.")
    with _layout(project, "ledger"):
        _first_numbered_records(project)
    with _layout(project, "files"):
        _second_numbered_records(project)
    _named_records(project)
    session.stop("The culprit was a quadratic join.")
    project.run("allow", "DEC-001", "--why", "to reproduce a bug", session=session.id)
    session.prompt("Add a cache.")
    _dead_end(project)
    project.write("src/tax.py", "RATE = 20\n")
    project.run(
        *("handoff", "--name", "tax", "--stopped", "totals pass", "--why", "end of day"),
        *("--next", "write the tax test", "--open", "Is VAT due on gift cards?"),
    )
    project.append("DOCS/PROJECT_LOG.md", "\n## 2019-03-03 — Kickoff\n\n- Moved: chose a name\n")
    project.run("archive")
    session.stop("Parked.")
    session.end()
    project.commit()


@contextmanager
def _layout(project, layout):
    before = project.read(SETTINGS)
    project.write(SETTINGS, json.dumps({**json.loads(before), "record_layout": layout}))
    yield
    project.write(SETTINGS, before)


def _first_numbered_records(project):
    project.decide(
        *("pnpm only", "--pin", "--chosen", "pnpm", "--rejected", "npm — a second lockfile"),
        *("--forbid-command", "npm install", "--quote", "We use pnpm, never npm"),
        why="two lockfiles drifted",
    )
    project.decide("Money is a float", "--affects", "src/**", why="it is simple")
    project.run("add", "requirement", "Totals include VAT", "--accept", "100 becomes 120")
    project.run("add", "failure", "Checkout times out", "--symptom", "the gateway is silent")
    project.run("add", "lesson", "Round last", "--caused-by", "FAIL-001", "--tags", "money")


def _second_numbered_records(project):
    project.decide("Vendor is frozen", "--forbid-path", "vendor/**", why="it is upstream's")
    project.decide(
        *("Money is an integer", "--supersedes", "DEC-002"),
        *("--forbid-text", "float(", "--affects", "src/**"),
        why="cents were lost",
    )
    project.run("add", "requirement", "Search is quick", "--accept", "under a second")
    project.run("add", "failure", "Covers are blurred", "--symptom", "thumbnails are enlarged")
    project.run("add", "lesson", "Ask before deleting a branch")


def _named_records(project):
    project.run("add", "fact", "Staging is reset on Mondays", "--body", "See `src/cart.py`.")
    project.run("add", "runbook", "Deploy", "--purpose", "Ship it", "--body", "Build\nUpload")
    project.run("gotcha", "deploy", "stop the workers first")
    project.run("add", "plan", "Checkout", "--body", "Sum the cart\nAdd VAT")
    project.run("add", "flow", "Paying", "--body", "src/cart.py:total")
    project.run("run", "--for", "REQ-001", "--", project.python, "-c", "print('1 passed')")
    project.run("set", "REQ-001", "--status", "satisfied")
    project.run("add", "change", "VAT in totals", "--implements", "REQ-001")


def _dead_end(project):
    project.commit()
    decision = project.decide("Use a cache", "--chosen", "redis", why="pages are slow")
    project.write("src/cache.py", "HOURS = 1\n")
    project.commit(f"Add a cache\n\nDecision: {decision}")
    project.run("rollback", decision, "--apply", "--why", "it served stale prices")
