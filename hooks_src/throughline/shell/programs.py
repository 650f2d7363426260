"""The programs that a line really starts, and the folder in which each runs."""

from __future__ import annotations

import os

from ..base import files
from .options import MAIN_NAMES, Arguments, program
from .syntax import Command, Vague, read

# How one program starts another.
#: The other runs as if it had been typed alone, so it is a call of its own.
_WRAPS = "wraps"
#: The same, but the words are read again as a line of sh, or of PowerShell.
_EVALUATES, _POWERSHELL = "evaluates", "powershell"
#: It runs the project's own copy of a tool, or a script. `uv run pytest` is not `pytest`.
_PROVIDES = "provides"
#: Its operand is such a tool only if it is no subcommand or task.
MAY_PROVIDE = "may provide"
CONTAINS = "contains"

#: The words that stand before the other program. Options may stand among them, a word in capitals
#: is any operand, and a last word that is an option may come anywhere. The first that fits counts.
_LAUNCHERS = {
    _WRAPS: """sudo, doas, env, time, timeout DURATION, ionice, nice, xargs, stdbuf, exec, command,
        builtin, nohup, setsid, caffeinate, chronic, unbuffer, winpty, corepack, source, .,
        rtk proxy, rtk test, rtk err, rtk summary, rtk, find -exec, find -execdir, throughline run,
        mise exec --, mise x --, mise exec -c, mise x -c, mise exec, mise x, direnv exec FOLDER,
        asdf exec, pyenv exec, rbenv exec, fnm exec --, fnm exec, nvm exec VERSION,
        volta run, flock -c, flock FILE, nix develop -c, nix develop --command, nix shell -c,
        nix shell --command, nix-shell --run, devbox run, flox activate --, su -c, xvfb-run,
        cross-env, dotenv --, dotenv run, dotenv, dotenvx run --, doppler run --, doppler run,
        op run, railway run, foreman run, chamber exec --, dotenv-cli --, rustup run TOOLCHAIN,
        rvm VERSION do, xcrun, gosu USER, runuser --, systemd-run, nix-shell --command,
        infisical run --, aws-vault exec --, lerna exec, devenv shell, env-cmd, taskset MASK,
        arch, strace, script -c, git bisect run, git submodule foreach""",
    _EVALUATES: "eval, watch",
    _POWERSHELL: """pwsh -c, pwsh -command, powershell -c, powershell -command, cmd /c, cmd //c,
        iex, invoke-expression""",
    _PROVIDES: """npx, bunx, pnpx, uvx, uv run, uv tool run, pipx run, poetry run, pdm run,
        pipenv run, hatch run, pixi run, rye run, conda run, mamba run, bundle exec, composer exec,
        npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x, coverage run, c8, nyc, fvm,
        micromamba run, spring, python, node, tsx, ruby, php, perl, pwsh""",
    MAY_PROVIDE: "yarn workspace NAME, yarn run, bun run, pnpm, yarn, bun",
    CONTAINS: """docker run IMAGE, docker exec NAME, docker compose run NAME, wsl,
        docker compose exec NAME, podman run IMAGE, podman exec NAME""",
}
_USAGES = [(how, usage.split()) for how, row in _LAUNCHERS.items() for usage in row.split(",")]
#: With one of these options, a launcher starts nothing.
_NOT_STARTING = {"command": "-v -V", "sudo": "-l --list -e", "node": "--test --check -e -p"}
_NOT_STARTING.update(python="-c", perl="-e", ruby="-e", tsx="-e", php="-r")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_CHANGING_FOLDER = ("cd", "chdir", "pushd", "sl", "set-location", "push-location")
_RETURNING = ("popd", "pop-location")
#: How many launchers deep a call is followed.
_DEEPEST = 12
_MOST_INHERITED = 50


