"""A rule never goes dead, or stays alive, in silence: however it is typed or formatted."""

import subprocess

import pytest

from throughline.project.project import Project
from throughline.records import doubts, store, writer

RULE = "- Why: w\n- Forbid command: npm install\n"
HEAD = "## DEC-001 — Use pnpm\n\n"
LATER = "\n## DEC-002 — Use bun\n\n- Why: w\n"
#: How the release's writer ended a record. Its values are not in backticks.
STAMP = "- Recorded: 2026-01-05 · uid abc123\n"


@pytest.fixture
def read(tmp_path):
    """`read(text)` gives DEC-001 of a ledger with that text, and the problems in reading it."""

    def get(text):
        (tmp_path / "DOCS").mkdir(exist_ok=True)
        (tmp_path / "DOCS/DECISIONS.md").write_text(text, "utf-8")
        records = store.load(Project(str(tmp_path)))
        return records.get("DEC-001"), [str(problem) for problem in records.problems()]

    return get


ENDED_STATUSES = """~~active~~ superseded
~~active~~
<del>active</del> deprecated
active → superseded
Active -> **Superseded** (2026-03-01)
accepted => retired
Active (superseded by DEC-002)
accepted; deprecated since 2026-03
was active, now obsolete
no longer in force
Not active
Inactive
Revoked
withdrawn
superseded → DEC-002
~active~ superseded
active SUPERSEDED by DEC-002
superseded <!-- by Ann -->""".split("\n")
ENDED_HEADINGS = """DEC-001 — ~~Use pnpm~~
DEC-001 — ~~Use pnpm~~ (see DEC-002)
~~DEC-001~~ — Use pnpm
~~DEC-001 — Use pnpm~~ superseded
DEC-001 — <s>Use pnpm</s>
DEC-001 — ~Use pnpm~
DEC-001 — [CANCELLED] Use pnpm
DEC-001 — [SUPERSEDED] Use pnpm
[SUPERSEDED] DEC-001 — Use pnpm
DEPRECATED: DEC-001 — Use pnpm
DEC-001 (retired) — Use pnpm
DEC-001 — OBSOLETE: Use pnpm
DEC-001 — Use pnpm — superseded
DEC-001 — Use pnpm - SUPERSEDED BY DEC-002
DEC-001 — Use pnpm (deprecated 2026-03-01)
DEC-001 — Use pnpm [replaced by DEC-002]""".split("\n")
ENDED_NOTES = """> Superseded by DEC-002.
> superseded by [DEC-002](#dec-002)
**Superseded by** DEC-002
- Superseded by: DEC-077
- Replaced by: DEC-002
> ⚠️ **Deprecated.** We use bun.
_Retired on 2026-03-01_
**Update 2026-03-01:** superseded by DEC-002
This decision has been superseded by the platform policy.
No longer applies.
Replaced with DEC-002.
- Superseded: DEC-002
- ~~Status: active~~
- Deprecated: yes
- State: retired
(obsolete, see DEC-002)""".split("\n")


