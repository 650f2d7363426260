"""Whether a call is the command that a rule names."""

from __future__ import annotations

from ..shell.programs import Call, own_verb, program, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .index import CommandRule, RuleIndex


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
    "docker": ("-H", "-c"),
    "docker-compose": ("-f", "-p"),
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


def forbidden(calls: list[Call], rules: RuleIndex) -> list[CommandRule]:
    """The rules that these calls break."""
    found = []
    for call in calls:
        found += [rule for rule in rules.on_program(call.name) if matches(rule["words"], call)]
        if call.name in _HOSTS:
            _, words = split(call.args, ["-p", "--package"])
            tool = Call(words, call, call.powershell)
            for rule in rules.on_program(tool.name):
                # A rule against the bare `eslint` may well be asking for `npx eslint`.
                if len(rule["words"]) > 1 and matches(rule["words"], tool):
                    found.append(rule)
    return found


def matches(rule: list[str], call: Call) -> bool:
    """The same program and subcommands, with all the rule's options in any position."""
    if program(rule[0]) != call.name or _folders_differ(rule[0], call.words[0]):
        return False
    # Under a rule against `python3`, the ways forward that a denial offers must stay open.
    if own_verb(call) and "throughline" not in map(program, rule):
        return False
    wanted = _Arguments(rule, call, of_rule=True)
    given = _Arguments(rule, call, of_rule=False)
    if not wanted.options <= given.options or _is_harmless(call, wanted, given):
        return False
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
        #: Each option by its name and, if it has a value, also as `name=value`.
        self.options: set[str] = set()
        self._read(rule[1:] if of_rule else call.args)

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
        if self._call.powershell and len(typed) > _LONGEST_CASED_OPTION:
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
        tool = "docker-compose" if self.operands == ["compose"] else self._call.name
        return name in self._valued or name in _VALUED_IN.get(tool, ())

    def _is_value(self, word: str, option: str) -> bool:
        # A number after any option is its value, as in `-j 4`, unless the rule names that number.
        return self._takes_value(option) or (word.isdigit() and word not in self._rule)


def _is_harmless(call: Call, wanted: _Arguments, given: _Arguments) -> bool:
    """Whether what a call has beyond the rule's words makes it only look, or back out."""
    options = given.options - wanted.options
    if "--help" in options or (wanted.operands and call.args[-1:] == ["-h"]):
        return True
    if options == {"--version"} and len(call.args) == 1:
        return True
    if "--dry-run" in options and options.isdisjoint(("--dry-run=false", "--dry-run=none")):
        return True
    if call.name != "git":
        return False
    further = given.operands[len(wanted.operands) :]
    looks_at_stash = "stash" in call.args and further[:1] in (["list"], ["show"])
    return looks_at_stash or "--abort" in options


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
