"""Each release's verbs, flags, exit codes and JSON keys, asked of the release itself."""

import json
import re
import shlex

import pytest

# The code is the same after either update.
pytestmark = pytest.mark.parametrize("updater", ["throughline"], indirect=True, scope="session")

#: Keys that the manual gave as optional.
OPTIONAL = {".may_contradict"}
#: The keys in these are no interface: the fields that a line compiles to, and checks in words.
NAMED_BY_DATA = (".rules[].fields", ".checks")
#: What c0b3e2b added.
LATER_CALLS = """
brief
try -- npm install
try -- ls
import rules
list inbox
dismiss 4
review HEAD~2
stats
layout
"""
CALLS = """
add decision Tabs --why taste
add fact 'Staging is reset on Mondays'
set DEC-001 --tags tools
list
show DEC-001
show --msg 1
show DEC-099
recall why pnpm
recall zebra
status
tree
graph
graph REQ-001
report
gotcha deploy 'warm up first'
archive
allow DEC-003 --why agreed
run --for REQ-002 -- git --version
rollback DEC-004
rollback --undo
handoff --stopped here --next there
resume --list
resume tax
import transcripts
import legacy
semantic disable
forget --msg 2
forget staging-is-reset-on-mondays
doctor --session live
check
"""


def keys(value, above=""):
    """The path of every key in some JSON."""
    found = set()
    if isinstance(value, dict):
        for key, inner in () if above in NAMED_BY_DATA else value.items():
            found |= {f"{above}.{key}"} | keys(inner, f"{above}.{key}")
    elif isinstance(value, list):
        for inner in value:
            found |= keys(inner, f"{above}[]")
    return found


def test_every_verb_keeps_its_flags_and_choices(old, project):
    verbs = re.findall(r"^  (\w+)  ", old.run("--help").stdout, re.MULTILINE)
    assert len(verbs) >= 21
    for verb in verbs:
        usage = old.run(verb, "--help").stdout.partition("\n\n")[0]
        choices = ",".join(re.findall(r"\{(.+?)\}", usage))
        offered = set(re.findall(r"(?<![\w-])-[\w-]+", usage) + re.findall(r"\w+", choices))
        assert offered <= set(re.findall(r"[\w-]+", project.run(verb, "--help").stdout)), verb


def test_every_verb_keeps_its_exit_code_and_json_keys(release, old, project):
    old.commit("In place of the update")
    for each in (old, project):
        each.append("DOCS/CURRENT_STATE.md", "\nA finding for `check`: [gone](gone.md)\n")
        each.session(name="live").start("compact")
    calls = CALLS if release == "4230ebe" else LATER_CALLS + CALLS
    broken = []
    for call in filter(None, calls.splitlines()):
        verb, *args = shlex.split(call)
        was, now = (
            each.run(verb, "--json", *args, code=None, session="live") for each in (old, project)
        )
        lost = keys(json.loads(was.stdout)) - OPTIONAL - keys(json.loads(now.stdout))
        if lost or now.returncode != was.returncode:
            broken.append(f"{call}: exit {was.returncode} -> {now.returncode}, lost {sorted(lost)}")
    assert not broken, "\n".join(broken)
    was, now = (each.json("doctor", code=None) for each in (old, project))
    assert keys(was) <= keys(now)
