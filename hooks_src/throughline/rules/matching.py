"""Whether a call is the command that a rule names, in any of its spellings."""

from __future__ import annotations

from ..shell.programs import Call, own_verb, program, split
from ..shell.syntax import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .index import CommandRule, PatternRule, RuleIndex


#: Options whose value is never a subcommand or another option, whatever the program.
_VALUED = """
-C -m --message --prefix --cwd --dir --directory --filter --title --workspace --git-dir --work-tree
--namespace --context --profile --body --region --project --registry --config --file --host --grep
--env-file --kubeconfig --loglevel --cache --python --repo --project-name
"""
#: Options that take a value in some programs only.
_VALUED_IN = {
    "git": ("-c", "-S", "-G", "-F"),
    "npm": ("-w",),
    "pnpm": ("-F",),
    "make": ("-f",),
    "kubectl": ("-n", "-f"),
    "helm": ("-n",),
    "gh": ("-R",),
    "grep": ("-e", "-A", "-B", "--regexp", "--include", "--exclude", "--exclude-dir"),
    "rg": ("-e", "-A", "-B", "-g", "-t", "-T", "-r", "--regexp", "--glob", "--type", "--type-not"),
    "sed": ("-e",),
    "awk": ("-F", "-v"),
    "docker": ("-H", "-c"),
    "docker compose": ("-f", "-p"),
}
#: A cluster is several short options behind one dash, as in `-rf`. These programs have long
#: options with one dash instead, so that `-race` is not `-r -a -c -e`.
_NO_CLUSTERS = ("find", "go", "java", "terraform", "tofu", "gcc", "clang", "ffmpeg", "openssl")
_GIT_NO_CLUSTERS = ("-uno", "-unormal", "-uall")
#: Behind one dash, more letters than this are taken for a long option's name.
_MOST_CLUSTERED_IN_RULE, _MOST_CLUSTERED_IN_CALL = 4, 7
#: PowerShell ignores case in its parameters, which are longer than this; `-Rf` is a program's.
_LONGEST_CASED_OPTION = 4
#: Programs that fetch a tool and run it.
_HOSTS = ("npx", "bunx", "pnpx")
#: Programs and subcommands that take a list, in which a name may stand anywhere.
_LISTING_PROGRAMS = ("rm", "make")
_LISTING_SUBCOMMANDS = ("install", "i", "add", "uninstall", "remove", "rm", "push")
#: Programs that run a project's own tool, after `run` or `exec`.
_RUNNERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "pixi", "bundle", "pnpm", "npm", "yarn")

