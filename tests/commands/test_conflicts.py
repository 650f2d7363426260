"""A ledger or a plan conflicts in the open, and `check --fix` resolves it by record or item."""

import random

import pytest

from support.project import git
from throughline.project.project import Project
from throughline.records import conflicts, store, writer

LEDGER = "DOCS/DECISIONS.md"
#: Lines that records share, of which git keeps one copy where two additions meet.
SHARED = {"chosen": ["pnpm"], "rejected": ["npm", "yarn", "bun"], "forbid command": ["npm i"]}


class History:
    """A repository, and beside it what each record should say: a value by (title, field)."""

    def __init__(self, root, seed):
        self.root, self.random, self.count = root, random.Random(seed), 0
        git(root, "init", "-qb", "main")
        git(root, "config", "merge.conflictStyle", self.random.choice(["merge", "diff3"]))
        (root / "DOCS").mkdir()
        (root / ".gitignore").write_text(".cache/\n")
        (root / LEDGER).write_text("# Decisions\n")

    def rules(self):
        return store.load(Project(str(self.root))).rules()

    def said(self):
        fields = ("why", "tags", "instead", *SHARED)
        return {
            (r.title, name): r.all(name) for r in self.rules() for name in fields if r.all(name)
        }

    def commit(self):
        """Add, type or change a record. Gives the commit, and what was said before and after."""
        before, project, pick = self.said(), Project(str(self.root)), self.random
        self.count += 1
        title, how = f"Rule {self.count}", pick.choice(["add", "add", "type", "type", "set"])
        fields = {
            "why": [pick.choice(["w", title])],
            **dict(list(SHARED.items())[pick.randrange(3) :]),
        }
        if how == "set" and before:
            record = pick.choice(store.load(project).rules())
            writer.update(project, record, {pick.choice(["tags", "instead"]): [title]})
        elif how == "add":
            # Few ids, so that they clash as they do between clones.
            name = f"DEC-{pick.randrange(1, 30):03}"
            writer.add(project, "decision", title, fields, pick.choice(["", "a\nb\nc\nd"]), name)
        else:
            lines = [f"- {name.capitalize()}: {one}\n" for name in fields for one in fields[name]]
            with (self.root / LEDGER).open("a") as ledger:
                ledger.write(f"\n## DEC-{self.count + 100} - {title}\n\n{''.join(lines)}")
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", title)
        return git(self.root, "rev-parse", "HEAD"), before, self.said()

    def apply(self, base, ours, theirs):
        """Fix what git has left, and hold the result to the merge of these. None if it is shown."""
        keys = {*ours, *theirs}
        merged = {k: (theirs if ours.get(k) == base.get(k) else ours).get(k) for k in keys}
        merged = {key: value for key, value in merged.items() if value}
        gone = {title for title, name in base if name == "why" and (title, name) not in merged}
        both_changed = [
            k for k in keys if base.get(k) != ours.get(k) != theirs.get(k) != base.get(k)
        ]
        changed_and_gone = [k for k in keys if k[0] in gone and k not in base]
        changed_and_gone += [k for k in merged if k[0] in gone or (k[0], "why") not in merged]
        blocking = {rule.title for rule in self.rules() if rule.all("forbid command") == ["npm i"]}
        assert blocking >= {title for title, name in merged if name == "forbid command"}
        conflicts.resolve(Project(str(self.root)))
        if git(self.root, "ls-files", "--unmerged"):
            assert "<<<<<<< " in (self.root / LEDGER).read_text()
            assert both_changed or changed_and_gone or gone
            return None
        assert self.said() == merged and not both_changed
        return merged


@pytest.mark.parametrize("seed", range(3, 8))
@pytest.mark.parametrize("how", ["merge", "rebase", "revert", "cherry-pick"])
def test_each_record_is_whole_or_the_conflict_is_shown(tmp_path, how, seed):
    history = History(tmp_path, f"{how} {seed}")
    _, _, base = [history.commit() for _ in range(2)][-1]
    git(tmp_path, "switch", "-qc", "side")
    side = [history.commit() for _ in range(3)]
    if how != "revert":
        git(tmp_path, "switch", "-q", "main")
    _, _, said = [history.commit() for _ in range(2)][-1]
    commit, before, after = history.random.choice(side)
    command, changes = {
        "merge": (("merge", "--no-edit", "side"), [(base, side[-1][2])]),
        "revert": (("revert", "--no-edit", commit), [(after, before)]),
        "cherry-pick": (("cherry-pick", commit), [(before, after)]),
        "rebase": (("rebase", "--exec", "false", "main", "side"), [each[1:] for each in side]),
    }[how]
    git(tmp_path, *command, check=False)
    for before, after in changes:
        was_conflicted = git(tmp_path, "ls-files", "--unmerged")
        said = history.apply(before, said, after)
        if said is None or how != "rebase":
            return
        # The rebase stops at the conflict, and again at the `false` that follows each commit.
        for _ in range(2 if was_conflicted else 1):
            git(tmp_path, "-c", "core.editor=true", "rebase", "--continue", check=False)


