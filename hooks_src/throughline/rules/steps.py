"""The steps that rules guard: what a line commits and pushes, and which commands have passed."""

from __future__ import annotations

import os

from ..base import files, git, globs
from ..project.project import Project
from ..session.activity import fingerprint
from ..session.changes import is_in_scope, walk
from ..shell.programs import Call, located, path_from, split
from ..shell.syntax import Vague
from .matching import fulfils

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from .index import Requirement

#: A push with `--all` goes to this.
EVERY_BRANCH = "*"

_GIT_VALUED = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"]
#: The options of each subcommand that take a value.
_VALUED = {
    "commit": "-m -F -C -c -t --message --file --author --date --trailer --fixup --squash",
    "push": "-o --push-option --repo",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "merge": "-m -F -s -X",
    "init": "-b --initial-branch --template",
}
#: These make commits out of other commits, which matters only to a protected branch.
_REPLAYING = ("merge", "cherry-pick", "revert", "am")
_NOT_HAPPENING = ("--help", "-h", "--dry-run", "--abort", "--quit", "--no-commit", "--ff-only")
_MOST_UNPUSHED = "1000"
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/var/folders")


class Step:
    """One call of git: its subcommand, options and operands, and what ran before it in the line."""

    def __init__(self, call: Call, folder: str, earlier: list[tuple[Call, str]]) -> None:
        self.call, self.earlier = call, earlier
        _, words = split(call.args, _GIT_VALUED)
        leading = call.args[: len(call.args) - len(words)]
        for option, value in zip(leading, leading[1:]):
            if option == "-C":
                folder = path_from(folder, value)
        settings = [*call.assigned, *leading]
        names_repository = any(each.startswith(("--git-dir", "GIT_DIR=")) for each in settings)
        #: "" where it cannot be known.
        self.folder = "" if names_repository else folder
        self.name = words[0] if words else ""
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self._read(words[1:], _VALUED.get(self.name, "").split())
        #: The branches that it commits on or pushes to.
        self.branches: list[str] = []

    def _read(self, words: list[str], valued: list[str]) -> None:
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.options.append((word, ""))
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                takes_next = name in valued and not equals
                self.options.append((name, next(rest, "") if takes_next else type(word)(value)))
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in valued:
                        self.options.append((f"-{letter}", type(word)(word[at:]) or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))
            else:
                self.operands.append(word)

    def values(self, *names: str) -> list[str]:
        """The value of each use of one of these options; "" for one that takes none."""
        return [value for name, value in self.options if name in names]

    @property
    def message(self) -> str:
        """A commit's message, as far as the line shows it."""
        if self.name != "commit":
            return ""
        parts = self.values("-m", "--message")
        parts += [self._written_to(name) for name in self.values("-F", "--file")]
        is_whole = any(parts) and not self.values("--fixup", "--squash")
        is_whole = is_whole and not any(isinstance(part, Vague) for part in parts)
        parts += self.values("--trailer")
        if self.values("-s", "--signoff"):
            parts.append("Signed-off-by: Name <name@example.com>")
        text = "\n\n".join(part.strip() for part in parts if part)
        return text if is_whole else Vague(text)

    def _written_to(self, name: str) -> str:
        if name in ("-", "/dev/stdin"):
            return self.call.stdin
        writers = [call for call, _ in self.earlier if name in call.writes]
        return writers[0].stdin if len(writers) == 1 and writers[0].words == ["cat"] else ""

    def earlier_steps(self, *names: str) -> list[Step]:
        """The calls of these subcommands that come before it in the line."""
        steps = [
            Step(call, folder, self.earlier[:at])
            for at, (call, folder) in enumerate(self.earlier)
            if call.name == "git" and not set(names).isdisjoint(call.args)
        ]
        return [step for step in steps if step.name in names]