_PROGRAM_ALIASES = {
    "py": ["python"],
    "nodejs": ["node"],
    "gmake": ["make"],
    "gsed": ["sed"],
    "docker-compose": ["docker", "compose"],
}
#: These are the same program whatever version follows the name.
_VERSIONED = ("python", "pip")
_REMOVING = ("remove", "rm", "r", "un", "uninstall")
_SUBCOMMAND_ALIASES = {
    "npm": {
        **dict.fromkeys(("i", "in", "add"), "install"),
        **dict.fromkeys(_REMOVING, "uninstall"),
        **dict.fromkeys(("up", "upgrade"), "update"),
        "t": "test",
        "x": "exec",
        "run-script": "run",
    },
    "pnpm": {"i": "install", "t": "test", "up": "update", **dict.fromkeys(_REMOVING, "remove")},
    "bun": {"i": "install", "a": "add", "rm": "remove"},
    "cargo": {"b": "build", "c": "check", "r": "run", "t": "test", "rm": "remove"},
    "git": {"stage": "add"},
}
_OPTION_ALIASES = {
    "git push": {"-f": "--force", "-d": "--delete", "-u": "--set-upstream", "-n": "--dry-run"},
    "git commit": {"-n": "--no-verify", "-a": "--all", "-s": "--signoff", "-m": "--message"},
    "git add": {"-A": "--all", "-f": "--force", "-u": "--update", "-n": "--dry-run"},
    "git clean": {"-f": "--force", "-n": "--dry-run"},
    "git rm": {"-f": "--force", "-n": "--dry-run"},
    "git mv": {"-f": "--force", "-n": "--dry-run"},
    "git checkout": {"-f": "--force"},
    "git branch": {"-d": "--delete", "-f": "--force", "-D": "--delete --force", "-l": "--list"},
    "git tag": {"-d": "--delete", "-f": "--force", "-l": "--list"},
    "git config": {"-l": "--list"},
    "git pull": {"-r": "--rebase"},
    "git rebase": {"-i": "--interactive"},
    "docker compose": {"-v": "--volumes", "-d": "--detach"},
    "rm": {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
    "sed": {"-i": "--in-place"},
    "npm": {"-g": "--global", "-D": "--save-dev", "-f": "--force"},
    "pnpm": {"-g": "--global", "-D": "--save-dev"},
    "pip": {"-U": "--upgrade", "-e": "--editable"},
    "cargo": {"-r": "--release"},
    "make": {"-n": "--dry-run", "--just-print": "--dry-run"},
    "just": {"-n": "--dry-run"},
    "rsync": {"-n": "--dry-run"},
}
#: With `run` before it, one of these is a script, and without it the package manager's own.
_OWN_SUBCOMMANDS = ("install", "add", "remove", "update", "publish", "deploy", "pack", "audit")

#: Options with which any program only looks. PowerShell's are in lower case by now.
_LOOKING_OPTIONS = ("--help", "-help", "--dry-run", "--dryrun", "-whatif")
_GIT_LOOKING_OPTIONS = ("--list", "--show-current", "--check")
_GIT_QUERIES = {
    "config": ("--get", "--get-all", "--get-regexp"),
    **dict.fromkeys(("branch", "tag"), ("--contains", "--merged", "--no-merged", "--points-at")),
}
#: To most other programs, `-v` means "verbose".
_VERSION_BY_V = ("npm", "npx", "pnpm", "yarn", "bun", "node", "docker", "git", "make", "ruby")
_GIT_BACKING_OUT = ("--abort", "--quit")
_WHOLE_TREE = (".", "./", "*", ":", "..")
#: With nothing more to act on, these subcommands of git only list what there is.
_GIT_LISTING = ("branch", "tag", "remote")
#: Programs whose subcommands have subcommands, and those of the latter that only look.
_NESTING = ("git", "gh", "docker", "kubectl", "helm", "terraform", "tofu")
_LOOKING_SUBCOMMANDS = "list ls ps show status view logs inspect diff get get-url".split()
#: After these, such a word is the name of a branch, a file or a container.
_GIT_NESTED = ("stash", "worktree", "remote", "submodule", "notes", "reflog", "config", "lfs")

#: Programs whose arguments are only text to print or to look for, and options that take prose.
_CARRYING_TEXT = ("echo", "printf", "grep", "egrep", "rg", "write-host", "write-output")
_PROSE_OPTIONS = {
    "git": ("-m", "-am", "-qm", "-sm", "-qam", "--message", "--grep", "-S", "-G"),
    "gh": ("-t", "-b", "--title", "--body", "--notes"),
}

_PRINTING = """
cat tac head tail less more bat nl cut sort uniq paste fold rev xxd od hexdump strings base64
diff zcat get-content gc
""".split()
#: The first operand of these is a script or a pattern, and no file.
_PRINTING_AFTER_SCRIPT = ("grep", "egrep", "fgrep", "rg", "sed", "awk", "select-string")
#: The script of these, such as `.env`, may look like a file and follow other operands.
_PRINTING_THE_LAST = ("jq", "yq")
_ONLY_FINDING = ("-q", "-l", "-L", "-c", "--quiet", "--count", "--files", "--files-with-matches")
_QUIET_OPTIONS = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), _ONLY_FINDING),
    "sed": ("--in-place",),
    "diff": ("-q", "--brief"),
}
_GIT_PRINTING = ("show", "diff", "blame", "cat-file")
_GIT_SUMMARIES = ("--stat", "--numstat", "--shortstat", "--name-only", "--name-status", "--quiet")