@pytest.mark.parametrize(
    "text",
    [f"{HEAD}- Status: {status}\n{RULE}" for status in ENDED_STATUSES]
    + [f"## {heading}\n\n{RULE}" for heading in ENDED_HEADINGS]
    + [f"{HEAD}{note}\n\n{RULE}" for note in ENDED_NOTES]
    + [f"## {group}\n\n#{HEAD}{RULE}" for group in ("Archived", "No longer in force")]
    + [f"{HEAD}{RULE}\n## DEC-003 — Bun (supersedes DEC-001)\n- Why: w\n"]
    + [f"{HEAD}{RULE}\n## DEC-003 — Bun\n\nSupersedes DEC-001.\n"],
)
def test_every_way_of_saying_that_a_rule_has_ended_ends_it(read, text):
    rule, problems = read(text + LATER)
    assert (rule.is_rule, problems) == (False, [])


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}- Status: ~~proposed~~ accepted\n",
        f"{HEAD}- Status: proposed → active\n",
        f"{HEAD}- Status: active (was proposed)\n",
        f"{HEAD}- Status: active; partly superseded by DEC-002\n",
        f"{HEAD}- Status: active (deprecated npm)\n",
        f"{HEAD}- Status: active -> review in May\n",
        f"{HEAD}- Superseded by: —\n",
        f"{HEAD}- Superseded by: (none yet)\n",
        f"{HEAD}- Deprecated: moment.js, request\n",
        f"{HEAD}The old client was\nsuperseded by a new one.\n\n",
        f"{HEAD}Deprecated packages are not installed.\n\n",
        f"{HEAD}Deprecated: 2024 endpoints.\n\n",
        f"{HEAD}**Deprecated**\n\n- moment\n- request\n\n",
        f"{HEAD}Superseded by DEC-002 for the web app only.\n\n",
        f"{HEAD}- Stats: 40% faster\n- Forbid text: print(a, b)\n",
        "## DEC-001 — Use ~~npm~~ pnpm\n\n",
        "## DEC-001 — ~~npm~~ pnpm only\n\n",
        "## DEC-001 — Deprecated: moment.js\n\n",
        "## DEC-001 — Remove deprecated flags\n\n",
        "## DEC-001 — Keep ~/.npmrc under ~10 lines\n\n",
    ],
)
def test_a_rule_that_only_speaks_of_endings_stays_in_force(read, text):
    rule, problems = read(text + RULE + LATER)
    assert (rule.is_rule, problems) == (True, [])


@pytest.mark.parametrize(
    "text, is_named",
    [
        (f"{HEAD}- Status: ❌\n", True),
        (f"{HEAD}- Status: active (until 2025-01-01)\n", True),
        (f"{HEAD}- Enabled: false\n", True),
        (f"{HEAD}Dropped on 2026-03-01.\n\n", True),
        ("## DEC-001 — Use pnpm (removed)\n\n", True),
        ("## DEC-001 — Use pnpm → DEC-002\n\n", True),
        ("## DEC-001 — Remove deprecated flags\n\n", False),
        (f"{HEAD}- Rejected: npm (deprecated)\n", False),
        (f"{HEAD}- Status: active <!-- obsolete since May -->\n", True),
        ("## DEC-001 — Use pnpm <!-- deprecated -->\n\n", True),
        (f"{HEAD}Superseded by DEC-002 for the web app only.\n\n", True),
        ("## DEC-001 — Never call DEPRECATED functions\n\n", False),
        (f"{HEAD}❌ `npm install`\n✅ `pnpm install`, and see -> DEC-002\n\n", False),
        (f"{HEAD}Disabled tests are removed after a week.\n\n", False),
    ],
)
def test_an_unsure_sign_of_an_ending_leaves_the_rule_in_force_and_is_named(read, text, is_named):
    rule, _ = read(text + RULE + LATER)
    assert (rule.is_rule, bool(doubts.perhaps_ended(rule))) == (True, is_named)


def test_check_asks_about_an_unsure_ending_until_the_status_is_set(project):
    project.write("DOCS/DECISIONS.md", f"## DEC-001 — ❌ Use pnpm\n\n{RULE}")
    assert "still blocks" in project.run("check", code=1).stdout
    project.run("set", "DEC-001", "--status", "active")
    project.decide("Telemetry (disabled)", "--forbid-command", "track", "--body", "Dropped.")
    project.run("check")


def test_tagging_a_committed_title_ends_the_rule_and_is_no_rewrite(project):
    project.write("DOCS/DECISIONS.md", HEAD + RULE)
    project.commit()
    project.write("DOCS/DECISIONS.md", f"## DEC-001 — [SUPERSEDED] Use pnpm\n\n{RULE}")
    project.run("check")


@pytest.mark.parametrize("layout", ["ledger", "files"])
def test_a_rule_that_add_wrote_outlasts_its_title_and_reads_typed_values(make_project, layout):
    project = make_project(record_layout=layout)
    flags = ("--why", "w", "--forbid-text", "a, b", "--forbid-text", '"use client"')
    path = project.json("add", "decision", "No moment.js", *flags)["path"]
    text = project.read(path).replace("- Why", '- Forbid text: "console.log"\n- Why')
    for title in ("No moment.js (deprecated)", "DEPRECATED: moment.js", "moment.js - REJECTED"):
        project.write(path, text.replace("No moment.js", title))
        (rule,) = project.json("list", "rule")
        assert rule["fields"]["forbid text"] == ["console.log", "a, b", '"use client"']
    assert "still blocks" in project.run("check").stdout
    project.write(path, text.replace("No moment.js", "~~No moment.js~~"))
    assert project.json("list", "rule") == []