def steps_in(project: Project, calls: list[Call], cwd: str, branch: str = "") -> list[Step]:
    """The line's commits and pushes in this clone. `branch` stands in for the one checked out."""
    found = []
    switched: dict[str, str] = {}
    pairs = located(calls, cwd)
    for at, (call, folder) in enumerate(pairs):
        if call.name == "gh" and "checkout" in call.args:
            switched[_top(project, folder)] = ""
        if call.name != "git":
            continue
        step = Step(call, folder, pairs[:at])
        top = _top(project, step.folder)
        if not top or step.values(*_NOT_HAPPENING) or _is_in_new_repository(project, step):
            continue
        if (new_branch := _switches_to(step)) is not None:
            switched[top] = new_branch
        elif step.name == "commit" or (step.name in ("push", *_REPLAYING) and _goes_ahead(step)):
            if top not in switched:
                switched[top] = branch or (git.Checkout(top).branch() if project.checkout else "")
            step.branches = _destinations(step, switched[top])
            found.append(step)
    return found


def in_throwaways(project: Project, calls: list[Call], cwd: str) -> list[Call]:
    """The calls of git in a repository that is only an experiment. A push from one is real."""
    pairs = located(calls, cwd)
    steps = [Step(*pair, pairs[:at]) for at, pair in enumerate(pairs) if pair[0].name == "git"]
    return [
        step.call
        for step in steps
        if step.name != "push"
        and not step.values("--global", "--system")
        and (_is_in_new_repository(project, step) or _is_in_temporary_repository(project, step))
    ]


def is_unmet(project: Project, requirement: Requirement, step: Step) -> bool:
    """Whether a commit or a push would go ahead without the command having passed."""
    if step.name not in requirement["before"] or _only_deletes(step):
        return False
    project = project_at(project, step.folder) or project
    patterns = requirement["patterns"]
    if patterns != ["*"] and project.checkout:
        paths = _pushed(project, step) if step.name == "push" else _committed(project, step)
        if not any(globs.covers(patterns, path) for path in paths):
            return False
    guard = step.call.after
    while guard and not _runs_all_of(requirement, guard):
        guard = guard.after
    calls = [call for call, _ in step.earlier]
    since = step.earlier[calls.index(guard) + 1 :] if guard in calls else step.earlier
    places = [path_from(step.folder, name) for name in step.values("-F", "--file")]
    messages = [project.relative(place) for place in places if place]
    if changes_files(project, requirement, since, apart_from=messages):
        return True
    if guard or has_passed(project, requirement):
        return False
    # The file that holds the commit's message may have been written since.
    return not (messages and has_passed(project, requirement, apart_from=messages))


def project_at(project: Project, folder: str) -> Project | None:
    """The project in the worktree that a line has moved to; None if it has left the clone."""
    return Project(project.root, folder) if _top(project, folder) else None


def changes_files(
    project: Project,
    requirement: Requirement,
    calls: list[tuple[Call, str]],
    apart_from: list[str],
) -> bool:
    """Whether one of these calls names a file to write that the required command depends on."""
    written = [
        path
        for path in _written(project, calls)
        if path not in apart_from and is_in_scope(project, requirement["patterns"], path)
    ]
    if not written or not project.checkout:
        return bool(written)
    ignored = git.ask(project.root, "check-ignore", "--", *written).split("\n")
    return not set(written).issubset(ignored)


# Which commands have passed. Each checkout keeps, for each requirement, a mark of the files as they
# were when its command last passed. The mark rests on content alone, so a commit leaves it good.


def has_passed(project: Project, requirement: Requirement, apart_from: Container[str] = ()) -> bool:
    kept = files.read_text(project.path(pass_file(requirement)))
    return bool(kept) and kept == mark_of_files(project, requirement, apart_from)


