"""Which rules bear on a prompt: by their id, by a path that they affect, or by their words."""

from __future__ import annotations

from ..base.text import both_ends
from ..base.words import distinct_terms, sentences
from ..project.project import Project
from .index import RuleIndex

#: Of a long paste only the start and the end are read, since that is where the request is.
_PASTE_START, _PASTE_END = 1200, 800
_MOST_TERMS, _MOST_NAMES = 80, 12
_MOST_BY_PATH, _MOST_BY_TERMS = 5, 4


class Tuned:
    #: The total weight of terms that makes a rule a hint and, if there are several, a sure match.
    HINT, SURE = 1.0, 1.5
    #: A sentence has a rule as its topic if they share so many terms, and the telling ones weigh
    #: so much together. Everyday words, and those of a rule's reason, are too light to be telling.
    TOPIC_TERMS, TOPIC, TELLING = 3, 1.75, 0.5


class Bearing:
    """The digests of the rules that surely bear on a prompt, that it hints at, and it is about."""

    def __init__(self, prompt: str, project: Project, rules: RuleIndex) -> None:
        text = both_ends(prompt, _PASTE_START, _PASTE_END)
        self.sure = _named_in(text, project, rules)
        self.hints: list[str] = []
        self.topics: list[str] = []
        for digest, weights in _matching(text, rules):
            if len(weights) > 1 and sum(weights) >= Tuned.SURE:
                self.sure.append(digest)
            elif sum(weights) >= Tuned.HINT:
                self.hints.append(digest)
            telling = sum(weight for weight in weights if weight >= Tuned.TELLING)
            if len(weights) >= Tuned.TOPIC_TERMS and telling >= Tuned.TOPIC:
                self.topics.append(digest)


def _matching(text: str, rules: RuleIndex) -> list[tuple[str, list[float]]]:
    """The rules that share most with a sentence of the text, with the weights of the shared terms.

    Words are counted sentence by sentence, as a long prompt has a few of any rule's by chance.
    """
    by_term = {term: rules.with_term(term) for term in distinct_terms(text)[:_MOST_TERMS]}
    best: dict[str, list[float]] = {}
    for sentence in sentences(text):
        matched: dict[str, list[float]] = {}
        for term in distinct_terms(sentence):
            for digest, weight in by_term.get(term, {}).items():
                matched.setdefault(digest, []).append(weight)
        for digest, weights in matched.items():
            best[digest] = max(weights, best.get(digest, []), key=sum)
    return sorted(best.items(), key=lambda match: -sum(match[1]))[:_MOST_BY_TERMS]


def _named_in(text: str, project: Project, rules: RuleIndex) -> list[str]:
    words = [word.strip("`'\"()[],:;?!@").rstrip(".") for word in text.split()]
    found = []
    for name in [word for word in words if "/" in word or "." in word or "-" in word][:_MOST_NAMES]:
        found += rules.with_id(name)
        if "/" in name or "." in name:
            path = project.relative(name) if name.startswith(project.root) else name
            found += rules.affecting(path.removeprefix("./"))[:_MOST_BY_PATH]
    return found
