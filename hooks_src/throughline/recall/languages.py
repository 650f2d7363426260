"""What recall knows of languages other than English.

All of it is in lower case and without accents. Other scripts are written as escapes, as
formatters and spelling checkers leave those alone.
"""

from __future__ import annotations

# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905


def _phrases(text: str) -> list[str]:
    return text.strip().replace("\n", "|").split("|")


#: "We decided", "we said" and "do you remember".
REMEMBERING = _phrases("""
decidimos|acordamos|elegimos|dijimos|hablamos|quedamos|hicimos|te acuerdas|recuerdas|escolhemos
combinamos|falamos|decidiu|me lembr|que usamos|qual foi|qual era|avons nous|avions|a t on|on avait
on a choisi|on a dit|pourquoi on|rappelle moi|te souviens|hatten wir|wir hatten|erinnerst du
war nochmal|war noch mal|abbiamo deciso|abbiamo scelto|avevamo|ricordami|ti ricordi|hadden we
weet je nog|valde vi|przypomnij|kita putuskan|kita memilih|abbiamo detto|abbiamo parlato|valgte vi
humne|habiamos|recuerdame|que dije|cual era|cual fue|on a decid|etait quoi|weisst du noch
perche abbiamo|perche usiamo|bestamde|pamietasz|vermistik|secmistik|konusmustuk
hat\u0131rl\u0131yor|\u0111a quyet \u0111inh|\u0111a chon|\u0440\u0435\u0448\u0438\u043b\u0438
\u0432\u044b\u0431\u0440\u0430\u043b\u0438|\u043d\u0430\u043f\u043e\u043c\u043d\u0438
\u043e\u0431\u0441\u0443\u0436\u0434\u0430\u043b\u0438|\u043f\u043e\u043c\u043d\u0438\u0448\u044c
\u0432\u0438\u0440\u0456\u0448\u0438\u043b\u0438|\u043e\u0431\u0440\u0430\u043b\u0438
\u043d\u0430\u0433\u0430\u0434\u0430\u0438
\u0434\u043e\u043c\u043e\u0432\u0438\u043b\u0438\u0441\u044c|\u0642\u0631\u0631\u0646\u0627
\u0627\u062e\u062a\u0631\u0646\u0627|\u0627\u062a\u0641\u0642\u0646\u0627
\u05d4\u05d7\u05dc\u05d8\u05e0\u05d5|\u0924\u092f \u0915\u093f\u092f\u093e|\u4e3a\u4ec0\u4e48\u9009
\u70ba\u4ec0\u9ebc\u9078|\u600e\u4e48\u51b3\u5b9a|\u600e\u4e48\u5b9a\u7684|\u8fd8\u8bb0\u5f97
\u9084\u8a18\u5f97|\u5f53\u521d|\u7576\u521d|\u8ba8\u8bba\u8fc7|\u8a0e\u8ad6\u904e|\u8bf4\u8fc7
\u8aaa\u904e|\u6211\u4eec\u4e4b\u524d|\u4e4b\u524d\u51b3\u5b9a|\u4e4b\u524d\u8bf4
\u4e4b\u524d\u8ba8\u8bba|\u6765\u7740|\u3063\u3051|\u6c7a\u3081\u305f|\u6c7a\u307e\u3063\u305f
\u9078\u3093\u3060|\u306b\u3057\u305f\u7406\u7531|\u306b\u3057\u305f\u306e|\u899a\u3048\u3066
\u8a71\u3057\u305f|\ud588\uc5c8|\ud588\ub354\ub77c|\uc600\uc9c0|\ubb50\uc600|\ud588\uc9c0
\ud588\uc8e0|\uacb0\uc815\ud588|\uc815\ud588|\uae30\uc5b5\ub098|\uc9c0\ub09c\ubc88
\uc120\ud0dd\ud588|\u0434\u043e\u0433\u043e\u0432\u043e\u0440\u0438\u043b
\u0434\u043e\u0433\u043e\u0432\u0430\u0440\u0438\u0432
""")
#: "Last time", "have we" and "before", which look back only in a question.
EARLIER = _phrases("""
a gente|nosotros|letztes mal|letzte mal|haben wir|sind wir|nutzen wir|verwenden wir|hebben we
gebruiken we|lembra|verdik|jsme|ultima vez|derniere fois|sectik
\u043f\u0440\u043e\u0448\u043b\u044b\u0438 \u0440\u0430\u0437|\u4e0a\u6b21|\u5f53\u65f6
\u4e4b\u524d|\u51b3\u5b9a|\u6c7a\u5b9a|\u524d\u56de|\u4ee5\u524d|\u6211\u4eec\u7528
\u4e3a\u4ec0\u4e48\u4e0d\u7528|\u6211\u4eec\u4e3a\u4ec0\u4e48|\u4e3a\u4ec0\u4e48\u6211\u4eec
""")
#: "Why" with "we", or with a verb in that person, asks for the reason of a choice.
WHY = """
warum wieso waarom dlaczego neden pourquoi hvorfor varfor kenapa perche
\u043f\u043e\u0447\u0435\u043c\u0443 \u0437\u0430\u0447\u0435\u043c \u0447\u043e\u043c\u0443
""".split()
WE = (" wir ", " we ", " vi ", " nous ", " kita ", " \u043c\u044b ", " \u043c\u0438 ")
WE_ENDINGS = ("amos ", "imos ", "iamo ", "imme ", "lismy ")
#: Words that make a question without a mark, and the endings that do.
ASKING = "\u0447\u0442\u043e \u043a\u0430\u043a \u4ec0\u4e48 \u600e\u4e48 \u54ea \u8c01".split()
QUESTION_ENDS = tuple("\uff1f \u061f \u5417 \u5462 \u304b \u3063\u3051".split())
#: Function words and verbs of asking, in languages that put spaces between words.
STOP_WORDS = """
que por porque para sobre con del los las una uno el la lo de en al se nos cual como cuando donde
era fue es usamos vez os da das dos na em com um uma foi qual gente le les des du un une et est ce
pour pourquoi quoi quel quelle sur avec au aux nous avait avons ete deja decide choisi dit comment
propos qu sujet der die den dem ein eine einen und oder fur uber zu zum zur mit von uns wir warum
wieso wie welche welchen welches wann ist war bei im beim wegen nochmal noch eigentlich entschieden
beschlossen gewahlt besprochen vereinbart statt il di che cosa perche per sul sulla deciso scelto
het een wat waarom voor besloten gekozen van vad varfor om vi co dlaczego czy neden hakk\u0131nda
icin ne karar \u0447\u0442\u043e \u043c\u044b \u043f\u043e\u0447\u0435\u043c\u0443
\u0437\u0430\u0447\u0435\u043c \u043a\u0430\u043a \u043a\u0430\u043a\u043e\u0438
\u043a\u0430\u043a\u0443\u044e \u043a\u0430\u043a\u0438\u0435 \u0433\u0434\u0435
\u043a\u043e\u0433\u0434\u0430 \u043f\u0440\u043e \u043f\u043e \u0434\u043b\u044f \u043d\u0430
\u043d\u0435 \u044d\u0442\u043e \u043e\u0431 \u043d\u0430\u0441\u0447\u0435\u0442
\u043f\u043e\u0432\u043e\u0434\u0443 \u0431\u044b\u043b \u0431\u044b\u043b\u043e
\u0431\u044b\u043b\u0430 \u0432\u043c\u0435\u0441\u0442\u043e \u0442\u043e\u0433\u0434\u0430
\u043c\u043d\u0435 \u043c\u0438 \u0449\u043e \u0447\u043e\u043c\u0443 \u0449\u043e\u0434\u043e
\u0645\u0627\u0630\u0627 \u0644\u0645\u0627\u0630\u0627 \u0628\u0634\u0623\u0646
\u0939\u092e\u0928\u0947 \u0915\u094d\u092f\u093e \u0915\u094d\u092f\u094b\u0902 \u0925\u093e
\u0915\u0947 \u092c\u093e\u0930\u0947 \u092e\u0947\u0902 \uc6b0\ub9ac \uc6b0\ub9ac\uac00 \uc65c
\ub300\ud574 \uc5b4\ub5bb\uac8c \ubb50\ub85c \ubb34\uc5c7\uc744 \ud558\uae30\ub85c
""".split()
#: The same in Chinese and Japanese. Longer ones come first.
UNSPACED_STOP_WORDS = """
\u4e3a\u4ec0\u4e48 \u70ba\u4ec0\u9ebc \u662f\u4ec0\u4e48 \u306b\u3064\u3044\u3066 \u4ec0\u4e48
\u4ec0\u9ebc \u600e\u4e48 \u600e\u9ebc \u6211\u4eec \u6211\u5011 \u5173\u4e8e \u95dc\u65bc
\u4e4b\u524d \u4ee5\u524d \u51b3\u5b9a \u6c7a\u5b9a \u9009\u62e9 \u9078\u64c7 \u8ba8\u8bba
\u90a3\u4e2a \u8fd9\u4e2a \u54ea\u4e2a \u5982\u4f55 \u7406\u7531 \u306a\u305c \u7684 \u4e86 \u662f
\u5417 \u55ce \u5462 \u5427 \u4f60 \u6211 \u4f55 \u524d\u306b
""".split()
