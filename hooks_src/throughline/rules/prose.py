"""The grammar of a plain rule, from a rulebook's passage to the fields that enforce it.

A clause becomes a rule only if the grammar accounts for all of it. "Never use `x` in the parser"
has words left over, which may limit it, so it is listed for the agent instead.

The parts, in the order in which a passage meets them and in which they stand here:

    Reading         gives each passage to a parser, and drops what the rest of the rulebook limits
    _Parser         cuts it into sentences and clauses, and minds their conditions and exceptions
    _Steps          reads a clause such as "Run `make lint` before committing"
    _Prohibitions   reads "Never edit `dist/` by hand": a verb, things, and then limits
    _Choices        reads "Use `pnpm`, not `npm`", by restating it as a prohibition
    _Context        is what those three share: the passage's code spans, and its `Drafter`

Each part's words are listed above it. A reader returns no fields for a clause that is not its own.
"""

from __future__ import annotations

import re

from ..base import Refusal
from ..base.text import clip, one_line
from . import phrases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .phrases import Fields, Limits
    from .rulebooks import Passage, Rulebook

MAX_RULES = 500
#: A longer passage is an essay, and patterns would be slow on it.
_LONGEST_PASSAGE = 2000
_LONGEST_TITLE = 200
_MOST_CLAUSES = 12
#: How many of the following sentences, and of the nested items, may hold a rule's exception.
_NEARBY = 5


def _is(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)


def _opens(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text, re.IGNORECASE)


