"""The programs that a line really starts, through wrappers, shells and our own `run`."""

from __future__ import annotations

from .syntax import Command, read

#: Programs that run the rest of their words, with those of their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n --adjustment",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
    "watch": "-n --interval",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "caffeinate", "source", "."), ""),
}
#: With one of these options, the wrapper only looks the program up.
_IDLE = {"command": ("-v", "-V", "-pv"), "sudo": ("-l", "--list", "-e")}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_DEEPEST = 12


class Call(Command):
    """A program with its arguments. A wrapper is a call too, and `wraps` the next."""

    def __init__(self, words: list[str], source: Command, powershell: bool) -> None:
        super().__init__(words, source.masked)
        self.writes, self.stdin, self.powershell = source.writes, source.stdin, powershell
        self.name, self.args = program(words[0] if words else ":"), words[1:]
        self.wraps = False

    @property
    def verb(self) -> str:
        """The verb, if this is a Throughline command."""
        words = own_verb(self)
        return words[0] if words else ""


def program(word: str) -> str:
    name = word.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name


def calls(line: str, powershell: bool = False, depth: int = 0) -> list[Call]:
    """Every call in a line; none if it cannot be read."""
    try:
        commands = read(line, powershell)
    except ValueError:
        return []
    for source, command in zip(commands, commands[1:]):
        if command.piped and not source.writes and source.words[:1] in (["echo"], ["cat"]):
            echoed = " ".join(split(source.words[1:], [])[1]) * (source.words[0] == "echo")
            command.stdin = command.stdin or echoed or source.stdin
    return [call for c in commands for call in _unwrap(c.words, c, powershell, depth)]


def _unwrap(words: list[str], source: Command, powershell: bool, depth: int) -> list[Call]:
    call = Call(words[assignments(words) :], source, powershell)
    inner = _inner(call) if depth < _DEEPEST else []
    if isinstance(inner, str):
        nested = call.name in ("pwsh", "powershell", "cmd", "iex", "invoke-expression")
        found = calls(inner, nested, depth + 1)
        for each in found:
            each.masked |= call.masked
    else:
        found = _unwrap(inner, source, powershell, depth + 1) if inner else []
    call.wraps = bool(found)
    return [call, *found]


def assignments(words: list[str]) -> int:
    """How many `NAME=value` words stand before the program."""
    sets = ["=" in word and word.partition("=")[0].rstrip("+").isidentifier() for word in words]
    return [*sets, False].index(False)


def _inner(call: Call) -> list[str] | str:
    """What a call runs in its turn: a program's words, or a line."""
    name, args = call.name, call.args
    if name in _WRAPPERS:
        options, rest = split(args, _WRAPPERS[name].split())
        if any(option in options for option in (*_IDLE.get(name, ()), "--help", "--version")):
            return []
        rest = rest[name == "timeout" :]
        return " ".join(rest) if name == "watch" or (name == "env" and "-S" in options) else rest
    if name in _SHELLS:
        options, rest = split(args, ["-o", "-O", "--rcfile"])
        letters = "".join(option for option in options if option[:2] != "--")
        if "n" in letters or not rest:
            return "" if "n" in letters else call.stdin
        strict = "set -e;" * ("e" in letters) + "set -o pipefail;" * ("pipefail" in args)
        return strict + rest[0] if "c" in letters else rest
    if name in ("pwsh", "powershell", "cmd"):
        flags = [at for at, arg in enumerate(args) if arg.lower() in ("-c", "-command", "/c")]
        return " ".join(args[flags[0] + 1 :]) if flags else []
    if name in ("eval", "iex", "invoke-expression"):
        return " ".join(args)
    if name == "find":
        rest = next((args[at + 1 :] for at, a in enumerate(args) if a in ("-exec", "-execdir")), [])
        return next((rest[:at] for at, word in enumerate(rest) if word in (";", "+")), rest)
    if (verb := own_verb(call))[:1] == ["run"]:
        options, rest = split(verb[1:], ["--for", "--level"])
        return [] if "--help" in options else rest[0] if len(rest) == 1 else rest
    return []


def own_verb(call: Call) -> list[str]:
    """The verb and its arguments, if this is a Throughline command."""
    words = split(call.args, [])[1] if call.name.startswith("py") else call.words
    return words[1:] if words and program(words[0]) == "throughline" else []


def split(args: list[str], valued: list[str]) -> tuple[list[str], list[str]]:
    """The leading options without their values, and the rest."""
    options: list[str] = []
    at = 0
    while at < len(args) and args[at].startswith("-") and "--" not in options[-1:]:
        options.append(args[at])
        last = f"-{args[at][-1]}" if args[at][1:].isalpha() and len(args[at]) < 6 else args[at]
        at += 1 + (last in valued)
    return options, args[at:]