def forbidden(calls: list[Call], rules: RuleIndex) -> list[CommandRule]:
    """The rules that these calls break."""
    found = []
    for call in calls:
        broken = [rule for rule in _on_program(call, rules) if _breaks(rule, call)]
        if call.name in _HOSTS:
            tool = _hosted(call)
            # A rule against the bare `eslint` may well be asking for `npx eslint`.
            with_more = [rule for rule in _on_program(tool, rules) if len(rule["words"]) > 1]
            broken += [rule for rule in with_more if _breaks(rule, tool)]
        found += [
            rule for rule in broken if not _is_excepted(rule["unless"] + rule["advised"], call)
        ]
    return found


def fitting_patterns(call: Call, rules: RuleIndex) -> list[PatternRule]:
    """The rules whose `Forbid command pattern` is found in a call."""
    if own_verb(call):
        return []
    forms = [call.assigned + call.words, *(each.words for each in _spellings(call))]
    lines = {" ".join(words): words for words in forms}
    lowered = "\n".join(lines).lower()
    return [
        rule
        for rule in rules.command_patterns()
        if any(needle in lowered for needle in rule["needles"])
        and any(_is_found(rule, words, call, rules) for words in lines.values())
        and not _is_excepted(rule["unless"], call)
    ]


def fulfils(required: list[str], call: Call) -> bool:
    """Whether a call is the required command, also where something else has to launch it."""
    from ..shell.effects import launched

    if matches(required, call) or matches(required, _as_call(launched(call), call)):
        return True
    if call.name in _HOSTS:
        return matches(required, _hosted(call))
    is_runner = call.name in _RUNNERS and call.args[:1] in (["run"], ["exec"])
    if is_runner or (call.name.startswith("py") and call.args[:1] == ["-m"]):
        _, words = split(call.args[1:], ["--with", "--group", "--extra", "--python"])
        return fulfils(required, _as_call(words, call))
    return False


def files_printed(call: Call) -> list[str]:
    """The words that name a file whose content the call prints."""
    name, args = call.name, call.args
    if name == "rtk" and args[:1] == ["read"]:
        name, args = "cat", args[1:]
    if name == "git":
        _, args = split(args, ["-C", "-c"])
        if not args or args[0] not in _GIT_PRINTING or not set(args).isdisjoint(_GIT_SUMMARIES):
            return []
        operands = _Arguments([], _as_call(["git", *args], call), of_rule=False).operands
        named = [word for word in operands[1:] if not word.startswith((":!", ":^", ":(exclude"))]
        return [word.rpartition(":")[2] for word in named]
    if name not in (*_PRINTING, *_PRINTING_AFTER_SCRIPT, *_PRINTING_THE_LAST):
        return []
    given = _Arguments([], _as_call([name, *args], call), of_rule=False)
    if not given.options.isdisjoint(("--help", *_QUIET_OPTIONS.get(name, ()))):
        return []
    if name in _PRINTING_THE_LAST:
        return call.reads or ([] if call.piped else given.operands[1:][-1:])
    gives_script = not given.options.isdisjoint(("-e", "--regexp")) and name in _QUIET_OPTIONS
    starts_with_script = name in _PRINTING_AFTER_SCRIPT and not gives_script
    return given.operands[1 if starts_with_script else 0 :] + call.reads


def main_spelling(words: list[str]) -> list[str]:
    """A command with its program under that program's main name."""
    name = program(words[0])
    unversioned = name.rstrip("0123456789.")
    if unversioned in _VERSIONED and unversioned != name:
        return [unversioned, *words[1:]]
    return [*_PROGRAM_ALIASES.get(name, words[:1]), *words[1:]]


