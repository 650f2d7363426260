"""Steps at the before_tool event."""

STEPS = ()
