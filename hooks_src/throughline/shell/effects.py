"""What a shell line may have done, judged by its programs: only looked, checked, or written."""

from __future__ import annotations

import os

from .programs import Call, program, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Scope(TypedDict):
        #: The files and folders of tests; none for all of them.
        paths: list[str]
        #: Whether only some of the tests there were picked.
        picked: bool
        #: That of the runner; "" for a task or a script, which may run any.
        language: str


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
#: Compilers, type checkers and linters.
_CHECKERS = _set("""
tsc tsgo vue-tsc svelte-check mypy pyright basedpyright ty pyrefly flake8 ruff biome rubocop phpstan
psalm shellcheck staticcheck pre-commit prek py_compile compileall gcc g++ clang clang++ cc javac
rustc swiftc kotlinc msbuild webpack
""")
_FORMATTERS = _set("prettier black isort gofmt goimports gofumpt rustfmt clang-format shfmt")
#: A script or a task with one of these in its name runs tests, makes another check, or formats.
_TEST_WORDS = _set("test tests spec runtests")
_CHECK_WORDS = _set("""
build compile package assemble lint check typecheck types vet clippy analyze validate verify ci
""")
_FORMAT_WORDS = _set("fmt format")
#: What these do depends on the task that they are given.
_BUILDERS = _set("""
npm pnpm yarn bun deno go cargo make just task mvn mvnw gradle gradlew dotnet swift mix rake rails
sbt bazel flutter dart composer zig stack cabal lein hatch pdm poetry turbo nx ng playwright cypress
manage.py artisan xcodebuild meson ninja forge terraform tofu mise moon lerna poe invoke pixi rye
cmake vite next nuxt astro mage rush pants dune setup.py
""")
#: With no task at all, these build.
_BUILDING_ALONE = _set("make ninja xcodebuild")
_TEST_TASKS = _set("t verify nextest")
_TEST_COMMANDS = (["make", "check"], ["cypress", "run"])
#: Maven and Gradle run the tests on their way to these, unless they are told not to.
_JAVA_BUILDERS = _set("mvn mvnw gradle gradlew")
_TAKING_MANY_TASKS = _JAVA_BUILDERS | _set("make just task turbo nx sbt rake xcodebuild")
_JAVA_TESTING_TASKS = _set("package install build check")
_JAVA_SKIPPING = ("-DskipTests", "-Dmaven.test.skip", "-x", "--exclude-task")
#: After these, a word such as "jest" names a package, and is not run.
_INSTALL_TASKS = _set("install add remove uninstall i new get list ls why view info use")
_INTERPRETERS = _set("python py node tsx ruby php perl pwsh")
#: These start another program, which their own options may precede.
_LAUNCHERS = _set("npx bunx uvx pnpx xvfb-run cross-env dotenv wsl c8 nyc fvm")
_CONTAINERS = _set("docker podman")
#: These do so after `run` or `exec`.
_ENVIRONMENTS = _CONTAINERS | _set(
    "uv poetry pdm pipenv hatch bundle coverage conda mamba pixi rye devbox doppler op"
)
_MOST_LAUNCHERS = 5
#: How many words of a launcher's line may precede the program that it starts.
_LONGEST_LAUNCH = 12
#: How many of a builder's words may be its task.
_MOST_TASKS = 5

#: These options pick some of the tests by name.
_PICKING = _set("""
-k -m -run -t -g -e --grep --filter --tests --example --testNamePattern --test-name-pattern -Dtest
--lf --last-failed --deselect --ignore
""")
#: So do these of Cargo's, which mean something else to other runners.
_CARGO_PICKING = _set("-p --package --lib --bin --test --doc")
#: These do so even before the task, as in `pnpm --filter web test`.
_PICKING_FIRST = _set("--filter -Dtest -pl")
#: In a project of several languages, a pass in one says nothing of another.
_LANGUAGES = {
    "Python": _set("pytest unittest tox nox manage.py"),
    "JavaScript": _set("jest vitest mocha npm pnpm yarn bun"),
    "Go": _set("go gotestsum"),
    "Rust": _set("cargo"),
    "Java": _JAVA_BUILDERS,
    "Ruby": _set("rspec rails"),
    ".NET": _set("dotnet"),
}
#: These take no value, so the word after one is a test to run.
_SWITCH_OPTIONS = _set("-- -v -vv -q -x -s -xvs -race --verbose --quiet --run")
#: As an operand, these stand for all of the tests.
_EVERYTHING = _set(". run discover test tests spec src")


