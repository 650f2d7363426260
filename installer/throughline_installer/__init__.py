"""Installs, updates and removes Throughline in a project."""

__version__ = "0.3.0"
