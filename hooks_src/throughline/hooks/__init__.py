"""What runs at each event, in order. Each name is a script in this folder.

A script has a function for each of its events, named as below, which takes a `Hook`. One that
fails is logged and stops no other. To change what a job does, edit its script; to turn it off,
take its name out of these lists.
"""

SCRIPTS = {
    # A session or a subagent starts, or a context has been compacted.
    "on_start": (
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
        "remember_session",
        "track_turn",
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
    "before_tool": (
        "track_rule_changes",
        "enforce_rules",
        "three_strikes",
        "track_turn",
        "inject_decisions_preedit",
    ),
    # A tool has run, well or badly. The user's answer to a question also arrives here.
    "after_tool": (
        "sync_private_backup",
        "track_turn",
        "log_user_message",
        "track_rule_changes",
        "enforce_rules",
        "require_tests",
        "three_strikes",
        "remember_session",
        "remind_of_flows",
    ),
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
