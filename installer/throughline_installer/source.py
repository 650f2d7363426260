"""The template that this package carries, and its earlier revisions."""

from __future__ import annotations

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import copier
import git
import yaml
from copier.errors import CopierAnswersInterrupt, CopierError

from . import snapshot, text
from .layout import MANIFEST, VENDORED
from .vendored import Refusal

Answers = dict[str, Any]
Files = dict[str, bytes]
PACKAGE = Path(__file__).resolve().parent


class Template:
    """One revision of the template, as a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        config = yaml.safe_load((folder / "copier.yml").read_bytes())
        self.user_owned = set(config["_skip_if_exists"])
        specs = {name: spec for name, spec in config.items() if not name.startswith("_")}
        self.questions = [name for name, spec in specs.items() if spec.get("when", True)]

    def ask(self, root: Path, answers_file: str, data: Answers, defaults: bool) -> Answers:
        """Settle every answer against the real project, writing nothing."""
        if unknown := sorted(set(data) - set(self.questions)):
            known = ", ".join(self.questions)
            raise Refusal(f"There is no question named {unknown[0]}. The questions: {known}.")
        if isinstance(listed := data.get("clients"), str) and not listed.startswith("["):
            data = {**data, "clients": listed.replace(",", " ").split()}
        # The template would read the client settings as YAML; we merge them ourselves, exactly.
        data = {**data, "merge_settings": False, "code_files": []}
        answers = self._copy(
            root, answers_file, data, defaults=defaults, exclude=["*"], pretend=True
        )
        return {name: answers[name] for name in self.questions} | {"merge_settings": True}

    def render(self, answers_file: str, answers: Answers) -> Files:
        """What these answers give in an empty folder, but for the code."""
        return self._render(answers_file, answers)[0]

    def _render(self, answers_file: str, answers: Answers) -> tuple[Files, Answers]:
        with tempfile.TemporaryDirectory() as scratch:
            data = {**answers, "vendored": []}
            computed = self._copy(Path(scratch), answers_file, data, defaults=True)
            return _files_in(Path(scratch)), computed

    def _copy(self, target: Path, answers_file: str, data: Answers, **options: Any) -> Answers:
        try:
            worker = copier.run_copy(
                str(self.folder), target, data, answers_file=answers_file, quiet=True, **options
            )
        except CopierAnswersInterrupt:
            raise
        except (ValueError, CopierError, yaml.YAMLError) as error:
            raise Refusal(str(error)) from error
        return dict(worker.answers.combined)


class Source(Template):
    """The package's own revision, which knows where it came from."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        super().__init__(folder)
        stamp = json.loads((folder / snapshot.STAMP).read_bytes())
        self.commit: str = stamp["commit"]
        self.origin: str = _installed_from() or stamp["origin"]
        self._tags: dict[str, str] = stamp["tags"]
        self._scratch = scratch

    def render_with_code(self, answers_file: str, answers: Answers) -> Files:
        """The code needs no template engine, and Copier would spend most of its time on it."""
        files, computed = self._render(answers_file, answers)
        header = text.lf((self.folder / "partials/header.txt").read_bytes())
        hashes = {}
        for name in computed["code_files"]:
            content = text.lf((self.folder / "hooks_src/throughline" / name).read_bytes())
            content = header + content if name.endswith(".py") else content
            files[f"{VENDORED}/{name}"] = content
            hashes[name] = hashlib.sha256(content).hexdigest()
        files[MANIFEST] = json.dumps(hashes, indent=2).encode() + b"\n"
        return files

    def earlier(self, commit: str) -> Template | None:
        """The template at `commit`, if that is this revision or one that led to it."""
        if not commit or not self.commit:
            return self if commit == self.commit else None
        folder = Path(tempfile.mkdtemp(dir=self._scratch), "earlier")
        with git.Repo.init(self._scratch / "history", bare=True) as history:
            with (self.folder / snapshot.HISTORY).open("rb") as pack:
                history.git.index_pack("--stdin", istream=pack)
            # `git describe` gives a tag, a hash, or TAG-COUNT-gHASH.
            revision = self._tags.get(commit, commit.rpartition("-g")[2])
            try:
                tree = history.commit(revision).tree
            except (git.BadName, git.BadObject, ValueError):
                return None
            _extract([item for item in tree if item.path in snapshot.PARTS], folder)
        return Template(folder) if folder.exists() else None


@contextmanager
def packaged() -> Iterator[Source]:
    """The wheel's snapshot or, in an editable install, a fresh one of the checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = PACKAGE / "bundled"
        if not folder.is_dir():
            folder = Path(scratch, "current")
            folder.mkdir()
            try:
                snapshot.take(PACKAGE.parents[1], folder)
            except subprocess.CalledProcessError as error:
                raise Refusal("git cannot read Throughline's clone; see above.") from error
        yield Source(folder, Path(scratch))


def _files_in(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _extract(items: list[Any], folder: Path) -> None:
    for item in items:
        if item.type == "tree":
            _extract(list(item), folder)
        else:
            (folder / item.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / item.path).write_bytes(item.data_stream.read())


def _installed_from() -> str | None:
    """The git URL given to the installer; the stamp then names only its temporary clone."""
    site = str(Path(__file__).parents[1])
    for distribution in metadata.distributions(name="throughline", path=[site]):
        link = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "vcs_info" in link:
            return "git+" + str(link["url"])
    return None
