"""No private file leaves in an sdist, a wheel, an npm package or a Docker context."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from docker.utils.build import exclude_paths

from support.copies import append, check, commit, contents, installer, read, run, succeed, write
from support.project import Project
from throughline.check import packaging

PRIVATE = dict.fromkeys(
    [
        "DOCS/_raw/user_messages.txt",
        "DOCS/_raw/episodes/2026-01.md",
        "DOCS/.cache/sessions/a.json",
        "DOCS/decision_tree.txt",
        "DOCS/decision_tree/msg_1.svg",
        "DOCS/report.html",
    ],
    "my own words",
)
PACKAGE = '[project]\nname = "shop"\nversion = "1"\n'
HATCHLING = f"""{PACKAGE}
[build-system]
requires = [
  "hatchling",  # the backend [any version]
]
build-backend = "hatchling.build"
"""
WHEEL_OF_EVERYTHING = '[tool.hatch.build.targets.wheel]\ninclude = ["*"]\n'


def hatchling(folder, out):
    succeed(sys.executable, "-m", "hatchling", "build", "-d", out, cwd=folder)
    with zipfile.ZipFile(next(out.glob("*.whl"))) as wheel:
        return in_sdist(out) + wheel.namelist()


def setuptools(folder, out):
    build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    succeed(sys.executable, "-c", build, out, cwd=folder)
    return in_sdist(out)


def in_sdist(out):
    with tarfile.open(next(out.glob("*.tar.gz"))) as sdist:
        return [member.name for member in sdist if member.isfile()]


def docker(folder, out=None, ignore_file=".dockerignore"):
    """The context, as Docker's own Python client reads the patterns."""
    lines = read(folder / ignore_file).splitlines() if (folder / ignore_file).exists() else []
    patterns = [line for line in lines if line and not line.startswith("#")]
    return [name.replace(os.sep, "/") for name in exclude_paths(str(folder), patterns)]


def npm(folder, out=None):
    packed = succeed(shutil.which("npm"), "pack", "--dry-run", "--json", "--offline", cwd=folder)
    return [file["path"] for file in json.loads(packed.stdout)[0]["files"]]


def leaks(names):
    assert any(name.endswith("DOCS/DECISIONS.md") for name in names)
    return [name for name in names if name.endswith(tuple(PRIVATE))]


def fix(root):
    return run(sys.executable, ".agents/throughline", "check", "--fix", cwd=root)


@pytest.mark.parametrize(
    ("pack", "files", "ignore_file"),
    [
        (hatchling, {"pyproject.toml": HATCHLING + WHEEL_OF_EVERYTHING}, ".gitignore"),
        (
            setuptools,
            {
                "pyproject.toml": PACKAGE + "[tool.setuptools]\npackages = []\n",
                "MANIFEST.in": "graft DOCS",
            },
            "MANIFEST.in",
        ),
        (docker, {"deploy/Dockerfile": "FROM scratch\n"}, ".dockerignore"),
        (docker, {".dockerignore": "_raw\r\n*.log\r\n"}, ".dockerignore"),
        (
            npm,
            {"package.json": '{"name": "shop", "version": "1.0.0"}', "DOCS/.npmignore": "*.pdf\n"},
            "DOCS/.npmignore",
        ),
    ],
    ids=["hatchling", "setuptools", "Dockerfile", "dockerignore", "npm"],
)
def test_check_names_a_real_leak_and_fix_stops_it(
    project, find_tool, tmp_path, pack, files, ignore_file
):
    if pack is npm:
        find_tool("npm")
    root = write(project.root, {**PRIVATE, **files})
    assert leaks(pack(root, tmp_path / "before"))
    complaint = check(root)
    assert complaint.returncode == 1
    assert f"{ignore_file}:1: lets" in complaint.stdout and "check --fix" in complaint.stdout

    assert fix(root).returncode == 0

    assert leaks(pack(write(root, PRIVATE), tmp_path / "after")) == []
    assert read(root / ignore_file).startswith(files.get(ignore_file, ""))


@pytest.mark.parametrize("files", [None, ["DOCS"], ["**/*"]])
def test_npm_leaves_private_files_out_with_no_help(project, find_tool, files):
    find_tool("npm")
    package = {"name": "shop", "version": "1.0.0", "files": files}
    root = write(project.root, {**PRIVATE, "package.json": json.dumps(package), ".npmignore": "a"})
    assert leaks(npm(root)) == [] and check(root).returncode == 0


