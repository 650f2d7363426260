"""Throughline: project memory for coding agents. Vendored; `copier update` refreshes it.

Start reading in `hooks/`, which has what runs at each event. The other folders are its library.
"""
