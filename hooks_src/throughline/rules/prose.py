"""Reading a rulebook's prose: which of its sentences are plain rules, and which only look like one.

    Reading   gives each passage to a parser, and drops what the rest of the rulebook limits
    _Parser   cuts it into sentences and clauses, and minds their conditions and exceptions

`clauses.py` turns each clause into fields. A sentence that it cannot is listed for the agent.
"""

from __future__ import annotations

import re

from ..base import Refusal
from ..base.text import clip, one_line
from . import phrases
from .clauses import (
    ARTICLES,
    BAD,
    CONTRAST,
    CROSSED_OUT,
    EDIT,
    FILES,
    FILLER,
    NEVER,
    NOUNS,
    PLACE,
    PRONOUN,
    RUN,
    SPAN,
    SPANS,
    USE,
    VERB,
    Choices,
    Context,
    Prohibitions,
    Steps,
    fits,
    has,
    opens,
    replace,
    split,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .phrases import Fields
    from .rulebooks import Passage, Rulebook

MAX_RULES = 500
#: A longer passage is an essay, and patterns would be slow on it.
_LONGEST_PASSAGE = 2000
_LONGEST_TITLE = 200
_MOST_CLAUSES = 12
#: How many of the following sentences, and of the nested items, may hold a rule's exception.
_NEARBY = 5


# A whole rulebook

#: Only English is compiled, but the agent can read a rule in any language.
_LOOKS_LIKE_RULE = (
    rf"\b(?:{NEVER}|{BAD}|always|must|instead of|rather than|ask|only (?:use|edit)"
    rf"|before (?:\w+ ){{0,2}}(?:commit\w*|push\w*|pr)|after \w+ing|nunca|jamais|niemals|siempre"
    r"|sempre|никогда)\b|(?:^|: )(?:no|prefer) |^use .* not |is (?:read-only|deprecated)"
    r"|禁止|不要|严禁|必须|必ず|ないで|금지"
)
_LOOKS_NEGATIVE = rf"\b(?:{BAD}|not?|bad|wrong|incorrect|instead|anti-?patterns?)\b|{CROSSED_OUT}"
#: "These rules apply only to the docs site" limits the rest of its section.
_LIMITS_SECTION = (
    r"\W*(?:these|the following|this section)(?: \w+)? (?:only )?appl(?:y|ies)(?: only)? "
    r"(?:to|when|in|if) (?!\W*(?:all|any|every\w*|the (?:whole|entire)|this|you|ai|agents)\b)"
)


class Rule:
    def __init__(self, passage: Passage, title: str, fields: Fields) -> None:
        self.passage, self.title, self.fields = passage, title, fields


class Reading:
    """A rulebook's plain rules, and the sentences that look like rules and are not plain."""

    def __init__(self, book: Rulebook) -> None:
        self.rules: list[Rule] = []
        self.unclear: list[tuple[Passage, str]] = []
        #: The words of each command that the rulebook tells the agent to run, by its program.
        self._shown: dict[str, list[tuple[Passage, list[str]]]] = {}
        for passage in book.passages:
            for words in filter(None, map(str.split, _commands_shown(passage))):
                self._shown.setdefault(words[0], []).append((passage, words))
        whole = "\n".join(each.text for each in book.passages).lower()
        self._tools = set(re.findall(r"(?<!not )(?<!n't )(?<!never )\buses? \W{0,3}(\w+)", whole))
        limited: list[str] | None = None
        for passage in book.passages:
            if limited is not None and not _is_in_section(passage, limited):
                limited = None
            if limited is None and opens(_LIMITS_SECTION, passage.text):
                limited = passage.headings
            self._read(passage, may_compile=limited is None and not book.is_optional)
            if len(self.rules) > MAX_RULES:
                raise Refusal(f"{book.path} is over the limit of {MAX_RULES} rules. Split it.")

    def _read(self, passage: Passage, may_compile: bool) -> None:
        if len(passage.text) > _LONGEST_PASSAGE:
            if has(_LOOKS_LIKE_RULE, passage.text):
                self.unclear.append((passage, clip(passage.text, _LONGEST_TITLE)))
            return
        for title, found, looks_like_rule in _Parser(passage, self._tools).sentences():
            kept = [fields for fields in found if not self._contradicts(fields, passage)]
            if kept and may_compile:
                self.rules += [Rule(passage, title, fields) for fields in kept]
            elif (found or looks_like_rule) and not passage.is_in_agreement:
                self.unclear.append((passage, title))

    def _contradicts(self, fields: Fields, passage: Passage) -> bool:
        """Whether the rulebook tells the agent elsewhere to run what this rule forbids."""
        # One package manager may install the other.
        spared = {"-g", "--global", *fields.get("unless", ())}
        for words in map(str.split, fields.get("forbid command", ())):
            for place, line in self._shown.get(words[0], ()):
                if line[: len(words)] == words and spared.isdisjoint(line) and place is not passage:
                    is_setup = "install" in line and phrases.rivals(line[-1])
                    if not is_setup:
                        return True
        return False


def _is_in_section(passage: Passage, headings: list[str]) -> bool:
    """What stands above the first heading is a section too."""
    if not headings:
        return not passage.is_title
    return passage.headings[: len(headings)] == headings


def _commands_shown(passage: Passage) -> list[str]:
    """What a passage gives as right to run: a line of a code block, or "Run `x`"."""
    if has(r"\bexception to\b", passage.text):
        return re.findall(r"`([^`]+)`", passage.text)
    if passage.is_code:
        commands, said = [passage.text.strip("`")], passage.remark
    else:
        commands, said = re.findall(r"(?i)\brun `([^`]+)`", passage.text), passage.text
    around = " ".join([*passage.headings[-1:], *passage.leads[-1:], said])
    return commands if commands and not has(_LOOKS_NEGATIVE, around) else []


# A passage, sentence by sentence and clause by clause

_CLAUSE_END = (
    rf"; | ?[—–→] ?| --? |(?<=:) "
    rf"|,? (?:and|but) (?={NEVER}|not\b|prefer |(?:use|run) {SPAN} for )"
    rf"|, (?={FILLER}(?:{NEVER}|not|no|use|prefer|must|should|run|update|call|it|they|we)\b)"
    rf"|, (?=only {SPAN}$)"
)
_CONDITION = (
    r"(?:if|when|whenever|while|unless|until|during|for|in|inside|within|on|after|before|once"
    r"|where|with|without|to|only (?:if|when|in|for|on)|outside|as|otherwise|alternatively)\b"
)
#: Conditions under which an agent always is when the rule could apply.
_ALWAYS_SO = (
    r"(?:when|while|for|in) (?:working (?:with|on|in) |\w+ing )?(?:(?:all|any|new|this|the|a) )?"
    r"(?:code(?:base)?|commit(?:s|ting)?|git(?: commit)?|branch(?:es)?|changes|repo\w*|project"
    r"|general|agents|ai \w+)"
)
#: A heading or a sentence that sets the scene for what follows. After one about some state of
#: git, the rules are about git at any time.
_SCENE = r"(?:if|when|while) (?!.*\b(?:git|commit|rebas|push))"
_EXCEPTION = (
    r"^(?:exceptions?|fine|ok|okay|allowed|skip (?:this|it)|ask (?:\w+ ){0,4}first)\b"
    r"|\b(?:except\b|(?:is an|only|one|sole) exception|exceptions? (?:is|are|for)\b|unless"
    r"|only (?:if|when|valid|allowed|ok)|acceptable|not (?:needed|required|necessary) (?:for|if)"
    r"|(?:is|are|'s) (?:fine|ok|okay|allowed|permitted)|(?:may|can) (?:use|be used|skip|be skipped)"
    r"|sparingly|if (?:you )?(?:must|need|have to|necessary|needed|unavoidable)|last resort"
    r"|possible)"
)


class _Parser:
    """Reads one passage."""

    def __init__(self, passage: Passage, tools: set[str]) -> None:
        """`tools` are all the words that the rulebook says to use."""
        self._passage = passage
        self._context = context = Context(passage)
        self._steps = Steps(context)
        self._prohibitions = Prohibitions(context)
        self._choices = Choices(context, self._prohibitions, tools)
        self._headings = [context.masked(each) for each in passage.headings]
        # Of what introduces a list, only the last sentence speaks of it.
        leads = [each.replace(". This includes:", " including:") for each in passage.leads]
        self._leads = [_sentences(context.masked(each))[-1] for each in leads]
        #: The clauses of the sentence before, which may set the scene or say what "it" is.
        self._earlier: list[str] = []

    def sentences(self) -> Iterator[tuple[str, list[Fields], bool]]:
        """Each sentence: its words, its rules, and whether it looks like a rule."""
        if self._only_introduces():
            return
        sentences = _sentences(self._context.text)
        nested = [each.text[:_LONGEST_TITLE] for each in self._passage.below[:_NEARBY]]
        below = _exceptions(list(map(self._context.masked, nested)))
        label = (self._leads or self._headings or [""])[-1]
        for at, sentence in enumerate(sentences):
            if at or (not self._leads and opens(NEVER, sentence)):
                label = ""
            later = _exceptions(sentences[at + 1 : at + 1 + _NEARBY]) + below
            found = self._sentence(sentence, label, later) if self._take_setting() else []
            self._earlier = _clauses(sentence)
            is_labelled = bool(_implied_opening(label) or self._steps.moment(label))
            title = f"{label.rstrip(':')}: {sentence}" if is_labelled else sentence
            title = clip(self._context.spelled(title, "`"), _LONGEST_TITLE)
            is_order = is_labelled or bool(has(_LOOKS_LIKE_RULE, sentence))
            looks_like_rule = is_order and not self._passage.is_code and _names_something(sentence)
            yield title, _merged(found), looks_like_rule

    def _only_introduces(self) -> bool:
        """A title such as "Never commit" says what the list under it is, and is no rule."""
        passage, text = self._passage, self._context.text
        if (passage.is_title or passage.below) and _implied_opening(text):
            return True
        return passage.is_title and not has(rf"{SPAN}|^{FILLER}{NEVER} ", text)

    def _take_setting(self) -> bool:
        """Note what stands before a sentence. False if it is a limit that cannot be checked."""
        self._context.draft.labels = list(self._passage.cells.values())[:1]
        self._context.fronted = ""
        if self._context.draft.is_about(r"^examples?\b"):
            return False
        scenes = [each for each in (*self._headings, *self._earlier[:1]) if opens(_SCENE, each)]
        return all(map(self._take_opening, (*scenes, *self._leads)))

    def _take_opening(self, words: str) -> bool:
        """Note a label or an opening phrase. False if it is a condition that cannot be checked."""
        words = words.rstrip(":")
        self._context.draft.labels.append(self._context.spelled(words, "`"))
        words = split(r", |: ", words)[0]
        if not opens(rf"{_CONDITION}|\w+ing (?:or \w+ )?(?:an?|new|the) ", words):
            return True
        if self._steps.moment(words) or fits(_ALWAYS_SO, self._context.spelled(words)):
            return True
        self._context.fronted += f" {words}"
        return self._prohibitions.limits(words) is not None

    def _sentence(self, sentence: str, label: str, later: list[str]) -> list[Fields]:
        """`label` introduces the sentence, and `later` are the exceptions that follow it."""
        clauses = _clauses(sentence)
        if len(clauses) > _MOST_CLAUSES:
            return []
        found: list[Fields] = []
        for at, clause in enumerate(clauses):
            is_label = clause.endswith(":")
            if is_label and self._take_opening(clause) and _implied_opening(clause):
                label = clause
                continue
            if opens(_CONDITION, clause) and not self._take_opening(clause):
                # A condition with a sequel of its own leaves what came before it standing.
                has_sequel = at + 1 < len(clauses) or has(r"\b(?:use|run|edit|see)\b", clause)
                return found if has_sequel else []
            spared = _as_limit([*filter(_is_exception, clauses[at + 1 :]), *later])
            if spared is not None:
                refers_back = at == 0 or opens(PRONOUN, clauses[0])
                earlier = (self._earlier if refers_back else []) + clauses[:at]
                found += self._clause(clause.rstrip(":"), label, earlier, spared)
            if self._steps.moment(clause):
                label = clause
            elif not is_label or _implied_opening(label):
                label = ""
        return found

    def _clause(self, clause: str, label: str, earlier: list[str], spared: str) -> list[Fields]:
        """`earlier` may say what "it" is, and `spared` is a limit to put after a prohibition."""
        clause = replace(rf"^{FILLER}", "", clause)
        if found := self._steps.read(clause, label):
            return found
        if self._passage.is_code:
            return self._code_line(clause, label)
        if deeds := _forbidden_deeds(clause, earlier):
            return self._prohibitions.read(deeds + spared)
        if opening := _implied_opening(label):
            return self._labelled_item(opening, clause, spared)
        return self._choices.read(clause, spared)

    def _code_line(self, line: str, label: str) -> list[Fields]:
        """A command in a code block under "Never run:". Comments there may mark the right way."""
        is_forbidden = _implied_opening(label) in ("never", "never run", "never use")
        if not is_forbidden or self._passage.remark or not self._passage.leads:
            return []
        is_command = phrases.is_program(self._context.spelled(line).partition(" ")[0])
        return self._prohibitions.read(f"run {line}") if is_command else []

    def _labelled_item(self, opening: str, item: str, spared: str) -> list[Fields]:
        """An item under a label such as "Never", "Do not edit" or "Ask first"."""
        verb = opening.removeprefix("ask").removeprefix("never").strip()
        if not has(CONTRAST, item):
            draft, named = self._context.draft, self._context.named(item)
            draft.advised = [each for each in draft.advised if each not in named]
        elif opens("use ", item) and not verb:
            # A list of what not to do often holds what to do instead as well.
            return self._choices.read(item, spared)
        asking = " unless asked" if opening.startswith("ask") else ""
        deeds = one_line(f"{verb} {item}{asking}{spared}")
        if not verb and opens(rf"{ARTICLES}{SPAN}", item):
            deeds = f"use {deeds}"
        return self._prohibitions.read(deeds, only_sure=not verb)


def _sentences(text: str) -> list[str]:
    ending = rf"(?<!e\.g)(?<!i\.e)(?<!etc)(?<!vs)[.!]+(?: (?=[A-Z]|{SPAN})(?![^()]*\))|$)"
    return [each for each in re.split(ending, text) if each] or [""]


def _clauses(sentence: str) -> list[str]:
    clauses: list[str] = []
    for clause in split(_CLAUSE_END, _without_brackets(sentence)):
        clause = clause.strip(" ,;")
        previous = clauses[-1] if clauses else ""
        # "Use X, not Y" is one thought, and so is "Instead of Y, use X".
        is_contrast = opens(rf"not |never (?!{VERB}\b)", clause)
        if is_contrast and fits(
            rf"{FILLER}(?:must |this \w+ )?(?:uses?|run|import) .*|\S*[^:]", previous
        ):
            clauses[-1] += f" {clause}"
        elif fits(rf"instead of {SPANS}", previous):
            clauses[-1] += f", {clause}"
        elif clause:
            clauses.append(clause)
    return clauses


def _without_brackets(sentence: str) -> str:
    """What is in brackets joins its clause if it limits or lists, and otherwise goes to the end."""
    asides = []

    def place(brackets: re.Match[str]) -> str:
        inside = brackets[1]
        examples = fits(
            rf"(?:(?:e\.g\.|for example|like|such as),? )?({SPANS})(?:,? etc\.?)?", inside
        )
        if examples and not re.search(SPAN, sentence[: brackets.start()]):
            return f" like {examples[1]}"
        if opens(r"(?:except|unless|outside|without|in|only|if|when|other than)\b", inside):
            return f" {inside}"
        if opens(rf"(?:not|never) {ARTICLES}(?:{SPAN}|\w+(?:,|/| or |$))", inside):
            return f", {inside};"
        if not opens("not |for example", inside):
            asides.append(inside)
        return ""

    return "; ".join([re.sub(r" \(([^()]+)\)", place, sentence), *asides])


def _exceptions(sentences: list[str]) -> list[str]:
    likely = [each for each in sentences if has(_EXCEPTION.removeprefix("^"), each)]
    return [clause for each in likely for clause in _clauses(each) if _is_exception(clause)]


def _is_exception(clause: str) -> bool:
    is_own_rule = opens(rf"{FILLER}(?:{NEVER}|no) ", clause)
    return bool(has(_EXCEPTION, clause)) and not is_own_rule


def _as_limit(exceptions: list[str]) -> str | None:
    """The exceptions as words to put after a prohibition. None if no hook could check them."""
    if not exceptions:
        return ""
    if all(opens("ask ", each) for each in exceptions):
        return " unless asked"
    return " outside tests" if all(has(r"\btest", each) for each in exceptions) else None


def _forbidden_deeds(clause: str, earlier: list[str]) -> str:
    """What a clause forbids, as the words that would follow "never"."""
    # "`gen/` must not be edited", or "It must not be edited"
    done = r"(?:be )?(?:hand-|manually )?(used|run|edited|modified|changed|touched)\b"
    if passive := fits(rf"(.+? )??{NEVER} {done}(.*)", clause):
        verb = {"used": "use", "run": "run"}.get(passive[2].lower(), "edit")
        is_named = passive[1] and not fits(rf"{PRONOUN}(?: {PLACE})? ", passive[1])
        if subject := _subject([passive[1].strip()] if is_named else earlier):
            return f"{verb} {subject}{passive[3]}"
        if not passive[1] and passive[2] != "run":
            return ""
    # "Never run `x`", "No `x`", or "Do not edit it"
    if stated := fits(rf"(?:{NEVER}|no),? (?:ever,? )?(.+)", clause):
        pronoun = rf"({EDIT}|{USE}|{RUN})(?: (?:it|them|this|these)(?: {PLACE})?)?"
        if referring := fits(rf"{pronoun}((?: (?:by hand|manually|directly))?)", stated[1]):
            subject = _subject(earlier)
            return f"{referring[1]} {subject}{referring[2]}" if subject else ""
        return stated[1]
    # "Ask before running `x`", or "Only commit when asked"
    asking = r"(?:ask|confirm|get \w+)(?: first| with| the| user| for| approval| permission)*"
    if asked := fits(rf"{asking} before (.+)", clause):
        return f"{asked[1]} unless asked"
    if asked := fits(r"only (commit|push) (?:when|if|after) (.*)", clause):
        return f"{asked[1]} unless {asked[2]}"
    # "`x` is forbidden"
    banned = r"(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not allowed|not permitted)"
    passive = fits(rf"(.+?) {banned}(.*)", clause)
    return passive[1] + passive[2] if passive else ""


def _subject(clauses: list[str]) -> str:
    """What "it" is after clauses such as "`gen/` is generated", or ""."""
    new_subject = rf"(?!{PRONOUN})(?:\S+ )+(?:is|are) |{FILLER}(?:{VERB}|see) "
    if not clauses or any(opens(new_subject, each) for each in clauses[1:]):
        return ""
    # Whatever is said to be generated is a file.
    things = r"\w+(?: \w+)?" if has(r" (?:is|are) \S* ?generated", clauses[0]) else FILES
    opening = rf"(?:all )?{ARTICLES}(?:{things} (?:in|under|like|matching) (?:the )?)?"
    predicate = r"(?::| (?:is|are) (?!in |for ).*)?"
    named = fits(rf"{opening}({SPANS}|\S+/\S+){NOUNS}{predicate}", clauses[0])
    return named[1] if named else ""


def _implied_opening(label: str) -> str:
    """The words that a label puts before each of its items: "never", "never edit" or "ask"."""
    # "Never use `npm`:" is a whole rule, and its items are likely the way forward.
    if has(SPAN, label):
        return ""
    label = re.sub(r"^[\W\d]+|\W+$", "", label.lower())
    label = re.sub(r"^(?:(?:what|things|you|agents?|\w+ly|important|critical)\W+)+", "", label)
    if fits(r"(?:always )?ask (?:first|before)|requires? (?:approval|permission)", label):
        return "ask"
    # "Forbidden git operations"
    nouns = "commands?|operations|actions|patterns|practices|files|apis|imports|tools|libraries"
    things = rf"(?: (?:do|these|this|the|following|any|of|git|{nouns}))*"
    if found := fits(rf"(?:{NEVER}|{BAD}|anti-?patterns)(?: ({VERB}))?{things}", label):
        return f"never {found[1] or ''}".strip()
    # "Never run destructive git commands, such as"
    kind = r"(?:[\w-]+ ){0,3}(?:commands|operations|files),? (?:such as|like|including)"
    # "Build output (do not edit)"
    outputs = rf"(?:[\w-]+ ){{0,2}}(?:{PLACE}|artifacts|output|code)\W+(?:to )?{NEVER} ({EDIT})"
    found = fits(rf"{NEVER} ({VERB}) {kind}", label) or fits(outputs, label)
    return f"never {found[1]}" if found else ""


def _names_something(sentence: str) -> bool:
    """A rule that names nothing concrete is advice, which no hook could check."""
    like_code = rf"{SPAN}|\w[./]\w\w|\(\)|[a-z][A-Z]\w|[A-Z]\d"
    if re.search(like_code, sentence) or has(r"\b(?:commit|push|branch|import|emoji)", sentence):
        return True
    return any(map(phrases.is_well_known, re.findall(r"[\w-]+", sentence.lower())))


def _merged(found: list[Fields]) -> list[Fields]:
    """One rule for all the fields that have the same conditions."""
    groups: dict[str, Fields] = {}
    for fields in found:
        conditions = repr([fields.get(name) for name in ("affects", "unless", "before")])
        group = groups.setdefault(conditions, {})
        for name, values in fields.items():
            group[name] = list(dict.fromkeys([*group.get(name, ()), *values]))
        if commands := group.get("forbid command"):
            covered = tuple(f"{each} " for each in commands)
            group["forbid command"] = [each for each in commands if not each.startswith(covered)]
    return list(groups.values())
