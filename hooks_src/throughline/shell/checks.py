"""Which calls say something of the code: tests, builds, type checkers and linters."""

from __future__ import annotations

import os

from .options import Arguments, given_a_value, program
from .programs import MAY_PROVIDE, Call, launched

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


#: With one of these, any program only looks.
LOOKING_OPTIONS = "--help --version --collect-only --co --no-run --listTests --list".split()
_TESTERS = """
pytest py.test tox nox unittest doctest jest vitest mocha ava rspec phpunit pest ctest bats behave
invoke-pester gotestsum jasmine
""".split()
#: Compilers, type checkers and linters.
_CHECKERS = """
tsc tsgo vue-tsc svelte-check mypy pyright basedpyright ty pyrefly flake8 ruff biome rubocop phpstan
psalm shellcheck staticcheck pre-commit prek py_compile compileall gcc g++ clang clang++ cc javac
rustc swiftc kotlinc msbuild webpack
""".split()
_FORMATTERS = "prettier black isort gofmt goimports gofumpt rustfmt clang-format shfmt".split()
#: A script or a task with one of these in its name runs tests, or makes another check.
_TEST_WORDS = "test tests spec runtests"
_CHECK_WORDS = """
build compile package assemble lint check typecheck types vet clippy analyze validate verify ci
"""
#: What these do depends on the task that they are given.
_BUILDERS = """
npm pnpm yarn bun deno go cargo make just task mvn mvnw gradle gradlew dotnet swift mix rake rails
sbt bazel flutter dart composer zig stack cabal lein hatch pdm poetry turbo nx ng playwright cypress
manage.py artisan xcodebuild meson ninja forge terraform tofu mise moon lerna poe invoke pixi rye
cmake vite next nuxt astro mage rush pants dune setup.py
""".split()
#: With no task at all, these build.
_BUILDING_ALONE = ("make", "ninja", "xcodebuild")
_TEST_COMMANDS = (["make", "check"], ["cypress", "run"])
#: Maven and Gradle run the tests on their way to these tasks, unless they are told not to.
_JAVA_BUILDERS = "mvn mvnw gradle gradlew".split()
_JAVA_TESTING_TASKS = ("package", "install", "build", "check")
_JAVA_SKIPPING = ("-DskipTests", "-Dmaven.test.skip", "-x", "--exclude-task")
_TAKING_MANY_TASKS = _JAVA_BUILDERS + "make just task turbo nx sbt rake xcodebuild".split()
#: After these, a word such as "jest" names a package, and is not run.
_INSTALL_TASKS = "install add remove uninstall i new get list ls why view info use".split()
#: How many of a builder's words may be its task.
_MOST_TASKS = 5

#: These options pick some of the tests.
_PICKING = """
-k -m -run -t -g -e --grep --filter --tests --example --testNamePattern --test-name-pattern -Dtest
--lf --last-failed --deselect --ignore -pl
""".split()
#: So do these of Cargo's, which mean something else to other runners.
_CARGO_PICKING = "-p --package --lib --bin --test --doc".split()
#: In a project of several languages, a pass in one says nothing of another.
_LANGUAGES = {
    "Python": "pytest unittest tox nox manage.py",
    "JavaScript": "jest vitest mocha npm pnpm yarn bun",
    "Go": "go gotestsum",
    "Rust": "cargo",
    "Java": "mvn mvnw gradle gradlew",
    "Ruby": "rspec rails",
    ".NET": "dotnet",
}
#: These take no value, so the word after one is a test to run.
_SWITCHES = "-v -vv -q -x -s -xvs -race --verbose --quiet --run".split()
#: As an operand, these stand for all of the tests.
_EVERYTHING = ". run discover test tests spec src".split()


