"""The `throughline` command: three verbs of its own, and the project's for the rest."""

from __future__ import annotations

import argparse
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import __version__
from .layout import find_root, vendored_command
from .vendored import CLIENTS, Refusal

VERBS = {
    "init": ("add Throughline to a new or existing project", "shop --data clients=claude,gemini"),
    "update": ("bring new hooks and guides, keeping your edits", "--data enforcement=warn"),
    "uninstall": ("remove the code, entries and blocks; leave the memory", "--dry-run"),
}


def main() -> int:
    args = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if args and args[0] not in VERBS and not args[0].startswith("-"):
            return _pass_on(args)
        return _run(_parser().parse_args(args))
    except (Refusal, OSError) as error:
        print(f"throughline: {error}\nNothing was changed.", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, EOFError):
        print("\nthroughline: interrupted.", file=sys.stderr)
        return 130


def _pass_on(args: list[str]) -> int:
    command = vendored_command(find_root(Path.cwd()), *args)
    if sys.platform != "win32":
        os.execv(command[0], command)
    return subprocess.run(command, check=False).returncode


def _run(options: argparse.Namespace) -> int:
    if not shutil.which("git"):
        raise Refusal("git is not on PATH. Install it and try again.")
    # Copier is slow to load, and a verb that is passed on does not need it.
    from .init import init
    from .source import packaged
    from .uninstall import uninstall
    from .update import update

    folder = Path(options.dir).expanduser().resolve()
    with packaged() as source:
        if options.verb == "init":
            return init(
                source,
                folder,
                dict(options.data),
                defaults=options.defaults,
                dry_run=options.dry_run,
                import_rules=options.import_rules,
            )
        if options.verb == "update":
            return update(source, find_root(folder), dict(options.data), options.dry_run)
        return uninstall(source, find_root(folder), options.dry_run)


def _parser() -> argparse.ArgumentParser:
    labels = ", ".join(client["label"] for client in CLIENTS.values())
    parser = argparse.ArgumentParser(
        prog="throughline",
        description=f"A project memory for coding agents: {labels}.",
        epilog="Any other verb (add, list, recall, check, doctor...) runs the project's own copy.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name, (purpose, example) in VERBS.items():
        verb = verbs.add_parser(
            name, help=purpose, description=purpose, epilog=f"example: throughline {name} {example}"
        )
        verb.add_argument("dir", nargs="?", default=".", metavar="DIR", help="the project")
        verb.add_argument("--dry-run", action="store_true", help="show the changes, make none")
        if name != "uninstall":
            verb.add_argument("--defaults", action="store_true", help="ask nothing")
            verb.add_argument(
                "-d",
                "--data",
                action="append",
                default=[],
                type=_answer,
                metavar="NAME=VALUE",
                help="set an answer; may be repeated",
            )
        if name == "init":
            verb.add_argument(
                "--import-rules",
                action=argparse.BooleanOptionalAction,
                help="record the plain rules of the project's rulebooks, or do not, without asking",
            )
    return parser


def _answer(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, such as agent=both, not {argument}")
    return name, value
