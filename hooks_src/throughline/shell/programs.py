"""The programs that a line really starts, through wrappers, shells and our own `run`."""

from __future__ import annotations

import os

from ..base import globs
from .syntax import Command, Vague, read

#: Programs that run the rest of their words, with those of their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
    "watch": "-n --interval",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "command": "",
    "builtin": "",
    "nohup": "",
    "setsid": "",
    "caffeinate": "",
    "chronic": "",
    "unbuffer": "",
    "winpty": "",
    "corepack": "",
    "rtk": "",
    "source": "",
    ".": "",
}
#: Programs that do the same after one of these subcommands, having only set up the environment.
_WRAPPING_SUBCOMMANDS = {
    "mise": ("exec", "x"),
    "direnv": ("exec",),
    "asdf": ("exec",),
    "pyenv": ("exec",),
    "rbenv": ("exec",),
    "fnm": ("exec",),
    "rtk": ("proxy", "test", "err", "summary"),
}
_CHANGING_FOLDER = ("cd", "chdir", "pushd", "set-location", "push-location")
_RETURNING = ("popd", "pop-location")
#: With one of these options, the wrapper does not run the program.
_NOT_RUNNING = {"command": ("-v", "-V", "-pv"), "sudo": ("-l", "--list", "-e")}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_POWERSHELL_EVALS = ("iex", "invoke-expression")
#: How many wrappers deep a call is followed.
_DEEPEST = 12
_MOST_INHERITED = 50
#: Behind one dash, more letters than this are a long option's name, and not several options.
_MOST_CLUSTERED = 4


class Call(Command):
    """A program with its arguments. A wrapper is a call too, and so is what it runs."""

    after: Call | None

    def __init__(self, words: list[str], source: Command, powershell: bool) -> None:
        super().__init__(words, source.masked)
        self.writes = source.writes
        self.reads = source.reads
        self.stdin = source.stdin
        self.piped = source.piped
        self.subshells = source.subshells
        #: The whole command that it is part of, with any wrappers.
        self.source = source
        #: The `NAME=value` words before it.
        self.assigned: list[str] = []
        #: What the line has exported by then, and the words of any shell that runs it.
        self.inherited: list[str] = []
        self.powershell = powershell
        #: A command of only assignments or redirections does what the shell's `:` does.
        self.name = program(words[0]) if words else ":"
        self.args = words[1:]
        #: It runs the call that follows it.
        self.wraps = False

    @property
    def verb(self) -> str:
        """The verb, if this is a Throughline command."""
        words = own_verb(self)
        return words[0] if words else ""


def calls(line: str, powershell: bool = False, depth: int = 0) -> list[Call]:
    """Every call in a line; none if it cannot be read."""
    try:
        commands = read(line, powershell)
    except ValueError:
        return []
    for previous, command in zip(commands, commands[1:]):
        if command.piped and not command.stdin:
            command.stdin = _text_printed(previous)
    found = []
    exported: list[str] = []
    last_calls: dict[Command | None, Call] = {}
    for command in commands:
        made = _unwrap(command.words, command, powershell, depth)
        for call in made:
            call.after = call.after or last_calls.get(command.after)
            call.inherited += exported
        if made[0].name == "export":
            exported = (exported + made[0].args)[-_MOST_INHERITED:]
        last_calls[command] = made[-1]
        found += made
    return found


def located(found: list[Call], cwd: str) -> list[tuple[Call, str]]:
    """Each call with the folder that it runs in; "" where only the shell knows which."""
    pairs = []
    # The folders that each shell has been in. A subshell starts with its parent's.
    trails: dict[tuple[int, ...], list[str]] = {(): ["", cwd]}
    for call in found:
        shell = call.subshells
        while shell not in trails:
            shell = shell[:-1]
        trail = trails[shell]
        pairs.append((call, trail[-1]))
        if call.name in _RETURNING:
            trails[call.subshells] = ["", *trail[:-1]]
        elif call.name in _CHANGING_FOLDER:
            word = call.args[-1] if call.args else "~"
            folder = trail[-2] if word == "-" else path_from(trail[-1], word)
            trails[call.subshells] = [*trail, folder]
    return pairs


def paths_from(folder: str, word: str) -> list[str]:
    """The absolute paths that a word names, with a wildcard in the file's own name expanded."""
    path = path_from(folder, word)
    parent, pattern = os.path.split(path)
    if "*" not in pattern or not os.path.isdir(parent):
        return [path] if path else []
    names = [name for name in os.listdir(parent) if name[0] != "." or pattern[0] == "."]
    return [os.path.join(parent, name) for name in names if globs.covers([pattern], name)]


def path_from(folder: str, word: str) -> str:
    """The absolute path that a word names; "" where only the shell knows it."""
    if word.startswith("$HOME/"):
        word = word.replace("$HOME", "~", 1)
    path = os.path.join(folder, os.path.expanduser(word.replace("\0", "")))
    if isinstance(word, Vague) or word == "-" or not os.path.isabs(path):
        return ""
    return os.path.normpath(path)


def program(word: str) -> str:
    """A program's name, without its folder or a Windows extension, in lower case."""
    name = word.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    if name.endswith((".exe", ".cmd", ".bat")):
        return name.rpartition(".")[0]
    return name