class Check:
    """A call that says something of the code. Without `tests`, it builds, checks types or lints."""

    def __init__(self, call: Call, words: list[str], tests: bool) -> None:
        self.call, self.tests = call, tests
        #: The program and its arguments, without whatever launches it.
        self.words = words
        tasks = (at for at, word in enumerate(words) if at and _is_test_task(word))
        self._task_at = next(tasks, len(words)) if words[0] in _BUILDERS else 0
        #: The program, with its task if it takes one: "pytest", or "npm run test:unit".
        self.runner = " ".join(words[: self._task_at + 1])

    @property
    def scope(self) -> Scope:
        """Which tests it runs. Where that is in doubt, it is taken for all of them."""
        name, args = self.words[0], self.words[self._task_at + 1 :]
        picking = _PICKING + _CARGO_PICKING if name == "cargo" else _PICKING
        picked = any(word.partition("=")[0] in picking or "::" in word for word in self.words)
        # What follows `--` is for the runner behind a task.
        args = [word for word in args if word != "--" and name not in _TAKING_MANY_TASKS]
        operands = Arguments("", args, given_a_value(args).difference(_SWITCHES)).operands
        named = [
            word.partition("::")[0].replace("\\", "/").removesuffix("...") for word in operands
        ]
        paths = [path for path in map(os.path.normpath, named) if path not in _EVERYTHING]
        language = next((each for each, row in _LANGUAGES.items() if name in row.split()), "")
        return {"paths": paths, "picked": picked, "language": language}


def check_of(call: Call) -> Check | None:
    """What a call checks, if anything."""
    if call.wraps or call.verb or call.name in ("git", "test") or call.given.has(*LOOKING_OPTIONS):
        return None
    words = work_of(call)
    if _runs_tests(words):
        return Check(call, words, tests=True)
    return Check(call, words, tests=False) if _makes_a_check(words) else None


def work_of(call: Call) -> list[str]:
    """The program that does a call's work, and its arguments: `uv run python -m x` gives `x`."""
    inner = launched(call, but=MAY_PROVIDE)[-1]
    # A script keeps its folder, which may be all that shows it to be a test.
    is_tool = inner is call or inner.name in (*_TESTERS, *_BUILDERS) or not inner.words
    return [inner.name, *inner.args] if is_tool else inner.words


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


def formats(call: Call) -> bool:
    return any(_is_formatter(program(word)) for word in work_of(call)[:3])


def _tasks(words: list[str]) -> list[str]:
    """The words that may name what a builder is to do. `build ./test` builds, and runs no test."""
    tasks = [word for word in words[1:] if word[:1] != "-" and " " not in word][:_MOST_TASKS]
    if words[0] in _TAKING_MANY_TASKS or not tasks:
        return tasks
    # `npm ci` installs.
    if tasks[0] in _INSTALL_TASKS or words[:2] == ["npm", "ci"]:
        return []
    ends = (at + 1 for at, task in enumerate(tasks) if _is_checker(task) or _is_formatter(task))
    return tasks[: next(ends, None)]


def _runs_tests(words: list[str]) -> bool:
    name = words[0]
    if name not in _BUILDERS:
        # `shop-test`, with no ending, is more likely a trial build of the program itself.
        is_script = "." in name or "/" in name or name.startswith(("run", "test"))
        is_tester = name in _TESTERS or (name == "node" and "--test" in words)
        return is_tester or (is_script and is_named_for_tests(name))
    if words[:2] == ["go", "test"]:
        # With `-c` it only compiles them.
        return "-c" not in words
    tasks = _tasks(words)
    if name in _JAVA_BUILDERS:
        if any(word.startswith(_JAVA_SKIPPING) for word in words):
            return False
        if any(task.rpartition(":")[2] in _JAVA_TESTING_TASKS for task in tasks):
            return True
    return words[:2] in _TEST_COMMANDS or any(map(_is_test_task, tasks))


def _is_test_task(task: str) -> bool:
    return task in ("t", "verify", "nextest") or is_named_for_tests(task) or task.endswith("Test")


def _makes_a_check(words: list[str]) -> bool:
    name = program(words[0])
    if "--check" in words or words[:2] == ["go", "test"]:
        return True
    if name not in _BUILDERS:
        return _is_checker(name) and words[1:2] != ["format"]
    tasks = _tasks(words)
    if name in _BUILDING_ALONE and all(task == "all" or task.isdecimal() for task in tasks):
        return True
    return "--build" in words or any(_is_checker(program(task)) for task in tasks)


def _is_checker(name: str) -> bool:
    return name in _CHECKERS or "lint" in name or _has_word(name, _CHECK_WORDS)


def _is_formatter(name: str) -> bool:
    return name in _FORMATTERS or _has_word(name, "fmt format")


def _has_word(name: str, words: str) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in name.lower()).split()
    return not set(parts).isdisjoint(words.split())
