"""What a secret looks like: a known form, or a value that is given to a secret's name.

How much a value must look like a secret depends on how surely its name and its place say so. Every
repetition is bounded or cannot restart inside itself, so the time is linear in the text.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator

Span = tuple[int, int]
#: How services' keys begin, how the words begin that name a secret, and "password" translated.
Cues = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]

#: A word of a command line that is no variable, option or placeholder.
_ARGUMENT = r"[\"']?(?![$<\[{-])([^\s\"'`]{4,})"
_OPTIONS = r"(?= )[^\n|;&]{0,200}?"
#: A pattern is compiled only if one of its cues is in the text. Its one group is the secret.
_FORMS = (
    (
        ("PRIVATE KEY",),
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:[^-]|-(?!----))*-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)+[\w+/=]{16,})+))",
    ),
    (("://",), r"://[^\s:/@]{0,200}:(?![$<{*\[]|\d+/)([^\s/]{1,200})@"),
    (("://",), r"https?://(?=[A-Za-z_-]{0,99}\d)([\w-]{20,200})@[\w.-]{0,40}git"),
    (("sk-",), r"(?<![\w-])(sk-(?=[\w-]{0,99}(?:[A-Z\d][A-Za-z]|[a-z]\d|[a-z]{20}))[\w-]{20,})"),
    (("k_live_", "k_test_", "whsec_"), r"(?<![\w-])((?:[sr]k_(?:live|test)|whsec)_\w{12,})"),
    (("gh", "glpat-"), r"\b(gh[pousr]_\w{20,}|glpat-[\w-]{20,})"),
    (("github_pat_", "pypi-"), r"\b(github_pat_\w{20,}|pypi-[\w-]{50,})"),
    (("xox", "AIza"), r"\b(xox[a-z]-[\w-]{10,}|AIza[\w-]{30,})"),
    (("AKIA", "ASIA"), r"\b(A[KS]IA[A-Z\d]{16})\b"),
    (("SG.",), r"(?<![\w-])(SG\.[\w-]{16,}\.[\w-]{16,})"),
    (("eyJ",), r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    ((":AA",), r"(?<!\d)(\d{8,10}:AA[\w-]{30,})"),
    (("earer ",), r"\b[Bb]earer (?=[\w.~+/-]{0,99}\d[A-Za-z\d])([\w.~+/=-]{12,})"),
    (
        ("uthorization",),
        r"[Aa]uthorization\\?[\"']?: {0,9}\\?[\"']?(?:Basic|Bearer|Bot|[Tt]oken) "
        r"(?![A-Z_]{8,80}\b|(?i:your))([\w.~+/=-]{8,})",
    ),
    (("ookie: ",), r"\b[Cc]ookie: (?=[^\n\"']{0,999}=[\w%.+/-]{16})([\w.-]{1,99}=[^\n\"']+)"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/([\w/]{20,})"),
    (("/api/webhooks/",), r"/api/webhooks/\d{15,20}/([\w-]{30,})"),
    (("sig=",), r"[?&]sig=([\w%+/=]{30,})"),
    (("Pwd=", "PWD=", "pwd="), r";\s?(?i:pwd)=(?![$<{%/\[])([^\s;\"']+)"),
    (("curl ",), r"\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:(?![$<\[])([^\s\"']+)"),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,5}}{_OPTIONS} -p(?!\d+:){_ARGUMENT}"),
    (
        (" -p ",),
        r"(?:\b(?:docker|podman|registry|az|oc|cf) login|(?<![^\n$;&|])[ \t]{0,9}mongo[a-z]{0,7}"
        rf"|\bsshpass){_OPTIONS} -p {_ARGUMENT}",
    ),
    (
        ("auth=(", "Auth("),
        r"(?:auth=|BasicAuth)\([\"'][^\"'\n]{1,99}[\"'], ?[\"']([^\"'\s]{4,200})",
    ),
    (
        ("login(", "getConnection(", "Credential("),
        r"(?:login|getConnection|Credential)\([^()\n]{1,200}, ?"
        r"[\"'](?=[^\"'\s]{0,99}\d)([^\"'\s]{6,99})[\"']\)",
    ),
    (
        ("htpasswd",),
        rf"\bhtpasswd -[A-Za-z]{{0,4}}b[A-Za-z]{{0,4}} \S{{1,200}} \S{{1,99}} {_ARGUMENT}",
    ),
    (("ldap",), rf"\bldap[a-z]{{3,6}}{_OPTIONS} -w {_ARGUMENT}"),
    (("sqlcmd",), rf"\bsqlcmd{_OPTIONS} -P {_ARGUMENT}"),
    (("redis-cli",), rf"\bredis-cli{_OPTIONS} -a {_ARGUMENT}"),
    (
        ("-stdin",),
        r"\becho (?:-n )?[\"']?(?![$<\[-])([^\s\"'|]{4,200})[\"']? ?\|[^\n|]{0,200}word-stdin",
    ),
    (("SecureString",), r"ConvertTo-SecureString (?:-String )?[\"'](?![$<\[])([^\"'\n]{4,200})"),
    (
        ("DENTIFIED", "dentified"),
        r"(?i:identified (?:with \w{1,40} )?by) '(?![$<\[%{])([^'\n]{1,200})'",
    ),
)
#: Programs that take a password by its position, or by an option that does not name it.
_POSITIONAL = (
    rf"\b(?:un)?zip{_OPTIONS} -P {_ARGUMENT}",
    rf"\b(?:7z[az]?|rar|unrar) [a-z](?= ){_OPTIONS} -p{_ARGUMENT}",
    rf"\bsecurity [a-z-]{{0,9}}keychain{_OPTIONS} -p {_ARGUMENT}",
    rf"\b(?:net user|add_user|change_password) [\w.@-]{{1,99}} (?!/|[a-z]{{1,7}}\b){_ARGUMENT}",
    rf" -U [\w.\\/-]{{1,99}}%{_ARGUMENT}",
    # A line of .pgpass.
    r"(?m)^[\w.*-]{1,99}:5432:[\w*-]{1,99}:[\w*-]{1,99}:(\S{4,200})$",
)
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
    r"(?: (?:is|was)(?: now| still)?:?| to| ->| →|:) |\?\] )"
    r"|(?P<beside>`?[ \t]{0,80}[|│][ \t]{1,80}|:[ |>-]{0,4}\r?\n[ \t]{0,40}|[ \t]{1,80})"
)
_VALUE = (
    r"(?P<quote>\\{0,3}[\"'])(?P<literal>[^\n]{1,999}?)(?P=quote)|`(?P<code>[^`\s]{1,999})`"
    r"|(?![|>]-?\s)(?P<bare>[^\s\"'`,;&<\\]{1,80})"
)
_SIGN_AND_VALUE = f"(?:{_SIGN})(?:{_VALUE})"
#: A bare value is judged by its start. This is the rest of it.
_REST = r"[^\s\"'`,;&<\\]*(?:&[^\s\"'`=&]+(?!\S))?"
#: A long word a little further on in the line.
_NEARBY = r"[^\n]{0,50}?(?<![\w+/.-])([\w+/-]{16,200}={0,2})(?![\w+/-])"
#: A word that stands alone, and that has what rules for passwords ask for. Chinese and Japanese
#: put no space around it, so only Latin letters join on.
_LIKE_A_PASSWORD = (
    r"(?a)(?<![\wÀ-ž/.$@#&%\\-])(?![Tt]est)(?=[\w!@#$%^&*]{0,40}\d)(?=[\w!@#$%^&*]{0,40}[a-z])"
    r"[A-Za-z][A-Za-z\d!@#$%^&*]{7,39}(?![\wÀ-ž!@#$%^&*/(=-]|[.:]\w)"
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
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"

_PASSWORDS = tuple(
    "password passwd passphrase passcode requirepass storepass keypass sshpass psk".split()
)
_SECRETS = tuple(
    "secret token credential credentials creds apikey authkey accesskey secretkey".split()
)
#: Only a random value makes a secret of these.
_MAYBE_SECRETS = ("key", "auth", "salt", "jwt", "hmac", "bearer", "sessionid", "pat")
#: Before "key", these make it a secret.
_SECRET_KEYS = "api access secret private signing encryption auth account master license".split()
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
#: A variable, a placeholder, a call, a path, an address or an option's usual setting.
_NO_VALUE = (
    r"[$<{%*\[(=~.…#@-](?![\w!@#$%^&*]{0,80}\d[\w!@#$%^&*]{0,80}$)|\$[A-Za-z_\d]+$|--"
    r"|[\w.]+[(\[](?!.*[)\]]\w)"
    r"|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w{0,24})+(?::\d+)*\W*$"
    r"|/?[a-z\d_.@-]+(?:/[a-z\d_.-]*)+(?::\d+)*$|/[a-z]+$"
    r"|\w+://|[A-Z]:\\|.*(?:\.\.\.|…|\*\*\*|\[REDACTED)"
    r"|(?i:none|null|nil|undefined|true|false|string|required|optional|include|omit|same-origin"
    r"|enabled|disabled|default|always|never|auto"
    r"|bearer|redacted|\w{0,9}[_-]?x{3,}|x+|your[_ -].*)\W*$"
)
#: Words with digits that people write about secrets: an algorithm, a measure, a version or a date.
_TERM = (
    r"(?i)(?:^|[_/-])(?:argon2\w{0,2}|[bs]crypt\d*|sha-?\d+|md5|pbkdf2|base(?:32|58|62|64)\w{0,3}|aes-?\d+"
    r"|[hrep]s\d{3}|ed25519|rsa-?\d+|x\.?509|oauth2|utf-?\d+|uuid-?v?\d|u?int\d+\w{0,5}"
    r"|v\d[\d.]*)(?:$|[_/-])|^\d[\d.,]{0,6}(?:-[a-z-]+|[a-z]{1,7})$|^\d{4}-\d\d-\d\d"
)
#: Words joined to one short term that has digits, or around a number.
_COMPOUND = (
    r"(?:[A-Za-z]{2,12}-){0,3}[A-Za-z]\d{1,3}[a-z]?(?:-[A-Za-z]{2,12}){0,3}"
    r"|(?:min|max)-\d{1,3}-[a-z]{2,12}"
)
#: What a password is said to be, as opposed to what it is.
_DESCRIPTION = (
    r"(?i)(?:.*(?:ed|ing|ly|ble|ive|al|ent|ant|ous|ory|ary|ect|id|ure|en|own|less|text|ate|ic)"
    r"|(?:long|short|strong|weak|saf|bett|old|new|simpl|easi|hard)er|secret|strong|unique|random|there|unset|blank)$"
)

# How much a value looks like a secret.
_NOTHING, _WORDS, _MIXED, _RANDOM, _NEVER = range(5)
#: The least that a value must be, by the kind of its name and then by its place.
_NEEDED = {
    "password": {"variable": _WORDS, "setting": _WORDS, "prose": _MIXED, "beside": _MIXED},
    "secret": {"variable": _WORDS, "setting": _MIXED, "prose": _MIXED, "beside": _RANDOM},
    "maybe": {"variable": _RANDOM, "setting": _RANDOM, "prose": _RANDOM, "beside": _NEVER},
}
#: Random text changes between capitals, small letters and digits at least this often. With no name
#: to go by, it must do so more often.
_LONGEST_MEAN_PIECE = 3.3
_LONGEST_MEAN_PIECE_UNNAMED = 2.6
_SHORTEST_RANDOM = 12
_LONGEST_PASSWORD = 42


def spans(text: str, cues: Cues, strict: bool, unnamed: bool) -> list[Span]:
    """Where the secrets are, in order and with no overlap."""
    prefixes, names, foreign_names = cues
    found = [*_of_known_form(text), *_prefixed(text, prefixes), *_named(text, names, strict)]
    found += _named_in_another_language(text, foreign_names, strict)
    if strict:
        found += _implied(text)
    if unnamed:
        found += [run.span() for run in re.finditer(_LONG_RUN, text) if _is_a_random_key(run[0])]
    joined: list[Span] = []
    for start, end in sorted(found):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def looks_random(value: str) -> bool:
    lengths = [len(piece) for piece in re.findall(_PIECE, value[:200])]
    if sum(lengths) < _SHORTEST_RANDOM:
        return False
    runs = re.findall(r"[A-Za-z\d]+", value[:200])
    is_long_and_mixed = any(len(run) >= 20 and len(re.findall(r"\d+", run)) > 1 for run in runs)
    changes = len(lengths) - len(runs)
    is_choppy = sum(lengths) / len(lengths) < _LONGEST_MEAN_PIECE and changes >= 3
    return is_long_and_mixed or is_choppy


def _of_known_form(text: str) -> Iterator[Span]:
    for cues, pattern in _FORMS:
        if any(cue in text for cue in cues):
            yield from (match.span(1) for match in re.finditer(pattern, text))


def _prefixed(text: str, prefixes: tuple[str, ...]) -> Iterator[Span]:
    present = "|".join(re.escape(prefix) for prefix in prefixes if prefix in text)
    if not present:
        return
    for match in re.finditer(rf"(?<![\w.-])(?:{present})([\w-]{{20,}}(?:\.[\w-]{{6,}})*)", text):
        if looks_random(match[1]) or re.fullmatch(r"[A-Za-z\d]{30,}", match[1]):
            yield match.span()


def _is_a_random_key(run: str, longest_mean: float = _LONGEST_MEAN_PIECE_UNNAMED) -> bool:
    """Hashes and UUIDs have one case, and names and paths are made of words."""
    parts = re.split(r"[/_+-]", run[:200])
    random = "".join(part for part in parts if re.search(r"[a-z]", part) and not part.islower())
    pieces = re.findall(_PIECE, random)
    return len(random) >= 16 and len(random) / len(pieces) < longest_mean


def _is_a_hex_key(near: re.Match[str]) -> bool:
    """Whether the word near a secret's name is hexadecimal, and is not said to be a hash."""
    is_a_hash = re.search(r"(?i)commit|sha|md5|hash|digest|sum|id\b|\b(?:in|at|by|since) ", near[0])
    return not is_a_hash and bool(re.fullmatch(r"[a-f\d]{32,}", near[1]))