def test_a_stored_rule_that_its_title_had_ended_stays_ended_and_draws_a_warning(project):
    project.write("DOCS/DECISIONS.md", f"## DEC-001 — npm — DEPRECATED\n\n{RULE}{STAMP}")
    assert "does not block" in project.run("check").stdout
    project.run("set", "DEC-001", "--status", "active")
    assert "Warning" not in project.run("check").stdout and project.json("list", "rule")


def test_prose_that_the_release_was_given_ends_nothing_and_is_no_slip(read):
    prose = "> Deprecated.\n<!-- abc123 -->\n> Superseded by DEC-002.\n> Forbid path: x\n"
    rule, problems = read(f"{HEAD}{RULE}\n{prose}\n{STAMP}{LATER}")
    assert (rule.is_rule, problems) == (True, [])
    rule, _ = read(f"{HEAD}{RULE}\n> Superseded by DEC-002.\n\n{STAMP}{LATER}")
    assert not rule.is_rule


def test_a_line_below_the_writers_last_is_read_as_typed(read):
    rule, _ = read(f'{HEAD}{RULE}{STAMP}- Forbid text: "console.log"\n')
    assert rule.all("forbid text") == ["console.log"]


def test_a_link_to_a_packs_rule_in_lower_case_does_not_end_the_local_one(read):
    rule, _ = read(f"{HEAD}{RULE}{LATER}- Supersedes: acme-dec-001\n")
    assert rule.is_rule


def test_a_struck_out_rule_whose_status_says_active_has_ended_and_is_named(project):
    project.write("DOCS/DECISIONS.md", f"## DEC-001 — ~~Use pnpm~~\n- Status: active\n{RULE}")
    session = project.session()
    assert not session.before_shell("npm install").denial
    assert "is marked as superseded" in project.run("check", code=1).stdout
    project.run("set", "DEC-001", "--status", "active")
    assert session.before_shell("npm install").denial


def test_no_title_or_body_that_add_is_given_ends_the_new_rule(tmp_path):
    project = Project(str(tmp_path))
    for title in ("Drop v1 (deprecated)", "[RETIRED] hosts get no traffic", "~~npm~~"):
        writer.add(project, "decision", title, {"why": ["w"]}, body="Deprecated.")
    assert len(store.load(project).rules()) == 3


@pytest.mark.parametrize(
    "line, values",
    [
        ('- Forbid text: "console.log"', ["console.log"]),
        ("- Forbid text: “console.log”", ["console.log"]),
        ("- Forbid text: 'a.b' or ‘c, d’.", ["a.b", "c, d"]),
        ('- Forbid text: `"use client"`', ['"use client"']),
        ("- Forbid text: `console.log` (use the logger)", ["console.log"]),
        ("- Forbid text: console.log <!-- Ann, March -->", ["console.log"]),
        ("- Forbid text: <!-- prettier-ignore -->", ["<!-- prettier-ignore -->"]),
        ("- Forbid text: **console.log**", ["console.log"]),
        ("- Forbid text: ` x `", [" x "]),
        ("- Forbid text: .unwrap()", [".unwrap()"]),
        ("- Forbid text: —", ["—"]),
        ("- Forbid text: /api/v1/", ["/api/v1/"]),
        ("- Forbid text: : any", [": any"]),
        ("- Forbid text: // eslint-disable", ["// eslint-disable"]),
        ("- Forbid text: ~~console.log~~", []),
        ("* __Forbidden text__: debugger", ["debugger"]),
        ("| **Forbid text** | `debugger` |", ["debugger"]),
        ("Forbid text:\n- `a`\n- b", ["a", "b"]),
        (r"- Forbid pattern: \bprint\((a, b)*\)", [r"\bprint\((a, b)*\)"]),
    ],
)
def test_a_typed_value_is_read_as_it_is_meant(read, line, values):
    rule, problems = read(f"{HEAD}- Why: w\n\n{line}\n")
    assert (rule.all("forbid text") + rule.all("forbid pattern"), problems) == (values, [])


