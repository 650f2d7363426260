"""The grammar of a plain rule, from a rulebook's passage to the fields that enforce it.

A clause becomes a rule only if the grammar accounts for all of it. "Never use `x` in the parser"
has words left over, which may limit it, so it is listed for the agent instead.

A passage is cut into sentences and then clauses. A clause is one of these:

    a step          Run `make lint` before committing     `_step`
    a prohibition   Never edit `dist/` by hand            `_forbid`: a verb, things, then limits
    a choice        Use `pnpm`, not `npm`                 `_choice`
    a convention    Use Conventional Commits              `_convention`
"""

from __future__ import annotations

import re

from ..base.text import clip, one_line
from . import phrases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .phrases import Fields
    from .rulebooks import Passage, Rulebook

#: A longer passage is an essay, and patterns would be slow on it.
_LONGEST_PASSAGE = 2000
_LONGEST_TITLE = 200
_MOST_CLAUSES = 12
#: How many of the following sentences, and of the nested items, may hold a rule's exception.
_NEARBY = 5

# Each code span is replaced by one private-use character, so that no pattern looks inside it.
_FIRST_MARK = 0xE000
_SPAN = "[\ue000-\uf8ff]"
_AND = r"(?:,? (?:and/or|and|or|nor|then|&|\+) |, | ?/ ?)"
_SPANS = rf"{_SPAN}(?:{_AND}{_SPAN})*"

_FILLER = (
    r"(?:(?:and|but|so|also|then|please|always|you|we|agents?|important|critical|just|only"
    r"|remember to|make sure to|be sure to|strictly|absolutely),? )*"
)
_NEVER = (
    r"(?:(?:must|should|shall|may|do) (?:not|never)|don't|mustn't|shouldn't|never|avoid"
    r"|refrain from|under no circumstances(?: should you)?)"
)
_USE = (
    r"(?:us(?:e|ing)(?: of)?|call(?:ing)?|import(?:ing)?|add(?:ing)?|introduc(?:e|ing)"
    r"|leave|pass(?:ing)?|write|rely on|reach for)"
)
_RUN = r"(?:run(?:ning)?|execut(?:e|ing)|invok(?:e|ing)|start(?:ing)?|launch(?:ing)?)"
_EDIT = (
    r"(?:(?:hand-|manually |directly )?(?:edit|modify|touch|chang|alter|updat|overwrit|replac"
    r"|delet)(?:e|ing)?|write to|make changes (?:to|in))"
)
_VERB = rf"(?:{_USE}|{_RUN}|{_EDIT}|read|commit|stage)"
_ANOTHER_DEED = (
    rf"(?:,? (?:or|nor|and)|,) (?=(?:{_VERB}|push|pull|force|amend|rebase|open|merge|skip)\b)"
)
#: Words round a named thing that add nothing to it.
_ARTICLES = (
    r"(?:(?:the|an?|any|bare|raw|plain|direct|new|deprecated|legacy|built-in|standard|native|old"
    r"|vendored|translated|(?:auto-)?generated|typescript|python|\w+'s) )*"
)
_NOUNS = (
    r"(?: (?:(?:command|flag|option|type|statement|call|function|method|macro|keyword|annotation"
    r"|decorator|comment|directive|module|package|block|cast|file|folder|script|assertion|operator"
    r"|attribute|crate|helper|hook|component|element|tag|prop|tool|constructor|suppression|chain"
    r"|loop|expression|usage|operation)s?|library|directory|directories|cli|syntax|api|class|binary))*"
)
_FILES = (
    r"(?:(?:the|any|all|(?:auto-?)?generated|vendored|translated|compiled|buil[dt]|lock) ?){0,4}"
    r"(?:files?|code|docs|anything|output|artifacts|contents?|sources?)"
)
#: The first word that is no longer part of the thing named.
_TAIL_START = (
    r"(?:,? )(?=(?:in|inside|within|under|outside|except|for|to|on|onto|at|with|without|from|via"
    r"|by|as|when|whenever|while|where|if|unless|until|before|after|between|during|that|which"
    r"|because|since|so|against|directly|manually|yourself|here|anywhere|ever|instead"
    r"|everywhere|automatically|other than|left in|just|only|alone|locally|proactively)\b)"
)
#: Words after the thing named that only stress the rule, or give its reason.
_IDLE = (
    r"directly|manually|by hand|yourself|here|anywhere|everywhere|ever|instead|etc\.?"
    r"|at (?:all costs|all|any time)|for any(?:thing| reason)|under any circumstances?"
    r"|in (?:this|the) (?:(?:mono)?repo\w*|project|codebase|workspace)|in (?:shell |bash )?commands"
    r"|in any (?:form|case|situation|context)|for (?:\w+ reasons|security|performance|safety)"
    r"|(?:left in|in|for) (?:the |new |your |any |all |committed |source )*(?:code|files)"
    r"|(?:because|since|as (?:it|they|this)|which|so that|in favou?r of) .*"
    r"|to (?:avoid|prevent|keep|ensure|improve|maintain|bypass|skip|silence|suppress) .*"
    r"|for (?:better .*|consistency|readability|clarity|portability|type safety)"
)
_PACKAGES = (
    r"(?:for|to|as) (?:(?:all|the|a|python|node|js|project|manag\w+|install\w*|add"
    r"|and) )*(?:packages?|dependenc\w+|deps|everything)(?: (?:manage\w+|install\w*"
    r"|operations))?(?: and (?:running )?scripts)?"
)
#: Purposes so broad that naming one limits nothing.
_WHOLE_PURPOSE = (
    r"for (?:(?:all|debug|file|filesystem) )*(?:logging|logs|debugging|output|paths?"
    r"|diagnostics|imports|dates?|http(?: requests| calls)?)"
    r"(?: operations| handling| manipulation| purposes)?"
)
#: What a command is run for in any case.
_COMMAND_PURPOSE = (
    r"(?:to (?:run|execute)|for(?: running)?) (?:the |all |any )?(?:tests|scripts|commands|builds)"
    r"|(?:to|for) (?:test|build|lint|formatt?|search|install|type[- ]?check)(?:ing|es)?"
    r"(?: (?:the )?(?:code|project|files))?|during development|(?:in|during) agent sessions"
)
_DONE_WITH = (
    r"(?:(?:install|add|manage) (?:packages|dependencies)|(?:suppress|silence) [\w -]+?"
    r"|run (?:the )?tests|stage(?: files| changes)?)"
)
_WHEN_COMMITTING = r"(?:when|while) (?:committing|pushing|staging)(?: or pushing)?"
_UNASKED = (
    r"(?:unless|without|until)\b.*\b(?:ask\w*|request\w*|told|instruct\w*|permission|approv\w*"
    r"|confirm\w*|consent|tells?|says|authori[sz]\w*)\b.*|automatically|proactively|on your own"
)
_PRONOUN = r"(?:it|they|these|this)\b"
_IN_TESTS = r"(?:the |unit )?tests?(?: files| code)?"
_IN_PRODUCT = (
    r"(?:(?:production|prod|library|lib|non-test|application|app|runtime)(?: or | and )?){1,3}"
    r"(?: code)?(?: paths)?"
)
_LANGUAGE = "|".join(phrases.LANGUAGES)
_BRANCH = rf"(?:the )?(?:main|master|develop|dev|trunk|production|{_SPAN})(?: branch(?:es)?)?"

