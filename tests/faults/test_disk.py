"""A read-only and a full disk: real ones, mounted in a namespace of the test's own."""

import json
import shlex
import shutil
import subprocess

import pytest

ISOLATE = ["unshare", "--mount", "--map-root-user"]
DISKS = {
    "read-only": "mount --bind DOCS DOCS && mount -o remount,bind,ro DOCS",
    "full": "cp -a DOCS ../kept && mount -t tmpfs -o size=1m tmpfs DOCS && cp -a ../kept/. DOCS"
    " && { cat /dev/zero > DOCS/filler 2>/dev/null; true; }",
}


@pytest.mark.parametrize("disk", DISKS)
def test_rules_hold_and_nothing_is_lost_on_a_disk_that_takes_no_write(project, disk):
    if not shutil.which("unshare") or subprocess.run([*ISOLATE, "true"]).returncode:
        pytest.skip("mounting a test disk needs Linux with unshare")
    project.decide("pnpm only", "--forbid-command", "npm install")
    session = project.session()
    shell = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
    events = {
        "SessionStart": {},
        "UserPromptSubmit": {"prompt": "hi"},
        "PreToolUse": shell,
        "Stop": {},
    }
    script = [DISKS[disk] + " || exit 1"]
    for event, fields in events.items():
        payload = shlex.quote(json.dumps(session.payload(event, **fields)))
        launcher = shlex.quote(project.launcher("claude", event))
        script.append(f"echo {payload} | sh -c {launcher} > ../{event} || exit 1")
    script += [
        "python3 .agents/throughline add decision T --why w 2> ../add; echo $? >> ../add",
        "python3 .agents/throughline doctor > ../doctor",
        "cp DOCS/DECISIONS.md ../ledger; ls -A DOCS > ../listing",
    ]
    env = {**project.env, "CLAUDE_PROJECT_DIR": str(project.root)}
    subprocess.run([*ISOLATE, "sh", "-c", "\n".join(script)], cwd=project.root, env=env, check=True)
    assert "pnpm only" in project.read("../SessionStart")
    assert '"deny"' in project.read("../PreToolUse")
    assert "Nothing was lost" in project.read("../add") and project.read("../add").endswith("\n1\n")
    assert "cannot be written" in project.read("../doctor")
    assert project.read("../ledger") == project.read("DOCS/DECISIONS.md")
    assert ".tmp" not in project.read("../listing")
