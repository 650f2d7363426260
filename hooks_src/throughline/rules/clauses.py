"""The grammar of one clause of a plain rule, and the fields that enforce it.

A clause becomes a rule only if the grammar accounts for all of it. "Never use `x` in the parser"
has words left over, which may limit it. `prose.py` cuts a rulebook into clauses for these readers:

    Steps          reads "Run `make lint` before committing"
    Prohibitions   reads "Never edit `dist/` by hand": a verb, things, and then limits
    Choices        reads "Use `pnpm`, not `npm`", by restating it as a prohibition

They share a `Context`: the passage's code spans, and its `Drafter`. Each reader's words are listed
above it, and it returns no fields for a clause that is not its own.
"""

from __future__ import annotations

import re

from ..base.text import one_line
from . import phrases

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .phrases import Fields, Limits
    from .rulebooks import Passage


# Matching, in any letter case


def fits(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)


def opens(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text, re.IGNORECASE)


def has(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def split(pattern: str, text: str, most: int = 0) -> list[str]:
    return re.split(pattern, text, maxsplit=most, flags=re.IGNORECASE)


def replace(pattern: str, replacement: str, text: str) -> str:
    return re.sub(pattern, replacement, text, flags=re.IGNORECASE)


# Words that every reader uses

# Each code span is replaced by one private-use character, so that no pattern looks inside it.
_FIRST_MARK = 0xE000
SPAN = "[\ue000-\uf8ff]"
_AND = r"(?:,? (?:and/or|and|or|nor|then|&|\+) |, | ?/ ?)"
SPANS = rf"{SPAN}(?:{_AND}{SPAN})*"

FILLER = (
    r"(?:(?:and|but|so|also|then|please|always|you|we|agents?|important|critical|just|only"
    r"|remember to|make sure to|be sure to|strictly|absolutely|instead(?! of)),? )*"
)
NEVER = (
    r"(?:(?:must|should|shall|may|do) (?:not|never)|don't|mustn't|shouldn't|never|avoid"
    r"|refrain from|under no circumstances(?: should you)?|(?:are not allowed|it is forbidden) to)"
)
#: What a list of prohibitions is called.
BAD = r"(?:never|don'?ts?|do not|avoid|forbidden|prohibited|banned|not to do|not allowed)"
CROSSED_OUT = "[❌🚫⛔✗]"
CONTRAST = r",? (?:instead of|rather than|and not|not|never) "
PRONOUN = r"(?:it|they|these|this)\b"
PLACE = r"(?:files?|folders?|director(?:y|ies)|packages?)"

USE = (
    r"(?:us(?:e|ing)(?: of)?|call(?:ing)?|import(?:ing)?|add(?:ing)?|introduc(?:e|ing)"
    r"|leave|pass(?:ing)?|write|rely on|reach for|access)"
)
RUN = r"(?:run(?:ning)?|execut(?:e|ing)|invok(?:e|ing)|start(?:ing)?|launch(?:ing)?)"
EDIT = (
    r"(?:(?:hand-|manually |directly )?(?:edit|modify|touch|chang|alter|updat|overwrit|replac"
    r"|delet)(?:e|ing)?|write to|make changes (?:to|in))"
)
VERB = rf"(?:{USE}|{RUN}|{EDIT}|read|commit|stage)"

#: Words before and after a named thing that add nothing to it.
ARTICLES = (
    r"(?:(?:the|an?|any|bare|raw|plain|direct|new|deprecated|legacy|built-in|standard|native|old"
    r"|vendored|translated|separate|(?:auto-)?generated|typescript|python|\w+'s) )*"
)
NOUNS = (
    r"(?: (?:(?:command|flag|option|argument|type|statement|call|function|method|macro|keyword"
    r"|annotation|decorator|comment|directive|module|package|block|cast|casting|file|folder|script"
    r"|assertion|operator|attribute|crate|helper|hook|component|element|tag|prop|tool|constructor"
    r"|suppression|chain|loop|expression|usage|operation|import|declaration|object|pattern|field"
    r"|constant)s?"
    r"|library|directory|directories|cli|syntax|api|class|binary))*"
)
FILES = (
    r"(?:(?:the|any|all|(?:auto-?)?generated|vendored|translated|compiled|buil[dt]|lock) ?){0,4}"
    r"(?:files?|code|docs|anything|output|artifacts|contents?|sources?)"
)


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


class Context:
    """A passage as plain words with a mark for each code span, and what makes its fields."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self._spans: list[str] = []
        self.text = self.masked(_as_sentence(passage))
        advised = re.findall(rf"(?i){_ADVICE} ({SPANS})", self.text)
        self.draft = phrases.Drafter(passage, self.named("".join(advised)))
        #: Words such as "in tests" that came before the clause being read, and limit it.
        self.fronted = ""

    def masked(self, text: str) -> str:
        def mark(span: re.Match[str]) -> str:
            self._spans.append(span[span.lastindex or 0].strip())
            return chr(_FIRST_MARK + len(self._spans) - 1)

        text = re.sub(SPAN, "", text).translate(_STRAIGHT_QUOTES)
        text = re.sub(r"``(.+?)``|`([^`]+)`", mark, text).replace("\\", "")
        # Quotation marks do for backticks where what they hold is plainly code.
        quoted = r'[^"\ue000-\uf8ff]*'
        text = re.sub(rf'"({quoted}(?:\w\(\)|\w\.\w| --?\w){quoted})"', mark, text)
        # "Bare except" has no exception, and the dot of `git add .` is no full stop.
        text = re.sub(r"(?<=\bbare )except\b|\bgit \w+(?: -\S+)* \.(?!\w)", mark, text)
        text = re.sub(_EMPHASIS, "", re.sub(_LINK, r"\1", re.sub("<!--.*?-->", "", text)))
        text = replace(rf"^{CROSSED_OUT}\ufe0f? ?(?!\W*(?:{BAD}|no)\b)", "Never: ", text)
        return one_line(re.sub(_EMOJI, " ", text))

    def named(self, text: str) -> list[str]:
        """What the marks in `text` stand for."""
        return [self._spans[ord(mark) - _FIRST_MARK] for mark in re.findall(SPAN, text)]

    def spelled(self, text: str, quote: str = "") -> str:
        return re.sub(SPAN, lambda mark: quote + self.named(mark[0])[0] + quote, text)

    def paths(self, text: str) -> list[str]:
        """The paths that are named; none unless all that is named is one."""
        paths = [phrases.path(name) for name in self.named(text)]
        return paths if all(paths) else []

    def items(self, listed: str) -> list[str]:
        """The things in a list that are named exactly. Those that are only described drop out."""
        names = []
        listed = re.sub(rf"(?<={SPAN}) ?/ ?| / ", ", ", listed)
        for item in split(r",? (?:and/or|and|or|nor) |, ", listed):
            if fits(rf"{ARTICLES}{SPAN} (?:directory|folder)", item):
                names.append(self.named(item)[0].rstrip("/") + "/")
            elif fits(rf"{ARTICLES}{SPAN}{NOUNS}", item):
                names += self.named(item)
            elif "/" in item and all(map(phrases.is_program, item.split("/"))):
                names += item.split("/")
            elif not has(SPAN, item):
                bare = replace(rf"^{ARTICLES}|{NOUNS}$", "", item)
                # "npm packages" does not name the command.
                if not phrases.is_program(bare) or fits(rf"{ARTICLES}\S+(?: commands?)?", item):
                    names.append(phrases.unquoted(item) or phrases.unquoted(bare))
        return [name for name in names if name]


def _as_sentence(passage: Passage) -> str:
    """A row of a table of wrong and right ways as a sentence. Any other passage as it is."""
    wrong = right = ""
    for title, cell in passage.cells.items():
        words = replace(r"^\W+|(?: (?:use|run|this|instead|commands?))*\W*$", "", title) or title
        if fits(rf"{BAD}|instead of|not|wrong|bad|❌", words):
            wrong = cell
        elif fits(r"use|do|instead|correct|right|good|always|✅", words):
            right = cell
    if not wrong:
        return passage.text
    return f"Never: {wrong}" + (f"; use {right}" if right else "")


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


class Steps:
    def __init__(self, context: Context) -> None:
        self._context = context

    def read(self, clause: str, label: str = "") -> list[Fields]:
        """What must be done at some moment, which the clause or its label names."""
        purpose = r"(?:to|and) (?:verify|ensure|check|catch|fix|make sure)\b(?:(?! before ).)*"
        clause = replace(rf",? {purpose}", "", clause)
        doing, *when = split(r" (?=(?:before|prior to|after|when|whenever|if) )", clause, 1)
        moment = self.moment(when[0] if when else label)
        if not moment or self._context.fronted:
            return []
        step, changed = moment
        # "When you change `a`, update `b`"
        also = fits(rf"(?:must )?(?:also )?update ({SPAN})(?: too| as well)?", doing)
        if also and step == "done" and changed and self._context.paths(also[1]):
            return [self._context.draft.also_change(changed, self._context.paths(also[1]))]
        commands = self._commands(doing)
        # A list under "Before committing" holds other things than checks too.
        if not commands or not (when or changed or has(_CHECKS, "".join(commands))):
            return []
        return self._context.draft.require(commands, step, changed)

    def moment(self, words: str) -> tuple[str, list[str]] | None:
        """The step that words such as "before committing" name, and the files that they name."""
        if not has(r"\b(?:before|prior|after|when|whenever|if)\b", words):
            return None
        words = replace(
            rf",? {FILLER}(?:must )?(?:run|ensure|verify)\b[\w ]*$", "", words.rstrip(":")
        )
        words = replace(rf"^{FILLER}run (?:these|the following)(?: \w+)? ", "", words)
        if changed := fits(rf"{_ON_CHANGE}(?:{FILES} (?:in|under) )?({SPANS}){NOUNS}", words):
            paths = self._context.paths(changed[1])
            return ("done", paths) if paths else None
        if fits(_AFTER_WORK, words):
            return "done", []
        before = r"(?:before|prior to) (?:(?:every|each|any|you|an?|making|creating) )*"
        later_step = rf"(?:{_AND}(?:push\w*|opening a pr))?"
        what = rf"(?: any| your| all)?(?: ({_LANGUAGE}))?(?: code)?(?: changes?| work)?"
        for step, names in _MOMENTS.items():
            if found := fits(rf"{before}(?:{names}){later_step}{what}", words):
                return step, phrases.LANGUAGES.get((found[1] or "").lower(), [])
        return None

    def _commands(self, doing: str) -> list[str]:
        """The commands that must all pass. None if there is a choice, or a blank to fill in."""
        verb = r"(?:(?:must |should )?(?:run|execute|ensure|make sure|\w+(?: \w+)? with) )?"
        passing = r"(?: (?:must |should )?(?:pass(?:es)?|succeeds?|be run))?(?: locally)?"
        listed = fits(rf"{verb}({SPANS}){passing}", doing)
        if not listed or has(" or |/", listed[1]) or self._has_proviso():
            return []
        named = [part for name in self._context.named(listed[1]) for part in name.split(" && ")]
        is_exact = all(phrases.command(name, bool(has(RUN, doing))) == name for name in named)
        return named if is_exact and not any(has(_NO_STEP, name) for name in named) else []

    def _has_proviso(self) -> bool:
        """Whether a listed step is said to be for some cases only."""
        passage = self._context.passage
        remarks = re.findall(r"\(.*?\)|[—–].*| - .*", self._context.text)
        remarks += [*passage.cells.values(), passage.remark]
        return bool(has(r"^\W*or\b|\b(?:if|when|only|optional\w*|for)\b", " ".join(remarks)))


# What is forbidden

_ANOTHER_DEED = (
    rf"(?:,? (?:or|nor|and)|,) (?=(?:{VERB}|push|pull|force|amend|rebase|open|merge|skip"
    r"|deploy|publish|tag|squash|create)\b)"
)
_BRANCH = rf"(?:the )?(?:main|master|develop|dev|trunk|production|{SPAN})(?: branch(?:es)?)?"
#: What is done with a tool that does nothing else is a use of that tool.
_DONE_WITH = (
    r"(?:(?:install|add|manage) (?:packages|dependencies)|(?:suppress|silence) [\w -]+?"
    r"|run (?:the )?tests|stage(?: files| changes)?) (?:with|using|via) "
)
#: Other ways to put a deed, each with the way that `Prohibitions` reads.
_REWORDINGS = {
    r" (manually|directly|by hand) (like .*)": r" \2 \1",
    rf"\b{FILES} (?:in|inside|under|like|of|matching) (?=(?:the |any )?{SPAN})": "",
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
_PLACES = rf"(?:the )?({SPANS}){NOUNS}"


class Prohibitions:
    def __init__(self, context: Context) -> None:
        self._context, self._draft = context, context.draft

    def read(self, deeds: str, only_sure: bool = False) -> list[Fields]:
        """`deeds` is what follows "never".

        With `only_sure`, the things are examples or bare items, and not just any word counts.
        """
        if found := self._message(deeds) or self.branch(deeds) or self._skipped_step(deeds):
            return found
        # Of several deeds, only the last can have a branch: "edit `dist/`, or push to main".
        *others, last = split(_ANOTHER_DEED, deeds)
        if found := self.branch(last):
            whole = [each for each in others if has(SPAN, each)]
            return [fields for each in whole for fields in self.read(each, only_sure)] + found
        return self._named_deeds(deeds, only_sure)

    def _message(self, deeds: str) -> list[Fields]:
        """Deeds such as "add a co-author"."""
        if has(r"\b(?:unless|without|if|when|except|remove|strip|omit|forget)\b", deeds):
            return []
        topic = " commit" if self._draft.is_about("commit") and len(deeds.split()) < 4 else ""
        pattern = phrases.forbidden_in_message(self._context.spelled(deeds) + topic)
        return [{"forbid message": [pattern]}] if pattern else []

    def _skipped_step(self, deeds: str) -> list[Fields]:
        """Deeds such as "commit without running `x`", which ask for a step."""
        if skipped := fits(rf"(commit|push)(?: \w+)? without (?:first )?running ({SPANS})", deeds):
            return Steps(self._context).read(f"run {skipped[2]} before {skipped[1]}")
        if skipped := fits(rf"(?:skip|forget to run) ({SPANS} before .*)", deeds):
            return Steps(self._context).read(f"run {skipped[1]}")
        return []

    def branch(self, deeds: str) -> list[Fields]:
        """Deeds such as "commit to main" and "force-push to main"."""
        pushed = opens(rf"(?:use |run )?({SPAN}) (?:on|to|against) ", deeds)
        if pushed and self._context.spelled(pushed[1]) in ("git push --force", "git push -f"):
            deeds = f"force push to {deeds[pushed.end() :]}"
        verb = r"(?:commit|push|merge|work)(?:t?ing|s|es)?"
        verbs = rf"(?:make )?(?:direct(?:ly)? )?{verb}(?:{_AND}{verb})*(?: changes| code)?"
        where = rf"(?: directly| straight)? (?:to|on|into|onto) ({_BRANCH}(?:{_AND}{_BRANCH})*)"
        named = fits(rf"({verbs}|force[- ]?push\w*){where}(?:,? (?:{_NO_LIMIT})){{0,2}}", deeds)
        if not named or self._context.fronted or fits(r"merg\w+", named[1]):
            return []
        names = self._context.named(named[2])
        names += re.findall(r"main|master|dev\w*|trunk|production", named[2])
        if not all(re.fullmatch(r"[\w/-]+", name) for name in names) or "origin" in names:
            return []
        if opens("force", named[1]):
            return self._draft.commands([f"git push --force {name}" for name in names])
        return [] if self._context.passage.book.folder else [{"protect branch": names}]

    def _named_deeds(self, deeds: str, only_sure: bool) -> list[Fields]:
        """Deeds such as "read or edit `a`, or run `b`, outside tests"."""
        for wording, plainer in _REWORDINGS.items():
            deeds = replace(wording, plainer, deeds)
        # "Use functions that panic like `x()`" names `x()`.
        kind = r"(?:[\w-]+,? ){1,4}"
        if examples := fits(rf"((?:{USE}|{RUN}) ){kind}(?:like|such as) (.*)", deeds):
            deeds, only_sure = examples[1] + examples[2], True
        head, *tail = split(_TAIL_START, deeds, 1)
        limits = self.limits("".join(tail) + self._context.fronted)
        if not limits:
            return []
        found = []
        # In "never read or edit `x`", both verbs have the one object.
        waiting: list[str] = []
        listed = split(_ANOTHER_DEED, head)
        for deed in listed:
            if commands := phrases.action(deed.partition(" like ")[0]):
                if not limits.command and not _shares_object(deed, listed[-1]):
                    found += self._draft.commands(commands, limits)
            elif parts := fits(rf"({VERB}) (.+)", deed):
                for verb in (*waiting, parts[1]):
                    found += self._things(verb, parts[2], limits, only_sure)
            elif not fits(VERB, deed):
                found += self._things("use", deed, limits, only_sure)
            waiting = [*waiting, deed] if fits(rf"{EDIT}|read|{USE}", deed) else []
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

        def says(phrase: str) -> re.Match[str] | None:
            return opens(rf"(?:{phrase})(?: |,|$)", words)

        paths, spelled = self._context.paths, self._context.spelled
        if found := says(_NO_LIMIT):
            pass
        elif found := says(_COMMAND_PURPOSE):
            limits.is_for_commands = True
        elif found := says(_UNASKED):
            limits.asks = True
        elif found := says(rf"{_INSIDE} {_TESTS}"):
            limits.inside = phrases.TESTS
        elif found := says(rf"{_OUTSIDE} {_TESTS}"):
            limits.outside += phrases.TESTS
        elif found := says(rf"{_INSIDE} {_PRODUCT}"):
            limits.outside += phrases.ASIDES
        elif found := says(rf"(?:in|for) ({_LANGUAGE})(?: code| files| projects)?"):
            limits.language = phrases.LANGUAGES[found[1].lower()]
        elif (found := says(rf"{_INSIDE} {_PLACES}")) and paths(found[1]):
            limits.inside = paths(found[1])
        elif (found := says(rf"{_OUTSIDE} {_PLACES}")) and paths(found[1]):
            limits.outside += paths(found[1])
        elif found := says(rf"without (?:the )?({SPAN}){NOUNS}"):
            limits.unless = spelled(found[1])
        elif found := says(rf"(?:with|to|on|for) ({SPAN}){NOUNS}|with (\w+)$"):
            limits.command = spelled(found[1] or found[2])
            if not (limits.command.startswith("-") or phrases.command(limits.command)):
                return None
        return found

    def _things(self, verb: str, listed: str, limits: Limits, only_sure: bool) -> list[Fields]:
        """Each thing that one verb forbids, as a file, a command, an option or code."""
        names = self._context.items(listed)
        is_run = bool(fits(RUN, verb))
        commits_files = fits("commit", verb) and self._context.paths(listed)
        if commits_files or fits(rf"{EDIT}|read|stage", verb):
            return self._draft.files(verb.lower(), names, limits)
        if fits("use|add", verb) and fits(rf"{ARTICLES}{SPAN} files?", listed) and not only_sure:
            # A kind of file that is not to be used has no old ones that need editing.
            is_one_name = not has(r"[*/]|^\.env", "".join(names)) and not has(r"\bnew\b", listed)
            return self._draft.files("edit", names, limits) if is_one_name else []
        if fits("use", verb) and (commands := phrases.action(listed)):
            return self._draft.commands(commands, limits)
        # "Never add `jest`" is about a dependency, and not about running it.
        may_run = is_run or fits(r"us\w+(?: of)?|call\w*", verb)
        owner = limits.command or "".join(self._draft.advised[:1])
        found = []
        for name in ["python"] if is_run and fits("python", listed) else names:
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
    is_bare = fits(r"(?:force |git )?[\w-]+", deed)
    is_whole = " " not in last or phrases.action(last) or opens(rf"(?:{RUN}|use) ", last)
    return bool(is_bare and not is_whole)


# What is chosen

_USING = (
    r"(?:this|the) (?:project|repo\w*) uses|run \w+ (?:with|via)|call|use|run"
    r"|import(?:(?: \w+)? from)?"
)
#: Where a command is run from does not limit what it replaces.
_RUN_FROM = r" from (?:the )?(?:\w+ )?(?:root|directory|directories)\b"


class Choices:
    def __init__(self, context: Context, prohibitions: Prohibitions, tools: set[str]) -> None:
        self._context, self._draft = context, context.draft
        self._prohibitions, self._tools = prohibitions, tools

    def read(self, clause: str, spared: str) -> list[Fields]:
        """One thing instead of another, and the choices that rule something out by themselves."""
        if found := self._convention(clause):
            return found
        clause = replace(rf"^(?:must |should )?(?:{_USING}) ", "use ", clause)
        if turned := fits(rf"instead of ({SPANS}),? (?:use )?(.*)", clause):
            clause = f"use {turned[2]} instead of {turned[1]}"
        # "Work on a branch, never commit to main"
        if branch := fits(rf"(?:work|use|create) .*branch\w*{CONTRAST}(.*)", clause):
            return self._prohibitions.branch(branch[1])
        # "Use `a` instead of `b`"
        if pair := fits(rf"use (.+?){CONTRAST}(.+)", clause):
            return self._replaced(pair[1], pair[2] + spared)
        # "pnpm, not npm"
        if (pair := fits(rf"(\S+){CONTRAST}(.+)", clause)) and self._context.items(pair[1]):
            self._draft.advised += self._context.items(pair[1])
            only_sure = not has(rf"^{SPAN} instead of", clause)
            return self._prohibitions.read(f"use {pair[2]}{spared}", only_sure)
        return self._needed_option(clause) or self._sole_tool(clause)

    def _replaced(self, chosen: str, rejected: str) -> list[Fields]:
        chosen = replace(rf" from {SPAN}| like {SPANS}|{_RUN_FROM}", "", chosen)
        head, *purpose = split(_TAIL_START, chosen, 1)
        word = rf"(?:{SPAN}|[\w@.'-]+)"
        if not fits(rf"{word}(?:(?:,? |/){word}){{0,5}}", head):
            return []
        self._draft.advised += self._context.items(head)
        rejected = replace(rf"^(?:{USE}|{RUN}|(?:directly )?from) ", "", rejected)
        # What limits the choice limits the prohibition too.
        return self._prohibitions.read(one_line(f"use {rejected} {''.join(purpose)}"))

    def _needed_option(self, clause: str) -> list[Fields]:
        """As in "Always pass `--locked` to `cargo build`"."""
        option = rf"(?:pass|use|add|include) (?:the )?({SPAN}){NOUNS}"
        needed = fits(rf"{option} (?:with|to|for|when running) ({SPAN}){NOUNS}", clause)
        if not needed or not has("always", self._context.text):
            return []
        return self._prohibitions.read(f"run {needed[2]} without {needed[1]}")

    def _sole_tool(self, clause: str) -> list[Fields]:
        """To use pnpm is not to use another package manager."""
        # "pnpm only", and "Package manager: pnpm"
        is_named_manager = has("package manager$", "".join(self._draft.labels[-1:]))
        clause = replace(r"^(\S+)$" if is_named_manager else r"^(\S+) only$", r"use \1", clause)
        named = fits(r"use(?: only)? (\S+)(?: exclusively| only)?(.*)", clause)
        if not named or self._context.fronted or not self._context.items(named[1]):
            return []
        tool, rest = self._context.items(named[1])[0], named[2]
        is_firm = has(r"\b(?:always|only|must|exclusively|all)\b", self._context.text)
        runner = next((each for each in phrases.RUNNERS if f"{tool} ".startswith(f"{each} ")), "")
        others = []
        if runner and tool != runner and is_firm and not rest:
            # "Always use `uv run pytest`" rules out a bare `pytest`.
            others = [phrases.command(tool.removeprefix(runner).split()[0], is_run=True)]
        elif runner == tool and fits(r" (?:for|to run) (?:all |any )?python(?: \w+)?", rest):
            others = ["python"]
        elif limits := self._prohibitions.limits(rest):
            # "Use bun to run tests" leaves open what installs, and "Use pip:" opens a recipe.
            if is_firm or not (limits.is_for_commands or self._context.text.endswith(":")):
                for_scripts = not has(_PACKAGES, rest) or bool(has("script|everything", rest))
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
        is_about_commits = self._draft.is_about("commit") or has(r"\bcommit ", clause)
        is_about_titles = self._draft.is_about(r"(?:prs?|pull requests?|titles?)\b")
        return [] if is_about_titles and not is_about_commits else [{"require message": [pattern]}]
