"""Word lists for reading a question."""

#: Words of the asking, which say nothing of its subject.
FRAME = """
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
LIGHT = """
make take give put keep set run end land come look find show try stop start add handle work ask
approach plan rule policy convention strategy option question issue problem bug fix solve last
time first new old own right good day week month year three two few several call thought back
prevent avoid tool message switch move drop change pull bring mean live allow long notes history
search status replace adopt prefer
"""
#: Function words, and the verbs of asking, in other languages that put spaces between words.
ABROAD = """
que qué por porque para sobre con del los las una uno el la lo de en al se nos cual
cuál como cómo cuando donde era fue es usamos vez os da das dos na em com um uma foi
qual gente le les des du un une et est ce pour pourquoi quoi quel quelle sur avec au
aux nous avait avons été déjà décidé choisi dit comment propos qu sujet der die den
dem ein eine einen und oder für über zu zum zur mit von uns wir warum wieso wie welche
welchen welches wann ist war bei im beim wegen nochmal noch eigentlich entschieden
beschlossen gewählt besprochen vereinbart statt il di che cosa perché per sul sulla
deciso scelto het een wat waarom voor besloten gekozen van vad varför om vi co
dlaczego czy na neden hakkında için ne karar что мы почему зачем как какой какую какие
где когда про по для на не это об насчет насчёт поводу был было была вместо тогда мне
ми що чому щодо ماذا لماذا بشأن हमने क्या क्यों था के बारे में 우리 우리가 왜 대해 어떻게 뭐로 무엇을
하기로
"""
#: The same where there are no spaces. Longer ones come first.
UNSPACED = """
为什么 為什麼 是什么 について 什么 什麼 怎么 怎麼 我们 我們 关于 關於 之前 以前 决定 決定 选择
選擇 讨论 那个 这个 哪个 如何 理由 なぜ 的 了 是 吗 嗎 呢 吧 你 我 何 前に
"""
#: Each group is of words that software people use for one thing.
SYNONYMS = """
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