class Call(Command):
    """A program with its arguments. A wrapper is a call too, and so is what it runs."""

    after: Call | None

    def __init__(self, words: list[str], source: Command) -> None:
        # It has the redirections of the command that it is part of, and its place in the line.
        vars(self).update(vars(source))
        start = assignments(words)
        self.assigned, self.words, self.args = words[:start], words[start:], words[start + 1 :]
        #: All the words of that command and of any shell that runs it, and what has been exported.
        self.surroundings: list[str] = getattr(source, "surroundings", source.words)
        #: A command of only assignments or redirections does what the shell's `:` does.
        self.name = program(self.words[0]) if self.words else ":"
        #: Its main name, and its arguments under that: `docker` and `compose` for `docker-compose`.
        self.main, *implied = MAIN_NAMES.get(self.name.rstrip("0123456789."), self.name).split(" ")
        self.main_args = implied + self.args
        #: It runs the call that follows it.
        self.wraps = False
        #: Where it runs, once `locate` has said so; "" where only the shell knows.
        self.folder = ""
        self._given: Arguments | None = None

    @property
    def given(self) -> Arguments:
        """Its options and operands."""
        if self._given is None:
            self._given = Arguments(self.main, self.main_args, powershell=self.powershell)
        return self._given

    @property
    def own_words(self) -> list[str]:
        """Its words from `throughline` on, if this is a Throughline command."""
        words = started_by(self)[1] if self.main == "python" else self.words
        return words if words and program(words[0]) == "throughline" else []

    @property
    def verb(self) -> str:
        """The verb, if this is a Throughline command."""
        return "".join(self.own_words[1:2])


def calls(line: str, powershell: bool = False, depth: int = 0) -> list[Call]:
    """Every call in a line; none if it cannot be read."""
    try:
        commands = read(line, powershell)
    except ValueError:
        return []
    found: list[Call] = []
    exported: list[str] = []
    last_calls: dict[Command | None, Call] = {}
    variables = {"HOME": "~", "PWD": "."}
    for command in commands:
        for words in (command.words, command.writes, command.reads):
            words[:] = [_resolved(word, variables) for word in words]
        if command.piped and found and not command.stdin:
            command.stdin = _text_printed(found[-1])
        command.after = last_calls.get(command.after)
        made = _unwrap(Call(command.words, command), depth)
        for call in made:
            call.surroundings = call.surroundings + exported
        if made[0].name == "export":
            exported = (exported + made[0].args)[-_MOST_INHERITED:]
        for word in command.words if made[0].name in (":", "export") else ():
            name, _, value = word.partition("=")
            variables[name] = _resolved(type(word)(value), variables)
        last_calls[command] = made[-1]
        found += made
    return found


def locate(line: list[Call], cwd: str) -> list[Call]:
    """The calls of a line that starts in `cwd`, each with its `folder` set."""
    # The folders that each shell has been in. A subshell starts with its parent's.
    trails: dict[tuple[int, ...], list[str]] = {(): ["", cwd]}
    for call in line:
        shell = call.subshells
        while shell not in trails:
            shell = shell[:-1]
        trail = trails[shell]
        call.folder = trail[-1]
        if call.name in _RETURNING:
            trails[call.subshells] = ["", *trail[:-1]]
        elif call.name in _CHANGING_FOLDER:
            word = call.args[-1] if call.args else "~"
            folder = trail[-2] if word == "-" else path_from(call.folder, word)
            trails[call.subshells] = [*trail, folder]
    return line


def path_from(folder: str, word: str) -> str:
    """The absolute path that a word names; "" where only the shell knows it."""
    path = os.path.join(folder, files.native(os.path.expanduser(word.replace("\0", ""))))
    if isinstance(word, Vague) or word == "-" or not os.path.isabs(path):
        return ""
    return os.path.normpath(path)


def assignments(words: list[str]) -> int:
    """How many `NAME=value` words stand before the program."""
    for count, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if not (equals and name.rstrip("+").isidentifier()):
            return count
    return len(words)


