"""Redraws the views whose records have changed."""

from __future__ import annotations

from ..session.hook import Hook


def on_stop(hook: Hook) -> None:
    from ..views import refresh

    refresh.refresh_views(hook)
    refresh.refresh_graph(hook)