def names_of(name: str) -> list[str]:
    """Words of which one is in any line that calls this program."""
    return [name, *(alias for alias, main in _PROGRAM_ALIASES.items() if main == [name])]


def spellings_of_rule(rule: list[str]) -> list[list[str]]:
    """A rule that is nothing but another name, like `python3`, is against that name alone."""
    if len(rule) == 1:
        return [rule]
    call = Call(rule, Command([]), powershell=False)
    return [each.words for each in _spellings(call) if each.args]


def matches(rule: list[str], call: Call) -> bool:
    """The same program and subcommands, with all the rule's options in any position."""
    # Under a rule against `python3`, the ways forward that a denial offers must stay open.
    if own_verb(call) and "throughline" not in map(program, rule):
        return False
    wanted = spellings_of_rule(rule)
    return any(_matches_as_spelled(words, each) for words in wanted for each in _spellings(call))


def _spellings(call: Call) -> list[Call]:
    """The call as it was typed, and under each other name that it has."""
    found = [call]
    if call.words and (words := main_spelling(call.words)) != call.words:
        found.append(_as_call(words, call))
    if found[-1].name == "python":
        options, rest = split(call.args, [])
        if options[-1:] == ["-m"] and rest[:1] == ["pip"]:
            found.append(_as_call(rest, call))
    return found


def _as_call(words: list[str], call: Call) -> Call:
    return Call(words, call.source, call.powershell)


def _hosted(call: Call) -> Call:
    _, words = split(call.args, ["-p", "--package"])
    if words and "@" in words[0][1:]:
        words = [words[0].rpartition("@")[0], *words[1:]]
    return _as_call(words, call)


def _on_program(call: Call, rules: RuleIndex) -> list[CommandRule]:
    return [rule for each in _spellings(call) for rule in rules.on_program(each.name)]


def _breaks(rule: CommandRule, call: Call) -> bool:
    is_advised = any(each.name in rule["spared"] for each in _spellings(call))
    # Nobody wants to be asked again at each conflict of a rebase that they have approved.
    only_goes_on = rule["asks"] and "--continue" in call.args and "--continue" not in rule["words"]
    return not (is_advised or only_goes_on) and matches(rule["words"], call)


def _is_excepted(exceptions: list[list[str]], call: Call) -> bool:
    """Whether a call, with its wrappers and assignments, has all the words of one exception."""
    if not exceptions:
        return False
    main = _spellings(call)[-1]
    has = {*call.inherited, *call.source.words, *_Arguments([], main, of_rule=False).options}
    for word in call.args:
        has.update(word.split("=", 1))
    # `/home/me/shop/.venv/bin/pytest` has `.venv/bin/pytest`.
    folders = "".join(call.words[:1]).split("/")
    has.update("/".join(folders[at:]) for at in range(len(folders) - 1))
    return any(
        all(word in has or has.issuperset(word.split("=", 1)) for word in words)
        for words in exceptions
    )


def _is_found(rule: PatternRule, words: list[str], call: Call, rules: RuleIndex) -> bool:
    spans = rules.search(rule["pattern"], rule["needles"], " ".join(words))
    if not any(not _is_only_text(words, start, call) for start, _ in spans):
        return False
    main = _spellings(call)[-1]
    given = _Arguments([], main, of_rule=False).options
    return not any(each in given and each not in rule["pattern"] for each in _LOOKING_OPTIONS)


def _is_only_text(words: list[str], offset: int, call: Call) -> bool:
    """Whether this place in the joined words is in one that is merely printed or passed on."""
    at = 0
    while at < len(words) - 1 and offset >= len(words[at]):
        offset -= len(words[at]) + 1
        at += 1
    if at < len(words) - len(call.args):
        return False
    if call.name in _CARRYING_TEXT or (call.wraps and " " in words[at]):
        return True
    if call.name == "git" and call.args[:1] == ["grep"]:
        return True
    # The text follows its option, or is joined to it.
    options = _PROSE_OPTIONS.get(call.name, ())
    return words[at - 1] in options or words[at][:offset].startswith(options)


