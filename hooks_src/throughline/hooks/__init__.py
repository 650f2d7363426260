"""What runs at each event, in order. Each name is a script in this folder.

A script has a function for each of its events, named as below, which takes a `Hook`: `hook.event`
is what happened and `hook.reply` what to say (see `session/hook.py` and `clients/__init__.py`).
Tools come by the dozen, so each kind of tool has a list of its own. A script that fails is logged
and stops no other.

You can edit a script, or take its name out, but `check` then reports the change and an update
undoes it. The lasting ways are the settings `enforcement`, `reminders` and `transcript`, and
`THROUGHLINE=off`.
"""

SCRIPTS = {
    # A session or a subagent starts, or a context has been compacted.
    "on_start": (
        "log_user_message",
        "sync_private_backup",
        "track_turn",
        "track_rule_changes",
        "warn_of_idle_rules",
        "remember_session",
        "inject_context",
        "warn_of_damage",
        "warn_of_leaks",
    ),
    # A prompt arrives: from the user, or from the client for a task or a parent agent.
    "on_prompt": (
        # It keeps a turn that was interrupted, before `track_turn` replaces that.
        "remember_session",
        "track_turn",
        # Once to restore the private files before they are read, and again to copy what was added.
        "sync_private_backup",
        "log_user_message",
        "three_strikes",
        "require_tests",
        "track_rule_changes",
        "enforce_rules",
        "detect_stated_rule",
        "sync_private_backup",
        "raise_settled",
        "recall",
        "announce_rules",
        "inject_on_prompt",
        "suggest_handoff",
    ),
    # A tool is about to run. Only here can it be denied.
    "before_tool: command": (
        "track_rule_changes",
        "enforce_rules",
        "three_strikes",
        "track_turn",
        "inject_decisions_preedit",
    ),
    "before_tool: edit": ("track_rule_changes", "enforce_rules", "inject_decisions_preedit"),
    "before_tool: read": ("track_rule_changes", "enforce_rules", "inject_decisions_preedit"),
    # A tool has run, well or badly.
    "after_tool: command": (
        "track_turn",
        "enforce_rules",
        "require_tests",
        "three_strikes",
        "remember_session",
    ),
    # These come first after a command that may have changed the memory, such as a verb of ours.
    "after_tool: change": ("sync_private_backup", "track_rule_changes"),
    "after_tool: edit": ("track_turn", "three_strikes", "remind_of_flows"),
    "after_tool: read": ("three_strikes",),
    # The user has answered the agent's question.
    "after_tool: answer": (
        "sync_private_backup",
        "log_user_message",
        "enforce_rules",
        "three_strikes",
    ),
    # Any other tool, such as an MCP server's.
    "after_tool: other": ("track_turn", "enforce_rules", "require_tests", "three_strikes"),
    # The agent ends its turn. Only here can it be sent back.
    "on_stop": (
        "track_rule_changes",
        "review_changes",
        "require_steps",
        "require_tests",
        "detect_stated_rule",
        "goal_convergence",
        "remember_session",
        "render_decision_tree",
        "keep_handoffs",
        "sync_private_backup",
        "track_turn",
    ),
    # The session ends. Clients allow this about a second.
    "on_end": (
        "remember_session",
        "track_turn",
        "inject_context",
    ),
}
