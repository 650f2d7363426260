"""Sends the agent back, once in a turn, if it calls changed code done without a passing check.

After a command it notes how any tests, builds and linters in it ended. At Stop it compares that
with what the agent's last message claims. It has nothing to do in a turn that changed no code, and
it never runs a test itself.
"""

from __future__ import annotations

from ..session.hook import Hook


def on_prompt(hook: Hook) -> None:
    """The client tells by a prompt that a command in the background has ended."""
    if hook.event.call and hook.event.exit_code == 0:
        from ..proof.checks import Checks

        hook.session.state(Checks).note_background_pass(hook.event.call)


def after_tool(hook: Hook) -> None:
    event, effects = hook.event, hook.effects
    if not event.command:
        # The agent may have asked how a command in the background ended.
        on_prompt(hook)
    if not (effects and (effects.mends or event.exit_code)):
        return
    from ..proof import runs
    from ..proof.verdict import FAILED, checks_run, worst

    ran = checks_run(hook)
    # The session's history shows each command with its outcome.
    for latest in hook.turn.commands[-1:]:
        latest["verdict"] = worst(ran)
    if event.exit_code or worst(ran) == FAILED or runs.failed(hook.project):
        from ..proof import regressions

        regressions.note_outcome(hook.project, effects, event.exit_code, event.output)
    if ran:
        from ..proof.checks import Checks

        hook.session.state(Checks).note(hook, ran)


def on_stop(hook: Hook) -> None:
    project, turn = hook.project, hook.turn
    if project.enforcement == "off" or not hook.may_send_back or not (turn.edited or turn.spans):
        return
    from ..proof import claims, runs, untested
    from ..proof.checks import Checks

    checks, claim = hook.session.state(Checks), claims.claim(hook.event.text)
    # "All tests pass" answers for every failure of the session, whatever has changed.
    if not claim or (claim == claims.ALL_TESTS_PASS and _raise_failure(hook, since=0)):
        return
    path, changed = untested.last_change(hook)
    tested = max(checks.tested, runs.last_pass(project))
    if not path or _raise_failure(hook, max(changed, tested)) or tested >= changed:
        return

    if claim >= claims.TESTS_PASS:
        fact, wanted = "The tests are said to pass", "the tests"
    else:
        fact, wanted = "The work is called done", "the tests, a build or a linter"
        if any(run["at"] >= changed and not run["scope"] for run in checks.failing):
            if claims.owns_a_failure(hook.event.text):
                return
        elif checks.checked >= changed or not untested.has_tests(hook):
            return
    example = f", such as `{checks.test_command}`" if checks.test_command else ""
    hook.object(
        f"{fact}, but no test has passed since {path[:120]} changed. {checks.doubt}".rstrip(),
        f"Run {wanted}{example}. Any other check counts through `{project.command} run -- "
        "COMMAND`. If you cannot, state that it is unverified.",
    )


def _raise_failure(hook: Hook, since: float) -> bool:
    """Send the agent back if tests have failed since that time, and say whether any have."""
    from ..proof.checks import Checks
    from ..proof.claims import owns_a_failure

    failing = hook.session.state(Checks).failing
    news = [run for run in failing if run["scope"] and run["at"] >= since and not run["raised"]]
    # Each failure is raised once. After that the user has heard of it, and may not care.
    for run in news:
        run["raised"] = True
    if news and not owns_a_failure(hook.event.text):
        hook.object(
            f"`{news[0]['command']}` failed, and has not passed since.",
            "Run it again, whole. If it still fails, fix it or say so.",
        )
    return bool(news)