def own_verb(call: Call) -> list[str]:
    """The verb and its arguments, if this is a Throughline command."""
    words = call.words
    if call.name.startswith("py"):
        _, words = split(call.args, [])
    if words and program(words[0]) == "throughline":
        return words[1:]
    return []


def assignments(words: list[str]) -> int:
    """How many `NAME=value` words stand before the program."""
    for count, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if not (equals and name.rstrip("+").isidentifier()):
            return count
    return len(words)


def split(args: list[str], valued: list[str]) -> tuple[list[str], list[str]]:
    """The leading options, and the rest. The values of the `valued` options are in neither."""
    options = []
    at = 0
    while at < len(args) and args[at].startswith("-"):
        option = args[at]
        options.append(option)
        at += 1
        if option == "--":
            break
        # Of several options behind one dash, as in `-eo pipefail`, the last takes the value.
        letters = option[1:]
        if letters.isalpha() and len(letters) <= _MOST_CLUSTERED:
            option = f"-{letters[-1]}"
        if option in valued:
            at += 1
    return options, args[at:]


def _text_printed(command: Command) -> str:
    """What a command writes into a pipe, where the line itself shows it."""
    if command.writes or command.words[:1] not in (["echo"], ["cat"]):
        return ""
    if command.words[0] == "cat":
        return command.stdin
    options, echoed = split(command.words[1:], [])
    text = " ".join(echoed)
    if "-e" in options:
        text = text.replace("\\n", "\n")
    return Vague(text) if any(isinstance(word, Vague) for word in echoed) else text


def _unwrap(words: list[str], source: Command, powershell: bool, depth: int) -> list[Call]:
    """The call that these words make, followed by those that it makes in its turn."""
    start = assignments(words)
    call = Call(words[start:], source, powershell)
    call.assigned = words[:start]
    inner = _run_by(call)
    if not inner or depth >= _DEEPEST:
        return [call]
    if isinstance(inner, str):
        is_powershell = call.name in _WINDOWS_SHELLS or call.name in _POWERSHELL_EVALS
        found = calls(inner, is_powershell, depth + 1)
        for each in found:
            each.masked = each.masked or call.masked
            each.inherited += source.words[:_MOST_INHERITED]
            each.subshells = (*call.subshells, id(call), *each.subshells)
    else:
        found = _unwrap(inner, source, powershell, depth + 1)
    call.wraps = bool(found)
    return [call, *found]


def _run_by(call: Call) -> list[str] | str:
    """What a call runs: a program's words, or a line that has yet to be read. Empty if nothing."""
    if call.args and call.args[0] in _WRAPPING_SUBCOMMANDS.get(call.name, ()):
        return _run_by_subcommand(call)
    if call.name in _WRAPPERS:
        return _run_by_wrapper(call)
    if call.name in _SHELLS:
        return _run_by_shell(call)
    if call.name in _WINDOWS_SHELLS:
        return _run_by_windows_shell(call)
    if call.name == "eval" or call.name in _POWERSHELL_EVALS:
        return " ".join(call.args)
    if call.name == "find":
        return _run_by_find(call)
    if call.verb == "run":
        return _run_by_own_run(call)
    return []


def _run_by_wrapper(call: Call) -> list[str] | str:
    options, rest = split(call.args, _WRAPPERS[call.name].split())
    not_running = ("--help", "--version", *_NOT_RUNNING.get(call.name, ()))
    if any(option in not_running for option in options):
        return []
    if call.name in ("timeout", "gtimeout"):
        # The duration comes first.
        return rest[1:]
    if call.name == "watch" or (call.name == "env" and "-S" in options):
        return " ".join(rest)
    return rest


def _run_by_subcommand(call: Call) -> list[str] | str:
    rest = call.args[1:]
    if call.name == "direnv":
        # The folder comes first.
        return rest[1:]
    if call.name in ("mise", "fnm") and "--" in rest:
        return rest[rest.index("--") + 1 :]
    if call.name == "mise" and rest[-2:-1] in (["-c"], ["--command"]):
        return rest[-1]
    return split(rest, [])[1]


def _run_by_shell(call: Call) -> list[str] | str:
    options, rest = split(call.args, ["-o", "-O", "--rcfile"])
    letters = "".join(option for option in options if not option.startswith("--"))
    if "n" in letters:
        # It only checks the syntax.
        return []
    if not rest:
        return call.stdin
    if "c" not in letters:
        return rest
    line = rest[0]
    if "pipefail" in call.args:
        line = f"set -o pipefail;{line}"
    if "e" in letters:
        line = f"set -e;{line}"
    return line


def _run_by_windows_shell(call: Call) -> str:
    for at, argument in enumerate(call.args):
        if argument.lower() in ("-c", "-command", "/c"):
            return " ".join(call.args[at + 1 :])
    return ""


def _run_by_find(call: Call) -> list[str]:
    """The words between the first `-exec` and its end."""
    words = []
    inside = False
    for argument in call.args:
        if not inside:
            inside = argument in ("-exec", "-execdir")
        elif argument in (";", "+"):
            break
        else:
            words.append(argument)
    return words


def _run_by_own_run(call: Call) -> list[str] | str:
    options, rest = split(own_verb(call)[1:], ["--for", "--level"])
    if "--help" in options:
        return []
    # `run` gives a single argument to a shell.
    return rest[0] if len(rest) == 1 else rest