def started_by(call: Call) -> tuple[str, list[str]]:
    """How a call starts another program, and that program's words; none if it starts none."""
    args = call.main_args
    for how, usage in _USAGES:
        if usage[0] != call.main:
            continue
        marker = usage[-1] if usage[-1][0] in "-/" else ""
        own = usage[1:-1] if marker else usage[1:]
        given = Arguments(call.main, args, own=len(own))
        fits = all(word.isupper() or word == typed for word, typed in zip(own, given.operands))
        fits = fits and len(given.operands) >= len(own)
        if not fits or given.has("--help", "--version", *_NOT_STARTING.get(call.main, "").split()):
            continue
        if not marker:
            return how, given.operands[len(own) :]
        if marker in (lowered := [word.lower() for word in args]):
            words = args[lowered.index(marker) + 1 :]
            # What follows the end of `find -exec` is find's own again.
            ends = [at for at, word in enumerate(words) if word in (";", "+")]
            return how, words[: ends[0]] if ends and call.name == "find" else words
    return "", []


def own_part(call: Call) -> Call:
    """The call without the program that it starts: the `-i` of `sudo sed -i` is not sudo's."""
    how, words = started_by(call)
    is_last = how in (_WRAPS, _PROVIDES) and words and call.words[-len(words) :] == words
    return Call(call.words[: -len(words)], call) if is_last else call


def launched(call: Call, but: str = "") -> list[Call]:
    """The call, and those that it starts in turn: `uv run python -m x` gives three.

    What a wrapper starts is left out, as it is among the line's calls already. So is what is
    started in the way that `but` names.
    """
    found = [call]
    while len(found) < _DEEPEST and not call.wraps:
        how, words = started_by(found[-1])
        if not words or how == but:
            break
        # To `npx`, `prisma@5` is a version of `prisma`.
        name = words[0][:1] + words[0][1:].partition("@")[0]
        found.append(Call([name, *words[1:]], call))
        found[-1].folder = call.folder
    return found


def _resolved(word: str, variables: dict[str, str]) -> str:
    """A word that opens with a variable which the line has set, as `$DIR/a.py` does."""
    name, slash, rest = word[1:].partition("/")
    if not (isinstance(word, Vague) and word[:1] == "$" and name in variables) or "$" in rest:
        return word
    return type(variables[name])(variables[name] + slash + rest)


def _text_printed(call: Call) -> str:
    """What a call writes into a pipe, where the line itself shows it."""
    if call.writes or call.name != "echo":
        return call.stdin if call.name == "cat" and not call.writes else ""
    given = Arguments("echo", call.args, own=0)
    text = " ".join(given.operands)
    if given.has("-e"):
        text = text.replace("\\n", "\n")
    return Vague(text) if any(isinstance(word, Vague) for word in call.args) else text


def _unwrap(call: Call, depth: int) -> list[Call]:
    """The call, followed by those that it makes in its turn."""
    if depth >= _DEEPEST:
        return [call]
    if call.name in _SHELLS:
        how, words = _started_by_shell(call)
    else:
        how, words = started_by(Call(call.own_words, call) if call.verb else call)
    # `devbox run test` runs a task of that name, and not the shell's `test`.
    if words in ([], ["test"]) or how in (_PROVIDES, MAY_PROVIDE, CONTAINS):
        return [call]
    if how == _WRAPS and (len(words) > 1 or set(words[0]).isdisjoint(" ;|&")):
        inner = _unwrap(Call(words, call), depth + 1)
    else:
        inner = calls(" ".join(words), how == _POWERSHELL, depth + 1)
        for each in inner:
            each.masked = each.masked or call.masked
            each.after = each.after or call.after
            each.surroundings += call.surroundings[:_MOST_INHERITED]
            each.subshells = (*call.subshells, id(call), *each.subshells)
    call.wraps = bool(inner)
    return [call, *inner]


def _started_by_shell(call: Call) -> tuple[str, list[str]]:
    given = Arguments("sh", call.args, valued=("-o", "-O", "--rcfile"), own=0)
    if given.has("-n"):
        # It only checks the syntax.
        return "", []
    if given.operands and not given.has("-c"):
        return _WRAPS, given.operands
    errexit = "set -e;" if given.has("-e") else ""
    pipefail = "set -o pipefail;" if "pipefail" in call.args else ""
    return _EVALUATES, [errexit, pipefail, given.subcommand or call.stdin]
