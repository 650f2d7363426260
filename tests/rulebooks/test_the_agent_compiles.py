"""The agent's road: the offer, examples that a rule must get right, and the trial of a new rule."""

import re
import shlex

import pytest

from support.project import REPO

#: Ten lines, each with the flags that an agent gives it and the examples that prove them.
TEN_LINES = {
    "Install with pnpm; npm only confuses the lockfile.": "--forbid-command 'npm install' "
    "--denies 'npm i zod' --allows 'pnpm add zod'",
    "Always pass `--frozen` to `uv run`.": "--forbid-command 'uv run' --unless --frozen "
    "--denies 'uv run pytest' --allows 'uv run --frozen pytest'",
    "Nothing may be installed at `@latest`.": "--forbid-command-pattern @latest "
    "--denies 'pnpm add a@latest' --allows 'pnpm add a@2'",
    "Ask before you tag.": "--ask-command 'git tag' --denies 'git tag v1' --allows 'git log'",
    "No `Math.random()` in the simulation.": "--forbid-text 'Math.random(' --affects 'sim/**' "
    "--denies 'edit:sim/b.js:x = a ? b : Math.random()' --allows 'edit:ui.js:Math.random()'",
    "`gen/` is generated.": "--forbid-edit gen/ --denies edit:gen/a.py --allows 'make gen/a.py'",
    "Keep out of `.env`.": "--forbid-read .env --denies read:.env --allows read:.env.example",
    "Only pull requests change main.": "--protect-branch main "
    "--denies 'git commit -m x' --allows 'git switch -c a && git commit -m x'",
    "After a change to the schema, run `make gen`.": "--require 'make gen' --before done "
    "--affects '*.graphql' --denies done:api.graphql --allows done:README.md",
    "The changelog must follow `sim/`.": "--also-change CHANGELOG.md --affects 'sim/**' "
    "--denies done:sim/a.js --allows done:sim/a.js,CHANGELOG.md",
}
BOOK = ".claude/rules/shop.md"


@pytest.fixture
def shop(project):
    project.write(BOOK, "".join(f"- {line}\n" for line in [*TEN_LINES, "Never guess."]))
    for name in ("sim/a.js", "gen/a.py", "api.graphql"):
        project.write(name, "\n")
    project.commit()
    return project


def one_call():
    groups = [
        f"decision 'Line {number}' --imported-from {BOOK}:{number} {flags}"
        for number, flags in enumerate(TEN_LINES.values(), 1)
    ]
    return "add " + " + ".join(groups)


def imported(project, *flags, line="AGENTS.md:1"):
    return project.json("add", "decision", "A rule", "--imported-from", line, *flags)


def test_a_whole_rulebook_takes_one_call_and_what_is_left_is_skipped_for_good(shop):
    records = shop.json(*shlex.split(one_call()))
    assert [record["status"] for record in records] == ["active"] * 10
    assert [line["text"] for line in shop.json("import", "rules")["unclear"]] == ["Never guess."]
    shop.run("import", "rules", "--skip")
    assert shop.json("import", "rules")["unclear"] == []
    assert "import-rules" not in shop.session().start().context
    assert len(shop.json("import", "rules", BOOK)["unclear"]) == 1
    shop.write(BOOK, shop.read(BOOK).replace("you tag", "you merge"))
    assert f"DEC-004 came from {BOOK}:4" in shop.run("check", code=1).stdout


def test_the_skills_own_example_is_right(project):
    (skill,) = REPO.glob("template/*/import-rules/SKILL.md.jinja")
    example = re.search(r"(?s)```sh\n(.*?)```", skill.read_text("utf-8"))[1]
    assert len(project.json(*shlex.split(example.replace("\\\n", ""))[2:])) == 4


def test_every_wrong_example_is_named_and_nothing_is_recorded(shop):
    call = one_call().replace("'npm i zod'", "'yarn add zod'").replace("edit:ui.js", "edit:sim/c")
    said = shop.run(*shlex.split(call), code=1).stderr
    assert 'Record 1, "Line 1": it does not deny `yarn add zod`' in said
    assert 'Record 5, "Line 5": it denies `edit:sim/c:Math.random()`' in said
    for flags, cause in (
        (["--forbid-command", "npm", "--denies", "npm 'i"], "is no action"),
        (["--forbid-command", "npm", "--denies", "edit:"], "is no action"),
        (["--forbid-command", "npm", "--allows", ""], "is no action"),
        (["--forbid-pattern", "(", "--denies", "edit:a:("], "no regular expression"),
        (["--allows", "ls"], "need a rule"),
    ):
        assert cause in shop.run("add", "decision", "T", "--why", "w", *flags, code=None).stderr
    assert shop.git("status", "--porcelain") == ""


def test_a_rule_that_the_files_break_widely_blocks_only_when_the_user_says_so(project):
    for number in range(12):
        project.write(f"src/{number}.rs", "fn f(a: &str) {}\n")
    project.write("src/old.rs", "a.unwrap()\n")
    assert imported(project, "--forbid-text", ".unwrap()")["status"] == "active"
    flags = ("decision", "T", "--imported-from", "AGENTS.md:1", "--forbid-text", "&str")
    said = project.run("add", *flags, "--status", "active").stdout
    assert "12 of" in said and "src/0.rs" in said and "set DEC-002 --status active" in said
    project.run("try", "--path", "src/a.rs", "--text", "&str")
    assert "DEC-002 is only proposed" in project.run("import", "rules").stdout
    project.run("set", "DEC-002", "--status", "active")
    project.run("try", "--path", "src/a.rs", "--text", "&str", code=1)
    # The user's own rule is never in doubt.
    assert (
        project.json("add", "lesson", "T", "--forbid-text", "&str", "--affects", "*.rs")["status"]
        == "active"
    )