def _has(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _split(pattern: str, text: str, most: int = 0) -> list[str]:
    return re.split(pattern, text, maxsplit=most, flags=re.IGNORECASE)


def _sub(pattern: str, replacement: str, text: str) -> str:
    return re.sub(pattern, replacement, text, flags=re.IGNORECASE)


# Words that every part uses

# Each code span is replaced by one private-use character, so that no pattern looks inside it.
_FIRST_MARK = 0xE000
_SPAN = "[\ue000-\uf8ff]"
_AND = r"(?:,? (?:and/or|and|or|nor|then|&|\+) |, | ?/ ?)"
_SPANS = rf"{_SPAN}(?:{_AND}{_SPAN})*"

_FILLER = (
    r"(?:(?:and|but|so|also|then|please|always|you|we|agents?|important|critical|just|only"
    r"|remember to|make sure to|be sure to|strictly|absolutely|instead(?! of)),? )*"
)
_NEVER = (
    r"(?:(?:must|should|shall|may|do) (?:not|never)|don't|mustn't|shouldn't|never|avoid"
    r"|refrain from|under no circumstances(?: should you)?|(?:are not allowed|it is forbidden) to)"
)
#: What a list of prohibitions is called.
_BAD = r"(?:never|don'?ts?|do not|avoid|forbidden|prohibited|banned|not to do|not allowed)"
_CROSSED_OUT = "[❌🚫⛔✗]"
_CONTRAST = r",? (?:instead of|rather than|and not|not|never) "
_PRONOUN = r"(?:it|they|these|this)\b"
_PLACE = r"(?:files?|folders?|director(?:y|ies)|packages?)"

_USE = (
    r"(?:us(?:e|ing)(?: of)?|call(?:ing)?|import(?:ing)?|add(?:ing)?|introduc(?:e|ing)"
    r"|leave|pass(?:ing)?|write|rely on|reach for|access)"
)
_RUN = r"(?:run(?:ning)?|execut(?:e|ing)|invok(?:e|ing)|start(?:ing)?|launch(?:ing)?)"
_EDIT = (
    r"(?:(?:hand-|manually |directly )?(?:edit|modify|touch|chang|alter|updat|overwrit|replac"
    r"|delet)(?:e|ing)?|write to|make changes (?:to|in))"
)
_VERB = rf"(?:{_USE}|{_RUN}|{_EDIT}|read|commit|stage)"

#: Words before and after a named thing that add nothing to it.
_ARTICLES = (
    r"(?:(?:the|an?|any|bare|raw|plain|direct|new|deprecated|legacy|built-in|standard|native|old"
    r"|vendored|translated|separate|(?:auto-)?generated|typescript|python|\w+'s) )*"
)
_NOUNS = (
    r"(?: (?:(?:command|flag|option|argument|type|statement|call|function|method|macro|keyword"
    r"|annotation|decorator|comment|directive|module|package|block|cast|casting|file|folder|script"
    r"|assertion|operator|attribute|crate|helper|hook|component|element|tag|prop|tool|constructor"
    r"|suppression|chain|loop|expression|usage|operation|import|declaration|object|pattern|field"
    r"|constant)s?"
    r"|library|directory|directories|cli|syntax|api|class|binary))*"
)
_FILES = (
    r"(?:(?:the|any|all|(?:auto-?)?generated|vendored|translated|compiled|buil[dt]|lock) ?){0,4}"
    r"(?:files?|code|docs|anything|output|artifacts|contents?|sources?)"
)


# A whole rulebook

#: Only English is compiled, but the agent can read a rule in any language.
_LOOKS_LIKE_RULE = (
    rf"\b(?:{_NEVER}|{_BAD}|always|must|instead of|rather than|ask|only (?:use|edit)"
    rf"|before (?:\w+ ){{0,2}}(?:commit\w*|push\w*|pr)|after \w+ing|nunca|jamais|niemals|siempre"
    r"|sempre|никогда)\b|(?:^|: )(?:no|prefer) |^use .* not |is (?:read-only|deprecated)"
    r"|禁止|不要|严禁|必须|必ず|ないで|금지"
)
_LOOKS_NEGATIVE = rf"\b(?:{_BAD}|not?|bad|wrong|incorrect|instead|anti-?patterns?)\b|{_CROSSED_OUT}"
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
            if limited is None and _opens(_LIMITS_SECTION, passage.text):
                limited = passage.headings
            self._read(passage, may_compile=limited is None and not book.is_optional)
            if len(self.rules) > MAX_RULES:
                raise Refusal(f"{book.path} is over the limit of {MAX_RULES} rules. Split it.")

    def _read(self, passage: Passage, may_compile: bool) -> None:
        if len(passage.text) > _LONGEST_PASSAGE:
            if _has(_LOOKS_LIKE_RULE, passage.text):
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
    if _has(r"\bexception to\b", passage.text):
        return re.findall(r"`([^`]+)`", passage.text)
    if passage.is_code:
        commands, said = [passage.text.strip("`")], passage.remark
    else:
        commands, said = re.findall(r"(?i)\brun `([^`]+)`", passage.text), passage.text
    around = " ".join([*passage.headings[-1:], *passage.leads[-1:], said])
    return commands if commands and not _has(_LOOKS_NEGATIVE, around) else []


# A passage, sentence by sentence and clause by clause

_CLAUSE_END = (
    rf"; | ?[—–→] ?| --? |(?<=:) "
    rf"|,? (?:and|but) (?={_NEVER}|not\b|prefer |(?:use|run) {_SPAN} for )"
    rf"|, (?={_FILLER}(?:{_NEVER}|not|no|use|prefer|must|should|run|update|call|it|they|we)\b)"
    rf"|, (?=only {_SPAN}$)"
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
        self._context = context = _Context(passage)
        self._steps = _Steps(context)
        self._prohibitions = _Prohibitions(context)
        self._choices = _Choices(context, self._prohibitions, tools)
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
            if at or (not self._leads and _opens(_NEVER, sentence)):
                label = ""
            later = _exceptions(sentences[at + 1 : at + 1 + _NEARBY]) + below
            found = self._sentence(sentence, label, later) if self._take_setting() else []
            self._earlier = _clauses(sentence)
            is_labelled = bool(_implied_opening(label) or self._steps.moment(label))
            title = f"{label.rstrip(':')}: {sentence}" if is_labelled else sentence
            title = clip(self._context.spelled(title, "`"), _LONGEST_TITLE)
            is_order = is_labelled or bool(_has(_LOOKS_LIKE_RULE, sentence))
            looks_like_rule = is_order and not self._passage.is_code and _names_something(sentence)
            yield title, _merged(found), looks_like_rule

    def _only_introduces(self) -> bool:
        """A title such as "Never commit" says what the list under it is, and is no rule."""
        passage, text = self._passage, self._context.text
        if (passage.is_title or passage.below) and _implied_opening(text):
            return True
        return passage.is_title and not _has(rf"{_SPAN}|^{_FILLER}{_NEVER} ", text)

    def _take_setting(self) -> bool:
        """Note what stands before a sentence. False if it is a limit that cannot be checked."""
        self._context.draft.labels = list(self._passage.cells.values())[:1]
        self._context.fronted = ""
        if self._context.draft.is_about(r"^examples?\b"):
            return False
        scenes = [each for each in (*self._headings, *self._earlier[:1]) if _opens(_SCENE, each)]
        return all(map(self._take_opening, (*scenes, *self._leads)))

    def _take_opening(self, words: str) -> bool:
        """Note a label or an opening phrase. False if it is a condition that cannot be checked."""
        words = words.rstrip(":")
        self._context.draft.labels.append(self._context.spelled(words, "`"))
        words = _split(r", |: ", words)[0]
        if not _opens(rf"{_CONDITION}|\w+ing (?:or \w+ )?(?:an?|new|the) ", words):
            return True
        if self._steps.moment(words) or _is(_ALWAYS_SO, self._context.spelled(words)):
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
            if _opens(_CONDITION, clause) and not self._take_opening(clause):
                # A condition with a sequel of its own leaves what came before it standing.
                has_sequel = at + 1 < len(clauses) or _has(r"\b(?:use|run|edit|see)\b", clause)
                return found if has_sequel else []
            spared = _as_limit([*filter(_is_exception, clauses[at + 1 :]), *later])
            if spared is not None:
                refers_back = at == 0 or _opens(_PRONOUN, clauses[0])
                earlier = (self._earlier if refers_back else []) + clauses[:at]
                found += self._clause(clause.rstrip(":"), label, earlier, spared)
            if self._steps.moment(clause):
                label = clause
            elif not is_label or _implied_opening(label):
                label = ""
        return found

    def _clause(self, clause: str, label: str, earlier: list[str], spared: str) -> list[Fields]:
        """`earlier` may say what "it" is, and `spared` is a limit to put after a prohibition."""
        clause = _sub(rf"^{_FILLER}", "", clause)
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
        if not _has(_CONTRAST, item):
            draft, named = self._context.draft, self._context.named(item)
            draft.advised = [each for each in draft.advised if each not in named]
        elif _opens("use ", item) and not verb:
            # A list of what not to do often holds what to do instead as well.
            return self._choices.read(item, spared)
        asking = " unless asked" if opening.startswith("ask") else ""
        deeds = one_line(f"{verb} {item}{asking}{spared}")
        if not verb and _opens(rf"{_ARTICLES}{_SPAN}", item):
            deeds = f"use {deeds}"
        return self._prohibitions.read(deeds, only_sure=not verb)


def _sentences(text: str) -> list[str]:
    ending = rf"(?<!e\.g)(?<!i\.e)(?<!etc)(?<!vs)[.!]+(?: (?=[A-Z]|{_SPAN})(?![^()]*\))|$)"
    return [each for each in re.split(ending, text) if each] or [""]


def _clauses(sentence: str) -> list[str]:
    clauses: list[str] = []
    for clause in _split(_CLAUSE_END, _without_brackets(sentence)):
        clause = clause.strip(" ,;")
        previous = clauses[-1] if clauses else ""
        # "Use X, not Y" is one thought, and so is "Instead of Y, use X".
        is_contrast = _opens(rf"not |never (?!{_VERB}\b)", clause)
        if is_contrast and _is(
            rf"{_FILLER}(?:must |this \w+ )?(?:uses?|run|import) .*|\S*[^:]", previous
        ):
            clauses[-1] += f" {clause}"
        elif _is(rf"instead of {_SPANS}", previous):
            clauses[-1] += f", {clause}"
        elif clause:
            clauses.append(clause)
    return clauses


def _without_brackets(sentence: str) -> str:
    """What is in brackets joins its clause if it limits or lists, and otherwise goes to the end."""
    asides = []

    def place(brackets: re.Match[str]) -> str:
        inside = brackets[1]
        examples = _is(
            rf"(?:(?:e\.g\.|for example|like|such as),? )?({_SPANS})(?:,? etc\.?)?", inside
        )
        if examples and not re.search(_SPAN, sentence[: brackets.start()]):
            return f" like {examples[1]}"
        if _opens(r"(?:except|unless|outside|without|in|only|if|when|other than)\b", inside):
            return f" {inside}"
        if _opens(rf"(?:not|never) {_ARTICLES}(?:{_SPAN}|\w+(?:,|/| or |$))", inside):
            return f", {inside};"
        if not _opens("not |for example", inside):
            asides.append(inside)
        return ""

    return "; ".join([re.sub(r" \(([^()]+)\)", place, sentence), *asides])


def _exceptions(sentences: list[str]) -> list[str]:
    likely = [each for each in sentences if _has(_EXCEPTION.removeprefix("^"), each)]
    return [clause for each in likely for clause in _clauses(each) if _is_exception(clause)]


def _is_exception(clause: str) -> bool:
    is_own_rule = _opens(rf"{_FILLER}(?:{_NEVER}|no) ", clause)
    return bool(_has(_EXCEPTION, clause)) and not is_own_rule


def _as_limit(exceptions: list[str]) -> str | None:
    """The exceptions as words to put after a prohibition. None if no hook could check them."""
    if not exceptions:
        return ""
    if all(_opens("ask ", each) for each in exceptions):
        return " unless asked"
    return " outside tests" if all(_has(r"\btest", each) for each in exceptions) else None


def _forbidden_deeds(clause: str, earlier: list[str]) -> str:
    """What a clause forbids, as the words that would follow "never"."""
    # "`gen/` must not be edited", or "It must not be edited"
    done = r"(?:be )?(?:hand-|manually )?(used|run|edited|modified|changed|touched)\b"
    if passive := _is(rf"(.+? )??{_NEVER} {done}(.*)", clause):
        verb = {"used": "use", "run": "run"}.get(passive[2].lower(), "edit")
        is_named = passive[1] and not _is(rf"{_PRONOUN}(?: {_PLACE})? ", passive[1])
        if subject := _subject([passive[1].strip()] if is_named else earlier):
            return f"{verb} {subject}{passive[3]}"
        if not passive[1] and passive[2] != "run":
            return ""
    # "Never run `x`", "No `x`", or "Do not edit it"
    if stated := _is(rf"(?:{_NEVER}|no),? (?:ever,? )?(.+)", clause):
        pronoun = rf"({_EDIT}|{_USE}|{_RUN})(?: (?:it|them|this|these)(?: {_PLACE})?)?"
        if referring := _is(rf"{pronoun}((?: (?:by hand|manually|directly))?)", stated[1]):
            subject = _subject(earlier)
            return f"{referring[1]} {subject}{referring[2]}" if subject else ""
        return stated[1]
    # "Ask before running `x`", or "Only commit when asked"
    asking = r"(?:ask|confirm|get \w+)(?: first| with| the| user| for| approval| permission)*"
    if asked := _is(rf"{asking} before (.+)", clause):
        return f"{asked[1]} unless asked"
    if asked := _is(r"only (commit|push) (?:when|if|after) (.*)", clause):
        return f"{asked[1]} unless {asked[2]}"
    # "`x` is forbidden"
    banned = r"(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not allowed|not permitted)"
    passive = _is(rf"(.+?) {banned}(.*)", clause)
    return passive[1] + passive[2] if passive else ""


def _subject(clauses: list[str]) -> str:
    """What "it" is after clauses such as "`gen/` is generated", or ""."""
    new_subject = rf"(?!{_PRONOUN})(?:\S+ )+(?:is|are) |{_FILLER}(?:{_VERB}|see) "
    if not clauses or any(_opens(new_subject, each) for each in clauses[1:]):
        return ""
    # Whatever is said to be generated is a file.
    things = r"\w+(?: \w+)?" if _has(r" (?:is|are) \S* ?generated", clauses[0]) else _FILES
    opening = rf"(?:all )?{_ARTICLES}(?:{things} (?:in|under|like|matching) (?:the )?)?"
    predicate = r"(?::| (?:is|are) (?!in |for ).*)?"
    named = _is(rf"{opening}({_SPANS}|\S+/\S+){_NOUNS}{predicate}", clauses[0])
    return named[1] if named else ""


def _implied_opening(label: str) -> str:
    """The words that a label puts before each of its items: "never", "never edit" or "ask"."""
    # "Never use `npm`:" is a whole rule, and its items are likely the way forward.
    if _has(_SPAN, label):
        return ""
    label = re.sub(r"^[\W\d]+|\W+$", "", label.lower())
    label = re.sub(r"^(?:(?:what|things|you|agents?|\w+ly|important|critical)\W+)+", "", label)
    if _is(r"(?:always )?ask (?:first|before)|requires? (?:approval|permission)", label):
        return "ask"
    # "Forbidden git operations"
    nouns = "commands?|operations|actions|patterns|practices|files|apis|imports|tools|libraries"
    things = rf"(?: (?:do|these|this|the|following|any|of|git|{nouns}))*"
    if found := _is(rf"(?:{_NEVER}|{_BAD}|anti-?patterns)(?: ({_VERB}))?{things}", label):
        return f"never {found[1] or ''}".strip()
    # "Never run destructive git commands, such as"
    kind = r"(?:[\w-]+ ){0,3}(?:commands|operations|files),? (?:such as|like|including)"
    # "Build output (do not edit)"
    outputs = rf"(?:[\w-]+ ){{0,2}}(?:{_PLACE}|artifacts|output|code)\W+(?:to )?{_NEVER} ({_EDIT})"
    found = _is(rf"{_NEVER} ({_VERB}) {kind}", label) or _is(outputs, label)
    return f"never {found[1]}" if found else ""


def _names_something(sentence: str) -> bool:
    """A rule that names nothing concrete is advice, which no hook could check."""
    like_code = rf"{_SPAN}|\w[./]\w\w|\(\)|[a-z][A-Z]\w|[A-Z]\d"
    if re.search(like_code, sentence) or _has(r"\b(?:commit|push|branch|import|emoji)", sentence):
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


# What is required

_MOMENTS = {
    "commit": r"commit(?:s|ting)?",
    "push": r"push(?:es|ing)?|(?:opening |creating |submitting )?(?:an? )?(?:prs?|pull requests?)"
    r"|submitting",
    "done": r"finish(?:ing)?(?: a task)?|hand(?:ing)?[- ]?off|completing(?: a| any| the)?(?: task)?"
    r"|(?:consider|declar|mark|call|claim|report)ing [\w ]{0,20}(?:done|complete|finished)",
}
_AFTER_WORK = (
    r"after (?:making |finishing )?(?:(?:any|all|every|each|your) )?(?:code )?(?:changes?|edits?"
    r"|modifications?)|when (?:you(?:'re| are) )?(?:done|finished)"
)
_ON_CHANGE = r"(?:after|when|whenever|if) (?:you )?(?:chang|edit|modify|updat|touch)(?:e|ing)? "
_LANGUAGE = "|".join(phrases.LANGUAGES)
_CHECKS = r"lint|test|check|fmt|format|build|verify|validate|clippy|vet|mypy|ruff|tsc|pre-commit"
#: Commands that never end, that ask questions, or that are not for every change.
_NO_STEP = (
    r"^(?:git|cd|gh) |watch|[ :](?:dev|serve|start|changeset|publish|deploy)$(?<!build:dev)"
    r"|pre-commit install"
)


class _Steps:
    def __init__(self, context: _Context) -> None:
        self._context = context

    def read(self, clause: str, label: str = "") -> list[Fields]:
        """What must be done at some moment, which the clause or its label names."""
        purpose = r"(?:to|and) (?:verify|ensure|check|catch|fix|make sure)\b(?:(?! before ).)*"
        clause = _sub(rf",? {purpose}", "", clause)
        doing, *when = _split(r" (?=(?:before|prior to|after|when|whenever|if) )", clause, 1)
        moment = self.moment(when[0] if when else label)
        if not moment or self._context.fronted:
            return []
        step, changed = moment
        # "When you change `a`, update `b`"
        also = _is(rf"(?:must )?(?:also )?update ({_SPAN})(?: too| as well)?", doing)
        if also and step == "done" and changed and self._context.paths(also[1]):
            return [self._context.draft.also_change(changed, self._context.paths(also[1]))]
        commands = self._commands(doing)
        # A list under "Before committing" holds other things than checks too.
        if not commands or not (when or changed or _has(_CHECKS, "".join(commands))):
            return []
        return self._context.draft.require(commands, step, changed)

    def moment(self, words: str) -> tuple[str, list[str]] | None:
        """The step that words such as "before committing" name, and the files that they name."""
        if not _has(r"\b(?:before|prior|after|when|whenever|if)\b", words):
            return None
        words = _sub(
            rf",? {_FILLER}(?:must )?(?:run|ensure|verify)\b[\w ]*$", "", words.rstrip(":")
        )
        words = _sub(rf"^{_FILLER}run (?:these|the following)(?: \w+)? ", "", words)
        if changed := _is(rf"{_ON_CHANGE}(?:{_FILES} (?:in|under) )?({_SPANS}){_NOUNS}", words):
            paths = self._context.paths(changed[1])
            return ("done", paths) if paths else None
        if _is(_AFTER_WORK, words):
            return "done", []
        before = r"(?:before|prior to) (?:(?:every|each|any|you|an?|making|creating) )*"
        later_step = rf"(?:{_AND}(?:push\w*|opening a pr))?"
        what = rf"(?: any| your| all)?(?: ({_LANGUAGE}))?(?: code)?(?: changes?| work)?"
        for step, names in _MOMENTS.items():
            if found := _is(rf"{before}(?:{names}){later_step}{what}", words):
                return step, phrases.LANGUAGES.get((found[1] or "").lower(), [])
        return None

    def _commands(self, doing: str) -> list[str]:
        """The commands that must all pass. None if there is a choice, or a blank to fill in."""
        verb = r"(?:(?:must |should )?(?:run|execute|ensure|make sure|\w+(?: \w+)? with) )?"
        passing = r"(?: (?:must |should )?(?:pass(?:es)?|succeeds?|be run))?(?: locally)?"
        listed = _is(rf"{verb}({_SPANS}){passing}", doing)
        if not listed or _has(" or |/", listed[1]) or self._has_proviso():
            return []
        named = [part for name in self._context.named(listed[1]) for part in name.split(" && ")]
        is_exact = all(phrases.command(name, bool(_has(_RUN, doing))) == name for name in named)
        return named if is_exact and not any(_has(_NO_STEP, name) for name in named) else []

    def _has_proviso(self) -> bool:
        """Whether a listed step is said to be for some cases only."""
        passage = self._context.passage
        remarks = re.findall(r"\(.*?\)|[—–].*| - .*", self._context.text)
        remarks += [*passage.cells.values(), passage.remark]
        return bool(_has(r"^\W*or\b|\b(?:if|when|only|optional\w*|for)\b", " ".join(remarks)))


# What is forbidden

_ANOTHER_DEED = (
    rf"(?:,? (?:or|nor|and)|,) (?=(?:{_VERB}|push|pull|force|amend|rebase|open|merge|skip"
    r"|deploy|publish|tag|squash|create)\b)"
)
_BRANCH = rf"(?:the )?(?:main|master|develop|dev|trunk|production|{_SPAN})(?: branch(?:es)?)?"
#: What is done with a tool that does nothing else is a use of that tool.
_DONE_WITH = (
    r"(?:(?:install|add|manage) (?:packages|dependencies)|(?:suppress|silence) [\w -]+?"
    r"|run (?:the )?tests|stage(?: files| changes)?) (?:with|using|via) "
)
#: Other ways to put a deed, each with the way that `_Prohibitions` reads.
_REWORDINGS = {
    r" (manually|directly|by hand) (like .*)": r" \2 \1",
    rf"\b{_FILES} (?:in|inside|under|like|of|matching) (?=(?:the |any )?{_SPAN})": "",
    rf"^{_DONE_WITH}": "use ",
    r"^(?:try|attempt) to |^create(?:,| or) ": "",
    r"^(manually|directly|ever) (.*)": r"\2 \1",
    r"\bwrite to ": "edit ",
    r"\bimport from ": "import ",
}
#: The first word that is no longer part of the thing named.
_TAIL_START = (
    r"(?:,? )(?=(?:in|inside|within|under|outside|except|for|to|on|onto|at|with|without|from|via"
    r"|by|as|when|whenever|while|where|if|unless|until|before|after|between|during|that|which"
    r"|because|since|so|against|directly|manually|yourself|here|anywhere|ever|instead"
    r"|everywhere|automatically|other than|left in|just|only|alone|locally|proactively|allowed"
    r"|autonomously)\b)"
)
_PACKAGES = (
    r"(?:for|to|as) (?:(?:all|the|a|python|node|js|project|manag\w+|install\w*|add|and) )*"
    r"(?:packages?|dependenc\w+|deps|everything)"
    r"(?: (?:manage\w+|install\w*|and|running|scripts?|operations|commands))*"
)
#: Words after the thing named that limit nothing.
_NO_LIMIT = "|".join(
    [
        # They stress the rule,
        r"directly|manually|by hand|yourself|here|anywhere|everywhere|ever|instead|etc\.?|allowed",
        r"at (?:all costs|all|any time)|for any(?:thing| reason)|under any circumstances?",
        r"in any (?:form|case|situation|context)",
        # or say where and when it would hold anyway,
        r"in (?:this|the|all|both) (?:(?:mono)?repo\w*|project|codebase|workspace)s?",
        r"(?:left in|in|for|to) (?:(?:the|a|new|your|any|all|committed|source) )*(?:code|files?)",
        r"(?:in|for) (?:(?:all|any|shell|bash|repo|project) )*commands",
        r"(?:when|while) (?:committing|pushing|staging)(?: or pushing)?",
        # or give its reason,
        r"(?:because|since|as (?:it|they|this)|which|so that|in favou?r of) .*",
        r"to (?:avoid|prevent|keep|ensure|improve|maintain|bypass|skip|silence|suppress) .*",
        r"for (?:\w+ reasons|security|performance|safety|better .*|consistency|readability)",
        r"for (?:clarity|portability|type safety)",
        # or name the only purpose that the thing has.
        _PACKAGES,
        r"for (?:(?:all|debug|file|filesystem) )*(?:logging|logs|debugging|output|paths?|imports"
        r"|diagnostics|dates?|http(?: requests| calls)?)(?: operations| handling| manipulation"
        r"| purposes)?",
    ]
)
#: What a command is run for in any case, and where from.
_COMMAND_PURPOSE = (
    r"(?:to (?:run|execute)|for(?: running)?) (?:the |all |any )?(?:tests|scripts|commands|builds)"
    r"|(?:to|for) (?:test|build|lint|formatt?|search|install|type[- ]?check)(?:ing|es)?"
    r"(?: (?:the )?(?:code|project|files))?|during development|(?:in|during) agent sessions"
)
_UNASKED = (
    r"(?:unless|without|until)\b.*\b(?:ask\w*|request\w*|told|instruct\w*|permission|approv\w*"
    r"|confirm\w*|consent|tells?|says|authori[sz]\w*)\b.*|automatically|proactively|autonomously"
    r"|on your own"
)
_INSIDE = r"(?:in|inside|within|under)"
_OUTSIDE = rf"(?:outside(?: of)?|except(?: for)?(?: {_INSIDE})?|other than)"
_TESTS = r"(?:the |unit )?tests?(?: files| code)?"
_PRODUCT = (
    r"(?:(?:production|prod|library|lib|non-test|application|app|runtime)(?: or | and )?){1,3}"
    r"(?: code)?(?: paths)?"
)
_PLACES = rf"(?:the )?({_SPANS}){_NOUNS}"


class _Prohibitions:
    def __init__(self, context: _Context) -> None:
        self._context, self._draft = context, context.draft

    def read(self, deeds: str, only_sure: bool = False) -> list[Fields]:
        """`deeds` is what follows "never".

        With `only_sure`, the things are examples or bare items, and not just any word counts.
        """
        if found := self._message(deeds) or self.branch(deeds) or self._skipped_step(deeds):
            return found
        # Of several deeds, only the last can have a branch: "edit `dist/`, or push to main".
        *others, last = _split(_ANOTHER_DEED, deeds)
        if found := self.branch(last):
            whole = [each for each in others if _has(_SPAN, each)]
            return [fields for each in whole for fields in self.read(each, only_sure)] + found
        return self._named_deeds(deeds, only_sure)

    def _message(self, deeds: str) -> list[Fields]:
        """Deeds such as "add a co-author"."""
        if _has(r"\b(?:unless|without|if|when|except|remove|strip|omit|forget)\b", deeds):
            return []
        topic = " commit" if self._draft.is_about("commit") and len(deeds.split()) < 4 else ""
        pattern = phrases.forbidden_in_message(self._context.spelled(deeds) + topic)
        return [{"forbid message": [pattern]}] if pattern else []

    def _skipped_step(self, deeds: str) -> list[Fields]:
        """Deeds such as "commit without running `x`", which ask for a step."""
        if skipped := _is(rf"(commit|push)(?: \w+)? without (?:first )?running ({_SPANS})", deeds):
            return _Steps(self._context).read(f"run {skipped[2]} before {skipped[1]}")
        if skipped := _is(rf"(?:skip|forget to run) ({_SPANS} before .*)", deeds):
            return _Steps(self._context).read(f"run {skipped[1]}")
        return []

    def branch(self, deeds: str) -> list[Fields]:
        """Deeds such as "commit to main" and "force-push to main"."""
        pushed = _opens(rf"(?:use |run )?({_SPAN}) (?:on|to|against) ", deeds)
        if pushed and self._context.spelled(pushed[1]) in ("git push --force", "git push -f"):
            deeds = f"force push to {deeds[pushed.end() :]}"
        verb = r"(?:commit|push|merge|work)(?:t?ing|s|es)?"
        verbs = rf"(?:make )?(?:direct(?:ly)? )?{verb}(?:{_AND}{verb})*(?: changes| code)?"
        where = rf"(?: directly| straight)? (?:to|on|into|onto) ({_BRANCH}(?:{_AND}{_BRANCH})*)"
        named = _is(rf"({verbs}|force[- ]?push\w*){where}(?:,? (?:{_NO_LIMIT})){{0,2}}", deeds)
        if not named or self._context.fronted or _is(r"merg\w+", named[1]):
            return []
        names = self._context.named(named[2])
        names += re.findall(r"main|master|dev\w*|trunk|production", named[2])
        if not all(re.fullmatch(r"[\w/-]+", name) for name in names) or "origin" in names:
            return []
        if _opens("force", named[1]):
            return self._draft.commands([f"git push --force {name}" for name in names])
        return [] if self._context.passage.book.folder else [{"protect branch": names}]

    def _named_deeds(self, deeds: str, only_sure: bool) -> list[Fields]:
        """Deeds such as "read or edit `a`, or run `b`, outside tests"."""
        for wording, plainer in _REWORDINGS.items():
            deeds = _sub(wording, plainer, deeds)
        # "Use functions that panic like `x()`" names `x()`.
        kind = r"(?:[\w-]+,? ){1,4}"
        if examples := _is(rf"((?:{_USE}|{_RUN}) ){kind}(?:like|such as) (.*)", deeds):
            deeds, only_sure = examples[1] + examples[2], True
        head, *tail = _split(_TAIL_START, deeds, 1)
        limits = self.limits("".join(tail) + self._context.fronted)
        if not limits:
            return []
        found = []
        # In "never read or edit `x`", both verbs have the one object.
        waiting: list[str] = []
        listed = _split(_ANOTHER_DEED, head)
        for deed in listed:
            if commands := phrases.action(deed.partition(" like ")[0]):
                if not limits.command and not _shares_object(deed, listed[-1]):
                    found += self._draft.commands(commands, limits)
            elif parts := _is(rf"({_VERB}) (.+)", deed):
                for verb in (*waiting, parts[1]):
                    found += self._things(verb, parts[2], limits, only_sure)
            elif not _is(_VERB, deed):
                found += self._things("use", deed, limits, only_sure)
            waiting = [*waiting, deed] if _is(rf"{_EDIT}|read|{_USE}", deed) else []
        return found

    def limits(self, words: str) -> Limits | None:
        """None if any of the words are not understood."""
        limits = phrases.Limits()
        while words := words.strip(", "):
            found = self._take_limit(words, limits)
            if not found:
                return None
            words = words[found.end() :]
        return limits

    def _take_limit(self, words: str, limits: Limits) -> re.Match[str] | None:
        """Add to `limits` the one with which the words open."""

        def opens(phrase: str) -> re.Match[str] | None:
            return _opens(rf"(?:{phrase})(?: |,|$)", words)

        paths, spelled = self._context.paths, self._context.spelled
        if found := opens(_NO_LIMIT):
            pass
        elif found := opens(_COMMAND_PURPOSE):
            limits.is_for_commands = True
        elif found := opens(_UNASKED):
            limits.asks = True
        elif found := opens(rf"{_INSIDE} {_TESTS}"):
            limits.inside = phrases.TESTS
        elif found := opens(rf"{_OUTSIDE} {_TESTS}"):
            limits.outside += phrases.TESTS
        elif found := opens(rf"{_INSIDE} {_PRODUCT}"):
            limits.outside += phrases.ASIDES
        elif found := opens(rf"(?:in|for) ({_LANGUAGE})(?: code| files| projects)?"):
            limits.language = phrases.LANGUAGES[found[1].lower()]
        elif (found := opens(rf"{_INSIDE} {_PLACES}")) and paths(found[1]):
            limits.inside = paths(found[1])
        elif (found := opens(rf"{_OUTSIDE} {_PLACES}")) and paths(found[1]):
            limits.outside += paths(found[1])
        elif found := opens(rf"without (?:the )?({_SPAN}){_NOUNS}"):
            limits.unless = spelled(found[1])
        elif found := opens(rf"(?:with|to|on|for) ({_SPAN}){_NOUNS}|with (\w+)$"):
            limits.command = spelled(found[1] or found[2])
            if not (limits.command.startswith("-") or phrases.command(limits.command)):
                return None
        return found

    def _things(self, verb: str, listed: str, limits: Limits, only_sure: bool) -> list[Fields]:
        """Each thing that one verb forbids, as a file, a command, an option or code."""
        names = self._context.items(listed)
        is_run = bool(_is(_RUN, verb))
        commits_files = _is("commit", verb) and self._context.paths(listed)
        if commits_files or _is(rf"{_EDIT}|read|stage", verb):
            return self._draft.files(verb.lower(), names, limits)
        if _is("use|add", verb) and _is(rf"{_ARTICLES}{_SPAN} files?", listed) and not only_sure:
            # A kind of file that is not to be used has no old ones that need editing.
            is_one_name = not _has(r"[*/]|^\.env", "".join(names)) and not _has(r"\bnew\b", listed)
            return self._draft.files("edit", names, limits) if is_one_name else []
        if _is("use", verb) and (commands := phrases.action(listed)):
            return self._draft.commands(commands, limits)
        # "Never add `jest`" is about a dependency, and not about running it.
        may_run = is_run or _is(r"us\w+(?: of)?|call\w*", verb)
        owner = limits.command or "".join(self._draft.advised[:1])
        found = []
        for name in ["python"] if is_run and _is("python", listed) else names:
            command = phrases.command(name, is_run)
            if name.startswith("-"):
                found += self._draft.commands(phrases.option(name, owner), limits)
            elif not command and not is_run:
                found += self._draft.code(name, limits, only_sure)
            elif command and may_run and limits.command.startswith("-"):
                found += self._draft.commands([f"{command} {limits.command}"], limits)
            elif command and may_run and not limits.command:
                found += self._draft.commands([command], limits)
                # In "`git pull --rebase` or `-r`", the option is this command's.
                owner = command if " -" in command else owner
        return found


def _shares_object(deed: str, last: str) -> bool:
    """Whether the last of some deeds has this one's object too: "commit or push secrets"."""
    is_bare = _is(r"(?:force |git )?[\w-]+", deed)
    is_whole = " " not in last or phrases.action(last) or _opens(rf"(?:{_RUN}|use) ", last)
    return bool(is_bare and not is_whole)


# What is chosen

_USING = (
    r"(?:this|the) (?:project|repo\w*) uses|run \w+ (?:with|via)|call|use|run"
    r"|import(?:(?: \w+)? from)?"
)
#: Where a command is run from does not limit what it replaces.
_RUN_FROM = r" from (?:the )?(?:\w+ )?(?:root|directory|directories)\b"


class _Choices:
    def __init__(self, context: _Context, prohibitions: _Prohibitions, tools: set[str]) -> None:
        self._context, self._draft = context, context.draft
        self._prohibitions, self._tools = prohibitions, tools

    def read(self, clause: str, spared: str) -> list[Fields]:
        """One thing instead of another, and the choices that rule something out by themselves."""
        if found := self._convention(clause):
            return found
        clause = _sub(rf"^(?:must |should )?(?:{_USING}) ", "use ", clause)
        if turned := _is(rf"instead of ({_SPANS}),? (?:use )?(.*)", clause):
            clause = f"use {turned[2]} instead of {turned[1]}"
        # "Work on a branch, never commit to main"
        if branch := _is(rf"(?:work|use|create) .*branch\w*{_CONTRAST}(.*)", clause):
            return self._prohibitions.branch(branch[1])
        # "Use `a` instead of `b`"
        if pair := _is(rf"use (.+?){_CONTRAST}(.+)", clause):
            return self._replaced(pair[1], pair[2] + spared)
        # "pnpm, not npm"
        if (pair := _is(rf"(\S+){_CONTRAST}(.+)", clause)) and self._context.items(pair[1]):
            self._draft.advised += self._context.items(pair[1])
            only_sure = not _has(rf"^{_SPAN} instead of", clause)
            return self._prohibitions.read(f"use {pair[2]}{spared}", only_sure)
        return self._needed_option(clause) or self._sole_tool(clause)

    def _replaced(self, chosen: str, rejected: str) -> list[Fields]:
        chosen = _sub(rf" from {_SPAN}| like {_SPANS}|{_RUN_FROM}", "", chosen)
        head, *purpose = _split(_TAIL_START, chosen, 1)
        word = rf"(?:{_SPAN}|[\w@.'-]+)"
        if not _is(rf"{word}(?:(?:,? |/){word}){{0,5}}", head):
            return []
        self._draft.advised += self._context.items(head)
        rejected = _sub(rf"^(?:{_USE}|{_RUN}|(?:directly )?from) ", "", rejected)
        # What limits the choice limits the prohibition too.
        return self._prohibitions.read(one_line(f"use {rejected} {''.join(purpose)}"))

    def _needed_option(self, clause: str) -> list[Fields]:
        """As in "Always pass `--locked` to `cargo build`"."""
        option = rf"(?:pass|use|add|include) (?:the )?({_SPAN}){_NOUNS}"
        needed = _is(rf"{option} (?:with|to|for|when running) ({_SPAN}){_NOUNS}", clause)
        if not needed or not _has("always", self._context.text):
            return []
        return self._prohibitions.read(f"run {needed[2]} without {needed[1]}")

    def _sole_tool(self, clause: str) -> list[Fields]:
        """To use pnpm is not to use another package manager."""
        # "pnpm only", and "Package manager: pnpm"
        is_named_manager = _has("package manager$", "".join(self._draft.labels[-1:]))
        clause = _sub(r"^(\S+)$" if is_named_manager else r"^(\S+) only$", r"use \1", clause)
        named = _is(r"use(?: only)? (\S+)(?: exclusively| only)?(.*)", clause)
        if not named or self._context.fronted or not self._context.items(named[1]):
            return []
        tool, rest = self._context.items(named[1])[0], named[2]
        is_firm = _has(r"\b(?:always|only|must|exclusively|all)\b", self._context.text)
        runner = next((each for each in phrases.RUNNERS if f"{tool} ".startswith(f"{each} ")), "")
        others = []
        if runner and tool != runner and is_firm and not rest:
            # "Always use `uv run pytest`" rules out a bare `pytest`.
            others = [phrases.command(tool.removeprefix(runner).split()[0], is_run=True)]
        elif runner == tool and _is(r" (?:for|to run) (?:all |any )?python(?: \w+)?", rest):
            others = ["python"]
        elif limits := self._prohibitions.limits(rest):
            # "Use bun to run tests" leaves open what installs, and "Use pip:" opens a recipe.
            if is_firm or not (limits.is_for_commands or self._context.text.endswith(":")):
                for_scripts = not _has(_PACKAGES, rest) or bool(_has("script|everything", rest))
                rivals = phrases.rivals(tool, for_scripts)
                # The rulebook may choose another for one part of the project.
                others = [each for each in rivals if each.split()[0] not in self._tools]
        if not any(others):
            return []
        self._draft.advised.append(tool)
        return self._draft.commands(others)

    def _convention(self, clause: str) -> list[Fields]:
        """As in "Use Conventional Commits"."""
        pattern = phrases.required_in_message(clause.partition(" like ")[0])
        if not pattern or self._context.fronted or self._context.passage.book.folder:
            return []
        is_about_commits = self._draft.is_about("commit") or _has(r"\bcommit ", clause)
        is_about_titles = self._draft.is_about(r"(?:prs?|pull requests?|titles?)\b")
        return [] if is_about_titles and not is_about_commits else [{"require message": [pattern]}]


# What the readers share

#: The words before a thing that a passage advises.
_ADVICE = (
    r"(?<!not )(?<!n't )(?<!ever )(?<!or )(?<!directly )(?<!manually )(?<!allowed to )"
    r"(?<!forbidden to )\b(?:use|run|prefer|only edit|generated (?:by|with|via))(?: only)?"
)
_LINK = r"\[([^\[\]]*)\]\([^()]*\)"
_EMPHASIS = r"(?<![/*])\*{1,3}(?![/*]|\.\w)|(?<!\w)_{1,2}|_{1,2}(?!\w)"
_EMOJI = "[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
_STRAIGHT_QUOTES = str.maketrans("’“”", '\'""')


class _Context:
    """A passage as plain words with a mark for each code span, and what makes its fields."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self._spans: list[str] = []
        self.text = self.masked(_as_sentence(passage))
        advised = re.findall(rf"(?i){_ADVICE} ({_SPANS})", self.text)
        self.draft = phrases.Drafter(passage, self.named("".join(advised)))
        #: Words such as "in tests" that came before the clause being read, and limit it.
        self.fronted = ""

    def masked(self, text: str) -> str:
        def mark(span: re.Match[str]) -> str:
            self._spans.append(span[span.lastindex or 0].strip())
            return chr(_FIRST_MARK + len(self._spans) - 1)

        text = re.sub(_SPAN, "", text).translate(_STRAIGHT_QUOTES)
        text = re.sub(r"``(.+?)``|`([^`]+)`", mark, text).replace("\\", "")
        # Quotation marks do for backticks where what they hold is plainly code.
        quoted = r'[^"\ue000-\uf8ff]*'
        text = re.sub(rf'"({quoted}(?:\w\(\)|\w\.\w| --?\w){quoted})"', mark, text)
        # "Bare except" has no exception, and the dot of `git add .` is no full stop.
        text = re.sub(r"(?<=\bbare )except\b|\bgit \w+(?: -\S+)* \.(?!\w)", mark, text)
        text = re.sub(_EMPHASIS, "", re.sub(_LINK, r"\1", re.sub("<!--.*?-->", "", text)))
        text = _sub(rf"^{_CROSSED_OUT}\ufe0f? ?(?!\W*(?:{_BAD}|no)\b)", "Never: ", text)
        return one_line(re.sub(_EMOJI, " ", text))

    def named(self, text: str) -> list[str]:
        """What the marks in `text` stand for."""
        return [self._spans[ord(mark) - _FIRST_MARK] for mark in re.findall(_SPAN, text)]

    def spelled(self, text: str, quote: str = "") -> str:
        return re.sub(_SPAN, lambda mark: quote + self.named(mark[0])[0] + quote, text)

    def paths(self, text: str) -> list[str]:
        """The paths that are named; none unless all that is named is one."""
        paths = [phrases.path(name) for name in self.named(text)]
        return paths if all(paths) else []

    def items(self, listed: str) -> list[str]:
        """The things in a list that are named exactly. Those that are only described drop out."""
        names = []
        listed = re.sub(rf"(?<={_SPAN}) ?/ ?| / ", ", ", listed)
        for item in _split(r",? (?:and/or|and|or|nor) |, ", listed):
            if _is(rf"{_ARTICLES}{_SPAN} (?:directory|folder)", item):
                names.append(self.named(item)[0].rstrip("/") + "/")
            elif _is(rf"{_ARTICLES}{_SPAN}{_NOUNS}", item):
                names += self.named(item)
            elif "/" in item and all(map(phrases.is_program, item.split("/"))):
                names += item.split("/")
            elif not _has(_SPAN, item):
                bare = _sub(rf"^{_ARTICLES}|{_NOUNS}$", "", item)
                # "npm packages" does not name the command.
                if not phrases.is_program(bare) or _is(rf"{_ARTICLES}\S+(?: commands?)?", item):
                    names.append(phrases.unquoted(item) or phrases.unquoted(bare))
        return [name for name in names if name]


def _as_sentence(passage: Passage) -> str:
    """A row of a table of wrong and right ways as a sentence. Any other passage as it is."""
    wrong = right = ""
    for title, cell in passage.cells.items():
        words = _sub(r"^\W+|(?: (?:use|run|this|instead|commands?))*\W*$", "", title) or title
        if _is(rf"{_BAD}|instead of|not|wrong|bad|❌", words):
            wrong = cell
        elif _is(r"use|do|instead|correct|right|good|always|✅", words):
            right = cell
    if not wrong:
        return passage.text
    return f"Never: {wrong}" + (f"; use {right}" if right else "")
