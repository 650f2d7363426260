"""What a shell line may have done, judged by its programs: only looked, tested, or written."""

from __future__ import annotations

import os

from .programs import Call, split


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The kinds of call.
#: It changes nothing.
_LOOKS = "looks"
#: It may change what a command depends on, such as a service, but not the project's files.
_PREPARES = "prepares"
_TESTS = "tests"
#: It changes the files that it names, and no others.
_WRITES_NAMED = "writes named"
#: It may change any file.
_WRITES = "writes"
#: It brings in changes that are not its own, as `git pull` does.
_SWITCHES = "switches"

_LOOKING = _set("""
: [ test true false echo printf cat head tail less more ls tree pwd cd pushd popd grep egrep fgrep
rg ag fd find wc sort uniq cut tr awk sed jq nl diff cmp stat file du df which type command date
env printenv set exit ps pgrep whoami id uname basename dirname realpath readlink tee od xxd
get-content get-childitem select-string write-host write-output dir set-location
""")
#: With this argument, a program that otherwise only looks may write.
_WRITING_ARGUMENT = {"find": "-delete", "awk": "inplace", "sort": "-o", "fd": "-x"}
#: With one of these, any program only looks.
_LOOKING_OPTIONS = _set("--help --version --collect-only --co --no-run --listTests --list")
_QUESTIONS = _set("grep egrep fgrep rg ag diff cmp test [ which command type")
_PREPARING = _set("""
sleep start-sleep wait kill ping nc ss lsof mkdir docker kubectl systemctl service gh curl export
unset chmod chown
""")
_GIT_LOOKING = _set("status diff log show blame grep ls-files rev-parse describe shortlog reflog")
_GIT_SWITCHING = _set("""
pull checkout switch stash merge rebase reset restore revert cherry-pick am bisect worktree
submodule clone clean
""")
_VERBS_THAT_CHANGE_MEMORY = _set("add set forget archive import semantic allow")

_CHANGING_FOLDER = _set("cd pushd set-location")
_COPYING = _set("cp ln copy-item")
_MOVING = _set("mv move-item")
_WRITING_FIRST_OPERAND = _set("set-content add-content out-file")
_WRITING_ALL_OPERANDS = _set("rm tee touch truncate unlink remove-item")

_TESTERS = _set("""
pytest py.test tox nox unittest doctest jest vitest mocha ava rspec phpunit pest ctest bats behave
invoke-pester gotestsum
""")
#: A script or a task with one of these in its name runs tests.
_TEST_WORDS = _set("test tests spec runtests")
#: These run tests only when given a task that does.
_BUILDERS = _set("""
npm pnpm yarn bun deno go cargo make just task mvn mvnw gradle gradlew dotnet swift mix rake rails
sbt bazel flutter dart composer zig stack cabal lein hatch pdm poetry turbo nx ng playwright cypress
manage.py artisan xcodebuild meson ninja forge terraform tofu
""")
_TEST_TASKS = _set("t verify nextest e2e")
_TEST_COMMANDS = (["make", "check"], ["gradlew", "check"], ["cypress", "run"])
#: After these, a word such as "jest" names a package or a target, and is not run.
_INSTALL_TASKS = _set("install add remove i new build")
_INTERPRETERS = _set("python py node tsx ruby php perl pwsh")
#: These start another program, which their own options may precede.
_LAUNCHERS = _set("npx bunx uvx xvfb-run cross-env dotenv")
#: These do so after `run` or `exec`.
_ENVIRONMENTS = _set(
    "uv poetry pdm pipenv hatch bundle coverage conda mamba pixi rye mise docker podman"
)
#: How many words of a launcher's line may precede the program that it starts.
_LONGEST_LAUNCH = 12


class Effects:
    def __init__(self, calls: list[Call], cwd: str) -> None:
        #: The calls that do something themselves: all but wrappers such as `sudo`.
        self.calls = [call for call in calls if not call.wraps or call.writes]
        #: The files that it names to write, move or remove, as absolute paths or patterns.
        self.targets: list[str] = []
        # A line that could not be read may have done anything.
        kinds = set() if self.calls else {_WRITES}
        for call in self.calls:
            operands = _written_operands(call)
            paths = [os.path.normpath(os.path.join(cwd, path)) for path in operands + call.writes]
            self.targets += paths
            if any("$" in path or "{" in path for path in paths):
                # Only the shell knew which files these stood for.
                kinds.add(_WRITES)
            elif operands:
                kinds.add(_WRITES_NAMED)
            else:
                kinds.add(_kind(call))
            if call.name in _CHANGING_FOLDER and call.args:
                cwd = os.path.join(cwd, call.args[-1])
        #: Whether it may have mended what made another command fail.
        self.mends = bool(self.targets) or kinds != {_LOOKS}
        #: Whether any file may have changed while it ran.
        self.touches = bool(self.targets) or not kinds <= {_LOOKS, _PREPARES}
        #: Whether a change to a file that it does not name would be its own doing.
        self.writes = _WRITES in kinds and _SWITCHES not in kinds
        #: Whether it ran tests whose exit code is the line's.
        self.tests = any(not call.masked and _kind(call) == _TESTS for call in self.calls)

    @property
    def checks(self) -> bool:
        """Whether success says anything of the code, if the line is offered as a check."""
        shown = [call for call in self.calls if not call.masked]
        if any(_kind(call) != _LOOKS for call in shown):
            return True
        return shown == self.calls and any(is_question(call) for call in shown)


