"""The English words that count for less in a question, and those that stand for one another."""

from __future__ import annotations

from ..base.words import stem, terms

#: Words of the asking, which say nothing of its subject.
_FRAME = """
decide decision agree discuss discussion say said tell told mention talk choose pick settle
suggest recommend remember remind recall forget forgot reason reasoning rationale conclude
conclusion verdict stance earlier ago yesterday previously originally already anymore nothing
thing stuff think know wonder guess rather really actually exactly anyway maybe anything
something anyone someone somewhere whether pls plz btw hey wait hmm sorry wat wht wy whyd howd
whatd werent havent cant dig going went happen happened around regarding versus vs kind many
much often ones way supposed stand sure quick describe propose opt abandon ditch explain punt
chose chosen went wanted idea knew vaguely
deliberate intentional deliberately reject purpose exact wording original allowed
"""
#: Words that may be the subject, but more often only carry the sentence.
_LIGHT = """
make take give put keep set run end land come look find show try stop start add handle work ask
approach plan rule policy convention strategy option question issue problem bug fix solve last
time first new old own right good day week month year three two few several call thought back
prevent avoid tool message switch move drop change pull bring mean live allow long notes history
search status replace adopt prefer see people away another else later since against inside goes
"""
_TIMES = """yesterday today tomorrow tonight last next ago since recently week weekend month year
monday tuesday wednesday thursday friday saturday sunday"""
#: Each group is of words that software people use for one thing.
_SYNONYMS = """
database db datastore sql|infra infrastructure|app application|postgres postgresql pg psql
kubernetes k8s|javascript js|typescript ts|repository repo|config configuration settings
environment env|production prod|directory folder dir|dependency deps library package
documentation docs readme|authentication auth authn|login signin
authorization permission authz access|password credential secret|certificate cert tls ssl https
server machine host instance node box vm|vendor provider supplier platform|cloud hosting|aws amazon
delete remove drop retire decommission rid deprecate
merge combine consolidate fold unify centralise|split separate divide isolate dedicated
move migrate transfer relocate migration|replace swap switch|name naming call rename
layout structure organise organize arrange|deploy release ship rollout publish
error exception failure fault crash|bug defect issue problem|fix repair solve resolve patch
fast quick speed performance latency slow|price pricing cost pay charge fee billing
money currency cents|log logging logger|monitor monitoring metrics observability alert
test spec testing|ci pipeline build|queue broker messaging|job task worker
cache caching redis memcached|store storage persist save|user customer client account|email mail
image picture photo pic|colour color|style css styling|ui frontend interface|api endpoint route
format formatter lint linter|version upgrade update bump|id identifier uuid key|timezone utc tz
date timestamp|limit cap quota throttle maximum max
translation i18n localisation localization locale language|backup snapshot restore|lb balancer
network subnet cidr ip vpc|domain dns hostname|firewall security|encrypt encryption cipher
container docker|script shell bash|boot bootstrap startup provision launch|manual hand
duplicate copy repeat|reuse reusable shared common|pin lock freeze hardcode|latest newest recent
region country location|kid child|big large huge|small tiny little|begin start|buy purchase
"""

FRAME = frozenset(_FRAME.split())
TIMES = frozenset(terms(_TIMES))
LIGHT = frozenset(map(stem, _LIGHT.split()))


def synonyms(term: str) -> list[str]:
    # The first test spares nearly every group from being analysed.
    likely = (group for group in _SYNONYMS.replace("\n", "|").split("|") if term[:3] in group)
    return [other for group in map(terms, likely) if term in group for other in group]
