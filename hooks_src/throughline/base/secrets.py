"""Replacing secrets. Most text has none, and is cleared here without loading `re`."""

from __future__ import annotations

REDACTED = "[REDACTED]"
#: With each `Forbid` field, these say what a rule matches.
_PATTERN_FIELDS = (
    *("require", "require message", "ask command"),
    *("unless", "also change", "protect branch"),
)
#: These hold pasted text.
_PASTED_FIELDS = ("quote", "command")

#: How services' keys begin. Ordinary names may too, so what follows must look random.
_KEY_STARTS = """
sk- sk_ rk_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glsa_ glc_ pypi-
npm_ rubygems_ dckr_pat_ xox xapp- AKIA ASIA AIza ya29. GOCSPX- SG. eyJ hf_ re_ r8_ gsk_ xai- pplx-
tvly- nvapi- lsv2_ sbp_ sb_secret_ shpat_ shpss_ shpca_ dop_v1_ doo_v1_ dor_v1_ dapi lin_api_ ntn_
figd_ sntrys_ sntryu_ PMAK- NRAK- ATATT hvs. hvb. pul- dp.st. dp.pt. xkeysib- sq0atp- sq0csp- tskey-
pscale_ phx_ nfp_ AGE-SECRET-KEY-
"""
_PREFIXES = tuple(_KEY_STARTS.split())
_SHORTEST_KEY = 16
#: One of these is in the text wherever a secret is known by what stands around it.
_MARKS = (
    *("PRIVATE KEY", "earer ", "uthorization", "ookie: ", "hooks.slack.com", "/webhooks/", ":AA"),
    *("sig=", " -u ", "--user ", "mysql", "mariadb", "sshpass", "sqlcmd", "redis-cli", "-stdin"),
    *("SecureString", "dentified by", "dentified with", "IDENTIFIED ", "Auth(", "htpasswd", "ldap"),
    *("login(", "getConnection(", "Credential("),
)
#: The word for a password in other languages.
_FOREIGN = """
passwort kennwort wachtwoord contraseña contrasena senha hasło heslo lösenord passord adgangskode
salasana jelszó şifre пароль 密码 密碼 パスワード 비밀번호
"""
_FOREIGN_NAMES = (*_FOREIGN.split(), "mot de passe")
#: The words that name a secret, and the letters that may go on from one.
_NAMES = tuple("pass pw psk salt secret token cred key auth jwt hmac bearer sessionid _pat".split())
_NAME_ENDINGS = ("word", "wd", "d", "phrase", "code", "ential", "s")
#: Near one of these, a word may be a password by its look alone.
_PASSWORD_NAMES = ("pass", "pw", "psk", "cred")
_SHORTEST_PASSWORD = 8
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SIGNS = (
    *("=", ":", ">", "->", "→", "|", "│", "?]", "?=", "??"),
    *('"', "'", '("', "('", "--", "-b ", "value"),
)
#: In a sentence, one of these follows the name, and the value is among the next few words.
_LINKS = ("is", "is:", "was", "to", "for", "of", "on", "in", "at", "or")
_MOST_WORDS_BETWEEN = 8
#: How far a value may be from its name, in characters.
_REACH = 200
_SHORTEST_BARE_VALUE = 6


def redact(text: str) -> str:
    """`text` with each secret replaced by `[REDACTED]`, and all else exactly as it was."""
    return _replaced(text, strict=False)


def redact_strictly(text: str) -> str:
    """For pasted text that goes into git, where a miss costs more than a lost word."""
    return _replaced(text, strict=True)


def redact_field(name: str, value: str) -> str:
    """The value of a record's field. A rule's own pattern is never rewritten."""
    name = name.lower()
    if _is_a_pattern(name):
        return value
    return _replaced(value, strict=name in _PASTED_FIELDS)


