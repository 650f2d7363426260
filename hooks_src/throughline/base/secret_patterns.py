"""Finding secrets: those of a known form, and values that are given to a secret's name.

How much a value must look like a secret depends on how surely its name and its place say so. Every
repetition is bounded or cannot restart inside itself, so the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import secret_values as values
from .secret_forms import ARGUMENT, of_known_form
from .secret_signs import FOREIGN_NAMES, NAMES
from .secret_values import MIXED, NEVER, NOTHING, RANDOM, WORDS

Span = tuple[int, int]

#: A user's name is given, so what follows is likely to be the password.
_SIGNING_IN = r"(?i)\b(?:log ?in|sign ?in|user(?:name)?|admin|account)\b|(?<= )-u(?= )"
#: Any long run that is no part of a link, of a checksum or of a file's encoded content.
_LONG_RUN = r"(?<![\w+/.-])(?<!base64,)(?<!h1:)(?!sha\d{1,3}-)[\w+/-]{24,}={0,2}"

_QUOTE = r"\\{0,3}[\"'`]"
#: What leads from a name to its value.
_SIGN = (
    # name: DB_PASSWORD, and then its value under a key of its own
    rf"(?P<paired>(?:{_QUOTE})?(?:[,\s>{{]{{1,80}}(?:{_QUOTE})?"
    rf"(?i:value|default)(?:{_QUOTE})? {{0,9}}[:=]"
    r"| (?:--body|--value|--secret-string|-b)[ =]|:-) {0,9})"
    # NAME=, "name": and name: string =
    rf"|(?P<assigned>(?:{_QUOTE}|\*\*)?\]?(?::? &?(?:[Ss]tr|[Ss]tring|SecretStr)(?= =))?"
    r"[ \t]{0,80}(?::=|=>|\?=|\|\|=|=(?!=)|:(?!:))(?:\*\*(?= ))?(?:[ \t]{0,80}(?=\S)))"
    # set("name", "value"), setName("value") and env.NAME || "value"
    r"|(?P<argument>(?:[\"'], ?|\(|(?:[\"'][\])])? (?:\|\||\?\?|or) )(?=[\"']))"
    r"|(?P<element>>(?=[^\s<]{1,200}</))"
    r"|(?P<said>`?(?: (?:for|of|on|to|in|at)(?: [\w@.'-]{1,40}){1,4}?)?"
    r"(?: (?:is|was)(?: now| still)?:?| to| ->| \u2192|:) |\?\] )"
    r"|(?P<beside>`?[ \t]{0,80}[|\u2502][ \t]{1,80}|:[ |>-]{0,4}\r?\n[ \t]{0,40}|[ \t]{1,80})"
)
_VALUE = (
    r"(?P<quote>\\{0,3}[\"'])(?P<literal>[^\n]{1,999}?)(?P=quote)|`(?P<code>[^`\s]{1,999})`"
    r"|(?![|>]-?\s)(?P<bare>[^\s\"'`,;&<\\]{1,80})"
)
#: All that is assigned, up to a space or between quotes.
_ANY_WORD = r"(?:[\"']? ?[=:] ?| is )([\"']?)(\S{8,200}?)\1(?=[,.]?(?:\s|$))"
#: A bare value is judged by its start. This is the rest of it.
_REST = r"[^\s\"'`,;&<\\]*(?:&[^\s\"'`=&]+(?!\S))?"
#: A long word a little further on in the line.
_NEARBY = r"[^\n]{0,50}?(?<![\w+/.-])([\w+/-]{16,200}={0,2})(?![\w+/-])"
#: A word that stands alone, and that has what rules for passwords ask for. Chinese and Japanese
#: put no space around it, so only Latin letters join on.
_LIKE_A_PASSWORD = (
    r"(?a)(?<![\w\xc0-\u017e/.$@#&%\\-])(?![Tt]est)(?=[\w!@#$%^&*]{0,40}\d)"
    r"(?=[\w!@#$%^&*]{0,40}[a-z])"
    r"[A-Za-z][A-Za-z\d!@#$%^&*]{7,39}(?![\w\xc0-\u017e!@#$%^&*/(=-]|[.:]\w)"
)
#: A plain word, in a phrase that leaves little doubt.
_OFFERED = (
    r"\b(?:[Uu]se|[Tt]ry|[Ee]nter) ([a-z]{8,40}) (?:as|for) (?:the|your|my) (?:\w{1,20} )?"
    r"password(?=[.,?!]|\n|$)"
    r"|(?:\bwith (?:the )?password|, (?:password|pw)) ([a-z]{8,40})(?=\.?(?:\n|$))"
)
_LIKE_A_PASSPHRASE = r"(?<![\w/.-])[a-z]{4,9}(?:-[a-z]{4,9}){3}(?![\w/-]|\.\w)"
#: How many characters before and after the word "password" are searched for one.
_AROUND = (40, 70)
_LONGEST_PASSWORD = 42

_PASSWORDS = r"(?:pass(?:word|wd|phrase|code)|(?:require|store|key|ssh)pass|psk|pw)$"
_SECRETS = r"(?:secret|token|credentials?|creds|(?:api|auth|access|secret)key)$"
#: Only a random value makes a secret of these.
_MAYBE_SECRETS = ("key", "auth", "salt", "jwt", "hmac", "bearer", "sessionid", "pat")
#: Before "key", these make it a secret.
_SECRET_KEYS = r"(?:api|access|secret|private|signing|encryption|auth|account|master|license)$"
#: With one of these before it, a name is not that of a secret.
_NOT_SECRET = """
max min num total public publishable primary foreign sort partition cache idempotency page next
design pad eos bos
""".split()
#: With one of these after it, a name is that of something about the secret.
_ABOUT = """
id ids url uri endpoint path file dir name names type kind length len size count limit usage budget
ttl expiry expires expiration lifetime timeout header env var field prefix pattern regex policy mode
method format algorithm version hash arn ref label error message stdin provider backend storage
store strategy hasher rounds strength reset encoding audience issuer rotation required enabled scope
scopes source location interval age
""".split()
#: The least that a value must be, by the kind of its name and then by its place.
_NEEDED = {
    "password": {"variable": WORDS, "setting": WORDS, "prose": MIXED, "beside": MIXED},
    "secret": {"variable": WORDS, "setting": MIXED, "prose": MIXED, "beside": RANDOM},
    "maybe": {"variable": RANDOM, "setting": RANDOM, "prose": RANDOM, "beside": NEVER},
}


def spans(text: str, strict: bool, unnamed: bool) -> list[Span]:
    """Where the secrets are, in order and with no overlap."""
    found = [*of_known_form(text, strict), *_named(text, strict), *_named_foreign(text, strict)]
    if strict:
        found += _implied(text)
    runs = re.finditer(_LONG_RUN, text) if unnamed else ()
    found += [run.span() for run in runs if values.is_a_random_key(run[0])]
    joined: list[Span] = []
    for start, end in sorted(found):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _is_a_key(near: re.Match[str]) -> bool:
    """Whether the word near a secret's name is random, or hexadecimal and not said to be a hash."""
    is_a_hash = re.search(r"(?i)commit|sha|md5|hash|digest|sum|id\b|\b(?:in|at|by|since) ", near[0])
    is_hex = not is_a_hash and bool(re.fullmatch(r"[a-f\d]{32,}", near[1]))
    return is_hex or values.is_a_random_key(near[1], values.LONGEST_MEAN_PIECE)