_CONDITION = (
    r"(?:if|when|whenever|while|unless|until|during|for|in|inside|within|on|after|before|once"
    r"|where|with|without|to|only (?:if|when|in|for|on)|outside|as)\b"
)
#: Conditions under which an agent always is when the rule could apply.
_ALWAYS_SO = (
    r"(?:when|while|for|in) (?:\w+ing )?(?:(?:all|any|new|this|the|a) )?(?:code|commit(?:s"
    r"|ting)?|git(?: commit)?|changes|repo\w*|project|general|agents|ai \w+)"
)
_EXCEPTION = (
    r"^(?:exceptions?|fine|ok|okay|allowed)\b|\b(?:except\b|(?:an|only|one|sole) exception"
    r"|exceptions? (?:is|are|for)\b|unless|only (?:if|when|valid|allowed|ok)"
    r"|acceptable|(?:is|are|'s) (?:fine|ok|okay|allowed|permitted)|(?:may|can) (?:use|be used)"
    r"|sparingly|if (?:you )?(?:must|need|have to|necessary|needed|unavoidable)|last resort"
    r"|possible)"
)
_CLAUSE_END = (
    rf"; | ?[—–→] ?| --? |(?<=:) |,? (?:and|but) (?={_NEVER}|not\b|(?:use|run) {_SPAN} for )"
    rf"|, (?={_FILLER}(?:{_NEVER}|not|no|use|prefer|must|should|run|update|call|it|they|we)\b)"
    rf"|, (?=only {_SPAN}$)"
)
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
_CONTRAST = r",? (?:instead of|rather than|and not|not|never) "
_CHECKS = r"lint|test|check|fmt|format|build|verify|validate|clippy|vet|mypy|ruff|tsc|pre-commit"
_BAD = r"(?:never|don'?ts?|do not|avoid|forbidden|prohibited|banned|not to do|not allowed)"
_CROSSED_OUT = "[❌🚫⛔✗]"
_LOOKS_NEGATIVE = rf"\b(?:{_BAD}|not?|bad|wrong|incorrect|instead|anti-?patterns?)\b|{_CROSSED_OUT}"
#: Only English is compiled, but the agent can read a rule in any language.
_LOOKS_LIKE_RULE = (
    rf"\b(?:{_NEVER}|{_BAD}|always|must|instead of|rather than|ask|only (?:use|edit)"
    rf"|before (?:\w+ ){{0,2}}(?:commit\w*|push\w*|pr)|after \w+ing|nunca|jamais|niemals|siempre"
    r"|sempre|никогда)\b|^(?:no|prefer) |^use .* not "
    r"|禁止|不要|严禁|必须|必ず|ないで|금지"
)


class Rule:
    def __init__(self, passage: Passage, title: str, fields: Fields) -> None:
        self.passage, self.title, self.fields = passage, title, fields


class Reading:
    """A rulebook's plain rules, and the sentences that look like rules and are not plain."""

    def __init__(self, book: Rulebook) -> None:
        self.rules: list[Rule] = []
        self.unclear: list[tuple[Passage, str]] = []
        shown = [each.text.strip("`").split() for each in book.passages if _is_shown(each)]
        whole = "\n".join(each.text for each in book.passages).lower()
        tools = set(re.findall(r"(?<!not )(?<!n't )(?<!never )\buses? \W{0,3}(\w+)", whole))
        for passage in book.passages:
            if len(passage.text) > _LONGEST_PASSAGE:
                if _has(_LOOKS_LIKE_RULE, passage.text):
                    self.unclear.append((passage, clip(passage.text, _LONGEST_TITLE)))
                continue
            for title, found, is_suspect in _Parser(passage, tools).sentences():
                kept = [fields for fields in found if not _contradicts(fields, shown)]
                if kept and not book.is_optional:
                    self.rules += [Rule(passage, title, fields) for fields in kept]
                elif (found or is_suspect) and not passage.is_in_agreement:
                    self.unclear.append((passage, title))


