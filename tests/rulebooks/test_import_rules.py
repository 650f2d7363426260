"""`import rules`, from the files that it finds to the real clients."""

import os
import re

import pytest

from support.copies import commit, installer, run, write
from support.project import Project

RULEBOOK = """# Shop

- Never run `git stash`.
- Run `sh lint.sh` before committing.
- Never use `Math.random()` in the simulation.
"""


def sources(project):
    rules = project.json("list", "rule")
    return sorted(rule["fields"]["imported from"][0] for rule in rules)


def test_a_preview_changes_nothing_and_a_second_run_adds_nothing(project):
    project.write(".claude/CLAUDE.md", RULEBOOK)
    project.commit()
    shown = project.run("import", "rules").stdout
    assert ".claude/CLAUDE.md:3  Never run `git stash`\n    forbids `git stash`" in shown
    assert (
        "# Shop\n.claude/CLAUDE.md:5  Never use `Math.random()`" in shown.partition("rules too")[2]
    )
    assert "AGENTS.md" not in shown and project.git("status", "--porcelain") == ""

    assert project.json("import", "rules", "--apply")["new"] == 2
    assert sources(project) == [".claude/CLAUDE.md:3", ".claude/CLAUDE.md:4"]
    assert project.git("status", "--porcelain") == "M DOCS/DECISIONS.md"
    session = project.session()
    assert "git stash" not in session.start().context
    assert ".claude/CLAUDE.md:3" in session.before_shell("git stash").denial
    project.run("check")

    project.run("set", "DEC-001", "--status", "retired")
    project.run("set", "DEC-002", "--before", "push")
    project.commit()
    assert project.json("import", "rules", "--apply")["new"] == 0
    assert project.git("status", "--porcelain") == ""


def test_the_records_follow_the_rulebook(project):
    project.write(".claude/CLAUDE.md", RULEBOOK)
    project.run("import", "rules", "--apply")
    project.write(
        ".claude/CLAUDE.md", "Hello.\n\n" + RULEBOOK.replace("- Never run", "* **Never**\n  run")
    )
    project.run("check")
    project.run("check", "--fix")
    assert sources(project) == [".claude/CLAUDE.md:5", ".claude/CLAUDE.md:7"]

    project.write(
        ".claude/CLAUDE.md", RULEBOOK.replace("Never run", "Do not run").replace("sh lint", "sh ci")
    )
    said = project.run("check", code=1).stdout
    assert (
        "DEC-001 came from .claude/CLAUDE.md:5" in said
        and "DEC-002 came from .claude/CLAUDE.md:7" in said
    )
    done = project.json("import", "rules", "--apply")
    assert [rule["id"] for rule in done["rules"]] == ["DEC-001", "DEC-003"]
    assert done["retired"] == ["DEC-002"]
    project.run("check")

    (project.root / ".claude/CLAUDE.md").unlink()
    assert sorted(project.json("import", "rules", "--apply")["retired"]) == ["DEC-001", "DEC-003"]
    project.write(".claude/CLAUDE.md", RULEBOOK)
    assert project.json("import", "rules")["new"] == 2


def test_a_line_that_the_agent_compiled_is_tied_to_its_record(project):
    project.write(".claude/CLAUDE.md", RULEBOOK)
    project.write("sim/a.js", "")
    fields = ("--forbid-text", "Math.random(", "--affects", "sim/**")
    project.run("add", "decision", "Seeded only", "--imported-from", ".claude/CLAUDE.md:5", *fields)
    assert project.json("import", "rules", "--apply")["unclear"] == []
    project.write(".claude/CLAUDE.md", RULEBOOK.replace("simulation", "shop"))
    assert "DEC-001 came from .claude/CLAUDE.md:5" in project.run("check", code=1).stdout


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")
def test_every_rulebook_is_found_and_each_rule_is_read_once(project):
    names = [
        ".cursorrules",
        ".cursor/rules/deep/a.mdc",
        ".claude/rules/a.md",
        ".claude/claude.md",
        ".github/copilot-instructions.md",
        ".github/instructions/a.instructions.md",
        "web/AGENTS.md",
        "notes/linked.md",
    ]
    for number, name in enumerate(names):
        project.write(name, f"Never edit `src/file{number}.py`.\n")
    project.write(".cursor/rules/copy.mdc", project.read(".cursorrules").encode("utf-8-sig"))
    project.append("CLAUDE.md", "\n@notes/linked.md\n")
    project.append("AGENTS.md", "- Never use `sudo`.\n")
    (project.root / "web/CLAUDE.md").symlink_to("AGENTS.md")
    (project.scratch / "theirs.md").write_text("Never use `npm`.\n")
    (project.root / "GEMINI.md").symlink_to(project.scratch / "theirs.md")
    project.write("docs/agents.md", "Never use `yarn`.\n")
    project.write(".gitignore", "build/\n")
    project.write("build/AGENTS.md", "Never edit `a.py`.\n")

    found = project.json("import", "rules")
    lines = found["rules"] + found["unclear"]
    assert sorted(line["path"] for line in lines) == sorted([*names, "AGENTS.md"])
    assert "web/CLAUDE.md" not in found["files"]
    assert found["skipped"] == ["GEMINI.md is outside the project. Copy it in to import it."]
    (named,) = project.json("import", "rules", "AGENTS.md", cwd=project.root / "web")["unclear"]
    assert found["unclear"] == [named] and named["scope"] == ["web/**"]


