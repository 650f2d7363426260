"""The steps that rules require: a command that must have passed, or a file that must change too.

Each checkout keeps, for each required command, a fingerprint of the files as they were when it last
passed. That rests on their content alone, so a commit leaves it good.
"""

from __future__ import annotations

from ..base import files, git, globs
from ..base.text import clip, fingerprint
from ..project.project import STATE, Project
from ..project.sources import is_code, is_in_scope, is_leftover, walk
from ..proof.verdict import FAILED, PASSED, verdict
from ..shell.checks import check_of, covers
from ..shell.effects import targets_of
from ..shell.programs import Call, locate, path_from
from .index import Rule, RuleIndex
from .matching import as_call, fulfils
from .repositories import git_calls, top_of, work_folder
from .verdict import Verdict

_NAMES_ONLY = ("--name-only", "--no-renames", "--relative", "-z")
_MOST_UNPUSHED = "1000"


def left_unchanged(rules: RuleIndex, changed: list[str], with_others: list[str]) -> list[Verdict]:
    """`Also change`, for the `changed` files. A change among `with_others` meets it too."""
    verdicts = []
    for rule in rules.of("also change"):
        causes = in_scope(rules.project, rule, changed)
        if causes and not any(globs.covers(rule.also, path) for path in changed + with_others):
            also, cause = clip(" or ".join(rule.also), 120), clip(causes[0], 120)
            what = f"requires a change to {also}, as {cause} changed"
            verdicts.append(Verdict(rule, what, causes[0], "Make that change too."))
    return verdicts


def unmet(rule: Rule, moment: str) -> Verdict:
    what = (
        f"requires `{clip(rule.text, 120)}` to pass before {moment}, on the files as they now are"
    )
    return Verdict(
        rule, what, remedy="Run it first, alone and with no pipe, and mend what it finds."
    )


def unmet_before(
    project: Project, due: list[Rule], call: Call, earlier: list[Call]
) -> list[Verdict]:
    """Those without whose command a commit or a push would go ahead."""
    name, *operands = call.given.operands
    is_deletion = operands[1:] and all(refspec.startswith(":") for refspec in operands[1:])
    if name == "push" and (is_deletion or call.given.has("--delete")):
        return []
    project = Project(project.root, work_folder(call))
    due = [rule for rule in due if not _is_met(project, rule, call, earlier)]
    if due and project.checkout:
        paths = (_pushed if name == "push" else _committed)(project, call, earlier)
        paths = [path for path in paths if not is_leftover(path)]
        # Without `Affects`, only what is known to leave the rule's files alone is exempt.
        due = [r for r in due if in_scope(project, r, paths) or (not paths and "*" in r.patterns)]
    return [unmet(rule, f"a {name}") for rule in due]


def has_passed(project: Project, rule: Rule, apart_from: tuple[str, ...] = ()) -> bool:
    kept = files.read_text(_pass_file(project, rule))
    return bool(kept) and kept == _fingerprint_of_files(project, rule, apart_from)


def note_outcomes(
    rules: RuleIndex, line: list[Call], cwd: str, exit_code: int | None, output: str
) -> dict[str, str]:
    """Keep how a line's required commands ended. For any yet to end, return the files to write."""
    awaited = {}
    for at, call in enumerate(locate(line, cwd)):
        folder = call.folder or rules.project.root
        for rule in rules.of("require"):
            if not (fulfils(rule.words, call) and top_of(rules.project, folder)):
                continue
            project = Project(rules.project.root, folder)
            path, outcome = _pass_file(project, rule), verdict(call, line, exit_code, output)
            if outcome == FAILED:
                files.remove(path)
            elif not _runs_all_of(rule, call) or _outdates(project, rule, line[at + 1 :]):
                continue
            elif outcome == PASSED:
                files.write(path, _fingerprint_of_files(project, rule))
            elif exit_code is None:
                awaited[path] = _fingerprint_of_files(project, rule)
    return awaited


def in_scope(project: Project, rule: Rule, paths: list[str]) -> list[str]:
    paths = [path for path in paths if is_in_scope(project, rule.patterns, path)]
    return [path for path in paths if not rule.is_for_code or is_code(project, path)]


