"""Whether a call is the command that a rule names, in any of its spellings."""

from __future__ import annotations

import os

from ..shell.options import Arguments, given_a_value
from ..shell.programs import CONTAINS, Call, launched, own_part, path_from
from ..shell.syntax import Command

#: Programs and subcommands that take a list, in which a name may stand anywhere.
_LISTING = ("rm", "make", "install", "add", "uninstall", "remove", "push", "checkout")
#: With `run` before it, one of these is a script, and without it the package manager's own.
_OWN_SUBCOMMANDS = ("install", "add", "remove", "update", "publish", "deploy", "pack", "audit")

#: Options with which any program only looks. PowerShell's are in lower case by now.
LOOKING_OPTIONS = ("--help", "-help", "--dry-run", "--dryrun", "-whatif")
#: With these, git only looks or backs out.
_HARMLESS_TO_GIT = """
--list --show-current --check --abort --quit --get --get-all --get-regexp --contains --merged
--no-merged --points-at
""".split()
#: To most other programs, `-v` means "verbose".
_VERSION_BY_V = ("npm", "npx", "pnpm", "yarn", "bun", "node", "docker", "git", "make", "ruby")
#: What has subcommands of its own, and those of them that only look or put back.
_NESTING = "gh docker kubectl helm terraform tofu".split()
_NESTING_IN_GIT = "stash worktree remote submodule notes reflog config lfs".split()
_LOOKING_SUBCOMMANDS = "list ls ps show status view logs inspect diff get get-url".split()
_REFSPEC_SIGNS = {"+": "--force", ":": "--delete"}
_PUTTING_BACK = (["stash", "pop"], ["stash", "apply"], ["stash", "branch"])


def matches(words: list[str], call: Call) -> bool:
    """The same program and subcommands, with all the rule's options in any position."""
    rule = as_call(words, call.powershell)
    # Under a rule against `python3`, the ways forward that a denial offers must stay open.
    if call.verb and not rule.own_words:
        return False
    forms = launched(call, but=CONTAINS)
    # A rule against the bare `pytest` may well be asking for `uv run pytest`.
    if not rule.args or rule.args[:-1] == ["-m"]:
        forms = forms[:2] if call.main == "python" and forms[-1].main == "pip" else forms[:1]
    return any(_is_same(rule, form) for form in forms)


def fulfils(words: list[str], call: Call) -> bool:
    """Whether a call is the required command, also where something else has to launch it."""
    return any(_is_same(as_call(words), form) for form in launched(call))


def has_all(words: list[str], call: Call) -> bool:
    """Whether a call, with its wrappers and assignments, has these words in any spelling."""
    options, operands = options_and_operands(call, set())
    # An option's value is a word of the call, and never an option.
    plain = [
        word for word in (*operands, *(value for _, value in call.given.options)) if word[:1] != "-"
    ]
    has = {call.main, *call.surroundings} - set(call.args)
    has.update(options, plain)
    # `/home/me/shop/.venv/bin/pytest` has `.venv/bin/pytest`, but `/usr/bin/brew` is no `bin/brew`.
    typed = "".join(call.words[:1]).removeprefix("./")
    has.update([typed], ("/".join(typed.split("/")[at:]) for at in range(typed.count("/") - 1)))
    for word in set(words).difference(has):
        subcommand = call.given.operands[:1] if word.startswith("-") else []
        given = Arguments(call.main, [*subcommand, word.removeprefix("./")])
        parts = [part for option in given.options for part in option if part] or given.operands
        if not has.issuperset(parts):
            return False
    return True


def additions(words: list[str], call: Call) -> list[str]:
    """The name, folder, launcher and options with which a call runs a rule's command."""
    rule = as_call(words)
    inner = next((form for form in launched(call) if form.main == rule.main), None)
    is_same = matches(words, call)
    # `python -m pip` alone advises that name for `pip install`. `uv pip` advises another program.
    if not inner or not (is_same or (matches(words[:1], call) and not inner.args)):
        return []
    options = [word.partition("=")[0] for word in inner.args if word.startswith("-")]
    opening = call.surroundings[: len(call.surroundings) - len(inner.args)]
    return [word.removeprefix("./") for word in opening + options if word not in words]


def as_call(words: list[str], powershell: bool = False) -> Call:
    return Call(words, Command(powershell))


