"""What a shell line may have done, judged by its programs: only looked, checked, or written."""

from __future__ import annotations

from .checks import LOOKING_OPTIONS, check_of, formats
from .file_use import edits_in_place, written
from .programs import Call, locate, path_from

# The kinds of call.
#: It changes nothing.
_LOOKS = "looks"
#: It may change what a command depends on, such as a service, but not the project's files.
_PREPARES = "prepares"
#: It runs tests, or changes only the files that it names.
_LIMITED = "limited"
#: It may change any file.
_WRITES = "writes"
#: It brings in changes that are not its own, as `git pull` does.
_SWITCHES = "switches"

_QUESTIONS = "grep egrep fgrep rg ag diff cmp test [ which command type".split()
_LOOKING = """
: true false echo printf cat head tail less more ls tree pwd cd pushd popd fd find wc sort uniq cut
tr awk sed jq nl stat file du df date env printenv set exit ps pgrep whoami id uname basename
dirname realpath readlink tee od xxd get-content get-childitem select-string write-host write-output
dir set-location
""".split()
#: With this argument, a program that otherwise only looks may write.
_WRITING_ARGUMENT = {"find": "-delete", "awk": "inplace", "sort": "-o", "fd": "-x"}
_PREPARING = """
sleep start-sleep wait kill ping nc ss lsof mkdir docker kubectl systemctl service gh curl export
unset chmod chown
""".split()
#: Any other subcommand of git prepares.
_GIT_KINDS = {
    _LOOKS: "status diff log show blame grep ls-files rev-parse describe shortlog reflog",
    _SWITCHES: """pull checkout switch stash merge rebase reset restore revert cherry-pick am bisect
        worktree submodule clone clean""",
    _WRITES: "apply",
}
_VERBS_THAT_CHANGE_MEMORY = "add set forget archive import semantic allow".split()


class Effects:
    """Those of a line that starts in the folder `cwd`."""

    def __init__(self, calls: list[Call], cwd: str) -> None:
        #: The calls that do something themselves: all but wrappers such as `sudo`.
        self.calls = [call for call in locate(calls, cwd) if not call.wraps or call.writes]
        self.checks = [check for check in map(check_of, self.calls) if check]
        paths = [path for call in self.calls for path in targets_of(call)]
        #: The files that it names to write, move or remove, as absolute paths or patterns.
        self.targets = [path for path in paths if path]
        kinds = {_kind(call) for call in self.calls}
        # A line that cannot be read, or whose files only the shell knew, may have written any.
        if not (self.calls and all(paths)) or any("{" in path for path in paths):
            kinds.add(_WRITES)
        #: Whether it may have mended what made another command fail.
        self.mends = bool(paths) or kinds != {_LOOKS}
        #: Whether any file may have changed while it ran.
        self.touches = bool(paths) or not kinds <= {_LOOKS, _PREPARES}
        #: Whether it may have run on other files than the turn's, as after `git stash`.
        self.switches = _SWITCHES in kinds
        #: Whether a change to a file that it does not name would be its own doing.
        self.writes = _WRITES in kinds and not self.switches

    @property
    def tidies(self) -> bool:
        """Whether all that it may have changed was changed by a formatter, a linter or a build."""
        writing = [call for call in self.calls if is_unknown(call) or written(call)]
        return bool(writing) and all(check_of(call) or formats(call) for call in writing)

    @property
    def is_telling(self) -> bool:
        """Whether success says anything of the code, if the line is offered as a check."""
        shown = [call for call in self.calls if not call.masked]
        if any(_kind(call) != _LOOKS for call in shown):
            return True
        return shown == self.calls and any(map(is_question, shown))


def targets_of(call: Call) -> list[str]:
    """The absolute path of each file that a located call names to change; "" if it is not known."""
    return [path_from(call.folder, word) for word in written(call) + call.writes]


def is_question(call: Call) -> bool:
    """Whether the program's exit code is an answer, with 1 for "no"."""
    return call.name in _QUESTIONS


def does_work(call: Call) -> bool:
    """Whether a call may be what made its line fail. One that only prints is not suspected."""
    return not call.wraps and (is_question(call) or _kind(call) != _LOOKS)


def is_unknown(call: Call) -> bool:
    """Whether it is a program or a script of which nothing is known, so that it may run tests."""
    return _kind(call) == _WRITES


def _kind(call: Call) -> str:
    if call.name == "git":
        subcommand = call.given.subcommand
        return next((k for k, row in _GIT_KINDS.items() if subcommand in row.split()), _PREPARES)
    if call.verb == "rollback":
        return _SWITCHES
    if call.verb:
        return (
            _PREPARES if call.verb in _VERBS_THAT_CHANGE_MEMORY or "--fix" in call.args else _LOOKS
        )
    if call.name in ("gh", "copier") and {"checkout", "update"}.intersection(call.args):
        return _SWITCHES
    if _only_looks(call):
        return _LOOKS
    if written(call) or ((check := check_of(call)) and check.tests):
        return _LIMITED
    return _PREPARES if call.wraps or call.name in _PREPARING else _WRITES


def _only_looks(call: Call) -> bool:
    if call.name not in _LOOKING and not is_question(call):
        return call.given.has(*LOOKING_OPTIONS)
    return not (edits_in_place(call) or _WRITING_ARGUMENT.get(call.name) in call.args)
