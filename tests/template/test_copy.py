"""What `copier copy` makes."""

import re
import shutil
import sys
import time

import pytest
import yaml

from support.copies import (
    AGREEMENT,
    USER_OWNED,
    check,
    clone,
    commit,
    contents,
    copy,
    installer,
    load,
    read,
    run,
    source_without,
    succeed,
    vendored_source,
    write,
)
from support.project import REPO, git
from throughline.project.project import UNTRACKED

GUIDES = [
    *("ANTI_DRIFT_PROTOCOL.md", "CHANGE_POLICY.md", "CHANGE_RECORD_TEMPLATE.md", "GIT_RUNBOOK.md"),
    *("HANDOVER_RUNBOOK.md", "STARTUP_MESSAGE.md", "BOOTSTRAP_PROMPT.md"),
]
TINY = ["INDEX.md", "CURRENT_STATE.md", "DECISIONS.md", ".gitignore", ".gitattributes"]
TINY += [".prettierrc", ".markdownlint.yaml"]
SKILLS = [path.parent.name for path in REPO.glob("template/*skills*/*/SKILL.md.jinja")]
EVENTS = {
    *("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
    *("Stop", "SessionEnd"),
}


def expected_files(agent, tier):
    memory = TINY + (GUIDES + USER_OWNED) * (tier == "standard")
    names = {".copier-answers.yml", *(f"DOCS/{name}" for name in memory)}
    skills = [f"skills/{name}/SKILL.md" for name in SKILLS] * (tier == "standard")
    if agent != "codex":
        names |= {"CLAUDE.md", ".claude/settings.json", *(f".claude/{s}" for s in skills)}
    if agent != "claude":
        names |= {"AGENTS.md", ".codex/hooks.json", *(f".agents/{s}" for s in skills)}
    return names | ({"START_HERE.md"} if tier == "standard" else set())


@pytest.mark.parametrize("tier", ["standard", "tiny"])
@pytest.mark.parametrize("agent", ["claude", "codex", "both"])
def test_every_variant_has_exactly_its_files_and_passes_check(copie, template, agent, tier):
    result = copie.copy({"agent": agent, "tier": tier}, template_dir=template)
    assert result.exception is None
    project = result.project_dir

    files = contents(project)
    own = {name: text for name, text in files.items() if "throughline/" not in name}
    assert set(own) == expected_files(agent, tier)
    assert all(any(path.iterdir()) for path in project.rglob("*") if path.is_dir())
    for name, text in own.items():
        assert not re.search(rb"\{![=%#]|[ \t]\n|\n\n\n|\n\n\Z|[^\n]\Z|\A\n", text), name
        assert name == ".copier-answers.yml" or str(project.parent).encode() not in text
        for link in re.findall(r"\]\(([^)]+)\)", text.decode()) if name.endswith(".md") else []:
            assert (project / name).with_name(link).exists(), (name, link)

    rulebook = read(project / ("CLAUDE.md" if agent == "claude" else "AGENTS.md"))
    assert AGREEMENT in rulebook and len(rulebook.splitlines()) < 100
    # People append their own lines. If the line above those changed, their update would conflict.
    assert rulebook.endswith("\n  `--apply` only when they agree.\n")
    if agent == "both":
        assert read(project / "CLAUDE.md").split("\n")[0] == "@AGENTS.md"
    if agent != "codex":
        assert set(load(project / ".claude/settings.json")["hooks"]) == {
            *EVENTS,
            "PostToolUseFailure",
        }
    if agent != "claude":
        assert set(load(project / ".codex/hooks.json")["hooks"]) == EVENTS
    assert check(project).returncode == 0, check(project).stdout


def test_copy_needs_no_trust_warns_of_nothing_and_records_an_absolute_source(template, tmp_path):
    source = clone(template, tmp_path / "source")
    git(source, "tag", "v1.0.0")
    result = run(sys.executable, "-m", "copier", "copy", "--defaults", ".", "../shop", cwd=source)

    assert result.returncode == 0
    assert not re.search("warn(?!_of_)|trust|no git tags", result.stderr, re.I)
    assert yaml.safe_load(read(tmp_path / "shop/.copier-answers.yml")) == {
        "_commit": "v1.0.0",
        "_src_path": str(source.resolve()),
        **{"project_name": "shop", "owner": "", "goal": "", "agent": "claude"},
        **{"clients": ["claude"], "adr_folders": ""},
        **{"memory_dir": "DOCS", "tier": "standard", "reminders": "smart", "enforcement": "block"},
        **{"transcript": "private", "record_layout": "ledger", "github_workflow": False},
        **{"graphify": False, "created": time.strftime("%Y-%m-%d")},
        **{"own_files": [], "rendered": ["claude", "standard"], "merge_settings": True},
    }


def test_vendored_code_is_byte_identical_and_lacks_only_unused_clients(template, tmp_path):
    source = tmp_path / "source [1]"
    shutil.copytree(template, source, ignore=shutil.ignore_patterns(".git"))
    awkward = 'f"{{x}}" {% raw %}\n  {# note #} {{ 用户 }}\t \n\n\n[[% (( ${a} no final newline'
    code = source / "hooks_src/throughline"
    write(code, {"a/b/asset.html": awkward, "empty.txt": "", "a/__pycache__/m.pyc": "\0"})

    project = copy(source, tmp_path / "project")

    assert not list(project.rglob("*.pyc"))
    assert vendored_source(project) == source_without(source, "codex", "gemini", "opencode")
    installer(source, "init", tmp_path / "installed")
    by_copier, by_installer = (
        contents(root / ".agents/throughline") | {"settings.json": ""}
        for root in (project, tmp_path / "installed")
    )
    assert by_installer == by_copier


def test_template_file_names_are_valid_on_windows(template):
    names = [path.name for path in (template / "template").rglob("*")]
    assert names and not [name for name in names if re.search(r'[<>:"|?*\\]|[ .]$', name)]


def test_answers_with_quotes_backslashes_and_other_scripts_render_as_typed(template, tmp_path):
    answers = {
        "project_name": 'Zoë\'s "shop" \\n {{ owner }} {!= 1 =!} 商店',
        "owner": "O'Neil: <ops> & Ко #1",
        "goal": 'Sell C:\\new "things" 😀 for $5 {% raw %}',
        "memory_dir": "my notes/mémoire",
        "created": "2024-02-29",
        "enforcement": "off",
        "transcript": "off",
    }
    project = copy(template, tmp_path / "it's [a] $dir", **answers)

    settings = load(project / ".agents/throughline/settings.json")
    recorded = yaml.safe_load(read(project / ".copier-answers.yml"))
    assert {name: recorded[name] for name in answers} == answers
    assert {name: settings.get(name, answers["goal"]) for name in answers} == answers
    for name in ("project_name", "owner", "created", "memory_dir"):
        assert answers[name] in read(project / "CLAUDE.md")
    assert f"## ROOT goal\n\n{answers['goal']}\n" in read(
        project / "my notes/mémoire/CURRENT_STATE.md"
    )
    assert check(project).returncode == 0, check(project).stdout


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("project_name", " ", "name"),
        ("goal", "One.\n## Two", "one line"),
        ("agent", "cursor", "claude"),
        ("clients", ["claude", "vim"], "opencode"),
        ("clients", [], "at least one"),
        ("created", "25/12/2026", "YYYY-MM-DD"),
        ("memory_dir", ".git/memory", "may not write"),
        *(("memory_dir", bad, "inside the project") for bad in ("../x", "/x", "", ".", "C:\\x")),
    ],
)
def test_bad_answer_is_refused_before_anything_is_written(template, tmp_path, name, value, hint):
    with pytest.raises(ValueError, match=hint):
        copy(template, tmp_path / "project", **{name: value})
    assert not (tmp_path / "project").exists()


