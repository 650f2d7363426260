"""In any mix of clients, each loads one copy of the agreement and finds the skills."""

import pytest

from support.copies import AGREEMENT, copy, read

#: Where each client looks for skills, as its contract has it.
SKILL_FOLDERS = {"claude": [".claude"], "codex": [".agents"], "gemini": [".agents"]}


def copies_loaded(root, client):
    """A model of each client, which tests/template/test_real_clients.py holds to the real ones."""
    agents, claude = (
        read(root / name) if (root / name).exists() else "" for name in ("AGENTS.md", "CLAUDE.md")
    )
    loaded = {
        "claude": claude + agents * ("@AGENTS.md" in claude),
        "copilot": agents + claude + agents * ("@AGENTS.md\n" in claude),
        "cursor": agents + claude,
        "opencode": agents or claude,
    }
    return loaded.get(client, agents).count(AGREEMENT)


def render_mix(template, root, first, later):
    """As after a copy for the clients `first`, and an update that added `later`."""
    rendered = [*first, "standard", *later]
    return copy(template, root, clients=first + later, rendered=rendered, vendored=[])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (["copilot"], []),
        (["opencode"], ["claude"]),
        (["claude", "copilot", "cursor"], []),
        (["claude"], ["copilot", "cursor"]),
        (["claude"], ["gemini", "opencode"]),
        (["claude"], ["cursor", "gemini"]),
        (["claude"], ["copilot", "opencode"]),
    ],
    ids="+".join,
)
def test_each_client_gets_one_agreement_and_the_skills(template, tmp_path, first, later):
    render_mix(template, tmp_path, first, later)
    for client in first + later:
        assert copies_loaded(tmp_path, client) == 1, client
        folders = SKILL_FOLDERS.get(client, [".claude", ".agents"])
        assert any((tmp_path / folder / "skills/handoff").is_dir() for folder in folders), client
    assert (tmp_path / ".claude").exists() == ("claude" in first + later)
    assert not (tmp_path / ".github/workflows").exists()


def test_cursor_beside_claude_gets_no_second_copy_of_the_skills(template, tmp_path):
    copy(template, tmp_path, clients=["claude", "cursor"], vendored=[])
    assert [path.parts[-3] for path in tmp_path.glob(".*/skills/handoff")] == [".claude"]