def _named(text: str, strict: bool) -> Iterator[Span]:
    done = 0
    for cue in re.finditer(rf"(?i)(?:{'|'.join(NAMES)})[a-z\d_-]{{0,40}}", text):
        before = text[max(0, cue.start() - 60) : cue.start()]
        lead = re.sub(r"(?a)[\w-]*\Z", "", before)
        name = before[len(lead) :] + cue[0]
        kind = _kind(name, lead) if cue.start() >= done else ""
        if kind and (span := _given(text, cue.end(), name, kind, strict)):
            done = span[1]
            yield span
        elif kind in ("password", "secret"):
            if (near := re.compile(_NEARBY).match(text, cue.end())) and _is_a_key(near):
                done = near.end()
                yield near.span(1)
            elif kind == "password" or name.lower().startswith("cred"):
                yield from _passwords_around(text, cue.span(), strict)


def _named_foreign(text: str, strict: bool) -> Iterator[Span]:
    lowered = text.lower()
    present = "|".join(name for name in FOREIGN_NAMES if name in lowered)
    for cue in re.finditer(rf"(?i)(?<![a-z])(?:{present})(?![a-z])", text) if present else ():
        # A translation has a word after the colon, but no setting after an equals sign.
        setting = re.compile(rf"=(?!=){ARGUMENT}").match(text, cue.end())
        if setting and values.grade(cue[0], "password", setting[1]) > NOTHING:
            yield setting.span(1)
        else:
            yield from _passwords_around(text, cue.span(), strict)