def _is_shown(passage: Passage) -> bool:
    """Whether a line of a code block is an example to follow."""
    around = " ".join([*passage.headings[-1:], *passage.leads[-1:], passage.remark])
    return passage.is_code and not _has(_LOOKS_NEGATIVE, around)


def _contradicts(fields: Fields, shown: list[list[str]]) -> bool:
    """Whether the rulebook tells the agent elsewhere to run what this rule forbids."""
    # One package manager may install the other.
    spared = {"-g", "--global", *fields.get("unless", ())}
    for command in fields.get("forbid command", ()):
        words = command.split()
        for line in shown:
            is_setup = "install" in line and bool(phrases.rivals(line[-1]))
            if line[: len(words)] == words and spared.isdisjoint(line) and not is_setup:
                return True
    return False


def _names_something(sentence: str) -> bool:
    """A rule that names nothing concrete is advice, which no hook could check."""
    like_code = rf"{_SPAN}|\w[./]\w\w|\(\)|[a-z][A-Z]\w|[A-Z]\d"
    if re.search(like_code, sentence) or _has(r"\b(?:commit|push|branch|import|emoji)", sentence):
        return True
    return any(map(phrases.is_well_known, re.findall(r"[\w-]+", sentence.lower())))


def _is(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)


def _opens(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text, re.IGNORECASE)