@pytest.fixture(scope="module")
def with_options(template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    return commit(copy(template, folder, agent="both", graphify=True, github_workflow=True))


def test_graphify_is_in_the_rulebook_with_its_set_up(with_options):
    assert "Ask Graphify's map where code lives" in read(with_options / "AGENTS.md")
    assert (
        "uv tool install graphifyy\ngraphify install\ngraphify install --platform codex\n"
        "graphify .\ngraphify hook install\n```\n\nCommit `graphify-out/`, except its `cost.json`"
    ) in read(with_options / "START_HERE.md")


def test_the_workflows_steps_pass_and_put_a_new_rule_in_the_summary(
    with_options, project, find_tool, tmp_path
):
    workflow = yaml.safe_load(read(with_options / ".github/workflows/throughline.yml"))
    summary = tmp_path / "summary.md"
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    project.decide("Leave vendor alone", "--forbid-path", "vendor/**")
    project.commit()
    project.git("checkout", "-b", "request")
    project.decide("pnpm only", "--forbid-command", "npm install")
    project.commit()
    # What the base has gained since the request was opened is not the request's doing.
    project.git("checkout", "-")
    commit(write(project.root, {"vendor/a.js": ""}))
    project.git("merge", "--no-edit", "request")
    for step in workflow["jobs"]["check"]["steps"][1:]:
        succeed(find_tool("bash"), "-ec", step["run"], cwd=project.root, env=env)
    assert "pnpm only" in read(summary)


def test_private_and_derived_files_never_show_in_git(with_options):
    names = ["_raw/user_messages.txt", ".cache/x", "decision_tree.txt", "decision_tree/msg_1.svg"]
    names += ["GOAL_STATUS.md", "GRAPH.md", "CATALOG.md", "report.html", "facts/.a.md.1.tmp"]
    names += [name.replace("*", "x") + "a" * name.endswith("/") for name in UNTRACKED]
    write(with_options / "DOCS", dict.fromkeys(names, "private"))
    write(with_options, {".agents/throughline/base/__pycache__/x.pyc": ""})
    assert git(with_options, "status", "--porcelain") == ""


def test_every_command_that_the_documents_spell_out_exists(with_options, project):
    permitted = load(with_options / ".claude/settings.json")["permissions"]["allow"]
    verbs = {rule.split()[2] for rule in permitted} | {"run", "allow", "forget", "rollback"}
    text = "".join(read(path) for path in with_options.rglob("*.md"))
    flags = {verb: set() for verb in verbs}
    for verb, rest in re.findall(r"(?m)(?:`|throughline )([a-z]+) ([^`\n]*)", text):
        if verb in verbs:
            flags[verb] |= set(re.findall(r"--[a-z-]+", rest))
    assert "--forbid-command" in flags["add"]
    for verb in verbs:
        manual = project.run(verb, "--help").stdout
        assert not [flag for flag in {"--json", *flags[verb]} if flag not in manual], verb
