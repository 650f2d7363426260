"""Noticing that the user may have stated a rule, and asking the agent to record it.

Cue words are right about one time in ten, so nothing here records a rule. They only decide when
the agent, who can tell, is worth asking.
"""

from __future__ import annotations

import os

from .. import clients
from ..base import globs
from ..base.text import both_ends, words
from ..project import derived

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session.hook import Hook

#: A longer prompt is mostly pasted text, in which only a plain request to remember counts.
_LONGEST_TYPED = 1200
_READ_AT_EACH_END = 2000
#: In words.
_LONGEST_RULE, _LONGEST_INSTRUCTION = 70, 25
#: A request as short as "Remember this." points at the sentences beside it.
_LONGEST_POINTER = 4
_NUDGE = (
    "Throughline: if that states a lasting rule, record it: `{command} add decision TITLE "
    "--quote WORDS`. Ignore this for a one-off."
)
_LONGEST_NUDGE = 200

# Each phrase is spelled as `words` gives it: in lower case, with "don't" as "don t".

_FROM_NOW_ON = (
    "from now on|from here on|from this point on|in all future|for all future|ab jetzt|ab sofort|"
    "a partir de ahora|de ahora en adelante|à partir de maintenant|désormais|a partir de agora"
).split("|")
_KEEP_THIS = (
    "remember this|remember that|remember to always|remember to never|remember never|"
    "remember always|remember for|remember we|remember i|memorize|memorise|never forget|"
    "always remember|make a note that|make a note of this|make this a rule|make that a rule|"
    "make it a rule|new rule|save this to memory|add this to your memory|keep this in mind for"
).split("|")
_LASTING = (
    "going forward|moving forward|as a rule|general rule|rule of thumb|golden rule|for the future|"
    "for future|future sessions|at all times|under no circumstances|no matter what|keep in mind|"
    "our convention|the convention is|our standard|our policy|best practice|best practices|"
    "we prefer|i prefer|i always|i never|we don t use|we do not use|we explicitly|we deliberately|"
    "in this project|in this repo we|in this codebase we|is not allowed|are not allowed|"
    "is never|are never|should always|should never|must always|must never|we always|we never|"
    "please always|please never|and always|and never|to always|to never|i don t want you|"
    "i d prefer|i would prefer|i d rather|want to avoid|like to avoid|you avoid|very important|"
    "as much as possible|where possible|whenever possible|my preference|"
    "make sure you|you must|you should|you shouldn t|you re supposed to"
).split("|")
#: These set a habit only at the start of a clause.
_HABIT = (
    "always|never|remember|only ever|only use|prefer|avoid|no more|stop using|stop adding|"
    "stop doing|stop making|we use|we only|in general|in the future|in future|next time|whenever|"
    "every time|each time|any time|anytime|before you|when you|be sure to|by default"
).split("|")
_NEGATIONS = ("don t", "dont", "do not")
_EVERYDAY_ACTS = (
    "use|ever|commit|push|merge|run|add|write|edit|touch|modify|create|delete|mock|skip|put|"
    "hardcode|include|install|ask|assume|make|wrap|forget"
).split("|")
_BANS = [f"{negation} {act}" for negation in _NEGATIONS for act in _EVERYDAY_ACTS]
_EVERY_CASE = (
    "whenever|every time|each time|any time|anytime|everywhere|wherever|before committing|"
    "before pushing|before every|after every|after each"
).split("|")
_DIRECTING = ("please", "should", "must", "make sure", "ensure", "let s", "want you", *_NEGATIONS)
_SAID_BEFORE = (
    "i told you|i ve told you|i already told|i said|how many times|you keep|you forgot|you always|"
    "you never|are you still|you re still|why did you|why didn t you|why are you|so you remember"
).split("|")
#: These complain in the form of a question, and so may well restate a rule.
_REPROACHES = (
    "how many times|why did you|why didn t you|why are you|are you still|didn t i|didnt i|"
    "haven t i|did i not|have i not"
).split("|")
_WRITING = ("add", "update", "put", "write", "create", "document", "note", "save")
#: "Don't write code" asks for talk first, and sets no rule.
_ONE_OFF = (
    "yet|for now|this time|right now|just this once|never mind|write code|write any code|"
    "run anything"
).split("|")

#: What makes a sentence limit how work is done, which "commit and push" does not.
_LIMITING = "not|never|always|only|instead|rather than|without|before|use|make sure|must".split("|")
_REPORTING = "is not|are not|was not|does not|did not|could not|cannot|can not|i m not".split("|")