@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_a_project_in_a_subfolder_is_protected_from_init_to_after_uninstall(template, tmp_path):
    own = {
        ".gitignore": ".env\n",
        "Dockerfile": "FROM scratch\n",
        "api [v2]/.env": "KEY=1\n",
        "api [v2]/pyproject.toml": HATCHLING + WHEEL_OF_EVERYTHING,
    }
    top = commit(write(tmp_path / "top", own))
    root = top / "api [v2]"
    assert "All checks passed" in installer(template, "init", root).stdout
    write(root, PRIVATE)
    unused = shutil.copytree(top, tmp_path / "unused")

    assert installer(template, "uninstall", root).returncode == 0

    packed = hatchling(root, tmp_path / "dist")
    assert leaks(packed) == leaks(docker(top)) == []
    assert not [name for name in packed if name.endswith(".env")]

    # With no message left to protect, every line goes.
    for name in PRIVATE:
        (unused / root.name / name).unlink()
    assert installer(template, "uninstall", unused / root.name).returncode == 0
    left = {name: text.decode() for name, text in contents(unused).items() if "DOCS/" not in name}
    assert left == own


def test_a_dockerfiles_own_ignore_file_is_mended_also_after_a_later_line_undoes_it(project):
    name = "app.Dockerfile.dockerignore"
    root = write(project.root, {**PRIVATE, "app.Dockerfile": "FROM scratch\n", name: "*.log\n"})
    assert fix(root).returncode == 0
    append(root / name, "!DOCS/**\n")
    assert f"{name}:1: lets" in check(root).stdout
    assert fix(root).returncode == 0
    assert leaks(docker(root, ignore_file=name)) == []
    assert read(root / name).count("throughline:begin") == 1
    assert not (root / ".dockerignore").exists()


def findings(root):
    return [f"{name} {problem}" for name, problem, _ in packaging.leaks(root, "DOCS", "")]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": PACKAGE + '[project.optional-dependencies]\ndev = ["hatchling"]\n'},
        {"pyproject.toml": HATCHLING + '[tool.hatch.build.targets.sdist]\nonly-include = ["src"]'},
        {"pyproject.toml": HATCHLING + '[tool.hatch.build]\nexclude = ["/DOCS"]'},
        {"pyproject.toml": HATCHLING, ".gitignore": "\ufeffDOCS/\r\n"},
        {"pyproject.toml": '[tool.poetry]\ninclude = ["*.txt", { path = "tests" }]\n'},
        {"pyproject.toml": "[tool.flit.sdist]\ninclude = ['DOCS/']\nexclude = ['DOCS']\n"},
        {"MANIFEST.in": "include *.txt README.md\nrecursive-include src *.html\ngraft\n"},
        {"hatch.toml": '[build.force-include]\n"DOCS/INDEX.md" = "a"\nb = "DOCS"\n# DOCS = "c"'},
        {"MANIFEST.in": "graft .\nprune DOCS\n"},
        {"Dockerfile": "", ".dockerignore": "*\n!src\n"},
        {"node_modules/a/Dockerfile": "", ".devcontainer/Dockerfile": "", "docs/docker.md": ""},
        {"src/dockerfile.py": "", "docs/Dockerfile.md": "", "composer.json": ""},
    ],
)
def test_a_project_that_would_pack_nothing_private_is_left_in_peace(tmp_path, files):
    assert findings(write(tmp_path, files)) == []


@pytest.mark.parametrize(
    "settings",
    [
        '[tool.flit.sdist]\ninclude = ["DOCS/"]',
        '[tool.poetry]\ninclude = [\n  { path = "DOCS/**/*", format = ["sdist"] },\n]',
        '[tool.pdm.build]\nsource-includes = ["DOCS"]',
        '[tool.uv]\nbuild-backend.source-include = ["DOCS/**"]',
        '[tool.hatch.build]\nartifacts = ["*.html"]',
        '[build-system]\nrequires = ["hatchling"]\n[tool.hatch.build]\nignore-vcs = true',
    ],
    ids=["flit", "poetry", "pdm", "uv", "artifacts", "ignore-vcs"],
)
def test_a_setting_that_overrides_every_ignore_file_is_named(tmp_path, settings):
    (finding,) = findings(write(tmp_path, {"pyproject.toml": settings, ".gitignore": "DOCS"}))
    assert re.match(r"pyproject.toml tool\.\S+ packs DOCS/", finding)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pyproject.toml", '[tool.hatch.build.force-include]\na = "a"\n"./DOCS/" = "notes"\n'),
        ("pyproject.toml", '[tool.hatch.build]\nforce-include = { a = "a", DOCS = "notes" }\n'),
        ("hatch.toml", '[build.targets.sdist]\nartifacts = ["*.txt"]\n'),
    ],
    ids=["table", "inline", "hatch.toml"],
)
def test_hatchs_other_ways_to_force_a_file_in_are_named(tmp_path, name, settings):
    root = write(tmp_path, {"pyproject.toml": HATCHLING, ".gitignore": "DOCS"})
    write(root, {name: HATCHLING * (name == "pyproject.toml") + settings})
    assert [finding.split()[0] for finding in findings(root)] == [name]


def test_the_user_is_told_of_a_leak_at_each_start_until_it_is_mended(project, session):
    assert not session.start().notice
    root = write(project.root, {"deploy/Dockerfile": "FROM scratch\n"})
    for _ in range(2):
        notice = session.start().notice
        assert "into a Docker context" in notice and "check --fix" in notice
    assert fix(root).returncode == 0
    assert not session.start().notice and project.errors == ""


