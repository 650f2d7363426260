"""Secrets that are known by their own form, or by their place in a line, with no name to go by.

Every repetition is bounded or cannot restart inside itself, so the time is linear in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from .secret_signs import PREFIXES
from .secret_values import looks_random

#: A word of a command line that is no variable, option or placeholder.
ARGUMENT = r"[\"']?(?![$<\[{-])([^\s\"'`]{4,})"
_OPTIONS = r"(?= )[^\n|;&]{0,200}?"
#: A pattern is compiled only if the text has one of its cues. Its one group is the secret.
_FORMS = {
    "PRIVATE KEY": r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----))*-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)+[\w+/=]{16,})+))",
    "://": r"://[^\s:/@]{0,200}:(?!(?:\$\$?[\w.:>-]{1,99}|\*{1,99}|\${0,2}[<{\[(][^@]{0,99}[>}\])])@"
    r"|\d+/)([^\s/]{1,200})@",
    "http": r"https?://(?=[A-Za-z_-]{0,99}\d)([\w-]{20,200})@[\w.-]{0,40}git",
    "sk-": r"(?<![\w-])(sk-(?=[\w-]{0,99}(?:[A-Z\d][A-Za-z]|[a-z]\d|[a-z]{20}))[\w-]{20,})",
    "k_live_|k_test_|whsec_": r"(?<![\w-])((?:[sr]k_(?:live|test)|whsec)_\w{12,})",
    "gh|pat|pypi-": r"\b((?:gh[pousr]|github_pat)_\w{20,}|glpat-[\w-]{20,}|pypi-[\w-]{50,})",
    "xox|AIza|AKIA|ASIA": r"\b(xox[a-z]-[\w-]{10,}|AIza[\w-]{30,}|A[KS]IA[A-Z\d]{16}\b)",
    "SG.|eyJ": r"(?<![\w-])((?:SG|eyJ[\w-]{8,})\.[\w-]{8,}\.[\w-]{8,})",
    ":AA": r"(?<!\d)(\d{8,10}:AA[\w-]{30,})",
    "earer ": r"\b[Bb]earer (?=[\w.~+/-]{0,99}\d[A-Za-z\d])([\w.~+/=-]{12,})",
    "uthorization": r"[Aa]uthorization\\?[\"']?: {0,9}\\?[\"']?(?:Basic|Bearer|Bot|[Tt]oken) "
    r"(?![A-Z_]{8,80}\b|(?i:your))([\w.~+/=-]{8,})",
    "ookie: ": r"\b[Cc]ookie: (?=[^\n\"']{0,999}=[\w%.+/-]{16})([\w.-]{1,99}=[^\n\"']+)",
    "hooks": r"(?:hooks\.slack\.com/services|/api/webhooks/\d{15,20})/([\w/-]{20,})",
    "sig=": r"[?&]sig=([\w%+/=]{30,})",
    "Pwd=|PWD=|pwd=": r";\s?(?i:pwd)=(?![$<{%/\[])([^\s;\"']+)",
    "curl ": r"\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:(?![$<\[])([^\s\"']+)",
    "mysql|mariadb": rf"\b(?:mysql|mariadb)\w{{0,5}}{_OPTIONS} -p(?!\d+:){ARGUMENT}",
    " -p ": r"(?:\b(?:docker|podman|registry|az|oc|cf) login|(?<![^\n$;&|])[ \t]{0,9}"
    rf"mongo[a-z]{{0,7}}|\bsshpass){_OPTIONS} -p {ARGUMENT}",
    "auth=(|Auth(": r"(?:auth=|BasicAuth)\([\"'][^\"'\n]{1,99}[\"'], ?[\"']([^\"'\s]{4,200})",
    "login(|Connection(|Credential(": r"(?:login|getConnection|Credential)\([^()\n]{1,200}, ?"
    r"[\"'](?=[^\"'\s]{0,99}\d)([^\"'\s]{6,99})[\"']\)",
    "htpasswd": rf"\bhtpasswd -[A-Za-z]{{0,4}}b[A-Za-z]{{0,4}} \S{{1,200}} \S{{1,99}} {ARGUMENT}",
    "ldap": rf"\bldap[a-z]{{3,6}}{_OPTIONS} -w {ARGUMENT}",
    "sqlcmd|redis-cli": rf"\b(?:sqlcmd{_OPTIONS} -P|redis-cli{_OPTIONS} -a) {ARGUMENT}",
    "-stdin": r"echo (?:-n )?[\"']?(?![$<\[-])([^\s\"'|]{4,200})[\"']? ?\|[^\n|]{0,200}word-stdin",
    "SecureString": r"ConvertTo-SecureString (?:-String )?[\"'](?![$<\[])([^\"'\n]{4,200})",
    "IFIED|ified": r"(?i:identified (?:with \w{1,40} )?by) '(?![$<\[%{])([^'\n]{1,200})'",
}
#: Programs that take a password by its position, and a line of .pgpass. These are less sure.
_POSITIONAL = {
    "zip": rf"\b(?:un)?zip{_OPTIONS} -P {ARGUMENT}",
    "7z|rar ": rf"\b(?:7z[az]?|rar|unrar) [a-z](?= ){_OPTIONS} -p{ARGUMENT}",
    "keychain": rf"\bsecurity [a-z-]{{0,9}}keychain{_OPTIONS} -p {ARGUMENT}",
    "user |change_": r"\b(?:net user|add_user|change_password) [\w.@-]{1,99} "
    rf"(?!/|[a-z]{{1,7}}\b){ARGUMENT}",
    " -U ": rf" -U [\w.\\/-]{{1,99}}%{ARGUMENT}",
    ":5432:": r"(?m)^[\w.*-]{1,99}:5432:[\w*-]{1,99}:[\w*-]{1,99}:(\S{4,200})$",
}


def of_known_form(text: str, strict: bool) -> Iterator[tuple[int, int]]:
    for cues, pattern in (_FORMS | _POSITIONAL if strict else _FORMS).items():
        if any(cue in text for cue in cues.split("|")):
            yield from (match.span(1) for match in re.finditer(pattern, text))
    if present := "|".join(re.escape(prefix) for prefix in PREFIXES if prefix in text):
        for key in re.finditer(rf"(?<![\w.-])(?:{present})([\w-]{{20,}}(?:\.[\w-]{{6,}})*)", text):
            if looks_random(key[1]) or re.fullmatch(r"[A-Za-z\d]{30,}", key[1]):
                yield key.span()