@pytest.mark.parametrize(
    "typed, patterns",
    [
        ("src\\gen\\", ["src/gen/"]),
        ("_gen_/", ["_gen_/", "*gen*/"]),
        (".ts, .env", ["*.ts", ".env"]),
        ("src\\gen\\**", ["src/gen/**"]),
        ("“gen/**”, “dist/”", ["gen/**", "dist/"]),
        ("src/**/*.{ts,tsx}, lib/", ["src/**/*.{ts,tsx}", "lib/"]),
        ("_build/, pkg/__init__.py, **/gen/**", ["_build/", "pkg/__init__.py", "**/gen/**"]),
    ],
)
def test_typed_paths_are_read_as_they_are_meant(read, typed, patterns):
    rule, _ = read(f"{HEAD}- Why: w\n- Forbid path: {typed}\n")
    assert rule.globs("forbid path") == patterns


@pytest.mark.parametrize(
    "lines, cause",
    [
        ("- Forbid comand: npm install", "Write `Forbid command`"),
        ("- Frobid path: gen/", "Write `Forbid path`"),
        ("- Forbidden: npm install", "is no field"),
        ("- Banned commands: npm install", "is no field"),
        ("- Stauts: superseded", "Write `Status`"),
        ("- Requier: make lint\n- Before: commit", "Write `Require`"),
        ("- Forbid text: x\n- Afects: src/", "Write `Affects`"),
        ("- Forbid command npm install", "blocks nothing"),
        ("- Forbid command = npm install", "blocks nothing"),
        ("- `Forbid command`: npm install", "blocks nothing"),
        ("- Chosen: pnpm. Forbid command: npm install", "blocks nothing"),
        ("> Forbid command: npm install", "blocks nothing"),
        ("| Forbid command | Reason |\n|---|---|\n| npm install | drift |", "blocks nothing"),
        ("- Forbid text: console.log, debugger", "in backticks"),
        ("- Forbid text: any `console.log` call", "in backticks"),
        ("- Forbid text: <code>console.log</code>", "in backticks"),
        ("- Forbid text: console.log\u200b", "in backticks"),
        ('- Forbid command: ["npm install", "yarn add"]', "in backticks"),
        ("- Forbid command: npm install because it drifts", "in backticks"),
        ("- Forbid path: [src/gen](../src/gen)", "in backticks"),
        (r"- Forbid pattern: /console\.log/i", "in backticks"),
        ("- Forbid command: npm install\n  yarn add", "its own label"),
        ("- Never run: npm install", "is no field"),
        ("- Forbid text: console.log (use the logger)", "in backticks"),
        (r"- Forbid pattern: log\(.\*\)", "in backticks"),
    ],
)
def test_a_typed_rule_that_may_not_block_is_named(read, lines, cause):
    _, (problem,) = read(f"{HEAD}- Why: w\n{lines}\n")
    assert cause in problem and problem.startswith("DOCS/DECISIONS.md:")


def test_the_user_is_told_at_the_start_of_a_typed_rule_that_is_off(project):
    project.write("DOCS/DECISIONS.md", f"{HEAD}- Why: w\n- Forbid comand: npm install\n")
    assert "Write `Forbid command`" in project.session().start().notice
    project.write("DOCS/DECISIONS.md", f"## 01/02/2026 Use pnpm\n{RULE}")
    assert not project.session(name="s2").start().notice


def test_a_rule_outside_any_decision_is_named(project):
    project.append("DOCS/DECISIONS.md", "\n- Forbid command: yarn\n" + LATER)
    project.write("DOCS/REQUIREMENTS.md", "## REQ-001 — Fast\n- Accept: a\n- Forbid text: sleep\n")
    project.write("docs/adr/0001-pnpm.md", "# 1. pnpm\n\nStatus: accepted\n\nForbid command: npm\n")
    printed = project.run("check", code=1).stdout
    assert printed.count("blocks nothing") == 2 and "only a decision or a lesson" in printed


