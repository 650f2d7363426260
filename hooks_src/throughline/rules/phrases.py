"""What the things that rulebooks name mean as fields: commands, paths, code and stock phrases.

Each function gives nothing for a thing that it is not sure of.
"""

from __future__ import annotations

import re

from .. import clients
from ..base import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .rulebooks import Passage

#: Field names, each with its values.
Fields = dict[str, list[str]]

#: Programs whose names are no English word and no name in code, so they count without backticks.
_PLAIN_PROGRAMS = """npm npx pnpm pnpx yarn bun bunx deno pip pip3 pipx pipenv poetry conda uv uvx
pdm virtualenv python3 pytest git gh sudo rm grep rg sed awk curl wget docker-compose kubectl mvn
gradle brew apt apt-get tsc ts-node tsx nodemon xcodebuild chmod chown pkill killall""".split()
_OTHER_PROGRAMS = """python node cargo rustc go gofmt make just cmake ninja bazel docker podman helm
terraform pulumi aws gcloud az ssh scp rsync find cat ls cd cp mv head tail kill bash sh ruby rails
bundle rake php composer dotnet swift flutter dart mix java javac jest vitest mocha eslint prettier
biome ruff black flake8 isort mypy pyright tox nox hatch pre-commit prisma turbo nx next vite task
mise nix psql supabase vercel wrangler playwright golangci-lint gradlew mvnw jj alembic""".split()
_SUBCOMMANDS = """install add remove uninstall update upgrade run test build dev start publish ci
sync lint check commit push pull merge rebase reset checkout restore stash clean tag""".split()
#: Words that open a piece of code, and no command.
_KEYWORDS = """as async await catch class const def default dyn else enum except export extern fn
for from function global if impl import interface let mut namespace new null private pub public
raise return select static switch this throw try type undefined unsafe use using var while
with""".split()
#: Libraries that rulebooks often rule out, and name without backticks.
_LIBRARIES = """asyncio axios enzyme jquery lodash pandas
styled-components unittest""".split()
_SCRIPT = r"\./[\w./-]+|[\w./-]+\.(?:sh|ps1|bat)|(?:scripts?|bin|tools)/[\w./-]*\w"
_PLACEHOLDER = r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|\.\.\.|…|\*|[A-Z]|foo|package|pkg"
_TAKES_ANYTHING = "install add uninstall remove run node npx python python3 ts-node".split()