def diverge(project, ours, theirs):
    """Make each change in a clone of its own, and pull."""
    project.commit()
    other = project.clone("theirs")
    for clone, change in ((project, ours), (other, theirs)):
        change(clone)
        clone.commit()
    project.git("pull", "--no-rebase", other.root, "main", check=False)


def ban(tool):
    return lambda clone: clone.decide(f"No {tool}", "--forbid-command", tool, "--forbid-text", "x")


def test_the_rules_of_both_sides_hold_until_fix_resolves_and_stages_the_ledger(project, session):
    diverge(project, ban("npm"), ban("yarn"))
    assert "check --fix" in project.run("check", code=1).stdout
    assert session.before_shell("npm i").denial and session.before_shell("yarn").denial
    assert "check --fix" in project.run("set", "No npm", "--tags", "js", code=1).stderr
    project.decide("Recorded meanwhile")
    project.run("check", "--fix")
    assert project.git("status", "--porcelain") == f"M  {LEDGER}"
    rules = {rule["title"]: rule for rule in project.json("list")}
    assert len(rules) == len({rule["id"] for rule in rules.values()}) == 3
    assert rules["No npm"]["fields"]["forbid text"] == rules["No yarn"]["fields"]["forbid text"]


def test_markers_that_were_committed_are_resolved_too(project):
    diverge(project, ban("npm"), ban("yarn"))
    project.commit()
    project.run("check", "--fix")
    assert [rule["fields"]["forbid text"] for rule in project.json("list")] == [["x"], ["x"]]
    assert "<<<<<<<" not in project.read(LEDGER)


def test_a_reverted_rule_stops_blocking(project, session):
    ban("npm")(project)
    first = project.commit()
    ban("yarn")(project)
    project.commit()
    project.git("revert", "--no-edit", first, check=False)
    project.run("check", "--fix")
    assert not session.before_shell("npm i").denial and session.before_shell("yarn").denial


def test_two_statuses_are_left_for_the_user_to_choose_between(project, session):
    project.decide("No npm", "--forbid-command", "npm", "--status", "proposed")
    diverge(
        project,
        lambda clone: clone.run("set", "DEC-001", "--status", "rejected"),
        lambda clone: clone.run("set", "DEC-001", "--status", "active"),
    )
    for _ in range(2):
        assert "choose" in project.run("check", "--fix", code=1).stdout
    assert project.read(LEDGER).count("## DEC-001") == 2 and session.before_shell("npm i").denial


def test_a_plan_is_merged_by_item_and_the_tracker_by_line(project):
    project.run("add", "plan", "Cart", "--body", "Sum\nTax\nPay")

    def work(item, plan):
        def change(clone):
            text = clone.read("DOCS/plans/cart.md").replace(f"[ ] {item}", f"[x] {item}")
            clone.write("DOCS/plans/cart.md", f"{text}- [ ] After {item}\n".replace("\n", "\r\n"))
            clone.run("add", "plan", plan)

        return change

    diverge(project, work("Sum", "Search"), work("Tax", "Login"))
    project.run("check", "--fix")
    items = "- [x] Sum\n- [x] Tax\n- [ ] Pay\n- [ ] After Tax\n- [ ] After Sum\n"
    assert project.read("DOCS/plans/cart.md").endswith(f"\n\n{items}")
    assert project.read("DOCS/BUILD_TRACKER.md").count("](plans/") == 3


def test_a_later_commit_of_a_rebase_supersedes_the_record_that_was_renumbered(project):
    other = project.clone("theirs")
    ban("npm")(other)
    other.commit()
    ban("yarn")(project)
    project.commit()
    project.decide("Yarn is fine", "--supersedes", "DEC-001")
    project.commit()
    project.git("pull", "--rebase", other.root, "main", check=False)
    for _ in range(2):
        project.run("check", "--fix", code=None)
        project.git("-c", "core.editor=true", "rebase", "--continue", check=False)
    assert {rule["title"] for rule in project.json("list")} == {"No npm", "Yarn is fine"}


def test_a_record_never_slips_under_the_other_sides_heading(project):
    project.write(LEDGER, "# Decisions\n\n### DEC-001 - First\n- Why: w\n")
    diverge(
        project,
        lambda clone: clone.append(LEDGER, "\n### DEC-002 - Kept\n- Why: w\n"),
        lambda clone: clone.append(LEDGER, "\n## Rejected\n\n### DEC-003 - No\n- Why: x\n"),
    )
    project.run("check", "--fix", code=None)
    assert {rule["title"] for rule in project.json("list")} == {"First", "Kept"}