_PROMISES = (
    "i ll remember|i will remember|i ll keep that in mind|i ll keep this in mind|"
    "i will keep that in mind|i will keep this in mind|i ll keep it in mind|i ll bear that in mind|"
    "i won t forget|noted for future|noted for the future|noted for next time|will remember that|"
    "i won t do that again|i won t do it again"
).split("|")
_I_WILL = ("i ll", "i will", "i won t")
_LATER = (*_FROM_NOW_ON, "going forward", "moving forward", "in future", "in the future")
#: Words that a clause may start with before it comes to the point.
_OPENERS = frozenset(
    "please pls and but so also just ok okay yes yeah oh btw hey now well note important".split()
)
_ASKING = ("can you", "could you", "can we", "could we", "would you", "will you")


class Sentence:
    """One sentence, or one line of a list, exactly as it was typed."""

    def __init__(self, text: str) -> None:
        self.text = text
        typed = words(text)
        self._length = len(typed)
        self._spaced = f" {' '.join(typed)} "
        self._openings = ""
        for clause in text.replace(";", ",").replace(":", ",").replace(" - ", ",").split(","):
            rest = words(clause)
            while rest and rest[0] in _OPENERS:
                del rest[0]
            self._openings += f"\n{' '.join(rest)} "
        self._is_question = text.endswith("?") and not self._opens_with(_ASKING)

    @property
    def asks_to_remember(self) -> bool:
        if self._is_question or self._has(_ONE_OFF):
            return False
        if self.text.lower().removeprefix("please ").startswith(("remember:", "remember,")):
            return True
        if self._opens_with(_ASKING) or self._has(("want you to", "need you to")):
            return self._has(_FROM_NOW_ON) or self._has(("remember that", "remember this"))
        return self._has(_FROM_NOW_ON) or self._opens_with(_KEEP_THIS)

    @property
    def may_state_rule(self) -> bool:
        if self._length > _LONGEST_RULE or self._has(_ONE_OFF):
            return False
        if self._has(_SAID_BEFORE) or (self._has(_WRITING) and self._names_a_rulebook()):
            return True
        if self._is_question:
            return False
        is_general = self._has(_EVERY_CASE) and self._has(_DIRECTING)
        is_habit = self._opens_with(_HABIT) or self._opens_with(_BANS)
        is_choice = self._opens_with(("use",)) and self._has(("not", "instead of", "rather than"))
        return is_general or is_habit or is_choice or self._has(_LASTING)

    @property
    def is_instruction(self) -> bool:
        if self._is_question or self._length > _LONGEST_INSTRUCTION or self._has(_ONE_OFF):
            return False
        limits = self._has(_LIMITING) or self._opens_with((*_NEGATIONS, "no"))
        return limits and not self._has(_REPORTING)

    @property
    def asks_what_was_said(self) -> bool:
        """As in "What did I tell you never to do?", which has the words of a rule and is none."""
        from ..recall import gate

        return gate.shape(self.text) == gate.ASKS_WHAT_WAS_SAID and not self._has(_REPROACHES)

    @property
    def promises_to_remember(self) -> bool:
        if self.text.endswith("?"):
            return False
        return self._has(_PROMISES) or (self._has(_I_WILL) and self._has(_LATER))

    def _names_a_rulebook(self) -> bool:
        if not self._has(("md",)):
            return self._has(("rule", "rules", "cursorrules"))
        names = [" ".join(words(pattern)) for pattern in _rulebooks()]
        return self._has([*names, "agent md", "rule", "rules"])

    def _has(self, phrases: list[str] | tuple[str, ...]) -> bool:
        return any(f" {phrase} " in self._spaced for phrase in phrases)

    def _opens_with(self, phrases: list[str] | tuple[str, ...]) -> bool:
        """Whether one of its clauses does."""
        return any(f"\n{phrase} " in self._openings for phrase in phrases)


def sentences(text: str) -> list[Sentence]:
    """Without blocks of code, and lines that are quoted or pasted."""
    text = both_ends(text, _READ_AT_EACH_END, _READ_AT_EACH_END)
    found = []
    for outside_code in text.split("```")[::2]:
        for line in outside_code.split("\n"):
            if line.lstrip().startswith((">", "+", "|", "//")):
                continue
            for mark in ".?!":
                line = line.replace(f"{mark} ", f"{mark}\n")
            found += [Sentence(part.strip()) for part in line.split("\n") if part.strip()]
    return found


