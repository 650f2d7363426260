"""The manual's walk-throughs are played as they are written, and its links lead somewhere."""

import re
import shlex
import subprocess

import pytest

from support.project import REPO
from throughline.commands import VERBS
from throughline.hooks import SCRIPTS

MANUAL = sorted(REPO.glob("docs/*.md"))
PAGES = [REPO / "README.md", REPO / "CHANGELOG.md", REPO / "CONTRIBUTING.md", *MANUAL]
STEP = r"(?m)^(?:\$ python3 \.agents/throughline|\[(you|agent \w+|new session)\]) ?(.*)\n"


def steps(page):
    """Each (who, what, shown output) in the page's `console` and `text` blocks."""
    for block in re.findall(r"(?ms)^```(?:console|text)\n(.*?)^```", page.read_text("utf-8")):
        parts = re.split(STEP, block)[1:]
        yield from zip(parts[::3], parts[1::3], parts[2::3])


def agent_runs(project, session, line):
    if denial := session.before_shell(line).denial:
        return denial
    done = subprocess.run(line, shell=True, cwd=project.root, env=project.env, capture_output=True)
    printed = (done.stdout + done.stderr).decode()
    told = session.after_shell(line, done.returncode, printed).context
    return printed + told if done.returncode else told


@pytest.mark.parametrize("page", ["README.md", "docs/first-day.md"])
def test_the_walk_through_shows_real_output(make_project, find_tool, page):
    find_tool("make")
    project = make_project(goal="Sell books online.")
    first_day = (REPO / "docs/first-day.md").read_text("utf-8")
    own_rules = re.search(r"(?s)```markdown\n(.*?)```", first_day)[1]
    project.write("AGENTS.md", f"{own_rules}\n{project.read('AGENTS.md')}")
    project.write("Makefile", "lint:\n\tpython3 -c pass\ntest:\n\tpython3 test_cart.py\n")
    project.write("test_cart.py", "print('1 passed')\n")
    project.write("cart.py", "")
    project.commit()
    session, played = project.session(), 0
    for who, what, shown in steps(REPO / page):
        if who and not session.sent:
            session.start()
        if who == "new session":
            session.end()
            session = project.session("codex", "later")
            output = session.start().context
        elif who == "you":
            output = session.prompt(what).context
        elif who == "agent runs":
            output = agent_runs(project, session, what)
        elif who == "agent edits":
            output = session.edit(what, "total = 0\n").context
        elif who == "agent ends":
            output = session.stop(what).block
        else:
            output = project.run(*shlex.split(what), session=session.id).stdout
        expected = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.fullmatch(expected, " ".join(output.split())), f"{what}\n{output}"
        played += 1
    assert played > 5


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    table = (REPO / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in table] == []


def test_the_architecture_names_every_script():
    page = (REPO / "docs/architecture.md").read_text("utf-8")
    assert {
        name for names in SCRIPTS.values() for name in names if f"`{name}`" not in page
    } == set()


def test_every_verb_is_in_the_reference():
    reference = (REPO / "docs/commands.md").read_text("utf-8")
    assert [verb for verb in VERBS if not re.search(rf"`{verb}\b", reference)] == []