def _implied(text: str) -> Iterator[Span]:
    """Passwords that no name is given to. They are less sure, so only strict reading asks."""
    for match in re.finditer(_OFFERED, text):
        if not values.describes(match[1] or match[2]):
            yield match.span(1 if match[1] else 2)
    look = re.compile(_LIKE_A_PASSWORD)
    for cue in re.finditer(_SIGNING_IN, text):
        for match in look.finditer(text, cue.end(), cue.end() + _AROUND[1] + _LONGEST_PASSWORD):
            between = text[cue.end() : match.start()]
            # Without its option, or a sign such as "!", it may as well be the user's name.
            is_marked = between.endswith((" -p ", " -P ")) or re.search(r"[!#$%^]", match[0])
            if is_marked and "\n" not in between:
                yield match.span()


def _passwords_around(text: str, name: Span, strict: bool) -> Iterator[Span]:
    """There is no end to the ways of putting it, so a password is also known by its own look."""
    start, end = max(0, name[0] - _AROUND[0]), name[1] + _AROUND[1]
    # A value that has been replaced is the one that the name was about.
    if "[REDACTED]" in text[start : end + _LONGEST_PASSWORD]:
        return
    look = f"{_LIKE_A_PASSWORD}|{_LIKE_A_PASSPHRASE}" if strict else _LIKE_A_PASSWORD
    for match in re.compile(look).finditer(text, start, end + _LONGEST_PASSWORD):
        word = match[0].rstrip("*")
        is_apart = match.end() <= name[0] or name[1] <= match.start() < end
        is_a_place = text.endswith((" in ", " on "), 0, match.start()) and word.isalnum()
        is_technical = re.search(values.TERM, word) or re.fullmatch(r"[a-f\d]+", word)
        # "Postgres16" may be either, so it goes only where a miss costs more.
        is_numbered = word[-1].isdigit() and (strict or len(word) >= values.SHORTEST_RANDOM)
        if is_apart and not (is_a_place or is_technical) and (is_numbered or not word.isalnum()):
            yield match.start(), match.start() + len(word)


def _given(text: str, at: int, name: str, kind: str, strict: bool) -> Span | None:
    """The value that is given to the name which ends at `at`, if it is a secret."""
    # Its signs may be any, so they must not be taken for the value's end, or for code.
    if (word := re.compile(_ANY_WORD).match(text, at)) and values.is_scrambled(word[2]):
        return word.span(2)
    given = re.compile(f"(?:{_SIGN})(?:{_VALUE})").match(text, at)
    if not given:
        return None
    part = next(part for part in ("literal", "code", "bare") if given[part])
    value = given[part]
    if part == "bare" and not given["assigned"]:
        value = value.rstrip(".)")
    if values.grade(name, kind, value) < _needed(name, kind, given, value, strict):
        return None
    end = given.start(part) + len(value)
    if part == "bare" and end == given.end() and (rest := re.compile(_REST).match(text, end)):
        end = rest.end()
    return given.start(part), end