#: Package managers that do one job, so that choosing one rules the others out.
_RIVALS = (("npm", "pnpm", "yarn", "bun"), ("pip", "uv", "poetry", "pipenv", "pdm"))
RUNNERS = ("uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "bundle exec")
_SKIP_HOOKS = ["git commit --no-verify", "git commit -n", "git push --no-verify"]
#: Options that name their command by themselves.
_OPTIONS = {
    "--no-verify": _SKIP_HOOKS,
    "--amend": ["git commit --amend"],
    "--hard": ["git reset --hard"],
}
_CHANGES = r"(?: (?:any |your |the )?(?:changes|code|work|anything|commits))?"
_PULL_REQUEST = r"(?:an? |any |the )?(?:prs?|pull requests?)"
#: What people call an action, and the commands that do it.
_ACTIONS = {
    r"(?:use |do )?(?:a |any )?force[- ]?push(?:es|ing)?": ["git push --force"],
    rf"(?:git |auto-?)?commit(?:ting|s)?{_CHANGES}": ["git commit"],
    r"(?:creat|mak)(?:e|ing) (?:a |any )?(?:git )?commits?": ["git commit"],
    rf"(?:git )?push(?:ing|es)?{_CHANGES}(?: to (?:the |a )?(?:remote|origin|github))?": [
        "git push"
    ],
    r"push(?:ing)? tags": ["git push --tags"],
    r"amend(?:ing)?(?: (?:a |any )?commits?)?": ["git commit --amend"],
    r"rebas(?:e|ing)": ["git rebase"],
    rf"(?:open|creat|submit)\w* {_PULL_REQUEST}": ["gh pr create"],
    rf"merg(?:e|ing) {_PULL_REQUEST}": ["gh pr merge"],
    r"(?:open|creat|fil)\w* (?:an? |any )?(?:github )?issues?": ["gh issue create"],
    r"(?:skip|bypass)\w* (?:the |any )?(?:git |pre-\w+ |commit )?hooks?": _SKIP_HOOKS,
}

_TYPESCRIPT = ["*.ts", "*.tsx", "*.mts", "*.cts", "*.vue", "*.svelte"]
_SCRIPTS = [*_TYPESCRIPT, "*.js", "*.jsx", "*.mjs", "*.cjs"]
LANGUAGES = {
    "typescript": _TYPESCRIPT,
    "javascript": _SCRIPTS,
    "python": ["*.py", "*.pyi"],
    "rust": ["*.rs"],
    "go": ["*.go"],
    "java": ["*.java"],
    "kotlin": ["*.kt"],
    "swift": ["*.swift"],
    "ruby": ["*.rb"],
    "php": ["*.php"],
    "css": ["*.css", "*.scss", "*.less"],
}
TESTS = "test/ tests/ __tests__/ e2e/ *.test.* *.spec.* *_test.* test_* *Test.* *Tests.*".split()
#: What is not the product's own code.
ASIDES = [*TESTS, "scripts/", "examples/", "benches/", "conftest.py"]
#: Rust keeps its tests at the end of the file that they test.
_BEFORE_RUST_TESTS = r"(?s)\A(?:(?!#\[cfg\(test\)\]).)*?"
#: Prose names the very code that it forbids.
DOCUMENTS = ["*.md", "*.mdc", "*.mdx", "*.rst", "*.txt", ".*rules"]

#: Words that are common in prose too, and stock phrases: their pattern in code, and its files.
_IDIOMS = {
    r"any(?: types?)?|: any": (r"(?:\w\??: |\bas |<)any\b(?! [a-z])|, any>", _TYPESCRIPT),
    r"as any": (r"\bas any\b(?! [a-z])", _TYPESCRIPT),
    r"assert": (r"^\s*assert \w", LANGUAGES["python"]),
    r"Any": (r"(?:: |-> |\[|, )Any\b(?! [a-z])", LANGUAGES["python"]),
    r"var": (r"(?:^|[;({])\s*var \w", _SCRIPTS),
    r"enums?": (r"^\s*(?:export )?(?:const )?enum \w+ \{", _TYPESCRIPT),
    r"interfaces?": (r"^\s*(?:export )?interface \w", _TYPESCRIPT),
    r"classes": (r"^\s*(?:export |default |abstract )*class \w+.*\{", _SCRIPTS),
    r"debugger": (r"^\s*debugger;?$", _SCRIPTS),
    r"eslint-disable": (r"(?://|/\*) *eslint-disable", _SCRIPTS),
    r"noqa": (r"# *noqa", LANGUAGES["python"]),
    r"unsafe": (r"\bunsafe (?:\{|fn |impl )", LANGUAGES["rust"]),
    r"\.?unwrap(?:\(\))?": (r"\.unwrap\(\)", LANGUAGES["rust"]),
    r"\.expect|\.?expect\(\)": (r"\.expect\(", LANGUAGES["rust"]),
    r"(?:default exports?|export default)": (r"^export default\b", _SCRIPTS),
    r"(?:wildcard|star|glob) imports?|(?:from \S+ )?import \*": (
        r"^(?:from \S+ import \*|import [\w.]+\.\*|use [\w:]+::\*)",
        [],
    ),
    r"(?:dynamic|inline) imports?": (r"\bawait import\(", _SCRIPTS),
    r"relative imports?": (r"""^\s*from \.+[\w.]* import |\bfrom ['"]\.\./""", []),
    r"(?:bare )?except:?(?: clauses?)?": (r"^\s*except:", LANGUAGES["python"]),
    r"console\.\*": (r"\bconsole\.\w+\(", []),
}
#: Lower-case names that are functions, and not modules.
_FUNCTIONS = "print println printf eval exec require panic alert fetch sleep dbg cast".split()
_FILE_ENDINGS = r"""(?x)\.(?:md|txt|json|ya?ml|toml|lock|lockb|sum|mod|xml|ini|cfg|env|sql|css|html
|[cm]?[jt]sx?|pyi?|rs|go|java|kt|swift|rb|php|cs|c|h|cpp|sh|proto|properties|snap|dart)$"""

#: Words that show that some tool makes a file.
_BY_HAND = (
    r"(?i)\b(?:by hand|hand-|manually|directly|generated|regenerate|artifacts|buil[dt] output)"
    r"|lock\b|lockfile"
)
#: A longer heading or label is a sentence, and no topic.
_MOST_WORDS_IN_TITLE = 5
#: Topics under which a rule on commands or files holds for some agents or at some times only.
_OCCASIONS = (
    r"(?:\w+ mode|review(?:ers?|ing)?|sub-?agents?|troubleshooting|windows|macos|linux|in ci"
    r"|production)\W*$"
)
#: Topics that name a part of the code, to which no path leads.
_PARTS = (
    r"(?:(?:server|client) components?|layers?|hot (?:path|loop)s?|schemas|controllers|handlers"
    r"|workers|middleware|reducers|migrations|edge runtime)\W*$"
)
#: Topics under which a step is not for every change.
_KINDS_OF_WORK = r"(?:front-?end|back-?end|releas|deploy|publish|database|doc(?:s|umentation)\b)"
_CONVENTIONAL = r"^(?:[a-z]+(?:\([^)]*\))?!?: |Merge |Revert |fixup! |squash! )"
_IMPORTING = r"""(?:^\s*(?:import|from|use) |(?:from |import |require\()['"])"""
#: "Never run the whole suite (`pytest`)" leaves `pytest tests/test_cart.py` open.
_WHOLE_RUN = r"(?i)\b(?:full|whole|entire|all(?: the)?) (?:\w+ )?(?:suite|tests)\b|\bno arguments"


def is_well_known(name: str) -> bool:
    return name in _PLAIN_PROGRAMS or name in _LIBRARIES


def is_program(name: str) -> bool:
    return name in _PLAIN_PROGRAMS or name in _OTHER_PROGRAMS


def command(text: str, is_run: bool = False) -> str:
    """The one simple command that `text` is. With `is_run`, the sentence says that it is one."""
    words = re.sub(r"<[^<>]*>", "<>", text.removeprefix("$ ")).split()
    if len(words) > 1 and re.fullmatch(_PLACEHOLDER, words[-1]):
        # Without its placeholder, `git checkout <file>` would stand for every checkout.
        if words[-2] in _TAKES_ANYTHING or words[-2].startswith("-"):
            words.pop()
    if not words or not all(re.fullmatch(r"[\w.:/@=+~^-]+", word) for word in words):
        return ""
    if "..." in words or _idiom(text) or any("path/to" in word for word in words):
        return ""
    is_name = bool(re.fullmatch(r"[a-z][a-z\d-]*", words[0]))
    # A rule against a program that does not exist blocks nothing, so a guess is safe.
    has_arguments = len(words) > 1 and words[0] not in _KEYWORDS and re.match(r"-*[a-z]", words[1])
    if is_program(words[0]) or re.fullmatch(_SCRIPT, words[0]):
        return " ".join(words)
    return " ".join(words) if is_name and (is_run or has_arguments) else ""


def unquoted(text: str) -> str:
    """`text` if it can only be a command, an option, a path or code, though it has no backticks."""
    first, *rest = text.split() or [""]
    if re.fullmatch(r"force[- ]push(?:es)?", text):
        return "git push --force"
    if first.lower() in _PLAIN_PROGRAMS or (rest and is_program(first)):
        is_command = all(word in _SUBCOMMANDS or word.startswith("-") for word in rest)
        return " ".join([first.lower(), *rest]) if is_command else ""
    is_idiom = _idiom(text.lower()) and text.lower() not in ("any", "interfaces", "debugger")
    if is_idiom or text.lower() in (*_LIBRARIES, "print", "eval", "panic"):
        return text.lower()
    is_code = re.fullmatch(r"--[a-z-]+|@[\w-]+|[\w.]+(?:\(\)|!)|[a-z]+\.[a-z]\w\w+", text)
    is_code = is_code or re.fullmatch(r"\w\w+\.[A-Z][a-z]\w+", text)
    is_path = re.fullmatch(r"[\w.*/-]+", text) and re.search(rf"{_FILE_ENDINGS}|/\**$", text)
    return text if is_code or is_path or re.fullmatch(_SCRIPT, text) else ""


def option(text: str, of: str) -> list[str]:
    """The commands that a forbidden option makes. `of` is a command that the sentence names."""
    if not re.fullmatch(r"--?[a-zA-Z][\w-]*", text):
        return []
    if text in _OPTIONS:
        return _OPTIONS[text]
    stem = command(re.split(r" [-<]", of)[0])
    return [f"{stem} {text}"] if stem else []


def action(text: str) -> list[str]:
    for phrase, commands in _ACTIONS.items():
        if re.fullmatch(phrase, text, re.IGNORECASE):
            return commands
    return []


def rivals(tool: str, for_scripts: bool = False) -> list[str]:
    """The commands with which the other package managers would install, or also run scripts."""
    family = next((names for names in _RIVALS if tool in names), ())
    others = [name for name in family if name != tool]
    verbs = {"npm": ["install", "ci"], "pip": ["install"], "uv": ["add"], "pipenv": ["install"]}
    found = [f"{name} {verb}" for name in others for verb in verbs.get(name, ["install", "add"])]
    # `bun run` may be there as a runtime.
    runners = [name for name in others if for_scripts and name in ("npm", "pnpm", "yarn")]
    return found + [f"{name} {verb}" for name in runners for verb in ("run", "test")]


def path(text: str) -> str:
    """The pattern for a file or a folder in the project."""
    text = re.sub(r"<[\w-]+>|\{[\w-]+\}", "*", text).removeprefix("./")
    if not re.fullmatch(r"[\w.*/\[\]-]+", text) or ".." in text or text.startswith("/"):
        return ""
    is_path = "/" in text or re.search(r"\.(?:[a-z]\w*|\*)$|^\.\w|file$|^node_modules$", text)
    return text if is_path and text.strip("*/.") and not text.startswith("console.") else ""


def _code_pattern(text: str, only_sure: bool) -> tuple[str, list[str]]:
    """The pattern for a piece of code, and the files in which it means that, if not all.

    With `only_sure`, it must be an idiom or name a function, and not just any word or example.
    """
    if idiom := _idiom(text):
        return idiom
    name = re.sub(r"\((?:\.\.\.|…)?\)$", "", text)
    is_name = re.fullmatch(r"[.@]?[A-Za-z_][\w.:-]*!?", name)
    if is_name and (name != text or name in _FUNCTIONS):
        return _call_pattern(name), []
    is_qualified = is_name and re.search(r"\w(?:\.|::)\w|^@|!$", name)
    if only_sure and not is_qualified:
        return "", []
    if text in _KEYWORDS or re.search(_FILE_ENDINGS, text) or is_program(text.partition(" ")[0]):
        return "", []
    if re.fullmatch(r"[a-z][a-z\d-]+|@[\w-]+/[\w-]+", text):
        # One plain word is too common to forbid, except as the name of a module.
        return rf"{_IMPORTING}{text}(?![\w-])", []
    if re.fullmatch(r"[A-Z][a-z]+", text):
        # Nor is a capital enough: the word must be used as a type.
        return rf"\b{text}(?:\.\w|[(<\[])|(?:\w: |<){text}\b(?! [a-z])", []
    return _snippet_pattern(text), []


def _call_pattern(name: str) -> str:
    """`print` is neither `pprint(` nor `page.print(`, but it is Rust's `print!(`."""
    if "." not in name:
        return rf"(?<![\w.]){_escaped(name)}{'!?' if name in _FUNCTIONS else ''}\("
    return rf"{_escaped(name)}\(" if name.startswith(".") else rf"\b{_escaped(name)}\("


def _snippet_pattern(text: str) -> str:
    """The text as whole words. An ellipsis, `Foo`, and the `T` of `List[T]` stand for anything."""
    is_path = re.fullmatch(r"[\w.-]+/\S*", text)
    is_quoted_word = re.fullmatch(r"""(['"])[a-z]+\1""", text)
    if is_path or is_quoted_word or len(text) < 4:
        return ""
    text = re.sub(r"\(\)$", "(", text).strip("…").rstrip(".")
    text = re.sub(r"([\[<])(?:[A-Z]|str|int)[\]>]$", r"\1", text)
    pieces = re.split(r"\.\.\.|…|\b[Ff]oo\b", text)[:2]
    if not re.search(r"[A-Za-z]{2}", pieces[0]):
        # What opens with a blank, as `...props` does, would match far more than it means.
        return ""
    start = r"\b" if re.match(r"\w", text) else ""
    end = r"\b" if re.search(r"\w$", pieces[-1]) else ""
    return start + ".*".join(map(_escaped, pieces)) + end


def _idiom(text: str) -> tuple[str, list[str]] | None:
    return next((found for words, found in _IDIOMS.items() if re.fullmatch(words, text)), None)


def _escaped(text: str) -> str:
    """As `re.escape`, but leaving spaces and dashes readable."""
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)


