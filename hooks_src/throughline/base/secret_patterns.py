"""What a secret looks like. Known shapes and named values only, so hashes and UUIDs survive."""

from __future__ import annotations

import re

REDACTED = "[REDACTED]"

# Each pattern is compiled only if one of its cues is in the text. Group 1 is kept.
_SHAPES = (
    (
        ("PRIVATE KEY",),
        (
            r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
            r"(?:(?:[^-]|-(?!----))*-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)+[\w+/=]{16,})+)"
        ),
    ),
    (("://",), r"(://[^\s:/@]{0,200}:)(?![$<{*]|\d+/)[^\s/]{1,200}(?=@)"),
    (
        ("sk-", "k_live_", "k_test_", "whsec_"),
        r"()(?<![\w-])(?:sk-(?=[\w-]{0,99}[A-Z\d])[\w-]{20,}|(?:[sr]k_(?:live|test)|whsec)_\w{12,})",
    ),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "hf_"),
        (
            r"()\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|pypi-[\w-]{50,}"
            r"|(?:npm|hf)_[A-Za-z\d]{30,})"
        ),
    ),
    (
        ("xox", "AKIA", "ASIA", "AIza", "SG."),
        r"()\b(?:xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    ),
    (("eyJ",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    (("earer ",), r"(\b[Bb]earer )(?=[\w.~+/-]{0,99}\d)[\w.~+/=-]{12,}"),
    (
        ("uthorization",),
        r"([Aa]uthorization[\"']?: *[\"']?(?:Basic|Bearer|[Tt]oken) )[\w.~+/=-]{8,}",
    ),
    (("://",), r"(https?://)(?=[A-Za-z_-]{0,99}\d)[\w-]{20,200}(?=@[\w.-]{0,40}git)"),
    (("mysql",), r"(\bmysql\w{0,5} [^\n|;&]{0,200}?(?<= )-p)(?![$<\[]|\d+:)[^\s\"'`]{4,}"),
    (("Pwd=", "PWD=", "pwd="), r"(;\s?(?i:pwd)=)(?![$<{%/\[])[^\s;\"']+"),
    (("assword>",), r"(<[Pp]assword>)(?![$<{%\[])[^\s<]{4,200}(?=</)"),
    (
        ("_KEY=",),
        r"((?<!PUBLIC)_KEY=[\"']?)(?=[A-Za-z]{0,99}\d)(?=\d{0,99}[A-Za-z])[A-Za-z\d+=]{12,}(?![\w./-])",
    ),
    (("ookie: ",), r"(\b[Cc]ookie: )(?=[^\n\"']{0,999}=[\w%.+/-]{16})[\w.-]{1,99}=[^\n\"']+"),
    (("hooks.slack.com",), r"(hooks\.slack\.com/services/)[\w/]{20,}"),
    (("curl ",), r"(\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:)(?!\$)[^\s\"']+"),
)
_NAMED = (
    r"(?i)(?P<name>token|secret|pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|auth|account|master)[_ -]?key(?:_base)?)"
    r"(?:_(?:prod|production|stage|staging|dev|test|live|local|old|new|value|v?\d))?"
    r"(?P<sign>[\"'`*]{0,2}\]?(?:: str(?= =))?[ \t]{0,9}(?::=|=>|[=:])(?:\*\*(?= ))?[ \t]{0,9}"
    r"| is:? |\?\] | )"
    r"(?P<value>\"[^\"\n]{1,999}\"|'[^'\n]{1,999}'|`[^`\s]{1,999}`|[^\s\"'`,;&]{1,80})"
)
#: A bare value is judged by its start, which keeps a long paste linear. This is the rest of it.
_REST = r"[^\s\"'`,;&]*(?:&[^\s\"'`=&]+(?!\S))?"
_NOT_A_VALUE = (
    r"[$<{%*\[=(/~.…]|.*[(\[]|(?i:none|null|true|false|string|required|x+|your[_-].*)$"
    r"|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+\W*$"
)


def replace(text: str) -> str:
    for cues, pattern in _SHAPES:
        if any(cue in text for cue in cues):
            text = re.sub(pattern, rf"\1{REDACTED}", text)
    kept, done, at = [], 0, 0
    named = re.compile(_NAMED)
    while match := named.search(text, at):
        at = match.end("name")
        if _is_secret(match):
            quote = match["value"][0] in "\"'`"
            kept += [text[done : match.start("value") + quote], REDACTED]
            rest = None if quote else re.compile(_REST).match(text, match.end())
            done = at = rest.end() if rest else match.end() - 1
    return "".join(kept) + text[done:]


def _is_secret(match: re.Match[str]) -> bool:
    """Tell `API_TOKEN=abc` and `password: "x9"` from `token = next(lexer)` and `password: str`."""
    name, sign, value = match["name"], match["sign"], match["value"].strip("\"'`")
    before = match.string[max(0, match.start() - 40) : match.start()].rpartition(" ")[2]
    if not value or (sign == " " and not before.startswith("--")):
        return False
    mixed = len(value) > 5 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    password = "pass" in name.lower()
    # Backticks may hold code as well as a literal.
    if match["value"][0] in "\"'" and not sign.startswith(" is"):
        literal = value[0] not in "$<{%*[" and len(value) > 3
        phrase = name.isupper() and sign == "=" and name not in value.upper()
        return literal and (mixed or phrase or ((password or name.isupper()) and " " not in value))
    # In `NAME=value`, dots and brackets are part of a value that is no path, variable or call.
    odd = re.match(r"[$<{%*\[(~.]|/[a-z\d_./-]*$|.*\)$", value) or name in value.upper()
    if sign == "=" and name.isupper() and mixed and not odd:
        return True
    if re.match(_NOT_A_VALUE, value):
        return False
    if sign == "=" and name.isupper():
        return not value.isdigit() or len(value) > 5 or password
    # A plain word counts in a query string, a flag or a line of settings, but not in a call.
    ending = match.string[match.end() : match.end() + 1]
    setting = sign in ("=", " ") and ending != "," and not value.endswith(")")
    if setting or (password and sign.strip() == ":" and ending in "\r\n"):
        return len(value) > 5 and name.lower() not in value.lower() or mixed
    return mixed or (len(value) >= 24 and value.isalnum())