def _may_omit_run(name: str, script: str) -> bool:
    if name == "npm":
        return script in ("test", "start", "stop", "restart")
    return name in ("pnpm", "yarn") and script not in _OWN_SUBCOMMANDS


def _matches_as_spelled(rule: list[str], call: Call) -> bool:
    if program(rule[0]) != call.name or _folders_differ(rule[0], call.words[0]):
        return False
    wanted = _Arguments(rule, call, of_rule=True)
    given = _Arguments(rule, call, of_rule=False)
    if not wanted.options <= given.options or _is_harmless(call, wanted, given):
        return False
    if wanted.operands == [given.omitted]:
        return True
    previous = ""
    for at, operand in enumerate(wanted.operands):
        if call.name in _LISTING_PROGRAMS or previous in _LISTING_SUBCOMMANDS:
            candidates = given.operands[at:]
        else:
            candidates = given.operands[at : at + 1]
        if operand not in candidates:
            return False
        previous = operand
    return True


class _Arguments:
    """The operands and options of a rule, or of the call that it is compared with."""

    def __init__(self, rule: list[str], call: Call, of_rule: bool) -> None:
        self._rule, self._call, self._of_rule = rule, call, of_rule
        # An unknown option takes a value if both give it one, as in `--env prod` and `--env=prod`.
        self._valued = {*_VALUED.split(), *(_given_a_value(rule) & _given_a_value(call.args))}
        self.operands: list[str] = []
        self.omitted = ""
        #: Each option by its name and, if it has a value, also as `name=value`.
        self.options: set[str] = set()
        self._read(rule[1:] if of_rule else call.args)
        self._respell()

    def _respell(self) -> None:
        """Give the subcommand and the options their main spelling."""
        name, operands = self._call.name, self.operands
        if operands:
            operands[0] = _SUBCOMMAND_ALIASES.get(name, {}).get(operands[0], operands[0])
        if len(operands) > 1 and operands[0] == "run" and _may_omit_run(name, operands[1]):
            # A rule against `pnpm run` has no script's name, and must still find the word.
            self.omitted = operands.pop(0)
        tool = " ".join([name, *operands[:1]])
        if tool == "git push" and any(each.startswith("+") for each in operands):
            self.operands = [each.removeprefix("+") for each in operands]
            self.options.add("--force")
        aliases = {**_OPTION_ALIASES.get(name, {}), **_OPTION_ALIASES.get(tool, {})}
        respelled = (aliases.get(option, option) for option in self.options)
        self.options = {each for option in respelled for each in option.split(" ")}

    def _read(self, words: list[str]) -> None:
        at = 0
        while at < len(words):
            word = words[at]
            at += 1
            if word == "--":
                self.operands += words[at:]
                # A rule asks for it only by ending in it: `git checkout --` is not every checkout.
                if not self._of_rule or at == len(words):
                    self.options.add(word)
                return
            if word == "-" or not word.startswith("-"):
                self.operands.append(word.removeprefix("./").rstrip("/") or word)
                continue
            awaiting_value = self._add_option(word)
            if awaiting_value and at < len(words) and self._is_value(words[at], awaiting_value):
                self._add_value(awaiting_value, words[at])
                at += 1

    def _add_option(self, word: str) -> str:
        """Add an option or a cluster. Return the name that may take the next word, if any."""
        typed, equals, value = word.partition("=")
        name = typed
        if self._call.name == "sed" and typed.startswith("-i"):
            # What follows, as in `-i.bak`, is the ending of a backup.
            name = "-i"
        elif self._call.powershell and len(typed) > _LONGEST_CASED_OPTION:
            name = typed.lower()
        is_cluster = self._is_cluster(typed)
        # A call's `-rf` counts both whole and letter by letter; a rule's asks only for its letters.
        if not (is_cluster and self._of_rule):
            self.options.add(name)
        if is_cluster:
            for at in range(1, len(typed)):
                name = f"-{typed[at]}"
                self.options.add(name)
                if self._takes_value(name):
                    # The remaining letters are its value, as in `-mfix`.
                    value = value or typed[at + 1 :]
                    break
        self._add_value(name, value)
        return "" if equals or value else name

    def _add_value(self, name: str, value: str) -> None:
        if value:
            self.options.add(f"{name}={value}")

    def _is_cluster(self, option: str) -> bool:
        call, letters = self._call, option[1:]
        is_cmdlet = call.powershell and "-" in call.name
        if is_cmdlet or call.name in _NO_CLUSTERS:
            return False
        if call.name == "git" and option in _GIT_NO_CLUSTERS:
            return False
        most = _MOST_CLUSTERED_IN_RULE if self._of_rule else _MOST_CLUSTERED_IN_CALL
        return letters.isalpha() and len(letters) <= most

    def _takes_value(self, name: str) -> bool:
        is_compose = self.operands == ["compose"] or self._call.name == "docker-compose"
        tool = "docker compose" if is_compose else self._call.name
        return name in self._valued or name in _VALUED_IN.get(tool, ())

    def _is_value(self, word: str, option: str) -> bool:
        # A number after any option is its value, as in `-j 4`, unless the rule names that number.
        return self._takes_value(option) or (word.isdigit() and word not in self._rule)


