"""Really running an agent's command, between its two hooks."""

import subprocess


def shell(session, command, meanwhile=lambda: None):
    assert not session.before_shell(command).denial
    options = {"cwd": session.cwd, "env": session.project.env, "capture_output": True, "text": True}
    done = subprocess.run(["bash", "-c", command], **options)
    meanwhile()
    return session.after_shell(command, done.returncode, done.stdout + done.stderr)


def attempt(session, command, code=1, output="AssertionError: total is 3, not 4"):
    """Report a made-up outcome for a command that the hook lets through."""
    assert not session.before_shell(command).denial
    return session.after_shell(command, code, output)