def _has(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _split(pattern: str, text: str, most: int = 0) -> list[str]:
    return re.split(pattern, text, maxsplit=most, flags=re.IGNORECASE)


class _Parser:
    """Reads one passage."""

    def __init__(self, passage: Passage, tools: set[str]) -> None:
        """`tools` are all the words that the rulebook says to use."""
        self._passage, self._tools = passage, tools
        self._spans: list[str] = []
        self._text = self._masked(_as_sentence(passage))
        self._headings = [self._masked(each) for each in passage.headings]
        leads = [self._masked(each) for each in passage.leads]
        self._leads = [
            _sentences(each.replace(". This includes:", " including:"))[-1] for each in leads
        ]
        verbs = r"use|run|prefer|only edit|generated (?:by|with|via)"
        advice = rf"(?<!not )(?<!n't )(?<!never )(?<!or )\b(?:{verbs})(?: only)?"
        advised = re.findall(rf"(?i){advice} ({_SPANS})", self._text)
        self._draft = phrases.Drafter(passage, self._named("".join(advised)))
        #: The words that limit all the clauses of the sentence being read.
        self._fronted = ""
        #: The clauses of the sentence before, to which "it" may refer.
        self._earlier: list[str] = []

    def sentences(self) -> Iterator[tuple[str, list[Fields], bool]]:
        """Each sentence: its words, its rules, and whether it looks like a rule."""
        # A title such as "Never commit" says what the list under it is.
        introduces = self._passage.is_title or self._passage.below
        if introduces and _implied_opening(self._text):
            return
        if self._passage.is_title and not _has(rf"{_SPAN}|^{_FILLER}{_NEVER} ", self._text):
            return
        sentences = _sentences(self._text)
        below = [self._masked(each.text[:_LONGEST_TITLE]) for each in self._passage.below[:_NEARBY]]
        exceptions = [list(filter(_is_exception, _clauses(each))) for each in (*sentences, *below)]
        label = (self._leads or self._headings or [""])[-1]
        for at, sentence in enumerate(sentences):
            nearby = exceptions[at + 1 : at + 1 + _NEARBY] + exceptions[len(sentences) :]
            later = [clause for each in nearby for clause in each]
            given = label if at == 0 and (self._leads or not _opens(_NEVER, sentence)) else ""
            found = self._sentence(sentence, given, later)
            self._earlier = _clauses(sentence)
            is_labelled = bool(_implied_opening(given) or self._moment(given.rstrip(":")))
            title = f"{given.rstrip(':')}: {sentence}" if is_labelled else sentence
            is_suspect = (
                not self._passage.is_code
                and _names_something(sentence)
                and (is_labelled or bool(_has(_LOOKS_LIKE_RULE, sentence)))
            )
            yield clip(self._spelled(title, "`"), _LONGEST_TITLE), _merged(found), is_suspect

    def _masked(self, text: str) -> str:
        """Plain words, with a mark for each code span."""

        def mark(span: re.Match[str]) -> str:
            self._spans.append(span[span.lastindex or 0].strip())
            return chr(_FIRST_MARK + len(self._spans) - 1)

        text = re.sub(_SPAN, "", text).translate(str.maketrans("’“”", '\'""'))
        text = re.sub(r"``(.+?)``|`([^`]+)`", mark, text).replace("\\", "")
        # Quotation marks do for backticks where what they hold is plainly code.
        quoted = r'[^"\ue000-\uf8ff]*'
        text = re.sub(rf'"({quoted}(?:\w\(\)|\w\.\w| --?\w){quoted})"', mark, text)
        text = re.sub(r"(?<=\bbare )(except)\b", mark, text)
        # The dot of `git add .` is no full stop.
        text = re.sub(r"\bgit \w+(?: -\S+)* \.(?!\w)", mark, text)
        text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
        text = re.sub(r"(?<![/*])\*{1,3}(?![/*]|\.\w)|(?<!\w)_{1,2}|_{1,2}(?!\w)", "", text)
        text = re.sub(rf"(?i)^{_CROSSED_OUT}\ufe0f? ?(?!\W*(?:{_BAD}|no)\b)", "Never: ", text)
        return one_line(re.sub("[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]", " ", text))

    def _named(self, text: str) -> list[str]:
        return [self._spans[ord(mark) - _FIRST_MARK] for mark in re.findall(_SPAN, text)]

    def _spelled(self, text: str, quote: str = "") -> str:
        return re.sub(_SPAN, lambda mark: quote + self._named(mark[0])[0] + quote, text)

    def _paths(self, text: str) -> list[str]:
        """The paths that are named; none unless all that is named is one."""
        paths = [phrases.path(name) for name in self._named(text)]
        return paths if all(paths) else []

    # A sentence, clause by clause

    def _sentence(self, sentence: str, label: str, later: list[str]) -> list[Fields]:
        """`later` are the exceptions that follow the sentence."""
        self._draft.labels, self._fronted = [], ""
        # Under a heading about some state of git, the rules are about git at any time.
        conditional = r"(?:if|when|while) (?!.*\b(?:git|commit|rebas|push))"
        conditions = [each for each in self._headings[-1:] if _opens(conditional, each)]
        # An outer list item that is no label may still set the scene for those in it.
        if not all(self._take_opening(each) for each in (*conditions, *self._leads)):
            return []
        clauses = _clauses(sentence)
        if len(clauses) > _MOST_CLAUSES:
            return []
        found: list[Fields] = []
        for at, clause in enumerate(clauses):
            if clause.endswith(":") and self._take_opening(clause) and _implied_opening(clause):
                label = clause
                continue
            if _opens(_CONDITION, clause) and not self._take_opening(clause):
                # A condition with a sequel of its own leaves what came before it standing.
                has_sequel = at + 1 < len(clauses) or _has(r"\b(?:use|run|edit|see)\b", clause)
                return found if has_sequel else []
            exceptions = [*filter(_is_exception, clauses[at + 1 :]), *later]
            if all(_has(r"\btest", each) for each in exceptions):
                spared = " outside tests" if exceptions else ""
                refers_back = at == 0 or _opens(_PRONOUN, clauses[0])
                earlier = (self._earlier if refers_back else []) + clauses[:at]
                found += self._clause(clause.rstrip(":"), label, earlier, spared)
            if self._moment(clause.rstrip(":")):
                label = clause
            elif not clause.endswith(":") or _implied_opening(label):
                label = ""
        return found

    def _take_opening(self, words: str) -> bool:
        """Note a label or an opening phrase. False if it is a condition that cannot be checked."""
        words = words.rstrip(":")
        self._draft.labels.append(words)
        words = _split(r", |: ", words)[0]
        is_condition = _opens(rf"{_CONDITION}|\w+ing (?:or \w+ )?(?:an?|new|the) ", words)
        if not is_condition or self._moment(words) or _is(_ALWAYS_SO, self._spelled(words)):
            return True
        self._fronted += f" {words}"
        return bool(self._limits(words))

    def _clause(self, clause: str, label: str, earlier: list[str], spared: str) -> list[Fields]:
        clause = re.sub(rf"(?i)^{_FILLER}", "", clause)
        if found := self._step(clause, label):
            return found
        if self._passage.is_code:
            return self._forbid_code_line(clause, label)
        if self._draft.advised:
            # Only with a replacement is it more than a remark.
            clause = re.sub(r" is deprecated$", " is forbidden", clause)
        if stated := _prohibition(clause, earlier):
            return self._forbid(stated + spared)
        if opening := _implied_opening(label):
            return self._forbid_item(opening, clause, spared)
        return self._choice(clause, spared) or self._convention(clause)

    def _forbid_code_line(self, line: str, label: str) -> list[Fields]:
        """A command in a code block under "Never run:". Comments there may mark the right way."""
        is_forbidden = _implied_opening(label) in ("never", "never run", "never use")
        if not is_forbidden or self._passage.remark or not self._passage.leads:
            return []
        is_command = phrases.is_program(self._spelled(line).partition(" ")[0])
        return self._forbid(f"run {line}") if is_command else []

    def _forbid_item(self, opening: str, item: str, spared: str) -> list[Fields]:
        """An item under a label such as "Never" or "Do not edit"."""
        verb = opening.removeprefix("ask").removeprefix("never").strip()
        asking = " unless asked" if opening.startswith("ask") else ""
        if _has(_CONTRAST, item):
            # A list of what not to do often holds what to do instead as well.
            if _opens("use ", item) and not verb:
                return self._choice(item, spared)
        else:
            named = self._named(item)
            self._draft.advised = [each for each in self._draft.advised if each not in named]
        deed = one_line(f"{verb} {item}{asking}{spared}")
        if not verb and _opens(rf"{_ARTICLES}{_SPAN}", item):
            deed = f"use {deed}"
        return self._forbid(deed, only_sure=not verb)

    # What is forbidden

    def _forbid(self, deeds: str, only_sure: bool = False) -> list[Fields]:
        """`deeds` is what follows "never"."""
        if not _has(r"\b(?:unless|without|if|when|except|remove|strip|omit|forget)\b", deeds):
            topic = " commit" if self._draft.is_about("commit") and len(deeds.split()) < 4 else ""
            if pattern := phrases.forbidden_in_message(self._spelled(deeds) + topic):
                return [{"forbid message": [pattern]}]
        # Of several deeds, only the last can have a branch: "edit `dist/`, or push to main".
        *others, last = _split(_ANOTHER_DEED, deeds)
        if found := self._branch(deeds):
            return found
        if found := self._branch(last):
            whole = [each for each in others if _has(_SPAN, each)]
            return [fields for each in whole for fields in self._forbid(each, only_sure)] + found
        # "Never commit without running `x`" asks for a step.
        if skipped := _is(rf"(commit|push)(?: \w+)? without (?:first )?running ({_SPANS})", deeds):
            return self._step(f"run {skipped[2]} before {skipped[1]}", "")
        if skipped := _is(rf"(?:skip|forget to run) ({_SPANS} before .*)", deeds):
            return self._step(f"run {skipped[1]}", "")
        return self._forbid_named(deeds, only_sure)

    def _forbid_named(self, deeds: str, only_sure: bool) -> list[Fields]:
        """With `only_sure`, the things are examples or bare items, and not just any word counts."""
        # "files in `gen/`" names `gen/`, and "calls such as `x()`" names `x()`.
        deeds = re.sub(
            rf"(?i)\b{_FILES} (?:in|inside|under|like) (?=(?:the |any )?{_SPAN})", "", deeds
        )
        kind = r"(?:[\w-]+,? ){1,4}"
        if examples := _is(rf"((?:{_USE}|{_RUN}) ){kind}(?:like|such as) (.*)", deeds):
            deeds, only_sure = examples[1] + examples[2], True
        # "`a`, or any command that rewrites history" names `a` at least.
        vague = r",? or (?:any|anything|other|similar) (?:[\w-]+ ){0,3}(?:that|which) "
        deeds = re.sub(rf"(?i){vague}.*?(?= unless | without |$)", "", deeds)
        # What is done with a tool that does nothing else is a use of that tool.
        deeds = re.sub(rf"(?i)^{_DONE_WITH} (?:with|using|via) ", "use ", deeds)
        deeds = re.sub(r"(?i)^(?:(?:try|attempt) to |create(?:,| or) )", "", deeds)
        deeds = re.sub(r"(?i)^(manually|directly|ever) (.*)", r"\2 \1", deeds)
        deeds = deeds.replace("write to ", "edit ").replace("import from ", "import ")
        head, *tail = _split(_TAIL_START, deeds, 1)
        limits = self._limits("".join(tail) + self._fronted)
        if not limits:
            return []
        found = []
        verbs: list[str] = []
        for deed in _split(_ANOTHER_DEED, head):
            parts = _is(rf"({_VERB}) (.+)", deed)
            if commands := phrases.action(deed):
                found += [] if limits.command else self._draft.commands(commands, limits)
            elif parts:
                for verb in (*verbs, parts[1]):
                    found += self._things(verb, parts[2], limits, only_sure)
            elif not _is(_VERB, deed):
                found += self._things("use", deed, limits, only_sure)
            # In "never read or edit `x`", both verbs have the one object.
            verbs = [*verbs, deed] if _is(rf"{_EDIT}|read|{_USE}", deed) else []
        return found

    def _branch(self, deeds: str) -> list[Fields]:
        """Deeds such as "commit to main" and "force-push to main"."""
        pushed = _opens(rf"(?:use |run )?({_SPAN}) (?:on|to|against) ", deeds)
        if pushed and self._named(pushed[1])[0] in ("git push --force", "git push -f"):
            deeds = f"force push to {deeds[pushed.end() :]}"
        verb = r"(?:commit|push|merge|work)(?:t?ing|s|es)?"
        verbs = rf"(?:make )?(?:direct(?:ly)? )?{verb}(?:{_AND}{verb})*(?: changes| code)?"
        where = rf"(?: directly| straight)? (?:to|on|into|onto) ({_BRANCH}(?:{_AND}{_BRANCH})*)"
        named = _is(rf"({verbs}|force[- ]?push\w*){where}(?: directly)?(?:,? (?:{_IDLE}))?", deeds)
        if not named or self._fronted or _is(r"merg\w+", named[1]):
            return []
        names = self._named(named[2]) + re.findall(r"main|master|dev\w*|trunk|production", named[2])
        if not all(re.fullmatch(r"[\w/-]+", name) for name in names) or "origin" in names:
            return []
        if _opens("force", named[1]):
            return self._draft.commands([f"git push --force {name}" for name in names])
        return [] if self._passage.book.folder else [{"protect branch": names}]

    def _limits(self, words: str) -> phrases.Limits | None:
        """None if any of the words are not understood."""
        limits = phrases.Limits()
        inside = r"(?:in|inside|within|under) "
        outside = rf"(?:outside(?: of)?|except(?: for)?(?: {inside.strip()})?|other than) "
        places = rf"(?:the )?({_SPANS}){_NOUNS}"
        languages = rf"(?:in|for) ({_LANGUAGE})(?: code| files| projects)?"
        no_limit = rf"(?:{_IDLE}|{_PACKAGES}|{_WHOLE_PURPOSE}|{_WHEN_COMMITTING})"
        end = r"(?: |,|$)"
        while words := words.strip(", "):
            if found := _opens(no_limit + end, words):
                pass
            elif found := _opens(rf"(?:{_COMMAND_PURPOSE}){end}", words):
                limits.is_for_commands = True
            elif found := _opens(rf"(?:{_UNASKED}){end}", words):
                limits.asks = True
            elif found := _opens(rf"{inside}{_IN_TESTS}{end}", words):
                limits.inside = phrases.TESTS
            elif found := _opens(rf"{outside}{_IN_TESTS}{end}", words):
                limits.outside += phrases.TESTS
            elif found := _opens(rf"{inside}{_IN_PRODUCT}{end}", words):
                limits.outside += phrases.ASIDES
            elif found := _opens(rf"{languages}{end}", words):
                limits.language = phrases.LANGUAGES[found[1].lower()]
            elif (found := _opens(inside + places, words)) and self._paths(found[1]):
                limits.inside = self._paths(found[1])
            elif (found := _opens(outside + places, words)) and self._paths(found[1]):
                limits.outside += self._paths(found[1])
            elif found := _opens(rf"without (?:the )?({_SPAN}){_NOUNS}", words):
                limits.unless = self._named(found[1])[0]
            elif found := _opens(rf"(?:with|to|on|for) ({_SPAN}){_NOUNS}", words):
                limits.command = self._named(found[1])[0]
                if not (limits.command.startswith("-") or phrases.command(limits.command)):
                    return None
            else:
                return None
            words = words[found.end() :]
        return limits

    def _things(
        self, verb: str, listed: str, limits: phrases.Limits, only_sure: bool
    ) -> list[Fields]:
        """Each thing that one verb forbids, as a file, a command, an option or code."""
        names = self._items(listed)
        if _is(_RUN, verb) and _is("python", listed):
            names = ["python"]
        owners = [limits.command] if limits.command else self._draft.advised
        if _is(rf"{_EDIT}|read|stage", verb) or (_is("commit", verb) and self._paths(listed)):
            return self._draft.files(verb.lower(), names, limits)
        found = []
        for name in names:
            command = phrases.command(name, is_run=bool(_is(_RUN, verb)))
            # "Never add `jest`" is about a dependency, and not about running it.
            if command and _is(rf"us\w+(?: of)?|call\w*|{_RUN}", verb):
                if limits.command.startswith("-"):
                    found += self._draft.commands([f"{command} {limits.command}"], limits)
                elif not limits.command:
                    found += self._draft.commands([command], limits)
                    # In "`git pull --rebase` or `-r`", the option is this command's.
                    owners = [command] if " -" in command else owners
            elif name.startswith("-"):
                found += self._draft.commands(phrases.option(name, "".join(owners[:1])), limits)
            elif not command and not _is(_RUN, verb):
                found += self._draft.code(name, limits, only_sure)
        return found

    def _items(self, listed: str) -> list[str]:
        """The things in a list that are named exactly. Those that are only described drop out."""
        names = []
        listed = re.sub(rf"(?<={_SPAN}) ?/ ?| / ", ", ", listed)
        for item in _split(r",? (?:and/or|and|or|nor) |, ", listed):
            if _is(rf"{_ARTICLES}{_SPAN} (?:directory|folder)", item):
                names.append(self._named(item)[0].rstrip("/") + "/")
            elif _is(rf"{_ARTICLES}{_SPAN}{_NOUNS}", item):
                names += self._named(item)
            elif all(map(phrases.is_program, item.split("/"))) and "/" in item:
                names += item.split("/")
            elif not _has(_SPAN, item):
                bare = re.sub(rf"(?i)^{_ARTICLES}|{_NOUNS}$", "", item)
                # "npm packages" does not name the command.
                if not phrases.is_program(bare) or _is(rf"{_ARTICLES}\S+(?: commands?)?", item):
                    names.append(phrases.unquoted(item) or phrases.unquoted(bare))
        return [name for name in names if name]

    # What is chosen

    def _choice(self, clause: str, spared: str) -> list[Fields]:
        """One thing instead of another, and the choices that rule something out by themselves."""
        using = r"(?:this|the) (?:project|repo\w*) uses|run \w+ (?:with|via)|call|import(?: from)?"
        clause = re.sub(rf"(?i)^(?:must |should )?(?:{using}|use|run) ", "use ", clause)
        if turned := _is(rf"instead of ({_SPANS}),? (?:use )?(.*)", clause):
            clause = f"use {turned[2]} instead of {turned[1]}"
        # "Work on a branch, never commit to main"
        if branch := _is(rf"(?:work|use|create) .*branch\w*{_CONTRAST}(.*)", clause):
            return self._branch(branch[1])
        if pair := _is(rf"use (.+?){_CONTRAST}(.+)", clause):
            return self._replaced(pair[1], pair[2] + spared)
        # "pnpm, not npm"
        if (pair := _is(rf"(\S+){_CONTRAST}(.+)", clause)) and self._items(pair[1]):
            self._draft.advised += self._items(pair[1])
            return self._forbid(f"use {pair[2]}{spared}", only_sure=True)
        # "Always pass `--locked` to `cargo build`"
        option = rf"(?:pass|use|add|include) (?:the )?({_SPAN}){_NOUNS}"
        needed = _is(rf"{option} (?:with|to|for|when running) ({_SPAN}){_NOUNS}", clause)
        if needed and _has("always", self._text) and self._spelled(needed[1]).startswith("-"):
            return self._forbid(f"run {needed[2]} without {needed[1]}")
        return self._sole_tool(clause)

    def _replaced(self, chosen: str, rejected: str) -> list[Fields]:
        """The two halves of "Use `a` instead of `b`"."""
        chosen = re.sub(rf" from {_SPAN}| like {_SPANS}", "", chosen)
        head, *purpose = _split(_TAIL_START, chosen, 1)
        if not _is(rf"(?:{_SPAN}|[\w@.'-]+)(?:(?:,? |/)(?:{_SPAN}|[\w@.'-]+)){{0,5}}", head):
            return []
        self._draft.advised += self._items(head)
        rejected = re.sub(rf"(?i)^(?:{_USE}|{_RUN}) ", "", rejected)
        # What limits the choice limits the prohibition too.
        return self._forbid(one_line(f"use {rejected} {''.join(purpose)}"))

    def _sole_tool(self, clause: str) -> list[Fields]:
        """To always use pnpm is never to use another package manager."""
        clause = re.sub(r"(?i)^(\S+) only$", r"use \1", clause)
        named = _is(r"use(?: only)? (\S+)(?: exclusively| only)?(.*)", clause)
        if not named or self._fronted or not self._items(named[1]):
            return []
        tool, rest = self._items(named[1])[0], named[2]
        is_firm = _has(r"\b(?:always|only|must|exclusively|all)\b", self._text)
        runner = next((each for each in phrases.RUNNERS if f"{tool} ".startswith(f"{each} ")), "")
        others = []
        if runner and tool != runner and is_firm and not rest:
            # "Always use `uv run pytest`" rules out a bare `pytest`.
            others = [phrases.command(tool.removeprefix(runner).split()[0], is_run=True)]
        elif runner == tool and _is(r" (?:for|to run) (?:all |any )?python(?: \w+)?", rest):
            others = ["python"]
        elif (is_firm or _has(_PACKAGES, rest)) and self._limits(rest):
            # The rulebook may choose another for one part of the project.
            others = [each for each in phrases.rivals(tool) if each.split()[0] not in self._tools]
        if not any(others):
            return []
        self._draft.advised.append(tool)
        return self._draft.commands(others)

    def _convention(self, clause: str) -> list[Fields]:
        is_about_commits = self._draft.is_about("commit") or bool(_has(r"\bcommit ", clause))
        is_about_titles = self._draft.is_about(r"(?:prs?|pull requests?|titles?)\b")
        if self._fronted or self._passage.book.folder or (is_about_titles and not is_about_commits):
            return []
        pattern = phrases.required_in_message(clause.partition(" like ")[0])
        return [{"require message": [pattern]}] if pattern else []

    # What is required

    def _moment(self, words: str) -> tuple[str, list[str]] | None:
        """The step that words such as "before committing" name, and the files that they name."""
        words = re.sub(rf"(?i),? {_FILLER}(?:must )?(?:run|ensure|verify)\b[\w ]*$", "", words)
        words = re.sub(rf"(?i)^{_FILLER}run (?:these|the following)(?: \w+)? ", "", words)
        if changed := _is(rf"{_ON_CHANGE}(?:{_FILES} (?:in|under) )?({_SPANS}){_NOUNS}", words):
            paths = self._paths(changed[1])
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

    def _step(self, clause: str, label: str) -> list[Fields]:
        """What must be done at some moment, which the clause or its label names."""
        purpose = r"(?:to|and) (?:verify|ensure|check|catch|fix|make sure)\b(?:(?! before ).)*"
        clause = re.sub(rf"(?i),? {purpose}", "", clause)
        doing, *when = _split(r" (?=(?:before|prior to|after|when|whenever|if) )", clause, 1)
        moment = self._moment(when[0] if when else label.rstrip(":"))
        if not moment or self._fronted:
            return []
        step, paths = moment
        # "When you change `a`, update `b`"
        also = _is(rf"(?:must )?(?:also )?update ({_SPAN})(?: too| as well)?", doing)
        if also and step == "done" and paths and self._paths(also[1]):
            return [self._draft.also_change(paths, self._paths(also[1]))]
        commands = self._required(doing)
        # A list under "Before committing" holds other things than checks too.
        if not commands or not (when or paths or _has(_CHECKS, "".join(commands))):
            return []
        return [self._draft.require(commands, step, paths)]

    def _required(self, doing: str) -> list[str]:
        """The commands that must all pass. None if there is a choice, or a blank to fill in."""
        verb = r"(?:(?:must |should )?(?:run|execute|ensure|make sure|\w+(?: \w+)? with) )?"
        passing = r"(?: (?:must |should )?(?:pass(?:es)?|succeeds?|be run))?(?: locally)?"
        listed = _is(rf"{verb}({_SPANS}){passing}", doing)
        if not listed or _has(" or |/", listed[1]) or self._has_proviso():
            return []
        named = [part for name in self._named(listed[1]) for part in name.split(" && ")]
        is_exact = all(phrases.command(name, bool(_has(_RUN, doing))) == name for name in named)
        is_check = not any(name.startswith(("git ", "cd ", "gh ")) for name in named)
        return named if is_exact and is_check else []

    def _has_proviso(self) -> bool:
        """Whether a listed step is said to be for some cases only."""
        remarks = re.findall(r"\(.*?\)|[—–].*| - .*", self._text)
        remarks += [*self._passage.cells.values(), self._passage.remark]
        return bool(_has(r"^\W*or\b|\b(?:if|when|only|optional\w*|for)\b", " ".join(remarks)))


def _as_sentence(passage: Passage) -> str:
    """A row of a table of wrong and right ways as a sentence. Any other passage as it is."""
    wrong = right = ""
    for title, cell in passage.cells.items():
        words = re.sub(r"(?i)^\W+|(?: (?:use|run|this|instead|commands?))*\W*$", "", title)
        if _is(rf"{_BAD}|instead of|not|wrong|bad|❌", words or title):
            wrong = cell
        elif _is(r"use|do|instead|correct|right|good|always|✅", words or title):
            right = cell
    if not wrong:
        return passage.text
    return f"Never: {wrong}" + (f"; use {right}" if right else "")


def _sentences(text: str) -> list[str]:
    ending = rf"(?<!e\.g)(?<!i\.e)(?<!etc)(?<!vs)[.!]+(?: (?=[A-Z]|{_SPAN})(?![^()]*\))|$)"
    return [each for each in re.split(ending, text) if each] or [""]


def _clauses(sentence: str) -> list[str]:
    """What is in brackets joins its clause if it limits or lists, and otherwise follows it."""
    asides = []

    def place(brackets: re.Match[str]) -> str:
        inside = brackets[1]
        examples = _is(rf"(?:e\.g\.,? |like |such as )?({_SPANS})(?:,? etc\.?)?", inside)
        if examples and not re.search(_SPAN, sentence[: brackets.start()]):
            return f" like {examples[1]}"
        if _opens(r"(?:except|unless|outside|without|in|only|if|when|other than)\b", inside):
            return f" {inside}"
        if _opens(rf"(?:not|never) {_ARTICLES}(?:{_SPAN}|\w+(?:,|/| or |$))", inside):
            return f", {inside};"
        if not _opens("not ", inside):
            asides.append(re.sub(r"^e\.g\.,? ", "", inside))
        return ""

    text = "; ".join([re.sub(r" \(([^()]+)\)", place, sentence), *asides])
    clauses: list[str] = []
    for clause in _split(_CLAUSE_END, text):
        clause = clause.strip(" ,;")
        # "Use X, not Y" is one thought.
        is_contrast = _opens(rf"not |never (?!{_VERB}\b)", clause)
        previous = clauses[-1] if clauses else ""
        if is_contrast and _is(rf"{_FILLER}(?:must |this \w+ )?(?:uses?|run) .*|\S*[^:]", previous):
            clauses[-1] += f" {clause}"
        elif _is(rf"instead of {_SPANS}", previous):
            clauses[-1] += f", {clause}"
        elif clause:
            clauses.append(clause)
    return clauses


def _is_exception(clause: str) -> bool:
    is_own_rule = _opens(rf"{_FILLER}(?:{_NEVER}|no) ", clause)
    return bool(_has(_EXCEPTION, clause)) and not is_own_rule


def _prohibition(clause: str, earlier: list[str]) -> str:
    """What a clause forbids, as the words that would follow "never"."""
    done = r"(?:be )?(?:hand-|manually )?(used|run|edited|modified|changed|touched)\b"
    # "`gen/` must not be edited", or "It must not be edited"
    if passive := _is(rf"(.+? )??{_NEVER} {done}(.*)", clause):
        verb = {"used": "use", "run": "run"}.get(passive[2].lower(), "edit")
        is_named = passive[1] and not _is(rf"{_PRONOUN}(?: files?| directory)? ", passive[1])
        subject = _subject([passive[1].strip()] if is_named else earlier)
        if subject or not (passive[1] or passive[2] == "run"):
            return f"{verb} {subject}{passive[3]}" if subject else ""
    # "Never run `x`", "No `x`", or "Do not edit it"
    if stated := _is(rf"(?:{_NEVER}|no),? (?:ever,? )?(.+)", clause):
        pronoun = rf"((?:{_EDIT}|{_USE}|{_RUN}))(?: (?:it|them|this|these)(?: files?)?)?"
        referring = _is(rf"{pronoun}((?: (?:by hand|manually|directly))?)", stated[1])
        if referring:
            subject = _subject(earlier)
            return f"{referring[1]} {subject}{referring[2]}" if subject else ""
        return stated[1]
    # "Ask before running `x`"
    asking = r"(?:ask|confirm|get \w+)(?: first| with| the| user| for| approval| permission)*"
    if asked := _is(rf"{asking} before (.+)", clause):
        return f"{asked[1]} unless asked"
    if asked := _is(r"only (commit|push) (?:when|if|after) (.*)", clause):
        return f"{asked[1]} unless {asked[2]}"
    if locked := _is(r"(.+?) (?:is|are) read-only", clause):
        subject = _subject([locked[1]])
        return f"edit {subject}" if subject else ""
    banned = r"(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not allowed|never allowed)"
    if passive := _is(rf"(.+?) {banned}(.*)", clause):
        return passive[1] + passive[2]
    return ""


def _subject(clauses: list[str]) -> str:
    """What "it" is after clauses such as "`gen/` is generated", or ""."""
    new_subject = rf"(?!{_PRONOUN})(?:\S+ )+(?:is|are) |{_FILLER}(?:{_VERB}|see) "
    if not clauses or any(_opens(new_subject, each) for each in clauses[1:]):
        return ""
    opening = rf"(?:all )?{_ARTICLES}(?:{_FILES} (?:in|under) (?:the )?)?"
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
    label = re.sub(r"^(?:the )?following \w+ are (?:strictly )?|^to (?=avoid)", "", label)
    nouns = "commands?|operations|actions|patterns|practices|files|apis|imports|tools|libraries"
    things = rf"(?: (?:do|these|this|the|following|any|of|git|{nouns}))*"
    if found := _is(rf"(?:{_NEVER}|{_BAD}|anti-?patterns)(?: ({_VERB}))?{things}", label):
        return f"never {found[1] or ''}".strip()
    # "Never run destructive git commands, such as"
    kind = r"(?:[\w-]+ ){0,3}(?:commands|operations|files),? (?:such as|like|including)"
    if found := _is(rf"{_NEVER} ({_VERB}) {kind}", label):
        return f"never {found[1]}"
    if found := _is(rf"(?:[\w-]+ )?(?:files|commands)\W+(?:to )?{_NEVER} ({_VERB})", label):
        return f"never {found[1]}"
    return ""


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
