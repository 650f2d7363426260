"""How much a value looks like a secret, whatever it is given to."""

from __future__ import annotations

import re

NOTHING, WORDS, MIXED, RANDOM, NEVER = range(5)
PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
#: Random text changes between capitals, small letters and digits at least this often. With no name
#: to go by, it must do so more often.
LONGEST_MEAN_PIECE, LONGEST_MEAN_PIECE_UNNAMED = 3.3, 2.6
SHORTEST_RANDOM = 12

#: A whole value that stands in for a secret: a variable, a gap to fill, a mask, or a dummy word.
_PLACEHOLDER = (
    r"\$\{\w+(?::?[-?=].*)?\}?|\$\((?:[a-z]+|[A-Z_]+)\b.*|\$(?:[A-Z_\d]+|[a-z_]+|env:\w+)"
    r"|[$#]?\{\{.*|#?\{[A-Za-z_.]*\}|<[A-Za-z _.-]+>?|%\(?\w+(?:%|\)s)|%s|\[[A-Za-z _-]+\]?"
    r"|(?i:[a-z_-]{0,12}(?:\*{3,}|\.{3,}|\u2026|x{3,})\w{0,4}|your[_ -].*"
    r"|(?:[a-z]+[_-])*(?:example|sample|dummy|fake|mock|test|change.?me|placeholder)"
    r"(?:[_-][a-z]+)*(?:pass(?:word)?|secret|token|key)?[_-]?\d{0,6})"
)
#: Code or prose in a value's place: an option, a call, a path, an address or a usual setting.
_NO_VALUE = (
    r"[$<{%*\[(=~.\u2026#@-](?![\w!@#$%^&*]{0,80}\d[\w!@#$%^&*]{0,80}$)|\$[A-Za-z_\d]+$|--"
    r"|[\w.]+[(\[](?!.*[)\]]\w)"
    r"|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w{0,24})+(?::\d+)*\W*$"
    r"|/?[a-z\d_.@-]+(?:/[a-z\d_.-]*)+(?::\d+)*$|/[a-z]+$"
    r"|\w+://|[A-Z]:\\|.*(?:\.\.\.|\u2026|\*\*\*|\[REDACTED)"
    r"|(?i:none|null|nil|undefined|true|false|string|required|optional|include|omit|same-origin"
    r"|enabled|disabled|default|always|never|auto"
    r"|bearer|redacted|\w{0,9}[_-]?x{3,}|x+|your[_ -].*)\W*$"
)
#: Words with digits that people write about secrets: an algorithm, a measure, a version or a date.
TERM = (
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


def looks_random(value: str) -> bool:
    lengths = [len(piece) for piece in re.findall(PIECE, value[:200])]
    if sum(lengths) < SHORTEST_RANDOM:
        return False
    runs = re.findall(r"[A-Za-z\d]+", value[:200])
    is_long_and_mixed = any(len(run) >= 20 and len(re.findall(r"\d+", run)) > 1 for run in runs)
    changes = len(lengths) - len(runs)
    is_choppy = sum(lengths) / len(lengths) < LONGEST_MEAN_PIECE and changes >= 3
    return is_long_and_mixed or is_choppy


def is_placeholder(value: str) -> bool:
    return bool(re.fullmatch(_PLACEHOLDER, value))


def is_scrambled(value: str) -> bool:
    """Whether it is as a password generator writes, and so no code, whatever signs are in it."""
    lengths = [len(piece) for piece in re.findall(PIECE, value[:200])]
    is_mixed = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[^\w./:-])\S{8,}", value)
    is_choppy = len(lengths) > 2 and sum(lengths) / len(lengths) < LONGEST_MEAN_PIECE
    is_a_call = re.fullmatch(r"[A-Za-z_.]+[(\[][A-Za-z_.,'\"]*[)\]][;`]?", value)
    return bool(is_mixed and is_choppy) and not (is_a_call or is_placeholder(value))


def is_a_random_key(run: str, longest_mean: float = LONGEST_MEAN_PIECE_UNNAMED) -> bool:
    """Hashes and UUIDs have one case, and names and paths are made of words."""
    parts = re.split(r"[/_+-]", run[:200])
    random = "".join(part for part in parts if re.search(r"[a-z]", part) and not part.islower())
    pieces = re.findall(PIECE, random)
    return len(random) >= 16 and len(random) / len(pieces) < longest_mean


def grade(name: str, kind: str, value: str) -> int:
    is_random = looks_random(value)
    # A random key may have the dots of an attribute or the slashes of a path.
    is_a_path = value.islower() and "/" in value
    is_a_key = is_random and re.fullmatch(r"[\w.+/=-]*[\w=]", value) and not is_a_path
    if is_scrambled(value):
        return RANDOM if is_random else MIXED
    if len(value) < 4 or (re.match(_NO_VALUE, value) and not is_a_key):
        return NOTHING
    if is_random and " " not in value:
        return RANDOM
    if value.isdigit():
        return WORDS if kind == "password" or len(value) > 9 else NOTHING
    if term := re.search(TERM, value):
        return NOTHING if " " in value or value[0].isdigit() or term[0] == value else WORDS
    # As in "k8s-managed", "ECDSA-P256" and "min-12-chars".
    if re.fullmatch(r"\w{1,12}-[a-z]{3,}ed", value) or re.fullmatch(_COMPOUND, value):
        return WORDS
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^*+]\w|\w[!@#$]$", value)
    if is_mixed and len(value) > 5 and " " not in value:
        return MIXED
    if re.fullmatch(r"[A-Za-z]{24,}", value) and value.islower():
        return MIXED
    # As in `password=password` and `TOKEN = "token"`: it is the name again.
    plain = re.sub(r"[\W_]", "", value).lower()
    own = re.sub(r"[\W_]", "", name).lower()
    return NOTHING if own in plain or (plain in own and not name.isupper()) else WORDS


def describes(value: str) -> bool:
    """Whether it says what a password is like, as "hashed" and "argon2id" do."""
    is_technical = re.search(TERM, value) or re.fullmatch(_COMPOUND, value)
    return bool(len(value) < 6 or is_technical or re.match(_DESCRIPTION, value))
