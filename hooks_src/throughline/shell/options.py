"""The one reader of a program's options, and the one table of their spellings.

A table's key is a program, or a program with a subcommand. The longer key wins.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

#: Other names of a program. A version may follow each, as in `python3.12`.
MAIN_NAMES = {
    "python": "python",
    "py": "python",
    "pip": "pip",
    "nodejs": "node",
    "gmake": "make",
    "egrep": "grep",
    "fgrep": "grep",
    "gsed": "sed",
    "gtimeout": "timeout",
    "docker-compose": "docker compose",
}
#: Each entry is a subcommand or an option, followed by what it stands for.
_SPELLINGS = {
    "git": "stage add, -C --directory",
    "git push": "-f --force, -d --delete, -u --set-upstream, -n --dry-run",
    "git commit": """-n --no-verify, -a --all, -s --signoff, -m --message, -F --file, -uno -u,
        -uall -u, -unormal -u""",
    "git add": "-A --all, -f --force, -u --update, -n --dry-run",
    "git clean": "-f --force, -n --dry-run",
    "git rm": "-f --force, -n --dry-run",
    "git mv": "-f --force, -n --dry-run",
    "git checkout": "-f --force",
    "git restore": "-S --staged, -W --worktree, -s --source, -p --patch",
    "git stash": "-u --include-untracked, -a --all, -k --keep-index, -m --message",
    "git worktree": "-f --force",
    "git switch": "-c --create, -C --force-create, -d --detach",
    "git branch": "-d --delete, -f --force, -D --delete --force, -l --list, -m --move",
    "git tag": "-d --delete, -f --force, -l --list",
    "git config": "-l --list",
    "git pull": "-r --rebase",
    "git rebase": "-i --interactive",
    "gh": "-t --title, -b --body",
    "docker compose": "-v --volumes, -d --detach",
    "rm": "-r --recursive, -R --recursive, -f --force",
    "grep": "-r --recursive, -R --recursive, --ignore-case -i",
    "rg": "-g --glob, -t --type, -. --hidden, --ignore-case -i, -S -i, --smart-case -i",
    "sed": "-i --in-place",
    "perl": "-i --in-place",
    "npm": """i install, in install, add install, remove uninstall, rm uninstall, r uninstall,
        un uninstall, up update, upgrade update, t test, x exec, run-script run,
        -g --global, -D --save-dev, -E --save-exact, -f --force, -C --directory,
        --prefix --directory""",
    "pnpm": """i install, t test, up update, rm remove, un remove, uninstall remove,
        -g --global, -D --save-dev, -F --filter, -C --directory, --dir --directory""",
    "yarn": "-D --dev, --cwd --directory",
    "rails": "s server, c console, g generate, d destroy, t test",
    "kubectl": "-n --namespace, -A --all-namespaces",
    "bun": "i install, a add, rm remove, -g --global, --cwd --directory",
    "cargo": "b build, c check, r run, t test, rm remove, -r --release, -p --package",
    "pip": "-U --upgrade, -e --editable, -r --requirement",
    "make": "-n --dry-run, --just-print --dry-run, -C --directory",
    "just": "-n --dry-run",
    "rsync": "-n --dry-run",
}
#: Options that take a value, whatever the program.
_ALWAYS_VALUED = """
--message --prefix --cwd --dir --directory --filter --title --workspace --git-dir --work-tree --repo
--namespace --context --profile --body --region --project --registry --config --file --host --grep
--env-file --kubeconfig --loglevel --cache --python --project-name --user --group --chdir --package
--with --extra --regexp --include --exclude --exclude-dir --name --workdir --network --platform
--using --author --subject --description --data-raw --deselect -value -encoding -pattern
""".split()
#: Those that do so in one program. A program that is not listed has `-C` and `-m`.
_VALUED = {
    "git": "-C -c -m -F -S -G",
    "git commit": "-m -F -C -c -t --date --trailer --fixup --squash",
    "git push": "-o --push-option",
    "git checkout": "-b -B --orphan",
    "git switch": "-c -C --create --force-create --orphan",
    "git branch": "-u",
    "git restore": "-s --source",
    "git clean": "-e",
    "git merge": "-m -F -s -X",
    "git init": "-b --initial-branch --template",
    "gh": "-R -t -b --notes",
    "npm": "-C -w -m",
    "pnpm": "-C -F",
    "npx": "-p",
    "uv": "-p",
    **dict.fromkeys(("conda", "mamba", "micromamba"), "-n -p"),
    "volta": "--node --npm",
    "go": "-C -run",
    "make": "-C -f",
    "kubectl": "-n -f",
    "helm": "-n",
    "docker": "-H -c -e -v -w -p -u -m --env --volume --entrypoint",
    "docker compose": "-f -p -e -w -u",
    "grep": "-e -A -B -C -m -d",
    "rg": "-e -A -B -C -m -g -t -T -r --glob --type --type-not",
    "sed": "-e",
    "cp": "-t",
    "mv": "-t",
    "touch": "-r -d -t",
    "curl": "-o -H -d -X -u -F -A -w --output --header --data",
    "pytest": "-k -m -r -p -n -o -c",
    "perl": "-e -I -M",
    "awk": "-F -v",
    "python": "-c -W -X",
    "node": "-e -p -r --eval --require --import",
    "coverage": "--source --rcfile",
    "sudo": "-u -g -h -p -C -D -R -T -U",
    "doas": "-u -C",
    "env": "-u -C --unset",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "ionice": "-c -n",
    "nice": "-n --adjustment",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
    "flock": "-w -E --timeout",
    "dotenv": "-e -f -v",
    "watch": "-n --interval",
    "stdbuf": "-i -o -e",
    "throughline": "--for --level",
}
#: In these programs a long option has one dash, so that `-race` is not `-r -a -c -e`.
_NO_CLUSTERS = ("find", "go", "java", "terraform", "tofu", "gcc", "clang", "ffmpeg", "openssl")
#: Behind one dash, more letters than this are a long option. PowerShell's ignore letter case.
_MOST_CLUSTERED, _MOST_CLUSTERED_IN_POWERSHELL = 6, 3


class Arguments:
    """What follows a program's name, under its main spelling.

    `valued` are further options that take a value. With `own`, only so many operands are the
    program's own: the next is another program, whose words are left as they are.
    """

    def __init__(
        self,
        name: str,
        words: list[str],
        valued: Container[str] = (),
        own: int | None = None,
        powershell: bool = False,
    ) -> None:
        self._name, self._valued, self._powershell = name, valued, powershell
        #: Each with its value, or "".
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.options.append((word, ""))
                self.operands += rest
            elif word.startswith("-") and word != "-":
                self._read_option(word, rest)
            elif not (name == "cargo" and word.startswith("+")):
                # That is a toolchain, as in `cargo +nightly test`.
                self.operands += [word] if self.operands else self._spelling(word)
                if own is not None and len(self.operands) > own:
                    self.operands += rest

    @property
    def subcommand(self) -> str:
        return self.operands[0] if self.operands else ""

    def values(self, *names: str) -> list[str]:
        """The value of each use of one of these options; "" for one that takes none."""
        return [value for name, value in self.options if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def _read_option(self, word: str, rest: Iterator[str]) -> None:
        names, value = self._cut(word)
        if value is None and self._takes_value(names[-1]):
            value = next(rest, "")
        elif value:
            # A part of a word that only the shell knows is no better known.
            value = type(word)(value)
        for name in names:
            self.options += [(main, "") for main in self._spelling(name)]
        self.options[-1] = (self.options[-1][0], value or "")

    def _cut(self, word: str) -> tuple[list[str], str | None]:
        """`-amfix` as `-a` and `-m`, with "fix". The value is None if the word holds none."""
        name, equals, value = word.partition("=")
        most = _MOST_CLUSTERED_IN_POWERSHELL if self._powershell else _MOST_CLUSTERED
        is_known = self._takes_value(name) or self._spelling(name) != [name]
        if not (is_known or name[1:2] == "-" or name[1:].isdigit() or self._name in _NO_CLUSTERS):
            letters = []
            for end, letter in enumerate(word[1 : most + 1], 2):
                letters.append(f"-{letter}")
                # A word with a space in it is prose, unless the space is in a value.
                is_last = not (word[end : end + 1].isalpha() or " " in word)
                if is_last or self._takes_value(letters[-1]):
                    return letters, word[end:] or None
        is_parameter = self._powershell and len(name) > most + 1
        return [name.lower() if is_parameter else name], value if equals else None

    def _row(self, table: dict[str, str], default: str = "") -> str:
        return table.get(f"{self._name} {self.subcommand}") or table.get(self._name, default)

    def _takes_value(self, option: str) -> bool:
        own = self._row(_VALUED, "-C -m").split()
        return option in own or option in _ALWAYS_VALUED or option in self._valued

    def _spelling(self, word: str) -> list[str]:
        entries = map(str.split, self._row(_SPELLINGS).split(","))
        return next((entry[1:] for entry in entries if entry[:1] == [word]), [word])


def program(word: str) -> str:
    """A program's name, without its folder or a Windows extension, in lower case."""
    name = word.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    return name.rpartition(".")[0] if name.endswith((".exe", ".cmd", ".bat")) else name


def given_a_value(words: list[str]) -> set[str]:
    """The options that are written with `=`, or followed by a word that is no option."""
    return {
        word.partition("=")[0]
        for word, following in zip(words, [*words[1:], "-"])
        if word.startswith("-") and ("=" in word or not following.startswith("-"))
    }
