"""Putting the right memory before the agent: the brief, reminders, and a file's rules."""
