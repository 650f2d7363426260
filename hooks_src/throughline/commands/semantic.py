"""Turn search by meaning on or off, for this project on this machine.

`enable` installs onnxruntime and all-MiniLM-L6-v2 in your cache folder, and indexes the memory.
"""

from __future__ import annotations

import argparse

from ..base import UsageError
from ..memory.project import Project
from ..recall import enabling, semantic
from . import Result

EXAMPLE = "semantic enable"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("enable", "disable"))
    parser.add_argument("--ollama", metavar="MODEL", help="use this model of a local Ollama")


def run(args: argparse.Namespace, project: Project) -> Result:
    if args.ollama is not None and (args.action == "disable" or not args.ollama.strip()):
        raise UsageError("--ollama goes with `enable`, and takes the name of a model.")
    if args.action == "disable":
        enabling.disable(project)
        text = f"Search by meaning is off. Anything that was downloaded is in {semantic.cache()}."
        return Result(text, {"enabled": False})
    done = enabling.enable(project, args.ollama)
    return Result(f"Search by meaning is on, with {done['model']}.", done)
