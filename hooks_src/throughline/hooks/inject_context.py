"""Gives the brief when a context starts."""

from __future__ import annotations

from ..session.hook import Hook


def on_start(hook: Hook) -> None:
    from ..brief import delivery

    delivery.offer_records(hook)
    delivery.offer_parked(hook)
    delivery.offer_inbox(hook)
    delivery.offer_facts(hook)
    delivery.give_brief(hook)


def on_end(hook: Hook) -> None:
    from ..brief import delivery

    delivery.prepare_brief(hook)