def forbidden_in_message(text: str) -> str:
    """The pattern for what a prohibition keeps out of commit messages."""
    agents = "|".join(clients.facts())
    credit = rf"(?i)(?:co-authored-by:|generated (?:with|by)).*\b(?:{agents}|ai|bot)\b"
    is_about_commits = re.search(r"(?i)\bcommit", text)
    if re.search(r"(?i)co-?author", text):
        if re.search(rf"(?i)\b(?:{agents}|ai|yourself|agents?|assistants?|llms?)\b", text):
            return credit
        return "(?i)co-authored-by:"
    if is_about_commits and re.search(r"(?i)\battribution|generated (?:with|by)", text):
        return credit
    return ""


def required_in_message(text: str) -> str:
    """The pattern that a statement such as "Use Conventional Commits" asks a message to match."""
    opening = r"(?:(?:all |git )?commits?(?: messages?| format| style)? (?:must |should )?)?"
    verb = r"(?:(?:use|follow|write|adhere to)s? )?(?:the )?"
    closing = r"(?: (?:format|style|spec\w*|standard|convention|messages?))*"
    purpose = r"(?: for (?:all )?commit(?:s| messages)\b.*)?"
    conventional = rf"{opening}{verb}conventional[- ]commits?{closing}{purpose}(?:,? \W*)?"
    return _CONVENTIONAL if re.fullmatch(conventional, text, re.IGNORECASE) else ""