@pytest.mark.parametrize(
    ("name", "leaking", "mended"),
    [
        ("mkdocs.yml", "docs_dir: DOCS\n", "docs_dir: DOCS\nexclude_docs: |\n  _raw/\n"),
        ("mkdocs.yml", "docs_dir: '.'\n", "docs_dir: manual\n"),
        ("_config.yml", "title: Shop\n", "exclude: [DOCS]\n"),
    ],
)
def test_a_site_that_copies_every_file_is_named(tmp_path, name, leaking, mended):
    write(tmp_path, {"Gemfile": 'gem "jekyll"' if name == "_config.yml" else ""})
    [finding] = findings(write(tmp_path, {**PRIVATE, name: leaking, "manual/a.md": ""}))
    assert finding.startswith(name) and "into a site" in finding
    assert findings(write(tmp_path, {name: mended})) == []


def test_a_tracked_dockerfile_counts_at_any_depth(tmp_path):
    [finding] = findings(commit(write(tmp_path, {"services/api/deploy/Dockerfile": "FROM a\n"})))
    assert "into a Docker context" in finding


def test_no_fix_hides_such_a_setting(project):
    result = fix(write(project.root, {"pyproject.toml": '[tool.flit.sdist]\ninclude = ["DOCS/"]'}))
    assert result.returncode == 1
    assert "pyproject.toml:1: tool.flit.sdist.include packs DOCS/" in result.stdout


def test_the_copy_in_gits_folder_stays_out_of_a_docker_context(project):
    project.session().prompt("my own words")
    project.session().stop()
    root = write(project.root, {"Dockerfile": "FROM scratch\n", ".dockerignore": "DOCS\n"})
    assert [name for name in docker(root) if name.endswith("user_messages.txt")]
    assert ".dockerignore:1: lets .git/throughline/" in check(root).stdout
    assert fix(root).returncode == 0
    assert not [name for name in docker(root) if name.endswith("user_messages.txt")]


def test_init_warns_where_setuptools_would_take_the_memory_for_a_package(template, tmp_path):
    flat = PACKAGE + '[build-system]\nrequires = []\nbuild-backend = "setuptools.build_meta"\n'
    root = write(tmp_path / "shop", {"pyproject.toml": flat, "shop/__init__.py": ""})
    warning = installer(template, "init", root, "--dry-run").stdout
    remedy = re.search(r"take DOCS for a package.* --data (\S+)", warning)[1]

    assert "setuptools" not in installer(template, "init", root, "--data", remedy).stdout

    assert "shop-1/shop/__init__.py" in setuptools(root, tmp_path / "dist")


def test_a_real_prompt_after_init_reaches_no_sdist(template, tmp_path):
    root = commit(write(tmp_path / "shop", {"pyproject.toml": HATCHLING + WHEEL_OF_EVERYTHING}))
    installer(template, "init", root)
    session = Project(root, tmp_path / "home").session()
    session.prompt("my own words, on the checkout")
    session.stop("I have looked at the checkout.")
    packed = [name.removeprefix("shop-1/") for name in hatchling(root, tmp_path / "dist")]
    assert "DOCS/DECISIONS.md" in packed and "my own words" in session.project.transcript
    for name in packed:
        assert not (root / name).is_file() or b"my own words" not in (root / name).read_bytes()


def vitepress(root, out, find_tool):
    program = Path(find_tool("vitepress")).resolve()
    (root / "node_modules").symlink_to(program.parents[2])
    write(root, {".vitepress/config.mjs": "export default { ignoreDeadLinks: true }\n"})
    succeed(program, "build", "--outDir", out, cwd=root)


def sphinx(root, out, find_tool):
    write(root, {"conf.py": 'extensions = ["myst_parser"]\n'})
    succeed(find_tool("sphinx-build"), "-q", ".", out, cwd=root)


@pytest.mark.parametrize("build", [vitepress, sphinx])
def test_a_site_built_from_the_root_publishes_nothing_private(project, find_tool, tmp_path, build):
    project.write("DOCS/_raw/personal.md", "## MY-DEC-001 — No zebra mode\n- Why: zebra\n")
    project.decide("A shared rule")
    project.decide("No zebra tool", "--personal", "--forbid-command", "zebra")
    session = project.session()
    session.prompt("From now on, the zebra stays secret")
    project.run("allow", "MY-DEC-002", "--why", "the zebra stays secret", session=session.id)
    session.stop("The zebra stays secret.", active=True)
    project.run("handoff", "--next", "go on", "--stopped", "half done")
    project.run("report")
    build(write(project.root, {"index.md": "# Shop\n"}), tmp_path / "site", find_tool)
    pages = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert any(b"A shared rule" in path.read_bytes() for path in pages)
    assert [path for path in pages if "_raw" in str(path) or b"zebra" in path.read_bytes()] == []