def _named(text: str, names: tuple[str, ...], strict: bool) -> Iterator[Span]:
    done = 0
    for cue in re.finditer(rf"(?i)(?:{'|'.join(names)})[a-z\d_-]{{0,40}}", text):
        before = text[max(0, cue.start() - 60) : cue.start()]
        lead = before.rstrip(string.ascii_letters + string.digits + "_-")
        name = before[len(lead) :] + cue[0]
        kind = _kind(name, lead) if cue.start() >= done else ""
        if kind and (span := _given(text, cue.end(), name, kind, strict)):
            done = span[1]
            yield span
        elif kind in ("password", "secret"):
            near = re.compile(_NEARBY).match(text, cue.end())
            if near and (_is_a_random_key(near[1], _LONGEST_MEAN_PIECE) or _is_a_hex_key(near)):
                done = near.end()
                yield near.span(1)
            elif kind == "password" or name.lower().startswith("cred"):
                yield from _passwords_around(text, cue.span(), strict)


def _named_in_another_language(text: str, names: tuple[str, ...], strict: bool) -> Iterator[Span]:
    lowered = text.lower()
    present = "|".join(name for name in names if name in lowered)
    for cue in re.finditer(rf"(?i)(?<![a-z])(?:{present})(?![a-z])", text) if present else ():
        # A translation has a word after the colon, but no setting after an equals sign.
        setting = re.compile(rf"=(?!=){_ARGUMENT}").match(text, cue.end())
        if setting and _grade(cue[0], "password", setting[1]) > _NOTHING:
            yield setting.span(1)
        else:
            yield from _passwords_around(text, cue.span(), strict)