class Limits:
    """What the words after the thing named say about where and how it is forbidden."""

    def __init__(self) -> None:
        self.inside: list[str] = []
        self.outside: list[str] = []
        self.language: list[str] = []
        self.asks = False
        #: A purpose such as "to run tests" limits no command, but says nothing about files.
        self.is_for_commands = False
        #: The command that an option belongs to, and the option that makes a command right.
        self.command = ""
        self.unless = ""

    @property
    def needs_command(self) -> bool:
        """Whether they make sense only for a command, so that no file or code can be meant."""
        return bool(self.asks or self.is_for_commands or self.command or self.unless)


class Drafter:
    """Makes the fields for what one passage forbids or requires, where that passage holds."""

    def __init__(self, passage: Passage, advised: list[str]) -> None:
        self._passage, self._book = passage, passage.book
        #: What the passage says to use, which no rule of its own may then forbid.
        self.advised = advised
        #: The labels of the sentence being read, which give its topic as headings do.
        self.labels: list[str] = []

    def is_about(self, topic: str) -> bool:
        return any(re.search(rf"(?i)\b{topic}", each) for each in self._titles())

    def _titles(self) -> list[str]:
        # The first heading names the project, unless it is the only one.
        headings = self._passage.headings[1:][-2:] or self._passage.headings
        titles = [*headings, *self.labels]
        return [each for each in titles if len(each.split()) <= _MOST_WORDS_IN_TITLE]

    def _titled_folders(self) -> list[str]:
        """The folders of a heading such as "Frontend (`web/`)"."""
        named = re.findall(r"[`(]([\w./-]+/)[`)]", " ".join(self._titles()))
        return list(filter(None, map(path, named)))

    def _titled_languages(self) -> list[str]:
        topics = [name for name in LANGUAGES if self.is_about(rf"{name}\b")]
        return [pattern for name in topics for pattern in LANGUAGES[name]]

    def commands(self, commands: list[str], limits: Limits | None = None) -> list[Fields]:
        limits = limits or Limits()
        # A command runs in no file, so a rule for some files or one folder cannot be held to it.
        has_folder = any("/" in each.removeprefix("**/") for each in self._book.globs)
        if self._book.folder or has_folder or limits.inside or limits.outside:
            return []
        if self.is_about(_OCCASIONS) or (limits.unless and not limits.unless.startswith("-")):
            return []
        found = [self._command(each, limits) for each in commands]
        return [fields | self._instead(commands) for fields in found if fields]

    def _command(self, text: str, limits: Limits) -> Fields:
        field = "ask command" if limits.asks else "forbid command"
        # "Never run `pytest`; run `pytest -x`" advises a longer form, which must stay open.
        longer = [each for each in self.advised if each.startswith(f"{text} ")]
        extra = longer[0].removeprefix(text).split()[0] if longer else limits.unless
        if extra.startswith("-"):
            return {field: [text], "unless": [extra]}
        if limits.asks:
            return {field: [text]}
        if extra or re.search(_WHOLE_RUN, self._passage.text):
            return {"forbid command pattern": [f"^{_escaped(text)}$"]}
        return {} if text in self.advised else {field: [text]}

    def files(self, verb: str, names: list[str], limits: Limits) -> list[Fields]:
        paths = list(filter(None, map(path, names)))
        if not paths or limits.inside or limits.needs_command or self.is_about(_OCCASIONS):
            return []
        if verb in ("commit", "stage"):
            literal = [each.rstrip("/") for each in paths if "*" not in each]
            return self.commands([f"git add {each}" for each in literal], limits)
        if verb.startswith("delet"):
            return []
        advised = filter(None, map(path, self.advised))
        spared = [*limits.outside, *(each for each in advised if globs.covers(paths, each))]
        patterns = [self._from_root(each) for each in paths]
        patterns += [f"!{self._from_root(each)}" for each in spared if each not in paths]
        if verb == "read":
            return [{"forbid read": patterns}]
        # The tool that makes a generated file must stay free to change it.
        around = " ".join([self._passage.text, *self._passage.leads, *self._passage.headings])
        if re.search(_BY_HAND, around):
            return [{"forbid edit": patterns}]
        # Old migrations must stay as they are, but no pattern tells a new one from them.
        return [] if any("migrat" in each for each in paths) else [{"forbid path": patterns}]

    def code(self, name: str, limits: Limits, only_sure: bool = False) -> list[Fields]:
        pattern, language = _code_pattern(name, only_sure)
        if not pattern or limits.needs_command:
            return []
        if any(re.search(pattern, each) for each in self.advised):
            return []
        inside = limits.inside or self._titled_folders()
        # What is poor style anywhere is not meant for one part alone.
        is_general = _idiom(name) or name == "console.log"
        if self.is_about(_PARTS) and not inside and not is_general:
            return []
        if not inside and not limits.outside and self.is_about(r"test(?:s|ing)?\b"):
            inside = TESTS
        language = limits.language or language or self._titled_languages()
        if limits.outside and language == LANGUAGES["rust"]:
            pattern = _BEFORE_RUST_TESTS + pattern
        affects = self._scope(inside, language, [*limits.outside, *DOCUMENTS])
        # Plain text is easier to read and quicker to check, where no longer name could hold it.
        is_literal = re.fullmatch(r"console\.log|@ts-[a-z-]+|(?:#|//) ?[\w :-]+", name)
        what = {"forbid text": [name]} if is_literal else {"forbid pattern": [pattern]}
        return [what | {"affects": affects} | self._instead([name])]

    def require(self, commands: list[str], step: str, changed: list[str]) -> list[Fields]:
        changed = changed or self._titled_folders() or self._titled_languages()
        if not changed and any(map(self.is_about, (_OCCASIONS, _PARTS, _KINDS_OF_WORK))):
            return []
        fields = {"require": commands, "before": [step]}
        if changed or self._book.folder or self._book.globs or step == "done":
            fields["affects"] = self._scope(changed, [], [] if changed else DOCUMENTS)
        return [fields]

    def also_change(self, changed: list[str], others: list[str]) -> Fields:
        affects = self._scope(changed, [], [])
        return {"also change": list(map(self._from_root, others)), "affects": affects}

    def _instead(self, forbidden: list[str]) -> Fields:
        others = [f"`{each}`" for each in dict.fromkeys(self.advised) if each not in forbidden]
        return {"instead": [f"Use {' or '.join(others[:3])}"]} if others else {}

    def _from_root(self, pattern: str) -> str:
        """A nested rulebook may give a path from its own folder or from the project's root."""
        folder = self._book.folder
        if pattern.startswith(folder):
            return pattern
        return folder + pattern if "/" in pattern.rstrip("/") else f"{folder}**/{pattern}"

    def _scope(self, inside: list[str], language: list[str], outside: list[str]) -> list[str]:
        """The patterns for `Affects`: what the sentence says, within what the rulebook governs."""
        own = self._book.globs
        if own and inside is TESTS:
            folders = dict.fromkeys(each.rpartition("/")[0] or "**" for each in own)
            tests = [f"{folder}/{name}" for folder in folders for name in TESTS]
            patterns = [each for each in own if re.search("test|spec", each)] or tests
        else:
            patterns = inside or own or language or ["*"]
        # Prose needs no sparing where the patterns name their kinds of file.
        if all(re.search(r"\.[\w{},]+$", each) for each in patterns):
            outside = [each for each in outside if each not in DOCUMENTS]
        return [*map(self._from_root, patterns), *(f"!{each}" for each in outside)]
