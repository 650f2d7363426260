"""The release's code, after the host's formatter has been over it."""

import pytest

from support.copies import contents, succeed
from support.project import Project, copy_project


# Later releases keep formatters off their code.
@pytest.mark.parametrize("release", ["4230ebe"], indirect=True, scope="session")
def test_an_update_replaces_it_and_the_rules_hold(released, run_update, find_tool, tmp_path):
    copy_project(released, tmp_path / "shop")
    project = Project(tmp_path / "shop", tmp_path / "home")
    succeed(find_tool("ruff"), "format", "--no-cache", "--line-length=60", ".", cwd=project.root)
    assert ".agents/throughline/hook.py" in project.git("status", "--porcelain")
    project.commit("Reformat")

    run_update(project.root)

    assert [name for name, data in contents(project.root).items() if b"\n<<<<<<< " in data] == []
    assert "DEC-001" in project.session().before_shell("npm install").denial
    project.run("check")
    assert project.errors == ""
