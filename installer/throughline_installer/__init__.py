"""Installs, updates and removes Throughline in a project."""
