"""A repository that was clean under a linter is still clean with Throughline in it."""

import json
import shutil

import pytest

from support.copies import EVERY_CLIENT, commit, copy, installer, run, write
from support.history import record_everything
from support.project import Project, copy_project

HOST = {"README.md": "# Shop\n\nIt sells books.\n", "app.py": '"""The shop."""\n\nPRICE = 1\n'}
OWN_AGENT_FILES = {
    "CLAUDE.md": "# Our rules\n\nBe brief.\n",
    "AGENTS.md": "# Our rules\n\nNever run `pip install`.\n",
    ".claude/settings.json": '{\n  "model": "opus"\n}\n',
    ".gemini/settings.json": '{\n  "theme": "dark"\n}\n',
}
CHECKS = {
    "ruff": ["ruff", "check", "--no-cache", "."],
    "ruff-format": ["ruff", "format", "--no-cache", "--check", "."],
    "black": ["black", "--check", "."],
    "flake8": ["flake8", "."],
    "prettier": ["prettier", "--check", "."],
    "markdownlint": ["markdownlint-cli2", "**/*.md"],
}


def configuration(width):
    """The host's settings for every tool; with no width, it has none."""
    if width is None:
        return {}
    prettier = {"printWidth": width, "proseWrap": "always"}
    return {
        "pyproject.toml": (
            f"[tool.black]\nline-length = {width}\n"
            f'[tool.ruff]\nline-length = {width}\nlint.select = ["ALL"]\n'
            'lint.per-file-ignores = { "app.py" = ["CPY"], "src/*" = ["ALL"] }\n'
        ),
        ".flake8": f"[flake8]\nmax-line-length = {width}\n",
        ".prettierrc": json.dumps(prettier, indent=2) + "\n",
        ".markdownlint.yaml": f"MD013:\n  line_length: {width}\n",
    }


@pytest.fixture(scope="session")
def stages(template, once):
    """`stages(configured)` lists copies of the host repository, from before Throughline on."""

    def fill(folder, configured):
        settings = configuration(80) | OWN_AGENT_FILES if configured else {}
        host = commit(write(folder / "1-before", HOST | settings))
        if not configured:
            # Plain Copier cannot add to .prettierignore, so it only suits the default options.
            copy_project(host, folder / "2-copier")
            copy(template, folder / "2-copier", clients=EVERY_CLIENT, github_workflow=True)
        root = folder / "3-init"
        copy_project(host, root)
        answers = ["-dclients=" + ",".join(EVERY_CLIENT), "-dgithub_workflow=true"]
        done = installer(template, "init", root, "--defaults", *answers)
        assert done.returncode == 0, done.stdout + done.stderr
        copy_project(commit(root), folder / "4-in-use")
        if configured:
            _use(Project(folder / "4-in-use", folder / "home"))
        else:
            # The records do not depend on the host's settings, so they are written once.
            shutil.copytree(get(True)[-1] / "DOCS", folder / "4-in-use/DOCS", dirs_exist_ok=True)

    def get(configured):
        return sorted(once(f"guest-{configured}", lambda f: fill(f, configured)).glob("?-*"))

    return get


def _use(project):
    record_everything(project)
    pack = project.clone("pack").root
    awkward = "Globs such as src/**/*.ts, __init__.py, <b> and https://example.com/a_b"
    project.decide(f"{awkward}.", "--forbid-text", "__debug__", why=f"{awkward} " * 3)
    project.run("add", "fact", "Prices hold VAT", "--body", "* one\n+ two\n#three  \n\n\n\tfour")
    output = "print('# 1 passed  \\n\\n\\n\\t* at https://example.com <a>')"
    project.run("run", "--for", "REQ-002", "--", project.python, "-c", output)
    project.decide("No prints", "--forbid-pattern", r"^\s*print\(.*[*_]`", "--instead", awkward)
    project.decide("Lint first", "--require", "make lint", "--before", "commit")
    project.decide("Answer in German", "--personal")
    project.run("import", "rules", "--apply")
    project.run("import", "pack", pack, "--name", "company")
    project.run("resume")
    for view in ("tree", "graph", "report", "status"):
        project.run(view)


@pytest.mark.parametrize("width", [None, 40, 200])
@pytest.mark.parametrize("check", CHECKS)
def test_the_repository_stays_clean(stages, find_tool, tmp_path, check, width):
    program, *args = CHECKS[check]
    for stage in stages(configured=width is not None):
        # At one path, Black's cache spares it the files that an earlier stage had too.
        root = tmp_path / "host"
        copy_project(stage, root)
        write(root, configuration(width))
        done = run(find_tool(program), *args, cwd=root, env={"BLACK_CACHE_DIR": str(tmp_path)})
        assert done.returncode == 0, f"{stage.name}:\n{done.stdout}{done.stderr}"
        root.rename(tmp_path / stage.name)