class Check:
    """A call that says something of the code. Without `tests`, it builds, checks types or lints."""

    def __init__(self, call: Call, words: list[str], tests: bool) -> None:
        self.call = call
        #: The program and its arguments, without whatever launches it.
        self.words = words
        self.tests = tests

    @property
    def runner(self) -> str:
        """The program, with its task if it takes one: "pytest", or "npm run test:unit"."""
        return " ".join(self.words[: self._arguments_at])

    @property
    def _arguments_at(self) -> int:
        if self.words[0] not in _BUILDERS:
            return 1
        tasks = (at for at, word in enumerate(self.words) if at and _is_test_task(word))
        return next(tasks, len(self.words)) + 1

    @property
    def scope(self) -> Scope:
        """Which tests it runs. Where that is in doubt, it is taken for all of them."""
        name, args = self.words[0], self.words[self._arguments_at :]
        picking = _PICKING | _CARGO_PICKING if name == "cargo" else _PICKING
        picked = any(word.partition("=")[0] in _PICKING_FIRST for word in self.words)
        paths = []
        for before, word in zip(["--", *args], args):
            picked = picked or word.partition("=")[0] in picking or "::" in word
            path = word.partition("::")[0].replace("\\", "/").removesuffix("...")
            path = os.path.normpath(path or ".")
            is_value = before.startswith("-") and "=" not in before
            if word.startswith("-") or (is_value and before not in _SWITCH_OPTIONS):
                continue
            if path not in _EVERYTHING and name not in _TAKING_MANY_TASKS:
                paths.append(path)
        language = next((each for each in _LANGUAGES if name in _LANGUAGES[each]), "")
        return {"paths": paths, "picked": picked, "language": language}


class Effects:
    def __init__(self, calls: list[Call], cwd: str) -> None:
        #: The calls that do something themselves: all but wrappers such as `sudo`.
        self.calls = [call for call in calls if not call.wraps or call.writes]
        #: The files that it names to write, move or remove, as absolute paths or patterns.
        self.targets: list[str] = []
        #: The folder in which each of the calls runs.
        self.folders: list[str] = []
        self.checks = [check for check in map(check_of, self.calls) if check]
        # A line that could not be read may have done anything.
        kinds = set() if self.calls else {_WRITES}
        for call in self.calls:
            self.folders.append(os.path.normpath(cwd))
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
        #: Whether it may have run on other files than the turn's, as after `git stash`.
        self.switches = _SWITCHES in kinds

    @property
    def tidies(self) -> bool:
        """Whether all that it may have changed was changed by a formatter, a linter or a build."""
        writing = [call for call in self.calls if _kind(call) == _WRITES]
        return bool(writing) and all(check_of(call) or _formats(call) for call in writing)

    @property
    def is_telling(self) -> bool:
        """Whether success says anything of the code, if the line is offered as a check."""
        shown = [call for call in self.calls if not call.masked]
        if any(_kind(call) != _LOOKS for call in shown):
            return True
        return shown == self.calls and any(is_question(call) for call in shown)


def is_question(call: Call) -> bool:
    """Whether the program's exit code is an answer, with 1 for "no"."""
    return call.name in _QUESTIONS


def does_work(call: Call) -> bool:
    """Whether a call may be what made its line fail. One that only prints is not suspected."""
    return not call.wraps and (is_question(call) or _kind(call) != _LOOKS)


def is_unknown(call: Call) -> bool:
    """Whether it is a program or a script of which nothing is known, so that it may run tests."""
    return _kind(call) == _WRITES and not _written_operands(call)


def check_of(call: Call) -> Check | None:
    if call.wraps or call.verb or call.name == "git" or _only_looks(call):
        return None
    words = launched(call)
    if _runs_tests(words):
        return Check(call, words, tests=True)
    return Check(call, words, tests=False) if _makes_a_check(words) else None


def launched(call: Call) -> list[str]:
    """The program that does a call's work, and its arguments: `uv run python -m x` gives `x`."""
    words = [call.name, *call.args]
    for _ in range(_MOST_LAUNCHERS):
        start = _start_of_launched(words)
        if not start:
            break
        name = program(words[start])
        words = [name if _is_known_tool(name) else words[start], *words[start + 1 :]]
    return words


def covers(wide: Scope, narrow: Scope) -> bool:
    """Whether one run has all the tests of another. Either may have started in a subfolder."""
    if wide["language"] and narrow["language"] and wide["language"] != narrow["language"]:
        return False
    if wide["picked"] and not narrow["picked"]:
        return False
    if not (wide["paths"] and narrow["paths"]):
        return wide["picked"] or not wide["paths"]
    return all(
        any(f"/{ours}/" in f"/{path}/" or ours.endswith(f"/{path}") for ours in wide["paths"])
        for path in narrow["paths"]
    )