def test_an_adr_in_the_ledger_goes_by_its_id(project):
    text = "## ADR-077: One binary\n\n### Status\n\nAccepted\n\n### Context\n\nIt ships easily.\n"
    project.write("DOCS/DECISIONS.md", text)
    for name in ("ADR-077", "adr-77", "adr-077-one-binary"):
        assert project.json("show", name)["title"] == "One binary"
    assert project.decide("Two binaries", "--supersedes", "ADR-077") == "DEC-001"
    assert project.json("show", "ADR-077")["status"] == "superseded"


FORMATTERS = [
    ("prettier", "--no-config", "--write"),
    ("prettier", "--no-config", "--prose-wrap", "always", "--print-width", "30", "--write"),
    ("mdformat",),
    ("mdformat", "--wrap", "30"),
]
AWKWARD = [
    *("__debug__", "src/**/*.ts", "*.js, *.ts", "/* off */", r"\bx\.y\(.*\)\s*;", r"C:\a\\b", "*"),
    *(" x ", "x ", " x", "a   b", "`", "`x` ", "a``b", "a `b` c", '"use client"', "“q”", "~~x~~"),
    *("<!-- x -->", "a <!-- x -->", "<div>", "&amp;", "[a](b)", "1. x", "# x", "a | b", "a - b"),
    *(
        "npm install",
        "https://a.b/c_d",
        "a_b",
        'password="admin"',
        "one two three status: rejected",
    ),
]
#: Values as the release wrote them, with something that each must still cover.
RELEASED = {
    "forbid text": ["__debug__", "/* off */ or /* on */", "SELECT * FROM", '"use client"', "a\\b_"],
    "forbid command": ["rm -rf *", "cp */a */b"],
    "forbid path": ["src/**/*.ts, src/*/gen/*.ts", "**/__tests__/**", "*.env*", "test_*.py"],
}


@pytest.mark.parametrize("formatter", FORMATTERS, ids=" ".join)
def test_rules_survive_a_formatter(tmp_path, find_tool, formatter):
    project = Project(str(tmp_path))
    for value in AWKWARD:
        exact = {name: [value] for name in ("forbid text", "forbid pattern", "forbid path", "test")}
        why = {"why": ["a reason that is long enough to be wrapped"], "affects": [value.strip()]}
        writer.add(project, "decision", "A rule", why | exact, body="Some\n\n- prose")
    before = [(r.id, r.uid, r.date, r.status, r.fields) for r in store.load(project).of()]
    assert [read["forbid text"][0] for *_, read in before] == AWKWARD
    lines = [f"- {name.capitalize()}: {value}\n" for name in RELEASED for value in RELEASED[name]]
    (tmp_path / "DOCS/LESSONS.md").write_text(
        f"## LES-001 — Old\n\n{''.join(lines)}{STAMP}", "utf-8"
    )

    program, *options = formatter
    ledgers = ["DOCS/DECISIONS.md", "DOCS/LESSONS.md"]
    subprocess.run([find_tool(program), *options, *ledgers], cwd=tmp_path, check=True)
    project.reload()
    assert [
        (r.id, r.uid, r.date, r.status, r.fields) for r in store.load(project).of("decision")
    ] == before
    old = store.load(project).get("LES-001")
    for name, values in RELEASED.items():
        assert set(values) <= set(old.all(name))
    assert store.load(project).problems() == []


@pytest.mark.parametrize("formatter", FORMATTERS, ids=" ".join)
def test_a_code_fence_in_a_records_prose_survives_a_formatter(tmp_path, find_tool, formatter):
    project = Project(str(tmp_path))
    fence = "```sh\n" + "".join(f"rm *_{n}_ *.tmp\n" for n in range(8)) + "```"
    written = writer.add(project, "decision", "Tidy", {"why": ["w"]}, body=f"Run:\n\n{fence}")
    assert written.body == f"Run:\n\n{fence}"
    program, *options = formatter
    subprocess.run([find_tool(program), *options, "DOCS/DECISIONS.md"], cwd=tmp_path, check=True)
    project.reload()
    assert fence in store.load(project).get("DEC-001").body


def test_skills_that_mdformat_has_ruined_are_named(project, find_tool):
    skills = project.git("ls-files", "*/SKILL.md").split()
    subprocess.run([find_tool("mdformat"), *skills], cwd=project.root, check=True)
    assert project.run("check", code=1).stdout.count("front matter") == len(skills)
