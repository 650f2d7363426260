"""Spell checkers, fixers and site builders that were content stay so after `init`."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support.copies import commit, contents, installer, read, run, succeed, write
from support.project import REPO, Project, copy_project, git

SETTINGS = {
    "pyproject.toml": "[tool.codespell]\ncheck-hidden = true\n\n[tool.other]\nskip = 1\n",
    "_typos.toml": "[files]\nignore-hidden = false\n",
    "cspell.json": '{\n\t"ignorePaths": ["*.{toml,yaml,py,json}", ".[gv]*"]\n}\n',
    "biome.json": '{\n\t"files": {\n\t\t"includes": ["**", "!.vitepress"]\n\t}\n}\n',
    ".mdformat.toml": "wrap = 60\n",
    ".pre-commit-config.yaml": "repos:\n  - repo: local\n    hooks: []\n",
    "conf.py": 'project = "Shop"\nextensions = ["myst_parser"]\n\n\ndef setup(app):\n    pass\n',
    ".vitepress/config.mjs": "export default {\n};\n",
}
HOST = {"index.md": "# Shop\n\nIt sells books.\n", **SETTINGS}
CHECKS = {
    "typos": ["typos"],
    "codespell": ["codespell", "--skip=./.git"],
    "cspell": ["cspell", "--dot", "--no-progress", "."],
    "biome": ["biome", "check"],
    "sphinx": ["sphinx-build", "-qW", ".", "../site"],
    "vitepress": ["vitepress", "build", "--outDir", "../site"],
}
MISSPELLED = "Never recieve “teh” <b>{{ price.of( }} [rows](nowhere.md)"


@pytest.fixture(scope="module")
def installed(template, once):
    """The host after `init`, with the lines that it printed added, and a misspelled record."""

    def fill(folder):
        root = commit(write(folder / "host", HOST))
        said = installer(template, "init", root, "-dagent=both").stdout
        lines = dict(re.findall(r"add this to ([^ ,]+).*\n +(.*)", said))
        assert set(lines) == {".mdformat.toml", ".vitepress/config.mjs"}, said
        write(root, {".mdformat.toml": f"wrap = 60\n{lines['.mdformat.toml']}\n"})
        config = f"export default {{\n{lines['.vitepress/config.mjs']}\n}};\n"
        write(root, {".vitepress/config.mjs": config})
        project = Project(root, folder / "home")
        project.decide(MISSPELLED)
        project.run("graph")
        commit(root)

    return once("host-tools", fill) / "host"


@pytest.fixture
def host(installed, tmp_path):
    copy_project(installed, tmp_path / "host")
    return tmp_path / "host"


@pytest.mark.parametrize("check", CHECKS)
def test_the_tool_passes_and_still_sees_the_projects_own_files(host, find_tool, check):
    program, *args = CHECKS[check]
    if check == "vitepress":
        modules = Path(find_tool(program)).resolve().parents[2]
        (host / "node_modules").symlink_to(modules)
    shutil.rmtree(host / ".git")
    succeed(find_tool(program), *args, cwd=host)
    assert not list(host.parent.glob("site/DOCS"))
    if check != "vitepress":
        write(host, {"other.md": "# Other\n\nTeh recieve qzxv.\n", "other.js": "let  a"})
        assert run(find_tool(program), *args, cwd=host).returncode


def test_mdformat_passes_with_the_line_that_init_printed(host):
    pythons = [sys.executable, *os.environ.get("THROUGHLINE_TEST_PYTHONS", "").split(os.pathsep)]
    is_new = "import sys; sys.exit(sys.version_info < (3, 13))"
    new = [python for python in pythons if python and not run(python, "-c", is_new).returncode]
    if not new:
        pytest.skip("mdformat takes exclusions only on Python 3.13")
    packages = Path(pytest.importorskip("mdformat").__file__).parents[1]
    succeed(new[0], "-m", "mdformat", "--check", ".", cwd=host, env={"PYTHONPATH": str(packages)})


def test_commit_hooks_are_given_only_the_projects_own_files(host):
    excluded = yaml.safe_load(read(host / ".pre-commit-config.yaml"))["exclude"]
    given = {name for name in git(host, "ls-files").split("\n") if not re.search(excluded, name)}
    assert given == {*HOST, ".gitignore"}


def test_uninstall_takes_our_entries_out_again(template, host):
    assert installer(template, "uninstall", host).returncode == 0
    by_hand = (".mdformat.toml", ".vitepress/config.mjs")
    edited = {name: text for name, text in SETTINGS.items() if name not in by_hand}
    assert {name: read(host / name) for name in edited} == edited


def test_a_setting_that_is_there_is_kept_and_a_site_keeps_its_own_pages(
    template, find_tool, tmp_path
):
    own = {
        ".codespellrc": "[codespell]\nskip = *.lock\n",
        ".pre-commit-config.yaml": "repos:\n  - hooks:\n      - id: detect-secrets\n",
        "AGENTS.md": "# Ours\n\nBe brief.\n",
        "docs/conf.py": 'extensions = ["myst_parser"]\nexclude_patterns = ["_build"]\n',
        "docs/index.md": "# Shop\n\n```{toctree}\nguide\n```\n",
        "docs/guide.md": "# Guide\n",
    }
    root = write(tmp_path / "host", own)

    said = installer(template, "init", root, "-dmemory_dir=docs", "-dagent=codex").stdout

    for name in (".codespellrc", ".pre-commit-config.yaml"):
        assert read(root / name) == own[name] and f"add this to {name}" in said
    Project(root, tmp_path / "home").run("add", "fact", "Prices hold VAT")
    succeed(find_tool("sphinx-build"), "-qW", "docs", "../site", cwd=root)
    assert (tmp_path / "site/guide.html").exists()
    # No exclusion can cover our block in a rulebook of the project's own.
    succeed(find_tool("mdformat"), "--check", "AGENTS.md", cwd=root)
    succeed(find_tool("cspell"), "--no-progress", "AGENTS.md", cwd=root)
    succeed(find_tool("biome"), "check", "AGENTS.md", cwd=root)


def test_the_vendored_files_are_ascii_so_that_no_fixer_of_quotes_touches_them():
    files = contents(REPO / "hooks_src")
    assert [name for name, content in files.items() if not content.isascii()] == []
