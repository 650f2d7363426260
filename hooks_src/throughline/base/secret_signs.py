"""The signs of a secret, and a test for them that is quick enough for every command.

Most text has none, and is cleared here without loading `re`.
"""

from __future__ import annotations

#: How services' keys begin. Ordinary names may too, so what follows must look random.
_KEY_STARTS = """
sk- sk_ rk_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glsa_ glc_ pypi-
npm_ rubygems_ dckr_pat_ xox xapp- AKIA ASIA AIza ya29. GOCSPX- SG. eyJ hf_ re_ r8_ gsk_ xai- pplx-
tvly- nvapi- lsv2_ sbp_ sb_secret_ shpat_ shpss_ shpca_ dop_v1_ doo_v1_ dor_v1_ dapi lin_api_ ntn_
figd_ sntrys_ sntryu_ PMAK- NRAK- ATATT hvs. hvb. pul- dp.st. dp.pt. xkeysib- sq0atp- sq0csp- tskey-
pscale_ phx_ nfp_ AGE-SECRET-KEY-
"""
PREFIXES = tuple(_KEY_STARTS.split())
#: The words that name a secret, and the letters that may go on from one.
NAMES = "pass pw psk salt secret token cred key auth jwt hmac bearer sessionid _pat".split()
_NAME_ENDINGS = ("word", "wd", "d", "phrase", "code", "ential", "s")
#: The word for a password in other languages.
FOREIGN_NAMES = (
    "passwort|kennwort|wachtwoord|contrase\xf1a|contrasena|senha|has\u0142o|heslo|l\xf6senord|passord|"
    "adgangskode|salasana|jelsz\xf3|\u015fifre|\u043f\u0430\u0440\u043e\u043b\u044c|mot de passe|"
    "\u5bc6\u7801|\u5bc6\u78bc|\u30d1\u30b9\u30ef\u30fc\u30c9|\ube44\ubc00\ubc88\ud638"
).split("|")
#: One of these is in the text wherever a secret is known by what stands around it.
_CONTEXTS = (
    "private key|authorization|cookie: |hooks.slack.com|/webhooks/|:aa|sig=| -u |--user |mysql|"
    "mariadb|sshpass|sqlcmd|redis-cli|securestring|identified by|identified with|htpasswd|ldap|"
    "login(|getconnection("
).split("|")
_SHORTEST_KEY = 16
_SEPARATORS = str.maketrans(dict.fromkeys("=:\"'`(/@,>[{|*\\", " "))


def may_hold_a_secret(text: str) -> bool:
    # An id, a date or one short word. A page of the graph has thousands.
    if len(text) < _SHORTEST_KEY and text.replace("-", "").isalnum():
        return False
    lowered = text.lower()
    if any(sign in lowered for sign in (*_CONTEXTS, *FOREIGN_NAMES)):
        return True
    if ("://" in text and "@" in text) or (" -p " in text and ("login" in text or "mongo" in text)):
        return True
    long_words = (
        word for word in text.translate(_SEPARATORS).split() if len(word) >= _SHORTEST_KEY
    )
    if any(word.startswith(PREFIXES) for word in long_words):
        return True
    return any(_has_name(text, lowered, name) for name in NAMES)


def _has_name(text: str, lowered: str, name: str) -> bool:
    """Other than as the start of another word, such as "keyboard", or as "pass" ends a clause."""
    at = lowered.find(name)
    while at >= 0:
        at += len(name)
        after = text[at : at + 10]
        for ending in _NAME_ENDINGS:
            after = after.removeprefix(ending)
        if not after[:1].islower() and not lowered.startswith(("pass.", "pass,"), at - len(name)):
            return True
        at = lowered.find(name, at)
    return False