def _is_harmless(call: Call, wanted: _Arguments, given: _Arguments) -> bool:
    """Whether what a call has beyond the rule's words makes it only look, or back out."""
    options = given.options - wanted.options
    if wanted.operands and call.args[-1:] == ["-h"]:
        return True
    if len(call.args) == 1 and options in ({"--version"}, {"-V"}, {"-h"}):
        return True
    if call.args == ["-v"] and options and call.name in _VERSION_BY_V:
        return True
    if not options.isdisjoint(_LOOKING_OPTIONS):
        return options.isdisjoint(("--dry-run=false", "--dry-run=none"))
    if call.name not in _NESTING or not wanted.operands or not given.operands:
        return False
    further = given.operands[len(wanted.operands) :]
    following = further[0] if further and len(wanted.operands) == 1 else ""
    if call.name != "git":
        return following in _LOOKING_SUBCOMMANDS
    subcommand = given.operands[0]
    if subcommand in _GIT_NESTED and following in _LOOKING_SUBCOMMANDS:
        return True
    if subcommand == "stash" and following in ("pop", "apply", "branch"):
        return True
    if subcommand == "add" and wanted.options == {"--all"} and further:
        # With paths, it no longer sweeps up everything, which is what such a rule is against.
        return set(further).isdisjoint(_WHOLE_TREE)
    if subcommand in _GIT_LISTING and len(given.operands) == 1 and not wanted.options:
        return True
    if subcommand == "config" and len(given.operands) == 2 and "." in given.operands[1]:
        # A setting's name with no value asks for it.
        return given.options.isdisjoint(("--unset", "--unset-all", "--remove-section"))
    queries = _GIT_QUERIES.get(subcommand, ())
    return not options.isdisjoint((*_GIT_LOOKING_OPTIONS, *queries, *_GIT_BACKING_OUT))


def _folders_differ(first: str, second: str) -> bool:
    """`prod/deploy.sh` is not `staging/deploy.sh`, but `/usr/bin/npm` is any npm."""
    folders = {_folder_name(first), _folder_name(second)}
    return len(folders) > 1 and folders.isdisjoint(("", ".", "bin"))


def _folder_name(path: str) -> str:
    folder = path.replace("\\", "/").rpartition("/")[0]
    return folder.rpartition("/")[2]


def _given_a_value(words: list[str]) -> set[str]:
    """The long options that are written with `=`, or followed by a word that is no option."""
    found = set()
    for at, word in enumerate(words):
        has_next = at + 1 < len(words) and not words[at + 1].startswith("-")
        if word.startswith("--") and ("=" in word or has_next):
            found.add(word.partition("=")[0])
    return found