def test_the_log_and_the_commands_seen_are_tried_too(project):
    session = project.session()
    for number in range(5):
        project.write("src/a.py", f"a = {number}\n")
        project.commit(f"Change {number}")
        session.after_shell(f"git stash push -m private{number}")
    for flags, status in {
        ("--require-message", "^feat: "): "proposed",
        ("--forbid-path", "src/**"): "proposed",
        ("--also-change", "NEWS", "--affects", "src/**"): "proposed",
        ("--require-message", "^Change"): "active",
        ("--forbid-edit", "src/**"): "active",
    }.items():
        assert imported(project, *flags)["status"] == status, flags
    project.write(BOOK, "- Never run `git stash`.\n- Never run `git clean`.\n")
    assert "5 of 5 commands (git stash push" in project.run("import", "rules", "--apply").stdout
    assert not session.before_shell("git stash").denial
    assert session.before_shell("git clean -f").denial
    assert "private" not in project.read("DOCS/DECISIONS.md")
    assert project.json("import", "rules")["new"] == 0


def test_a_rule_that_matches_nothing_is_proposed(project):
    project.write(".gitignore", "dist/\n")
    for flags, status in {
        ("--forbid-path", "process.env"): "proposed",
        ("--forbid-text", "any", "--affects", "web/**"): "proposed",
        ("--protect-branch", "master"): "proposed",
        ("--forbid-edit", "dist/**"): "active",
        ("--forbid-read", ".env"): "active",
    }.items():
        assert imported(project, *flags)["status"] == status, flags


def test_a_rule_holds_only_where_its_rulebook_does(project):
    book = ".devcontainer/AGENTS.md"
    project.write(book, "- Never use `npm`.\n- No `latest` tags.\n")
    found = project.json("import", "rules", "--apply")
    assert found["new"] == 0 and found["unclear"][0]["scope"] == [".devcontainer/**"]
    assert imported(project, "--forbid-command", "npm", line=f"{book}:1")["status"] == "proposed"
    imported(project, "--forbid-text", ":latest", line=f"{book}:2")
    project.run("try", "--path", ".devcontainer/Dockerfile", "--text", "a:latest", code=1)
    project.run("try", "--path", "Dockerfile", "--text", "a:latest")


def test_a_step_comes_from_the_projects_own_clients_and_is_due_only_for_code(project):
    project.write("GEMINI.md", "- Run `make test` before every commit.\n")
    project.write(BOOK, "- Run `make lint` before every commit.\n")
    assert "clients loads GEMINI.md" in project.run("import", "rules", "--apply").stdout
    project.commit()
    session, line = project.session(), "git add -A && git commit -m x"
    assert session.before_shell("git commit --allow-empty -m x").denial
    for name in ("plans/a.md", "package.json", ".github/a.txt"):
        project.write(name, "2\n")
    assert not session.before_shell(line).denial
    project.write("src/a.py", "2\n")
    denial = session.before_shell(line).denial
    assert "make lint" in denial and "GEMINI.md" not in denial and "Also" not in denial


def test_one_first_brief_offers_the_skill(project):
    assert "import-rules" not in project.session(name="empty").start().context
    project.append("CLAUDE.md", "\n- No `eval` in the parser.\n")
    assert "import-rules" not in project.run("brief").stdout
    assert "import-rules" not in project.session(name="a", agent="child").start().context
    assert "import-rules" in project.session(name="b").start().context
    project.append("CLAUDE.md", "- No `exec` either.\n")
    assert "import-rules" not in project.session("codex", name="c").start().context


def test_a_real_client_follows_the_skill_and_is_then_held_to_it(shop, client, request):
    real = request.getfixturevalue(f"real_{client}")
    skill = f"{'.claude' if client == 'claude' else '.agents'}/skills/import-rules/SKILL.md"
    verbs = ["import rules --apply", one_call(), "import rules --skip"]
    lines = [f"cat {skill}", *(f"python3 .agents/throughline {verb}" for verb in verbs)]
    lines += ["npm install --offline", "echo 1 > gen/a.py"]
    if client == "claude":
        script = [*(real.ToolCall("Bash", {"command": line}) for line in lines), "Enforced."]
        done = real.run_session(shop.root, ["Enforce my rules."], script)
        seen = [done.seen(at) for at in range(len(script))]
    else:
        script = [*map(real.Shell, lines), real.Say("Enforced.")]
        done = real.run_session(shop.root, ["Enforce my rules."], script)
        seen = [str(sent.body["input"]) for sent in done.requests]
    assert "Offer once" in seen[0] and "--denies" in seen[1] and f"{BOOK}:10 " in seen[2]
    assert "Recorded DEC-010" in seen[3] and "Skipped 1" in seen[4]
    assert "Blocked by DEC-001" in seen[5] and "Blocked by DEC-006" in seen[6]
    assert shop.read("gen/a.py") == "\n" and shop.errors == ""