def redact_record(markdown: str) -> str:
    """Records as they are written, each field as `redact_field` has it."""
    parts: list[str] = []
    prose: list[str] = []
    for line in markdown.split("\n"):
        name, colon, value = line.partition(":")
        label = name.strip(" \t-*+_").lower()
        if colon and (_is_a_pattern(label) or label in _PASTED_FIELDS):
            if prose:
                parts.append(redact("\n".join(prose)))
            parts.append(name + colon + redact_field(label, value))
            prose = []
        else:
            prose.append(line)
    if prose:
        parts.append(redact("\n".join(prose)))
    return "\n".join(parts)


def find(text: str, strict: bool = False, unnamed: bool = False) -> list[tuple[int, int]]:
    """Where each secret starts and ends, in order. With `unnamed`, any long random word is one."""
    if not (strict or _may_hold_one(text)):
        return []
    from .secret_patterns import spans

    return spans(text, (_PREFIXES, _NAMES, _FOREIGN_NAMES), strict, unnamed)


def _is_a_pattern(field: str) -> bool:
    return field.startswith("forbid ") or field in _PATTERN_FIELDS


def _replaced(text: str, strict: bool) -> str:
    parts, done = [], 0
    for start, end in find(text, strict, unnamed=strict):
        parts += [text[done:start], REDACTED]
        done = end
    return "".join(parts) + text[done:]


def _may_hold_one(text: str) -> bool:
    # An id, a date or one short word. A page of the graph has thousands.
    if len(text) < _SHORTEST_KEY and text.replace("-", "").isalnum():
        return False
    if _has_any(text, _MARKS) or ("://" in text and "@" in text):
        return True
    if " -p " in text and ("login " in text or "mongo" in text):
        return True
    if _may_hold_a_key(" ".join(word for word in text.split() if len(word) >= _SHORTEST_KEY)):
        return True
    lowered = text.lower()
    if _has_any(lowered, _FOREIGN_NAMES):
        return True
    for name in _NAMES:
        at = lowered.find(name)
        while at >= 0:
            end = at + len(name)
            if _may_name_a_value(name, text[max(0, at - _REACH) : at], text[end : end + _REACH]):
                return True
            at = lowered.find(name, end)
    return False


def _has_any(text: str, parts: tuple[str, ...]) -> bool:
    # `any` over a generator takes twice as long.
    for part in parts:
        if part in text:
            return True
    return False


def _may_hold_a_key(long_words: str) -> bool:
    if not (long_words and _has_any(long_words, _PREFIXES)):
        return False
    for prefix in _PREFIXES:
        at = long_words.find(prefix)
        while at >= 0:
            if at == 0 or long_words[at - 1] not in _NAME_LETTERS:
                return True
            at = long_words.find(prefix, at + 1)
    return False


def _may_name_a_value(name: str, before: str, after: str) -> bool:
    for ending in _NAME_ENDINGS:
        after = after.removeprefix(ending)
    # It is the start of another word, such as "keyboard" or "passed".
    if after[:1].islower():
        return False
    if name in _PASSWORD_NAMES and any(map(_may_be_a_password, f"{before} {after}".split())):
        return True
    after = after.lstrip(_NAME_LETTERS).lstrip(" \t\\]*`")
    if after.lstrip().startswith(_SIGNS) or before.rpartition(" ")[2].startswith("-"):
        return True
    words = after.split()[: _MOST_WORDS_BETWEEN + 1]
    if any(len(word) >= _SHORTEST_KEY and _is_choppy(word) for word in words):
        return True
    if words and words[0] not in _LINKS:
        del words[1:]
    plain = (word.rstrip(".,:;?)") for word in words)
    return any(len(word) >= _SHORTEST_BARE_VALUE and not word.isalpha() for word in plain)


def _may_be_a_password(word: str) -> bool:
    return len(word) >= _SHORTEST_PASSWORD and any(letter.isdigit() for letter in word)


def _is_choppy(word: str) -> bool:
    """Whether it has as many capitals and digits as a random key."""
    return sum(letter.isupper() or letter.isdigit() for letter in word) * 4 > len(word)