def _is_same(rule: Call, call: Call) -> bool:
    # A rule that is nothing but another name, like `python3`, is against that name alone.
    is_named = rule.main == call.main if rule.args else rule.name in (call.name, call.main)
    if not is_named or _folders_differ(rule.words[0], call.words[0]):
        return False
    # An unknown option takes a value if both give it one, as in `--env prod` and `--env=prod`.
    valued = {name for name in given_a_value(rule.args) & given_a_value(call.args) if "--" in name}
    wanted_options, wanted = options_and_operands(rule, valued)
    options, operands = options_and_operands(call, valued)
    if wanted_options and (own := own_part(call)) is not call and own_part(rule) is rule:
        options = options_and_operands(own, valued)[0]
    # A number that the rule does not name is some option's value, as in `-j 4`.
    operands = [word for word in operands if word in wanted or not word.isdigit()]
    if rule.args[-1:] != ["--"]:
        # A rule asks for it only by ending in it: `git checkout --` is not every checkout.
        wanted_options.discard("--")
    if not wanted_options <= options or _only_looks(call, options - wanted_options):
        return False
    if wanted and _is_harmless(call, wanted, wanted_options, options - wanted_options):
        return False
    if wanted == ["run"] == call.given.operands[:1]:
        return True
    return all(
        word in (operands[at:] if [call.main, *wanted][at] in _LISTING else operands[at : at + 1])
        for at, word in enumerate(wanted)
    )


def options_and_operands(call: Call, valued: set[str]) -> tuple[set[str], list[str]]:
    """Each option by its name and, if it has a value, also as `name=value`; and the operands."""
    given = Arguments(call.main, call.main_args, valued, powershell=call.powershell)
    options = {name for name, _ in given.options}
    options.update(f"{name}={value}" for name, value in given.options if value)
    operands = [word.rstrip("/").removeprefix("./") or word for word in given.operands]
    if given.subcommand == "run" and operands[1:] and _may_omit_run(call.main, operands[1]):
        del operands[0]
    if call.main == "git" and given.subcommand == "push":
        options.update(_REFSPEC_SIGNS[word[0]] for word in operands[2:] if word[:1] in ("+", ":"))
        operands[2:] = [word.lstrip("+").rpartition(":")[2] for word in operands[2:]]
    if call.main == "git" and given.subcommand == "checkout" and not given.has("-b", "-B"):
        # git takes these for files, as if `--` stood before them.
        place = path_from(call.folder, operands[-1])
        is_no_branch = given.operands[-1].endswith((".", "/")) or "*" in operands[-1]
        if operands[2:] or os.path.isfile(place) or is_no_branch:
            options.add("--")
    return options, operands


def _may_omit_run(name: str, script: str) -> bool:
    if name == "npm":
        return script in ("test", "start", "stop", "restart")
    return name in ("pnpm", "yarn") and script not in _OWN_SUBCOMMANDS


def _only_looks(call: Call, extra: set[str]) -> bool:
    """`extra` are the options that a call has beyond the rule's."""
    asking = {"--version", "-V", "-h", "-v" if call.name in _VERSION_BY_V else ""}
    if len(call.args) == 1 and extra & asking:
        return True
    is_real = extra & {"--dry-run=false", "--dry-run=none"}
    return not (is_real or extra.isdisjoint(LOOKING_OPTIONS))


def _is_harmless(call: Call, wanted: list[str], wanted_options: set[str], extra: set[str]) -> bool:
    """Whether a call only looks or backs out, under a rule that names a subcommand."""
    subcommand, *further = call.given.operands or [""]
    nests = call.main in _NESTING or (call.main == "git" and subcommand in _NESTING_IN_GIT)
    looks = further[:1] and further[0] in _LOOKING_SUBCOMMANDS
    is_mild = nests and len(wanted) == 1 and (looks or [subcommand, *further[:1]] in _PUTTING_BACK)
    if is_mild or call.args[-1:] == ["-h"] or call.main != "git":
        return bool(is_mild) or call.args[-1:] == ["-h"]
    if subcommand == "add" and wanted_options == {"--all"} and further:
        # With paths, it no longer sweeps up everything, which is what such a rule is against.
        return set(further).isdisjoint((".", "./", "*", ":/", ".."))
    if subcommand in ("branch", "tag", "remote") and not (further or wanted_options):
        return True
    if subcommand == "config" and len(further) == 1 and "." in further[0]:
        # A setting's name with no value asks for it.
        return not call.given.has("--unset", "--unset-all", "--remove-section")
    return not extra.isdisjoint(_HARMLESS_TO_GIT)


def _folders_differ(first: str, second: str) -> bool:
    """`prod/deploy.sh` is not `staging/deploy.sh`, but `/usr/bin/npm` is any npm."""
    folders = {f"/{path}".replace("\\", "/").split("/")[-2] for path in (first, second)}
    return len(folders) > 1 and folders.isdisjoint(("", ".", "bin"))
