"""Whether a call is the command that a rule names."""

from __future__ import annotations

from ..shell.programs import Call, calls, own_verb, program, split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..memory.derived import Derived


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
#: Programs whose long options have one dash, so that `-race` is not `-r -a -c -e`.
_NO_CLUSTERS = ("find", "go", "java", "terraform", "tofu", "gcc", "clang", "ffmpeg", "openssl")
_UNTRACKED_MODES = ("-uno", "-unormal", "-uall")
#: Programs that fetch a tool and run it.
_HOSTS = ("npx", "bunx", "pnpx")
#: Subcommands that take a list, in which a name may stand anywhere.
_LISTING = ("install", "i", "add", "uninstall", "remove", "rm", "push")


def broken_by_line(line: str, powershell: bool, rules: Derived) -> list[tuple[str, str]]:
    """Each rule that a line would break, with what the rule forbids."""
    found = calls(line, powershell)
    hosts = (call for call in found if call.name in _HOSTS)
    hosted = [Call(split(call.args, ["-p", "--package"])[1], call, powershell) for call in hosts]
    return [
        (rule, f"`{' '.join(words)[:120]}`")
        for call in found + hosted
        for rule, words in rules.get("run " + call.name, ())
        # A rule against the bare `eslint` may well be asking for `npx eslint`.
        if matches(words, call) and (words[1:] or call not in hosted)
    ]


def matches(rule: list[str], call: Call) -> bool:
    """The same program and subcommands, with all the rule's options in any position."""
    if program(rule[0]) != call.name or _folders_differ(rule[0], call.words[0]):
        return False
    # Under a rule against `python3`, the ways out that a denial offers must stay open.
    if own_verb(call) and "throughline" not in map(program, rule):
        return False
    # An unknown option takes a value if both give it one, as in `--env prod` and `--env=prod`.
    valued = (*_VALUED.split(), *_given_values(rule) & _given_values(call.args))
    wanted, wanted_options = _parts(rule[1:], rule, call, valued, is_rule=True)
    operands, options = _parts(call.args, rule, call, valued, is_rule=False)
    if not wanted_options <= options or (wanted and call.args[-1:] == ["-h"]):
        return False
    if _is_harmless(call, operands[len(wanted) :], options - wanted_options):
        return False
    for at, word in enumerate(wanted):
        loose = call.name in ("rm", "make") or (at > 0 and wanted[at - 1] in _LISTING)
        if word not in (operands[at:] if loose else operands[at : at + 1]):
            return False
    return True


def _is_harmless(call: Call, operands: list[str], options: set[str]) -> bool:
    """Whether what a call has beyond the rule's words makes it only look, or back out."""
    if "--help" in options or (options == {"--version"} and len(call.args) == 1):
        return True
    if "--dry-run" in options and options.isdisjoint(("--dry-run=false", "--dry-run=none")):
        return True
    looks = operands[:1] in (["list"], ["show"]) and "stash" in call.args
    return call.name == "git" and (looks or "--abort" in options)


def _folders_differ(*programs: str) -> bool:
    """`prod/deploy.sh` is not `staging/deploy.sh`, but `/usr/bin/npm` is any npm."""
    folders = [path.replace("\\", "/").rpartition("/")[0].rpartition("/")[2] for path in programs]
    return folders[0] != folders[1] and not {"", ".", "bin"}.intersection(folders)


def _given_values(words: list[str]) -> set[str]:
    pairs = zip(words, [*words[1:], "-"])
    return {w.partition("=")[0] for w, v in pairs if w[:2] == "--" and ("=" in w or v[:1] != "-")}


def _parts(
    args: list[str], rule: list[str], call: Call, known: tuple[str, ...], is_rule: bool
) -> tuple[list[str], set[str]]:
    """The operands in order, and the options: each by name, and with its value as `name=value`."""
    operands: list[str] = []
    options: set[str] = set()
    rest = args[::-1]
    while rest:
        word = rest.pop()
        if word == "--":
            # Only at the end of a rule does it matter: `git checkout --` is not every checkout.
            return operands + rest[::-1], options | (set() if is_rule and rest else {word})
        if word[:1] != "-" or word == "-":
            operands.append(word.removeprefix("./").rstrip("/") or word)
        else:
            tool = "docker-compose" if operands == ["compose"] else call.name
            valued = known + _VALUED_IN.get(tool, ())
            name, equals, value = word.partition("=")
            names = [name.lower() if call.powershell and len(name) > 4 else name]
            clusters = call.name not in _NO_CLUSTERS and not (call.powershell and "-" in call.name)
            clusters = clusters and not (call.name == "git" and name in _UNTRACKED_MODES)
            if clusters and name[1:].isalpha() and len(name) <= (5 if is_rule else 8):
                letters = [f"-{letter}" for letter in name[1:]]
                last = next((at for at, o in enumerate(letters) if o in valued), len(letters))
                equals, value = equals or name[last + 2 :], value or name[last + 2 :]
                names = ([] if is_rule else names) + letters[: last + 1]
            counted = bool(rest) and rest[-1].isdigit() and rest[-1] not in rule
            if rest and not equals and (names[-1] in valued or counted):
                value = rest.pop()
            options.update(names, [f"{names[-1]}={value}"] if value else [])
    return operands, options
