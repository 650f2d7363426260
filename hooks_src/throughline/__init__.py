"""Throughline: project memory for coding agents. Vendored; `copier update` refreshes it."""
