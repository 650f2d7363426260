"""The gate's cues that are not plain ASCII, which an English prompt need not load."""


# Word lists are split strings, as a formatter gives each item of a list its own line.
# ruff: noqa: SIM905

#: "We decided", "do you remember" and "why did we".
SURE = (
    "habíamos|recuérdame|qué usamos|qué dije|cuál era|cuál fue|você lembra|on a décid|était quoi|"
    "weißt du noch|perché abbiamo|perché usiamo|bestämde|pamiętasz|vermiştik|seçmiştik|"
    "konuşmuştuk|hatırlıyor|đã quyết định|đã chọn|решили|выбрали|напомни |договорились|"
    "договаривались|обсуждали|помнишь|почему мы|зачем мы|вирішили|обрали|нагадай|чому ми|"
    "домовились|قررنا|اخترنا|اتفقنا|החלטנו|तय किया|फैसला किया|αποφασίσαμε|为什么选|为什么用|"
    "我们为什么|为什么我们|為什麼選|怎么决定|怎么定的|还记得|還記得|当初|當初|讨论过|討論過|说过|"
    "說過|我们之前|之前决定|之前说|之前讨论|来着|っけ|決めた|決めまし|決まった|選んだ|にした理由|"
    "にしたの|したんです|覚えて|話した|했었|했더라|였지|뭐였|했지|했죠|결정했|정했|기억나|지난번|"
    "on a déjà|为什么不用|остановились|почему выбра|何て言った|やめたの|선택했"
).split("|")
#: These look back only in a question: "last time", "have we".
ASKED = (
    " мы | ми |говорил|просил|última vez|dernière fois|liśmy|seçtik|прошлый раз|चुना|上次|当时|"
    "之前|决定|決定|前回|以前|했나요|기억해|我们用|前に"
).split("|")
#: Words that make a question without a mark, and words that turn one to the future.
WH = "что как почему 什么 怎么 哪 谁".split()
MODAL = "можем можно должны будем 应该 可以 需要".split()
