"""A few days' work in a project, which leave a record of every kind."""

import json
from contextlib import contextmanager

SETTINGS = ".agents/throughline/settings.json"
#: The release c0b3e2b compiled every line of this.
RULEBOOK = """# Shop

- Never run `git stash`.
- No `console.log`
  outside tests.

| Don't | Why |
|---|---|
| `terraform destroy` | it is production |
"""
PACK = "## DEC-001 — No force pushes\n\n- Why: work was lost\n- Forbid command: git push --force\n"
PACK += "\n## DEC-002 — No curl\n\n- Why: use the client\n- Forbid command: curl\n"
#: Records as people type them. Only those that name `yarn` and `secrets/` are in force.
TYPED = """
### dec-101: No yarn

**Why:** one lockfile
**Forbid command**: "yarn"
Status: Accepted

## 3 March 2024 - Keep the keys out

* Why: they leaked once
* Forbid path: `secrets/**`

## DEC-103 — [SUPERSEDED] No make

- Why: it was slow
- Forbid command: make

## ~~DEC-104 — No cargo~~

- Why: nobody knew Rust
- Forbid command: cargo

## DEC-105 — No docker

- Status: active → deprecated
- Why: it was heavy
- Forbid command: docker

## Rejected

### DEC-106 — No psql

- Why: it was proposed once
- Forbid command: psql
"""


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


def record_what_came_later(project):
    """What only the releases from c0b3e2b on can store. Ends committed."""
    project.decide("Answer in German", "--personal", "--forbid-command", "wget")
    project.write("GEMINI.md", RULEBOOK)
    assert project.json("import", "rules", "--apply")["new"] == 3
    source = project.scratch / "acme"
    source.mkdir()
    (source / "DECISIONS.md").write_text(PACK, "utf-8")
    project.run("import", "pack", source)
    project.decide("curl is fine here", "--supersedes", "ACME-DEC-002")
    project.append("DOCS/DECISIONS.md", TYPED)
    session = project.session(name="forgetful")
    session.start()
    for rule in ("From now on, keep all prices in cents.", "From now on, write dates as ISO."):
        session.prompt(rule)
        session.stop("I'll remember that.")
        session.stop("Fine.", active=True)
    session.end()
    project.run("dismiss", max(entry["msg"] for entry in project.json("list", "inbox")))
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