def note_outcomes(
    project: Project,
    requirements: list[Requirement],
    line: list[Call],
    cwd: str,
    exit_code: int | None,
    output: str,
) -> dict[str, str]:
    """Keep how a line's required commands ended. Return the marks of those that have yet to end."""
    awaited = {}
    calls = located(line, cwd)
    for requirement in requirements:
        for at, (call, folder) in enumerate(calls):
            if not fulfils(requirement["words"], call):
                continue
            where = project_at(project, folder or project.root)
            if not where or changes_files(where, requirement, calls[at + 1 :], []):
                continue
            name, outcome = pass_file(requirement), _outcome(call, line, exit_code, output)
            if outcome is False:
                files.remove(where.path(name))
            elif not _runs_all_of(requirement, call):
                continue
            elif outcome:
                files.write(where.path(name), mark_of_files(where, requirement))
            elif exit_code is None:
                awaited[name] = mark_of_files(where, requirement)
    return awaited


def _outcome(call: Call, line: list[Call], exit_code: int | None, output: str) -> bool | None:
    """A line that ends well and shows no failure is a pass, even if a pipe may have hidden one."""
    from ..proof.verdict import Reading, passed

    outcome = passed(call, line, exit_code, output)
    if outcome is not None or exit_code != 0:
        return outcome
    reading = Reading(output)
    return None if reading.tools is False or reading.has_findings() else True


def _runs_all_of(requirement: Requirement, call: Call) -> bool:
    """`pytest -k one` can show that a required `pytest` fails, but not that it passes."""
    if not fulfils(requirement["words"], call):
        return False
    from ..shell.effects import check_of, covers

    ran, required = check_of(call), check_of(Call(requirement["words"], call, call.powershell))
    return not (ran and required and ran.tests) or covers(ran.scope, required.scope)


def pass_file(requirement: Requirement) -> str:
    return f".cache/passed/{fingerprint(*requirement['words'], '|', *requirement['patterns'])}"


def mark_of_files(
    project: Project, requirement: Requirement, apart_from: Container[str] = ()
) -> str:
    def counts(path: str) -> bool:
        return path not in apart_from and is_in_scope(project, requirement["patterns"], path)

    root = project.root
    if project.checkout:
        ids = git.file_ids(root, counts)
    else:
        paths = filter(counts, walk(project, [""]))
        ids = {path: str(files.state_of([f"{root}/{path}"])) for path in paths}
    return fingerprint(repr(sorted(ids.items())))


# Where a step goes, and what it takes along


def _top(project: Project, folder: str) -> str:
    """The root of the clone's working tree that holds a folder; "" for any other repository."""
    # A folder that the line has yet to make is most likely a new worktree or a new repository.
    if not os.path.isdir(folder):
        return ""
    if not project.checkout:
        return project.root if files.within(os.path.realpath(project.root), folder) else ""
    checkout = git.find_checkout(folder)
    if checkout and os.path.realpath(checkout.common) == os.path.realpath(project.checkout.common):
        return checkout.top
    return ""


def _is_in_new_repository(project: Project, step: Step) -> bool:
    """Whether the line has run `git init` there, or where only the shell knows."""
    for init in step.earlier_steps("init"):
        made = path_from(init.folder, init.operands[0]) if init.operands else init.folder
        if not (made and step.folder):
            return not step.folder
        if made != _top(project, made) and files.within(os.path.realpath(made), step.folder):
            return True
    return False


def _is_in_temporary_repository(project: Project, step: Step) -> bool:
    if not step.folder or _top(project, step.folder) or step.earlier_steps("worktree"):
        return False
    # The project may lie in a temporary folder itself, and its submodules with it.
    if project.relative(step.folder):
        return False
    folders = [*_TEMPORARY_FOLDERS, os.environ.get("TMPDIR"), os.environ.get("TEMP")]
    return any(files.within(os.path.realpath(each), step.folder) for each in folders if each)