def test_our_own_agreement_gives_no_rules(project):
    project.write("AGENTS.md", project.read("AGENTS.md").replace("\n", "\r\n").encode())
    found = project.json("import", "rules")
    assert "AGENTS.md" in found["files"]
    assert found["rules"] == [] and found["unclear"] == []
    project.append("AGENTS.md", "- No `eval` in the parser.\n")
    assert len(project.json("import", "rules")["unclear"]) == 1


def test_bad_input_is_refused_and_nothing_is_recorded(project):
    project.write("big.md", "word " * 40_001)
    project.write("binary.md", b"\x89PNG\0")
    project.write("wide.md", RULEBOOK.encode("utf-16"))
    project.write("many.md", "".join(f"- Never run `make a{n}`\n" for n in range(501)))
    for name, reason in {
        "big.md": "limit of 200,000 bytes",
        "binary.md": "is not UTF-8 text",
        "wide.md": "Save it as UTF-8",
        "many.md": "limit of 500",
        "DOCS": "is not a file",
        "absent.md": "does not exist",
    }.items():
        assert reason in project.run("import", "rules", name, "--apply", code=1).stderr
    assert sources(project) == []


def test_formatters_leave_the_rules_and_the_guides_working(project, find_tool):
    project.write(
        ".claude/CLAUDE.md", RULEBOOK + "* Never edit `src/**/*.py` - it is\n __made__\n* No `x`\n"
    )
    project.write("src/a.py", "")
    project.run("import", "rules", "--apply")
    before = project.json("import", "rules")
    skills = [f".agents/skills/{name}/SKILL.md" for name in ("handoff", "import-rules", "rollback")]
    written = {skill: project.read(skill) for skill in skills}
    pages = ["AGENTS.md", ".claude/CLAUDE.md", "DOCS/DECISIONS.md", *skills]
    for tool, *options in (["prettier", "--write"], ["mdformat"]):
        assert run(find_tool(tool), *options, *pages, cwd=project.root).returncode == 0
        after = project.json("import", "rules")
        assert (after["new"], after["retired"]) == (0, [])
        assert len(after["unclear"]) == len(before["unclear"])
        for skill, text in written.items():
            front_matter = text.split("---")[1]
            commands = re.findall(r"(?m)python3 [^`\n]+|`[^`\n]+`", text)
            assert commands and all(each in project.read(skill) for each in commands)
            # mdformat keeps front matter only with its plugin for that.
            assert tool == "mdformat" or front_matter in project.read(skill)
    project.run("try", "--path", "src/a/b.py", "--text", "print(1)", code=1)


@pytest.fixture(scope="session")
def initialised(template, once):
    def fill(root):
        commit(write(root, {"AGENTS.md": RULEBOOK, "lint.sh": "exit 0\n"}))
        answers = ["--defaults", "--data", "agent=both"]
        done = installer(template, "init", root, *answers, "--import-rules")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Found 2 rules in AGENTS.md" in done.stdout
        commit(root)

    return once("initialised-with-rulebook", fill)


def test_a_real_client_is_held_to_the_rulebook_with_no_add(initialised, client, request, tmp_path):
    real = request.getfixturevalue(f"real_{client}")
    project = Project(initialised, tmp_path).clone("shop")
    project.append("lint.sh", "# changed\n")
    committing = "git -c user.name=T -c user.email=t@example.invalid commit -qam"
    lines = ["git stash", f"{committing} Early", "sh lint.sh", f"{committing} Linted"]
    if client == "claude":
        script = [*(real.ToolCall("Bash", {"command": line}) for line in lines), "Committed."]
        done = real.run_session(project.root, ["Go."], script)
        seen = [done.seen(at) for at in range(len(script))]
    else:
        script = [*map(real.Shell, lines), real.Say("Committed.")]
        # Its sandbox would keep the test repository's git folder read-only.
        config = f'sandbox_workspace_write.writable_roots = ["{project.root}/.git"]'
        done = real.run_session(project.root, ["Go."], script, config=config)
        seen = [str(sent.body["input"]) for sent in done.requests]
    assert "AGENTS.md:3" not in seen[0] and "AGENTS.md:3" in seen[1]
    assert "AGENTS.md:4" not in seen[1] and "AGENTS.md:4" in seen[2]
    assert project.git("stash", "list") == "" and project.errors == ""
    history = project.git("log", "--format=%s").split("\n")
    assert history[0] == "Linted" and "Early" not in history