def hear(hook: Hook) -> None:
    """At a prompt: ask the agent, in one line, whether the user has just stated a rule."""
    event, turn = hook.event, hook.session.turn
    if not event.from_user or event.agent:
        return
    said = sentences(event.text)
    asked = [sentence.text for sentence in said if sentence.asks_to_remember]
    typed = said if len(event.text) <= _LONGEST_TYPED else []
    likely = [each.text for each in typed if each.may_state_rule and not each.asks_what_was_said]
    instructions = [
        each.text for each in typed if each.is_instruction and not each.asks_what_was_said
    ]
    turn.asked_to_remember = turn.asked_to_remember or bool(asked)

    repeated = False
    if (asked or instructions) and hook.project.keeps_transcript and turn.message:
        from ..history.inbox import Inbox

        inbox = Inbox(hook.project)
        if asked:
            inbox.add(turn.message, _rule_in(event.text), "asked")
        repeated = inbox.note_instructions(turn.message, hook.session.id, instructions)
    if asked or likely or repeated:
        nudge = _NUDGE.format(command=hook.project.command)
        if len(nudge.encode("utf-8", "replace")) > _LONGEST_NUDGE:
            nudge = _NUDGE.replace("{command} ", "")
        turn.nudged = hook.reply.tell_agent(nudge)


def hold_to_promise(hook: Hook) -> None:
    """At Stop: what the user asked, or the agent promised, to remember must have been recorded."""
    event, project, turn = hook.event, hook.project, hook.session.turn
    if event.agent:
        return
    if _has_promise(event.text) and (turn.message or not project.keeps_transcript):
        turn.promised = True
    if not (turn.asked_to_remember or turn.promised):
        return
    from ..history.inbox import Inbox
    from ..history.transcript import Transcript

    inbox = Inbox(project)
    has_recorded = _has_written_records(hook)
    if _has_written_rulebook(hook) or (has_recorded and turn.sent_back):
        inbox.close(turn.messages)
        return
    if has_recorded:
        # The record may be about the turn's other work, and then the request stays in the inbox.
        inbox.close_recorded(turn.messages)
        return
    if any(verb in ("dismiss", "forget") for ran in turn.commands for verb in ran["verbs"]):
        return
    latest = Transcript(project).get(turn.message) if turn.message else None
    if latest and not turn.asked_to_remember:
        inbox.add(latest.number, _rule_in(latest.text), "promised")
    if hook.may_send_back and project.enforcement == "block":
        who = "The user asked you" if turn.asked_to_remember else "You promised"
        way_out = f", run `dismiss {latest.number}` and" if latest else ","
        hook.reply.send_back(
            f"{who} to remember something, and nothing was recorded: the next session will not "
            f"know it.\nRecord it with `{project.command} add decision TITLE --quote WORDS`. If "
            f"it is on record already, or was meant only for this task{way_out} say so."
        )


def _has_promise(closing: str) -> bool:
    # Few messages come near one, and only those are taken apart.
    lowered = closing.lower()
    cues = ("remember", "in mind", "forget", "future", "next time", "again", " on", "forward")
    speaks_of_self = "noted" in lowered or any(end in lowered for end in ("ll ", "won"))
    if not (speaks_of_self and any(cue in lowered for cue in cues)):
        return False
    return any(sentence.promises_to_remember for sentence in sentences(closing))


def _rule_in(message: str) -> str:
    """The user's own words for it: each request, or the likely rules, or else the message."""
    said = sentences(message)
    meant: list[Sentence] = []
    for at, sentence in enumerate(said):
        if not sentence.asks_to_remember:
            continue
        if sentence.text.endswith(":"):
            # A list follows.
            meant += said[at:]
        elif len(words(sentence.text)) <= _LONGEST_POINTER:
            meant += said[max(0, at - 1) : at + 2]
        else:
            meant.append(sentence)
    meant = meant or [sentence for sentence in said if sentence.may_state_rule]
    return " ".join(each.text for each in said if each in meant) or message.strip()


def _rulebooks() -> list[str]:
    return [pattern for row in clients.facts().values() for pattern in row["rule_sources"]]


def _has_written_rulebook(hook: Hook) -> bool:
    """Whether a tool or a command wrote to a rulebook that a client loads, or to its local twin."""
    turn, rulebooks = hook.session.turn, _rulebooks()
    written = [*turn.edited, *(path for window in turn.windows for path in window["targets"])]
    return any(globs.covers(rulebooks, path.replace(".local.md", ".md")) for path in written)


def _has_written_records(hook: Hook) -> bool:
    from ..history.inbox import RECORDING_KINDS

    project, turn = hook.project, hook.session.turn
    paths = [path for kind in RECORDING_KINDS for path in derived.files_of(project, kind)]
    return any(os.path.exists(path) and os.path.getmtime(path) >= turn.started for path in paths)
