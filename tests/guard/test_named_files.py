"""What a shell line would do to a protected file is judged before it runs."""

import ntpath
import sys
import types

import pytest

from support.guard import shell
from throughline.base import files
from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import examples
from throughline.rules.index import RuleIndex
from throughline.shell import programs


@pytest.fixture
def stocked(project):
    for path in ("data/a.csv", "vendor/v.js", "web/gen/api.ts", "web/yarn.lock", "src/a.py"):
        project.write(path, "KEY\n")
    project.write("keys/a.pem", "KEY\n")
    project.write(".gitignore", "data/\n.env\nbuild/\nnode_modules/\n")
    project.commit()
    project.write(".env", "KEY=1\n")
    project.write("build/out.js", "")
    project.write("node_modules/a/yarn.lock", "")
    return project


def misjudged(project, fields, denied, passing):
    rules = RuleIndex(Project(str(project.root)), [unsaved("decision", fields, "A rule")])
    lines = [*denied, *passing]
    return [one for one in lines if bool(examples.broken_by_line(rules, one)) != (one in denied)]


def test_a_protected_path_is_neither_written_nor_moved_nor_removed(stocked):
    fields = {"forbid path": ["data/**, vendor/**, web/gen/**, *.lock, !vendor/NOTES.md"]}
    denied = ["rm -rf data", "rm -rf ./data/", "rm -rf d*", "rm -rf {build,data}", "rm -rf ."]
    denied += ['rm -r "$PWD/data"', "D=data; rm -rf ${D}", "mv data old", "mv web site"]
    denied += [
        "cd web && rm -r gen",
        "git rm -r vendor",
        "git -C web mv gen made",
        "git clean -xfd",
    ]
    denied += ["find data -name '*.csv' -delete", "echo x >> vendor/v.js", "cp src/a.py vendor"]
    denied += ["sed -i s/a/b/ vendor/*.js", "make | tee data/log", "(cd src); rm web/yarn.lock"]
    denied += [
        "rsync -a src/ data/",
        "pwsh -c 'Remove-Item -Recurse data'",
        "cmd /c del data/a.csv",
    ]
    denied += ["rm -rf */gen", "mv -t /tmp data", "npx rimraf web", "curl -o vendor/v.js a"]
    denied += ['for f in data/*; do rm "$f"; done', "find data -type f | xargs rm -f"]
    passing = [
        'for f in data/*; do cp "$f" /tmp; done',
        "find . -name '*.pyc' | xargs rm",
        "find data | xargs wc -l",
        "cp -t /tmp vendor/v.js",
        "rm -rf build src",
        "cp vendor/v.js v.js",
        "cp web/yarn.lock old.txt",
    ]
    passing += ["rm -rf node_modules", "rm .git/index.lock"]
    passing += ["cp src/a.py web", "mv src/a.py web/", "cat data/a.csv > out.csv", "git clean -fd"]
    passing += ["git clean -xfd build", "git clean -nx", "find . -name '*.pyc' -delete"]
    passing += ["git rm --cached vendor/v.js", "git checkout vendor", "rm vendor/NOTES.md"]
    passing += ["rm -rf /tmp/data", "mkdir -p data/new", "echo 'rm -rf data'", "rm -rf $OUT/data"]
    assert misjudged(stocked, fields, denied, passing) == []


def test_a_folder_is_protected_where_its_files_are_yet_to_come(project):
    fields = {"forbid path": ["data/raw/**"], "forbid read": ["keys/**"]}
    assert misjudged(project, fields, ["rm -rf data"], ["rm -rf build", "grep -r a ."]) == []


def test_a_search_of_a_folder_is_denied_if_it_would_print_a_forbidden_file(stocked):
    denied = ["grep -r KEY .", "grep -rn KEY", "cd src && grep -R KEY ..", "rg -uu KEY"]
    denied += ["grep -r --include='.e*' KEY .", "type .env", "cat $ROOT/.env"]
    passing = ["grep -r KEY src", "grep -rl KEY .", "grep -r KEY . --exclude=.env", "rg KEY"]
    passing += [
        "grep -rn KEY --include='*.py' .",
        "rg --hidden KEY",
        "git grep KEY",
        "ls | grep -i a",
    ]
    passing += ["grep -rn 'total(' .", "grep -r 'a|KEY' .", "grep -rF K.Y ."]
    denied += [r"grep -r 'a\|KEY' .", "grep -rE 'a|KEY' .", "rg -g .env KEY", "grep -r '' ."]
    passing += ["grep -r key .", "grep -rw KE ."]
    denied += ["grep -ri key .", "rg -uu --smart-case key"]
    assert misjudged(stocked, {"forbid read": [".env"]}, denied, passing) == []
    passing = [
        "rg KEY -g '!*.pem'",
        "rg -t py KEY",
        "grep -r KEY . --exclude-dir keys",
        "ls | rg a",
    ]
    assert misjudged(stocked, {"forbid read": ["*.pem"]}, ["rg KEY", "git grep KEY"], passing) == []


def test_the_hooks_and_try_agree_and_say_that_nothing_ran(stocked, session):
    stocked.decide("Keep the data", "--forbid-path", "data/**")
    assert "Nothing in this line ran" in session.before_shell("make && rm -rf data").denial
    assert "changing data" in stocked.run("try", "--", "rm", "-rf", "data", code=1).stdout


def test_a_rule_holds_in_every_worktree_and_in_no_other_repository(stocked, session):
    stocked.decide("Frozen", "--forbid-path", "vendor/**", "--forbid-command", "npm install")
    stocked.commit()
    stocked.git("worktree", "add", "-q", ".worktrees/f")
    beside, other = stocked.worktree("side").root, stocked.clone("other").root
    for root, holds in ((stocked.root / ".worktrees/f", True), (beside, True), (other, False)):
        assert bool(session.before_edit(str(root / "vendor/a.js"), "x").denial) == holds
        assert bool(session.before_shell(f"cd {root} && rm -r vendor").denial) == holds
        assert bool(session.before_shell(f"cd {root} && npm install").denial) == holds


def test_letter_case_counts_only_where_the_file_system_minds_it(stocked, monkeypatch):
    fields = {"forbid read": [".env"], "forbid path": ["vendor/**"]}
    lines = ["cat .ENV", "echo x > Vendor/x"]
    monkeypatch.setattr(sys, "platform", "linux")
    assert misjudged(stocked, fields, [], lines) == []
    monkeypatch.setattr(sys, "platform", "darwin")
    assert misjudged(stocked, fields, lines, []) == []


def test_on_windows_a_git_bash_path_is_the_drives_own(monkeypatch):
    for module in (programs, files):
        monkeypatch.setattr(module, "os", types.SimpleNamespace(name="nt", path=ntpath))
    line = programs.locate(programs.calls("cd /c/shop && cd web && git commit"), "D:\\work")
    assert [call.folder for call in line] == ["D:\\work", "C:\\shop", "C:\\shop\\web"]


def test_an_agent_is_not_held_to_see_a_rule_that_it_has_just_written(stocked, session):
    stocked.decide("Old")
    session.start()
    session.prompt("Go.")
    shell(session, "python3 .agents/throughline add decision New --why x --affects src/a.py")
    shell(session, "python3 .agents/throughline set DEC-002 --supersedes DEC-001")
    assert not session.before_edit("src/a.py", "one", "KEY").raw
    typed = stocked.read("DOCS/DECISIONS.md") + "\n## DEC-003 - Typed\n- Affects: web/**\n"
    session.edit("DOCS/DECISIONS.md", typed)
    assert not session.before_edit("web/a.py", "one").denial