def is_question(call: Call) -> bool:
    """Whether the program's exit code is an answer, with 1 for "no"."""
    return call.name in _QUESTIONS


def _kind(call: Call) -> str:
    if call.name == "git":
        return _git_kind(call)
    if call.verb == "rollback":
        return _SWITCHES
    if call.verb:
        changes_memory = call.verb in _VERBS_THAT_CHANGE_MEMORY or "--fix" in call.args
        return _PREPARES if changes_memory else _LOOKS
    if call.name in ("gh", "copier", "throughline") and {"checkout", "update"} & set(call.args):
        return _SWITCHES
    if _only_looks(call):
        return _LOOKS
    if _is_test(call):
        return _TESTS
    if call.wraps or call.name in _PREPARING:
        return _PREPARES
    return _WRITES


def _git_kind(call: Call) -> str:
    _, rest = split(call.args, ["-C", "-c"])
    verb = rest[0] if rest else ""
    if verb in _GIT_LOOKING:
        return _LOOKS
    if verb in _GIT_SWITCHING:
        return _SWITCHES
    return _WRITES if verb == "apply" else _PREPARES


def _only_looks(call: Call) -> bool:
    if _LOOKING_OPTIONS.intersection(call.args):
        return True
    if _edits_in_place(call) or _WRITING_ARGUMENT.get(call.name) in call.args:
        return False
    return call.name in _LOOKING


def _edits_in_place(call: Call) -> bool:
    if call.name not in ("sed", "gsed", "perl"):
        return False
    options = [arg for arg in call.args if arg.startswith("-")]
    # `-i` may follow other letters, as in `perl -pi` and `sed -Ei`.
    return any("--in-place" in o or o[1:].lstrip("0Enpr").startswith("i") for o in options)


def _written_operands(call: Call) -> list[str]:
    """The arguments that name a file which the program writes, moves or removes."""
    name, args = call.name, call.args
    if name == "git" and args and args[0] in ("mv", "rm"):
        name, args = args[0], args[1:]
    operands = [arg for arg in args if arg and not arg.startswith("-")]
    if _edits_in_place(call):
        # The first is the script.
        return operands[1:]
    if (name in _COPYING or name in _MOVING) and len(operands) > 1:
        *sources, destination = operands
        # The destination may be a file or a folder.
        written = [destination]
        written += [f"{destination}/{os.path.basename(source)}" for source in sources]
        return written + sources if name in _MOVING else written
    if name in _WRITING_FIRST_OPERAND:
        return operands[:1]
    return operands if name in _WRITING_ALL_OPERANDS else []


def _is_test(call: Call) -> bool:
    if _python_module(call) in _TESTERS or (call.name == "node" and "--test" in call.args):
        return True
    words = [call.name, *(arg for arg in call.args if _is_plain_word(arg))]
    in_environment = call.name.removesuffix("-compose") in _ENVIRONMENTS
    if call.name in _LAUNCHERS or (in_environment and ("run" in words or "exec" in words)):
        # An option's value looks like any other word, so the program may start at any of them.
        launched = [words[at:] for at in range(1, min(len(words), _LONGEST_LAUNCH))]
        return any(rest == ["test"] or _runs_tests(rest) for rest in launched)
    return _runs_tests(words)


def _python_module(call: Call) -> str:
    """What follows the last `-m`, since `python -m coverage run -m pytest` has two."""
    if not call.name.startswith("py"):
        return ""
    modules = [value for option, value in zip(call.args, call.args[1:]) if option == "-m"]
    return modules[-1] if modules else ""


def _is_plain_word(arg: str) -> bool:
    """Whether it is neither an option nor a piece of code or prose."""
    return not arg.startswith("-") and not any(char in arg for char in " (\n")


def _runs_tests(words: list[str]) -> bool:
    while len(words) > 1 and words[0].rstrip("0123456789.") in _INTERPRETERS:
        words = words[1:]
    if os.path.basename(words[0]) in _BUILDERS:
        return _has_test_task(words)
    # `test` by itself is the shell's comparison.
    return words[0] != "test" and _is_named_for_tests(words[0])


def _has_test_task(words: list[str]) -> bool:
    builder, tasks = words[0], words[1:]
    if words[:2] in _TEST_COMMANDS:
        return True
    if tasks and tasks[0] in _INSTALL_TASKS:
        return False
    if "gradle" in builder and any(task.endswith("Test") for task in tasks):
        return True
    return any(task in _TEST_TASKS or _is_named_for_tests(task) for task in tasks[:4])


def _is_named_for_tests(word: str) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in word.lower()).split()
    return word in _TESTERS or not _TEST_WORDS.isdisjoint(parts)
