"""Handoffs, plans, facts, runbooks and flows."""