def _implied(text: str) -> Iterator[Span]:
    """Passwords that no name is given to. They are less sure, so only strict reading asks."""
    for pattern in _POSITIONAL:
        yield from (match.span(1) for match in re.finditer(pattern, text))
    for match in re.finditer(_OFFERED, text):
        if not re.match(_DESCRIPTION, match[1] or match[2]):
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
        if not is_apart or is_a_place or re.search(_TERM, word) or re.fullmatch(r"[a-f\d]+", word):
            continue
        # "Postgres16" may be either, so it goes only where a miss costs more.
        if not word.isalnum() or (word[-1].isdigit() and (strict or len(word) >= _SHORTEST_RANDOM)):
            yield match.start(), match.start() + len(word)


def _given(text: str, at: int, name: str, kind: str, strict: bool) -> Span | None:
    """The value that is given to the name which ends at `at`, if it is a secret."""
    given = re.compile(_SIGN_AND_VALUE).match(text, at)
    if not given:
        return None
    part = next(part for part in ("literal", "code", "bare") if given[part])
    value = given[part]
    if part == "bare" and not given["assigned"]:
        value = value.rstrip(".)")
    if _grade(name, kind, value) < _needed(name, kind, given, value, strict):
        return None
    end = given.start(part) + len(value)
    if part == "bare" and end == given.end() and (rest := re.compile(_REST).match(text, end)):
        end = rest.end()
    return given.start(part), end