def _switches_to(step: Step) -> str | None:
    """The branch that is checked out afterwards, "" if it is not known, and None if it stays."""
    if step.name == "branch" and step.values("-m", "-M", "--move") and step.operands:
        # With two names, the one that is renamed may or may not be checked out.
        return step.operands[0] if len(step.operands) == 1 else ""
    if step.name == "stash" and step.operands[:1] == ["branch"]:
        return "".join(step.operands[1:2])
    if step.name not in ("checkout", "switch"):
        return None
    if created := step.values(*_VALUED[step.name].split()):
        return created[-1]
    if step.values("--detach", "-d"):
        return ""
    if len(step.operands) != 1 or "--" in step.call.args[:-1]:
        return None
    name = step.operands[0]
    is_file = "." in name and os.path.lexists(os.path.join(step.folder, name))
    return None if is_file and step.name == "checkout" else name


def _goes_ahead(step: Step) -> bool:
    # `-n` is a dry run for a push, and for the others leaves the commit out, as `--squash` does.
    return not step.values("-n", "--squash")


def _destinations(step: Step, current: str) -> list[str]:
    if step.name != "push":
        upstreams = (f"/{current}", "@{u}", "@{upstream}", "FETCH_HEAD")
        only_catches_up = step.name == "merge" and all(o.endswith(upstreams) for o in step.operands)
        return [] if only_catches_up else [current]
    if step.values("--all", "--branches", "--mirror"):
        return [EVERY_BRANCH]
    refspecs = step.operands[1:]
    if not refspecs:
        return [] if step.values("--tags") else [current]
    names = [refspec.lstrip("+").rpartition(":")[2] for refspec in refspecs]
    names = [name.removeprefix("refs/").removeprefix("heads/") for name in names]
    return [current if name in ("HEAD", "@") else name for name in names]


def _only_deletes(step: Step) -> bool:
    refspecs = step.operands[1:]
    all_empty = bool(refspecs) and all(refspec.startswith(":") for refspec in refspecs)
    return step.name == "push" and (all_empty or bool(step.values("-d", "--delete")))


def _committed(project: Project, step: Step) -> list[str]:
    """What is staged, with what the line stages."""
    root = project.root
    found = git.rows(root, "diff", "--cached", "--name-only", "--no-renames", "--relative", "-z")
    staging = step.earlier_steps("add", "stage", "rm", "mv")
    if step.values("-a", "--all"):
        found += git.rows(root, "diff", "--name-only", "--no-renames", "--relative", "-z")
        found += _written(project, step.earlier)
    if step.operands:
        staging.append(step)
    if staging:
        named = [pattern for each in staging for pattern in _named(project, each)]
        changed = git.uncommitted(root, project.prefix) + _written(project, step.earlier)
        found += [path for path in changed if globs.covers(named, path)]
    return found


def _named(project: Project, step: Step) -> list[str]:
    """The operands as patterns from the project's root."""
    places = [path_from(step.folder, operand) for operand in step.operands]
    if not places or not all(places) or project.root in places:
        return ["*"]
    # To git, `*.py` reaches into folders.
    return [path if "*" in path else f"/{path}" for path in map(project.relative, places)]


def _pushed(project: Project, step: Step) -> list[str]:
    """What the commits that no remote has changed, with those that the line makes."""
    options = ("--name-only", "--no-renames", "--relative", "-z", "--format=", "-n", _MOST_UNPUSHED)
    sources = [refspec.lstrip("+").partition(":")[0] for refspec in step.operands[1:]]
    tips = [name for name in sources if not name.startswith("-") and git.commit(project.root, name)]
    try:
        found = git.rows(project.root, "log", *options, *(tips or ["HEAD"]), "--not", "--remotes")
    except git.GitSaidNo:
        found = []
    for commit in step.earlier_steps("commit"):
        found += _committed(project, commit)
    return found


def _written(project: Project, calls: list[tuple[Call, str]]) -> list[str]:
    """The project's files that these calls name to write, but for a copy of another's output."""
    from ..shell.effects import Effects

    places = [
        place
        for call, folder in calls
        if folder and not call.piped
        for place in Effects([call], folder).targets
    ]
    return [path for path in map(project.relative, places) if path and "$" not in path]