def _kind(name: str, lead: str) -> str:
    """A key of `_NEEDED`, or "" if the name is no secret's. `lead` is the text before it."""
    words = [word.lower() for word in re.findall(values.PIECE, name) if not word.isdigit()]
    word_before = re.split("[ \n]", lead.lower().rstrip(" ."))[-1].strip("*")
    for at in reversed(range(len(words))):
        word, after = words[at], words[at + 1 :]
        previous = words[at - 1] if at else word_before
        if re.search(_PASSWORDS, word) or (at and word in ("pass", "pwd")):
            kind = "password"
        # Test runners print PASS, and a shell has PWD.
        elif re.search(_SECRETS, word) or name in ("pass", "pwd"):
            kind = "secret"
        elif word in _MAYBE_SECRETS:
            kind = "secret" if word == "key" and re.search(_SECRET_KEYS, previous) else "maybe"
        else:
            continue
        if previous in _NOT_SECRET or any(other in _ABOUT for other in after):
            return ""
        return "maybe" if after and not name.isupper() and kind != "password" else kind
    return ""


def _place(name: str, given: re.Match[str], value: str, is_wary: bool) -> str:
    """Where a value stands, as `_NEEDED` names it. `is_wary` is for a password, read strictly."""
    sign, following = given["assigned"] or "", given.string[given.end() : given.end() + 1]
    if given["paired"] or (name.isupper() and sign == "="):
        return "variable"
    if " " in value:
        return "setting" if "phrase" in name.lower() else "prose"
    # In code, `password = stored` gives it a variable.
    signs = (":", "=") if is_wary and value.isalpha() else (":",)
    is_a_line = sign.strip() in signs and following in "\r\n" and len(value) > 5
    if is_a_line or given["element"] or (given["literal"] and (sign or is_wary)):
        return "variable" if name.isupper() else "setting"
    if given["beside"]:
        if name.startswith("-") or (given["literal"] and name == "PASSWORD"):
            return "setting"
        return "prose" if name.isupper() or "_" in name else "beside"
    return "setting" if sign == "=" and following != "," and not value.endswith(")") else "prose"


def _needed(name: str, kind: str, given: re.Match[str], value: str, strict: bool) -> int:
    """The least grade at which a value that is given to this name is taken for a secret."""
    sign, is_literal = given["assigned"] or "", bool(given["literal"])
    place = _place(name, given, value, strict and kind == "password")
    if (kind, place) == ("maybe", "variable") and len(value) >= values.SHORTEST_RANDOM:
        return MIXED
    is_surely_set = sign == "=" or (strict and (is_literal or "_" in name))
    if (kind, place) == ("secret", "setting") and len(value) >= 8 and is_surely_set:
        return WORDS
    # As a title has it: "Password: hashed".
    if name.istitle() and sign.strip() == ":" and not is_literal and values.describes(value):
        return max(_NEEDED[kind][place], MIXED)
    if kind == "password" and given["said"] and _is_said_plainly(given, value, strict):
        return WORDS
    return _NEEDED[kind][place]


def _is_said_plainly(given: re.Match[str], value: str, strict: bool) -> bool:
    """Whether "the password is" goes on to a password, though it is made of words."""
    following = given.string[given.end() : given.end() + 1]
    ends_the_sentence = following in "\r\n\"'" or value != given["bare"]
    is_likely = value.count("-") > 1 or (ends_the_sentence and not values.describes(value))
    is_sure = bool(given["literal"]) or value.count("-") > 2
    return " " not in value and (is_sure or (strict and is_likely))
