"""What a line that has run may have done: looked, tested, written files or moved the tree."""

from __future__ import annotations

import os

from .programs import Call, own_verb, split

_LOOKS = """
: [ test true false echo printf cat head tail less more ls tree pwd cd pushd popd grep egrep fgrep
rg ag fd find wc sort uniq cut tr awk sed jq nl diff cmp stat file du df which type command date
env printenv set exit ps pgrep whoami id uname basename dirname realpath readlink tee od xxd
get-content get-childitem select-string write-host write-output dir set-location
"""
#: These may mend what a command needs, but leave the project's files alone.
_WAITS = """
sleep start-sleep wait kill ping nc ss lsof mkdir docker kubectl systemctl service gh curl export
unset chmod chown
"""
#: For these, exit code 1 is the answer "no".
ASKS = "grep egrep fgrep rg ag diff cmp test [ which command type"
_GIT_LOOKS = "status diff log show blame grep ls-files rev-parse describe shortlog reflog"
_GIT_MOVES = """
pull checkout switch stash merge rebase reset restore revert cherry-pick am bisect worktree
submodule clone clean
"""
#: What makes a program that looks write instead.
_WRITING = {"find": "-delete", "awk": "inplace", "sort": "-o", "fd": "-x"}
_OWN_WRITES = ("add", "set", "forget", "archive", "import", "semantic", "allow")
_RUNNERS = ("npx", "bunx", "uvx", "xvfb-run", "cross-env", "dotenv")
#: After `run` or `exec`, these start another program, which their own options may precede.
_HOSTS = "uv poetry pdm pipenv hatch bundle coverage conda mamba pixi rye mise docker podman"
_TESTERS = """
pytest py.test tox nox unittest doctest jest vitest mocha ava rspec phpunit pest ctest bats behave
invoke-pester gotestsum
"""
_BUILDERS = """
npm pnpm yarn bun deno go cargo make just task mvn mvnw gradle gradlew dotnet swift mix rake rails
sbt bazel flutter dart composer zig stack cabal lein hatch pdm poetry turbo nx ng playwright cypress
manage.py artisan xcodebuild meson ninja forge terraform tofu
"""
_INTERPRETERS = ("python", "py", "node", "tsx", "ruby", "php", "perl", "pwsh")
_ONLY_ASKING = "--help --version --collect-only --co --no-run --listTests --list"


class Effects:
    def __init__(self, calls: list[Call], cwd: str) -> None:
        self.calls = [call for call in calls if not call.wraps or call.writes]
        #: The files that it names to write, move or remove, as absolute paths or patterns.
        self.targets: list[str] = []
        kinds = set() if self.calls else {"writes"}
        for call in self.calls:
            named = _targets(call)
            paths = [os.path.normpath(os.path.join(cwd, path)) for path in named + call.writes]
            self.targets += paths
            unknown = any("$" in path or "{" in path for path in paths)
            kinds.add("writes" if unknown else "names" if named else _kind(call))
            if call.name in ("cd", "pushd", "set-location"):
                cwd = os.path.join(cwd, "".join(call.args[-1:]))
        self.mends = kinds != {"looks"} or bool(self.targets)
        #: Whether any file may have changed, and whether that would be the line's own doing.
        self.touches = bool(kinds - {"looks", "waits"} or self.targets)
        self.writes = "writes" in kinds and "moves" not in kinds
        self.tests = any(not c.masked and _kind(c) == "tests" for c in self.calls)

    @property
    def checks(self) -> bool:
        """Whether success says anything of the code, if the line is offered as a check."""
        shown = [call for call in self.calls if not call.masked]
        asks = shown == self.calls and any(call.name in ASKS.split() for call in shown)
        return asks or any(_kind(call) != "looks" for call in shown)


def is_question(call: Call) -> bool:
    return call.name in ASKS.split()


def _kind(call: Call) -> str:
    if call.name == "git":
        verb = "".join(split(call.args, ["-C", "-c"])[1][:1])
        if verb in _GIT_LOOKS.split():
            return "looks"
        return "moves" if verb in _GIT_MOVES.split() else "writes" if verb == "apply" else "waits"
    if own := own_verb(call):
        mends = own[0] in _OWN_WRITES or "--fix" in own
        return "moves" if own[0] == "rollback" else "waits" if mends else "looks"
    if call.name in ("gh", "copier", "throughline") and {"checkout", "update"} & set(call.args):
        return "moves"
    if any(arg in _ONLY_ASKING.split() for arg in call.args):
        return "looks"
    if call.name in _LOOKS.split() and not (
        _in_place(call) or _WRITING.get(call.name) in call.args
    ):
        return "looks"
    if _is_test(call):
        return "tests"
    return "waits" if call.wraps or call.name in _WAITS.split() else "writes"


def _in_place(call: Call) -> bool:
    flags = (arg for arg in call.args if arg[:1] == "-")
    editor = call.name in ("sed", "gsed", "perl")
    return editor and any(f[1:].lstrip("0Enpr")[:1] == "i" or "--in-place" in f for f in flags)


def _targets(call: Call) -> list[str]:
    name, args = call.name, call.args
    if name == "git" and args[:1] in (["mv"], ["rm"]):
        name, args = args[0], args[1:]
    operands = [arg for arg in args if arg and arg[0] != "-"]
    if _in_place(call):
        return operands[1:]
    if name in ("cp", "mv", "ln", "copy-item", "move-item") and len(operands) > 1:
        *sources, goal = operands
        inside = [f"{goal}/{os.path.basename(source)}" for source in sources]
        return [goal, *inside, *(sources if name[0] == "m" else ())]
    if name in ("set-content", "add-content", "out-file"):
        return operands[:1]
    return operands if name in ("rm", "tee", "touch", "truncate", "unlink", "remove-item") else []


def _is_test(call: Call) -> bool:
    words = [call.name, *(arg for arg in call.args if arg[:1] != "-" and not {*" (\n"} & {*arg})]
    if call.name.startswith("py") and "-m" in call.args[:-1]:
        # Options before `-m` may take values, and `coverage run -m pytest` has a second.
        last = max(at for at, arg in enumerate(call.args[:-1]) if arg == "-m")
        if call.args[last + 1] in _TESTERS.split():
            return True
    hosted = call.name.removesuffix("-compose") in _HOSTS.split()
    if call.name in _RUNNERS or (hosted and {"run", "exec"}.intersection(words)):
        rests = (words[at:] for at in range(1, min(len(words), 12)))
        return any(rest == ["test"] or _runs_tests(rest) for rest in rests)
    return _runs_tests(words) or (call.name == "node" and "--test" in call.args)


def _runs_tests(words: list[str]) -> bool:
    while words[1:] and words[0].rstrip("0123456789.") in _INTERPRETERS:
        words = words[1:]
    if os.path.basename(words[0]) in _BUILDERS.split():
        installs = {"install", "add", "remove", "i", "new", "build"}.intersection(words[1:2])
        named = any(w in ("t", "verify", "nextest", "e2e") or _says_test(w) for w in words[1:5])
        named = named or ("gradle" in words[0] and any(w.endswith("Test") for w in words))
        usual = (["make", "check"], ["gradlew", "check"], ["cypress", "run"])
        return (named and not installs) or words[:2] in usual
    return words[0] not in ("test", "[") and _says_test(words[0])


def _says_test(word: str) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in word.lower()).split()
    return word in _TESTERS.split() or bool({"test", "tests", "spec", "runtests"} & set(parts))