def is_named_for_tests(word: str) -> bool:
    return word in _TESTERS or "e2e" in word or _has_word(word, _TEST_WORDS)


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
    if (check := check_of(call)) and check.tests:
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


def _start_of_launched(words: list[str]) -> int:
    """Where the program stands that the first word starts; 0 if it starts none."""
    name = words[0].removesuffix("-compose")
    if _is_interpreter(name):
        script = next((at for at, word in enumerate(words) if at and word[:1] != "-"), 0)
        if "-m" in words[: script + 2] and words[-1] != "-m":
            return words.index("-m") + 1
        is_its_own_work = "--test" in words or "--check" in words[:script]
        return script if _is_plain_word(words[script]) and not is_its_own_work else 0
    verbs = [at for at, word in enumerate(words[:_LONGEST_LAUNCH]) if word in ("run", "exec")]
    if name not in _LAUNCHERS and not (name in _ENVIRONMENTS and verbs):
        return 0
    first = 1 if name in _LAUNCHERS else verbs[0] + 1
    # The name of a container comes before the program.
    operands_before = 1 if name in _CONTAINERS else 0
    for at in range(first, min(len(words), _LONGEST_LAUNCH)):
        word, before = words[at], words[at - 1]
        if _is_known_tool(program(word)):
            return at
        is_value = before.startswith("-") and before != "--" and "=" not in before
        if _is_plain_word(word) and "=" not in word and not is_value:
            if not operands_before:
                return at
            operands_before -= 1
    return 0


def _is_interpreter(name: str) -> bool:
    return name.rstrip("0123456789.") in _INTERPRETERS


def _is_known_tool(name: str) -> bool:
    kinds = (_TESTERS, _BUILDERS, _CHECKERS, _FORMATTERS, _LAUNCHERS, _ENVIRONMENTS)
    return _is_interpreter(name) or any(name in tools for tools in kinds)


def _is_plain_word(arg: str) -> bool:
    """Whether it is neither an option nor a piece of code or prose."""
    return not arg.startswith("-") and not any(char in arg for char in " (\n")


def _tasks(words: list[str]) -> list[str]:
    """The words that may name what a builder is to do. `build ./test` builds, and runs no test."""
    tasks = [word for word in words[1:] if _is_plain_word(word)][:_MOST_TASKS]
    if words[0] in _TAKING_MANY_TASKS or not tasks:
        return tasks
    # `npm ci` installs.
    if tasks[0] in _INSTALL_TASKS or words[:2] == ["npm", "ci"]:
        return []
    for at, task in enumerate(tasks):
        if _is_checker(task) or _is_formatter(task):
            return tasks[: at + 1]
    return tasks


def _runs_tests(words: list[str]) -> bool:
    name = words[0]
    if name not in _BUILDERS:
        return _is_test_script(name) or (_is_interpreter(name) and "--test" in words)
    if words[:2] == ["go", "test"] and "-c" in words:
        # It only compiles them.
        return False
    tasks = _tasks(words)
    if name in _JAVA_BUILDERS:
        if any(word.startswith(_JAVA_SKIPPING) for word in words):
            return False
        if any(task.rpartition(":")[2] in _JAVA_TESTING_TASKS for task in tasks):
            return True
    return words[:2] in _TEST_COMMANDS or any(_is_test_task(task) for task in tasks)


def _is_test_script(name: str) -> bool:
    """`shop-test`, with no ending, is more likely a trial build of the program itself."""
    is_script = "." in name or "/" in name or name.startswith(("run", "test"))
    return name in _TESTERS or (is_script and is_named_for_tests(name))


def _is_test_task(task: str) -> bool:
    return task in _TEST_TASKS or is_named_for_tests(task) or task.endswith("Test")


def _makes_a_check(words: list[str]) -> bool:
    name = program(words[0])
    if "--check" in words or words[:2] == ["go", "test"]:
        return True
    if name not in _BUILDERS:
        return _is_checker(name) and words[1:2] != ["format"]
    tasks = _tasks(words)
    if name in _BUILDING_ALONE and all(task == "all" or task.isdecimal() for task in tasks):
        return "install" not in words
    return "--build" in words or any(_is_checker(program(task)) for task in tasks)


def _is_checker(name: str) -> bool:
    return name in _CHECKERS or "lint" in name or _has_word(name, _CHECK_WORDS)


def _formats(call: Call) -> bool:
    return any(_is_formatter(program(word)) for word in launched(call)[:3])


def _is_formatter(name: str) -> bool:
    return name in _FORMATTERS or _has_word(name, _FORMAT_WORDS)


def _has_word(name: str, words: frozenset[str]) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in name.lower()).split()
    return not words.isdisjoint(parts)
