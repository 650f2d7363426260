"""Which failures came of how a command was called, and which later command was the cure.

A cure does the same job: it keeps all that the failed command named, but for what the error blames.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..base.secrets import redact_strictly
from ..base.text import clip
from .attempts import FOLLOWED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .attempts import Attempt

#: These change the shell, so a new session needs them again.
_SETS_UP = r"(cd|pushd|source|\.|export|unset|nvm use|conda activate) "
#: These look around or prepare. They fail for a missing file, and stand in for no other program.
_ASIDE = (
    r"(ls|cat|head|tail|wc|grep|rg|find|which|type|command|echo|pwd|stat|test|rm|cp|mv|mkdir|touch"
    r"|chmod|git (stash|diff|log|status))\b|.* (install|help|--help|--version)\b"
)
#: These get past an obstacle by force, which no later session should be taught.
_FORCES = r"(?i)sudo|-f|-k|-n|--(no-verify|force|insecure|skip|ignore|break).*|skip.*=.*|husky=0"
_QUOTED = r""""[^"]*"|'[^']*'"""
#: What only trims or redirects a command's output, and steps that do nothing.
_TRIMS = rf""" \| (head|tail|grep)\b({_QUOTED}|[^;&|'"])*?(?= ?[;&|]|$)"""
_PADDING = rf" ?\d?>&?[^\s)]+|{_TRIMS}|^cd \. && |\bpwd(;| &&) "
#: How a shell signs its errors.
_SHELL_NAME = r"^\S+: line \d+: |^\(eval\):(\d+: )?"
_LONGEST_QUOTED, _SHOWN_BYTES = 60, 80


def mistakes(tried: list[Attempt], since: float) -> Iterator[dict[str, str]]:
    """Those that were made, or may have been cured, after this time.

    One that is `doubtful` may have had another cause, and is worth telling only if it comes again.
    """
    for at, failed in enumerate(tried):
        later = tried[at + 1 : at + 1 + FOLLOWED]
        if not failed["error"] or [failed, *later][-1]["at"] < since:
            continue
        wrong = _plain(failed)
        if not failed["is_misuse"]:
            # After an edit, it may be the edit that helped.
            later = [attempt for attempt in later if attempt["last_edit"] <= failed["last_edit"]]
            later = [] if _is_aside(wrong) else later
        cure = _cure(failed, later)
        # If the same line worked after all, the call was not at fault.
        if cure != wrong and (cure or failed["is_misuse"] or _was_reworded(failed, later)):
            is_sure = cure or (failed["is_misuse"] and not wrong.startswith("cd "))
            brief_cure = cure.replace(wrong, "\u2026") if len(cure) > _SHOWN_BYTES else cure
            shown = {"wrong": _own_part(wrong, cure), "cure": _own_part(brief_cure, wrong)}
            # Output names no secret as one, as when a shell trips over a line of `.env`.
            error = redact_strictly(re.sub(_SHELL_NAME, "", failed["error"]))
            yield {**shown, "error": error, "doubtful": "" if is_sure else "yes"}


def _cure(failed: Attempt, later: list[Attempt]) -> str:
    set_up: list[str] = []
    for line in (_plain(attempt) for attempt in later if attempt["worked"]):
        if all(re.match(_SETS_UP, part) for part in _parts(line)):
            set_up.append(line)
        elif _does_the_job(failed, line):
            return " && ".join([*set_up, line])
    return ""


def _was_reworded(failed: Attempt, later: list[Attempt]) -> bool:
    """Whether the agent at once tried much the same in other words, and that worked."""
    before = set(_words(_plain(failed)))
    retries = [_plain(each) for each in later[:1] if each["worked"] and not failed["is_check"]]
    return any(len(before.intersection(_words(line))) > len(before) / 2 for line in retries)


def _does_the_job(failed: Attempt, line: str) -> bool:
    wrong = _plain(failed)
    before, after = _words(wrong), _words(line)
    added = [word for word in after if word not in before]
    if not before or any(re.fullmatch(_FORCES, word) for word in added):
        return False
    if "git" in added or (_is_aside(line) and not (_is_aside(wrong) and before[:1] == after[:1])):
        return False
    if after[-len(before) :] == before:
        # Any other step in front may have been needed only once.
        steps = _parts(line)[: -len(_parts(wrong))]
        return all(re.match(_SETS_UP, step) for step in steps)
    if not failed["is_misuse"] and failed["is_check"]:
        # It may pass only because it now checks less.
        return False
    if failed["is_misuse"] and before[-len(after) :] == after:
        return True
    dropped = [word for word in before if word not in after and not word.startswith("-")]
    only_names_more = after[: len(before)] == before and not after[len(before)].startswith("-")
    if only_names_more and not failed["is_misuse"]:
        return False
    is_close = len(dropped) < len(before) and len(added) <= max(3, len(before) // 2)
    return is_close and all(_may_go(word, before, added, failed["error"]) for word in dropped)


def _may_go(word: str, before: list[str], added: list[str], error: str) -> bool:
    """Whether a cure can lack this word: it is spelled better there, or the error blames it."""
    if any(word in other or (len(other) > 2 and other in word) for other in added):
        return True
    option = before[before.index(word) - 1]
    if option.startswith("-") and option in error:
        return True
    # What stands in for a missing script or target may well be another job.
    is_target = word == before[-1] and len(before) <= 3 and "/" not in word and added != ["check"]
    return not is_target and any(part in error for part in (word, word.rpartition("/")[0]) if part)


def _plain(attempt: Attempt) -> str:
    """Its line, without what has no bearing on whether it works."""
    line = re.sub(_QUOTED, _unless_long, attempt["command"])
    return re.sub(_PADDING, "", line).strip()


def _unless_long(quoted: re.Match[str]) -> str:
    return quoted[0] if len(quoted[0]) <= _LONGEST_QUOTED else '"\u2026"'


def _is_aside(line: str) -> bool:
    return all(re.match(f"{_ASIDE}|{_SETS_UP}", part) for part in _parts(line))


def _parts(line: str) -> list[str]:
    return re.split(r" ?(?:&&|\|\||;|\|) ", line)


def _words(line: str) -> list[str]:
    return re.sub(r"""["'\\;|&]""", " ", line).split()


def _own_part(line: str, other: str) -> str:
    """Of a long line, only the commands that the other lacks, if each has some."""
    own, others = _parts(line), _parts(other)
    differ = set(own) - set(others) and set(others) - set(own)
    if other and differ and not line.startswith("cd ") and len(line) > _SHOWN_BYTES / 2:
        line = "; ".join(part for part in own if part not in others)
    if len(line) > _SHOWN_BYTES:
        line = re.sub(r"(?<= )(?:[\w.-]+/){2,}(?=\w)", "\u2026/", line)
    return clip(line, _SHOWN_BYTES)