def _kind(name: str, lead: str) -> str:
    """A key of `_NEEDED`, or "" if the name is no secret's. `lead` is the text before it."""
    words = [word.lower() for word in re.findall(_PIECE, name) if not word.isdigit()]
    for at in reversed(range(len(words))):
        word, after = words[at], words[at + 1 :]
        previous = words[at - 1] if at else _last_word(lead)
        if word.endswith((*_PASSWORDS, "pw")) or (at and word in ("pass", "pwd")):
            kind = "password"
        elif word.endswith(_SECRETS) or (word == "key" and previous.endswith(tuple(_SECRET_KEYS))):
            kind = "secret"
        # Test runners print PASS, and a shell has PWD.
        elif name in ("pass", "pwd"):
            kind = "secret"
        elif word in _MAYBE_SECRETS:
            kind = "maybe"
        else:
            continue
        if previous in _NOT_SECRET or any(other in _ABOUT for other in after):
            return ""
        return "maybe" if after and not name.isupper() and kind != "password" else kind
    return ""


def _last_word(text: str) -> str:
    line = text.rpartition("\n")[2]
    return line.lower().rstrip(" .").rpartition(" ")[2].strip("*")


def _grade(name: str, kind: str, value: str) -> int:
    is_random = looks_random(value)
    # A random key may have the dots of an attribute or the slashes of a path.
    is_a_path = value.islower() and "/" in value
    is_a_key = is_random and re.fullmatch(r"[\w.+/=-]*[\w=]", value) and not is_a_path
    if len(value) < 4 or (re.match(_NO_VALUE, value) and not is_a_key):
        return _NOTHING
    if is_random and " " not in value:
        return _RANDOM
    if value.isdigit():
        return _WORDS if kind == "password" or len(value) > 9 else _NOTHING
    if term := re.search(_TERM, value):
        return _NOTHING if " " in value or value[0].isdigit() or term[0] == value else _WORDS
    # As in "k8s-managed", "ECDSA-P256" and "min-12-chars".
    if re.fullmatch(r"\w{1,12}-[a-z]{3,}ed", value) or re.fullmatch(_COMPOUND, value):
        return _WORDS
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^*+]\w|\w[!@#$]$", value)
    if is_mixed and len(value) > 5 and " " not in value:
        return _MIXED
    if re.fullmatch(r"[A-Za-z]{24,}", value) and value.islower():
        return _MIXED
    # As in `password=password` and `TOKEN = "token"`: it is the name again.
    plain = re.sub(r"[\W_]", "", value).lower()
    own = re.sub(r"[\W_]", "", name).lower()
    return _NOTHING if own in plain or (plain in own and not name.isupper()) else _WORDS


def _needed(name: str, kind: str, given: re.Match[str], value: str, strict: bool) -> int:
    """The least grade at which a value in this place is taken for a secret."""
    sign = given["assigned"] or ""
    following = given.string[given.end() : given.end() + 1]
    is_literal = bool(given["literal"])
    is_phrase = " " in value
    ends_the_line = following in "\r\n"
    # In code, `password = stored` gives it a variable. Strict reading takes it for a setting.
    signs_of_a_setting = (":", "=") if strict and kind == "password" and value.isalpha() else (":",)
    if given["paired"] or (name.isupper() and sign == "="):
        place = "variable"
    elif is_phrase:
        place = "setting" if "phrase" in name.lower() else "prose"
    elif given["element"] or (is_literal and (sign or (strict and kind == "password"))):
        place = "variable" if name.isupper() else "setting"
    elif given["beside"]:
        is_given = name.startswith("-") or (is_literal and name == "PASSWORD")
        is_identifier = name.isupper() or "_" in name
        place = "setting" if is_given else "prose" if is_identifier else "beside"
    elif sign == "=" and following != "," and not value.endswith(")"):
        place = "setting"
    elif sign.strip() in signs_of_a_setting and ends_the_line and len(value) > 5:
        place = "variable" if name.isupper() else "setting"
    else:
        place = "prose"

    needed = _NEEDED[kind][place]
    if kind == "maybe" and place == "variable" and len(value) >= _SHORTEST_RANDOM:
        return _MIXED
    if kind == "secret" and place == "setting" and len(value) >= 8:
        if sign == "=" or (strict and (is_literal or "_" in name)):
            return _WORDS
    is_technical = re.search(_TERM, value) or re.fullmatch(_COMPOUND, value)
    is_a_description = len(value) < 6 or is_technical or re.match(_DESCRIPTION, value)
    # As a title has it: "Password: hashed".
    if name.istitle() and sign.strip() == ":" and is_a_description and not is_literal:
        return max(needed, _MIXED)
    if kind == "password" and given["said"] and not is_phrase:
        ends_the_sentence = following in "\r\n\"'" or value != given["bare"]
        if is_literal or (strict and ends_the_sentence and not is_a_description):
            return _WORDS
        if value.count("-") > 2 or (strict and value.count("-") > 1):
            return _WORDS
    return needed