def _is_met(project: Project, rule: Rule, call: Call, earlier: list[Call]) -> bool:
    guard = call.after
    while guard and not _runs_all_of(rule, guard):
        guard = guard.after
    since = earlier[earlier.index(guard) + 1 :] if guard in earlier else earlier
    # The file that holds the commit's message may have been written since the pass.
    places = [path_from(work_folder(call), name) for name in call.given.values("--file")]
    messages = tuple(map(project.relative, filter(None, places)))
    if _outdates(project, rule, since, messages):
        return False
    return bool(guard) or any(has_passed(project, rule, apart) for apart in {(), messages})


def _outdates(
    project: Project, rule: Rule, line: list[Call], apart_from: tuple[str, ...] = ()
) -> bool:
    """Whether one of these calls names a file to write that the required command depends on."""
    written = set(in_scope(project, rule, _written(project, line))).difference(apart_from)
    if written and project.checkout:
        written.difference_update(git.ask(project.root, "check-ignore", "--", *written).split("\n"))
    return bool(written)


def _runs_all_of(rule: Rule, call: Call) -> bool:
    """`pytest -k one` can show that a required `pytest` fails, but not that it passes."""
    ran, wanted = check_of(call), check_of(as_call(rule.words))
    is_narrower = ran and wanted and ran.tests and not covers(ran.scope, wanted.scope)
    return fulfils(rule.words, call) and not is_narrower


def _pass_file(project: Project, rule: Rule) -> str:
    return project.path(f"{STATE}/passed/{fingerprint(*rule.words, '|', *rule.patterns)}")


def _fingerprint_of_files(project: Project, rule: Rule, apart_from: tuple[str, ...] = ()) -> str:
    def counts(path: str) -> bool:
        return path not in apart_from and bool(in_scope(project, rule, [path]))

    if project.checkout:
        return fingerprint(repr(sorted(git.file_ids(project.root, counts).items())))
    paths = sorted(filter(counts, walk(project, [""])))
    return str(files.state_of([f"{project.root}/{path}" for path in paths]))


def _committed(project: Project, commit: Call, earlier: list[Call]) -> list[str]:
    """What is staged, with what the line stages."""
    found = git.rows(project.root, "diff", "--cached", *_NAMES_ONLY)
    if commit.given.has("--all"):
        found += git.rows(project.root, "diff", *_NAMES_ONLY) + _written(project, earlier)
    staging = git_calls(earlier, "add", "rm", "mv") + (
        [commit] if commit.given.operands[1:] else []
    )
    if named := [pattern for call in staging for pattern in _named(project, call)]:
        changed = git.uncommitted(project.root, project.prefix) + _written(project, earlier)
        found += [path for path in changed if globs.covers(named, path)]
    return found


def _named(project: Project, call: Call) -> list[str]:
    """The operands as patterns from the project's root."""
    places = [path_from(work_folder(call), operand) for operand in call.given.operands[1:]]
    if not places or not all(places) or project.root in places:
        return ["*"]
    # To git, `*.py` reaches into folders.
    return [path if "*" in path else f"/{path}" for path in map(project.relative, places)]


def _pushed(project: Project, push: Call, earlier: list[Call]) -> list[str]:
    """What the commits that no remote has changed, with those that the line makes."""
    sources = [refspec.lstrip("+").partition(":")[0] for refspec in push.given.operands[2:]]
    tips = [name for name in sources if not name.startswith("-") and git.commit(project.root, name)]
    log = ("log", *_NAMES_ONLY, "--format=", "-n", _MOST_UNPUSHED, *(tips or ["HEAD"]))
    found = git.ask(project.root, *log, "--not", "--remotes").split("\0")
    for commit in git_calls(earlier, "commit"):
        found += _committed(project, commit, earlier[: earlier.index(commit)])
    return [path for path in found if path]


def _written(project: Project, line: list[Call]) -> list[str]:
    """The project's files that these calls name to write, but for a copy of another's output."""
    places = [place for call in line if not call.piped for place in targets_of(call) if place]
    return [path for path in map(project.relative, places) if path]
