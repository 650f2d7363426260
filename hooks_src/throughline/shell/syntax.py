"""Reading a line of sh, or of simple PowerShell, into its simple commands. Nothing is expanded."""

from __future__ import annotations

MAX_LINE, _MOST_COMMANDS = 200_000, 2000
_OPERATORS = ("&&", "||", ";;&", ";;", ";&", "|&", "|", ";", "&", "\n")
_REDIRECTS = ("<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", ">", "<")
#: After `||`, these pass the failure on.
_FAILING = ("exit 1", "exit 2", "exit $?", "exit\n")
_PATTERN_ENDS = (")", "esac")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!")


class Command:
    """`masked` means that the line can succeed although this command failed, or never ran."""

    def __init__(self, words: list[str], masked: bool = False) -> None:
        self.words, self.masked = words, masked
        #: The files that its output is redirected to, and the text of its here-document.
        self.writes: list[str] = []
        self.stdin = ""
        self.piped = False


def read(line: str, powershell: bool = False) -> list[Command]:
    """The commands in a line, in order. ValueError if it cannot be read."""
    if len(line) > MAX_LINE:
        raise ValueError("too long")
    reader = _Reader(line.replace("\r\n", "\n"), powershell, [])
    try:
        reader.sequence("")
    except (IndexError, RecursionError):
        raise ValueError("a quote or a bracket is never closed") from None
    called = {word for command in reader.found for word in command.words}
    idle = {c for name, body in reader.functions.items() if name not in called for c in body}
    return [command for command in reader.found if command not in idle]


class _Reader:
    def __init__(self, text: str, powershell: bool, found: list[Command]) -> None:
        self.text, self.at, self.powershell, self.found = text + "\n", 0, powershell, found
        self.escape = "`" if powershell else "\\"
        self.breaks = " \t\n;&|<>()" + "{}" * powershell
        self.functions: dict[str, list[Command]] = {}
        self.documents: list[tuple[Command, str, bool, bool]] = []
        self.errexit = self.pipefail = False

    def sequence(self, closer: str) -> None:
        """Read commands up to `closer`, or to the end."""
        # Where the pipeline and the `&&` chain under way began, and how much is masked already.
        pipeline = chain = settled = len(self.found)
        operator, doubtful = "", False
        while self.skip() < len(self.text):
            if closer and self.take(closer):
                return
            if after := not self.text.startswith("&>", self.at) and self.take(*_OPERATORS):
                if after == "\n":
                    self.read_documents()
                    if operator in ("&&", "||", "|"):
                        continue
                operator = after
                fails = after == "||" and self.text.startswith(_FAILING, self.skip())
                if not fails and (after in ("&", "||") or (after[0] == "|" and not self.pipefail)):
                    self.mask(pipeline if after in ("|", "|&") else chain)
                if after in (";;", ";&", ";;&"):
                    self.skip_words(*_PATTERN_ENDS)
                if after not in ("|", "|&"):
                    pipeline, doubtful = len(self.found), after == "||"
                    chain = chain if after in ("&&", "||") else pipeline
                if after == "&" and self.powershell:
                    operator = "call"
                continue
            if operator in (";", "\n") and not self.errexit:
                self.mask(settled)
                settled = len(self.found)
            start = len(self.found)
            if self.text[self.at] in ")}" or start > _MOST_COMMANDS:
                raise ValueError("a stray bracket, or too many commands")
            doubtful |= self.command(operator)
            operator = ""
            if doubtful:
                self.mask(start)
        if closer:
            raise ValueError(f"no closing {closer}")

    def command(self, operator: str) -> bool:
        """Read one command, and say whether a keyword puts its exit code to another use."""
        command, tested = Command([]), False
        words, command.piped = command.words, operator == "|"
        while self.skip() < len(self.text):
            char = self.text[self.at]
            if self.take("<(", ">("):
                self.substitution()
                words.append("$")
            elif redirect := self.take(*_REDIRECTS):
                self.redirect(command, redirect)
            elif char == "(" or (char == "{" and self.powershell):
                self.bracket(words)
            elif char in self.breaks:
                break
            else:
                word = self.word()
                if word.isdigit() and self.text[self.at] in "<>":
                    continue
                if words or char in "'\"":
                    # To PowerShell, a quoted word where the program would be is only a string.
                    first = self.powershell and words[1:] == ["="] * bool(words)
                    words += ["echo"] * (first and char in "'\"@" and operator != "call") + [word]
                elif word == "{":
                    self.sequence("}")
                elif word in _KEYWORDS:
                    tested = True
                elif word == "[[":
                    self.skip_words("]]")
                    words.append("test")
                elif word == "case" and not self.powershell:
                    self.skip_words("in")
                    self.skip_words(*_PATTERN_ENDS)
                elif word == "function":
                    self.skip()
                    self.function(self.word())
                else:
                    words.append(word)
        self.finish(command)
        return tested

    def finish(self, command: Command) -> None:
        words = command.words
        if words[:1] == ["set"]:
            self.errexit |= any(word[:1] == "-" and "e" in word for word in words)
            self.pipefail = "+o" not in words and ("pipefail" in words or self.pipefail)
        if self.powershell and words[1:2] == ["="]:
            del words[: 2 if words[0][0] == "$" else None]
        if words[:1] in (["for"], ["select"], ["esac"]):
            words.clear()
        if words or command.writes:
            self.found.append(command)

    def bracket(self, words: list[str]) -> None:
        if self.powershell:
            self.sequence(")" if self.take("(", "{") == "(" else "}")
        elif self.take("(("):
            self.at = self.text.index("))", self.at) + 2
            words.clear()
        elif words and words[-1].endswith("="):
            self.skip_words(")")
        elif not words or words == ["time"]:
            self.at += 1
            self.sequence(")")
        elif len(words) == 1:
            self.function(words.pop())
        else:
            raise ValueError("a stray bracket")

    def function(self, name: str) -> None:
        self.skip()
        if self.take("("):
            self.at = self.text.index(")", self.at) + 1
        while self.text[self.skip()] == "\n":
            self.at += 1
        start, opener = len(self.found), self.take("{", "(")
        if not opener:
            raise ValueError("a function with no body")
        self.sequence("}" if opener == "{" else ")")
        self.functions[name] = self.found[start:]

    def skip_words(self, *ends: str) -> None:
        while True:
            char = self.text[self.skip()]
            self.at += char in self.breaks
            if (char if char in self.breaks else self.word()) in ends:
                return

    def redirect(self, command: Command, sign: str) -> None:
        start = self.skip()
        if self.take("<(", ">("):
            return self.substitution()
        word = self.word()
        if sign in ("<<", "<<-"):
            self.documents.append((command, word, self.text[start : self.at] == word, sign != "<<"))
        elif sign == "<<<":
            command.stdin = word
        elif ">" in sign and sign != ">&" and word not in ("/dev/null", "/dev/stderr", "$null"):
            command.writes.append(word)

    def read_documents(self) -> None:
        for command, end, expands, indented in self.documents:
            start = stop = self.at
            while self.at < len(self.text):
                stop, self.at = self.at, self.text.index("\n", self.at) + 1
                line = self.text[stop : self.at - 1]
                if (line.lstrip("\t") if indented else line) == end:
                    break
            command.stdin = self.text[start:stop]
            if expands and ("$(" in command.stdin or "`" in command.stdin):
                _Reader(command.stdin + "\0", False, self.found).word("\0", quoted=True)
        self.documents = []

    def word(self, ends: str = "", quoted: bool = False) -> str:
        """The next word without its quotes. A substitution is read, and leaves a `$`."""
        text, parts, ends = self.text, [], ends or self.breaks
        while (char := text[self.at]) not in ends:
            self.at += 1
            if char == self.escape:
                char, self.at = text[self.at], self.at + 1
                kept = quoted and not self.powershell and char not in '$`"\\'
                char = "" if char == "\n" else "\\" * kept + char
            elif char == "$":
                char = self.dollar(quoted)
            elif char == "`":
                start, inner = len(self.found), self.until("`", "\\")
                _Reader(inner, False, self.found).sequence("")
                self.mask(start)
                char = "$"
            elif not quoted and char == "'":
                char = self.until("'")
            elif not quoted and char == '"':
                char = self.word('"', quoted=True)
                self.at += 1
            elif not quoted and char == "@" and self.powershell and self.take("'\n", '"\n'):
                char = self.until(f"\n{text[self.at - 2]}@")
            parts.append(char)
        return "".join(parts)

    def dollar(self, quoted: bool) -> str:
        if self.take("(("):
            depth = 2
            while depth:
                depth += {"(": 1, ")": -1}.get(self.text[self.at], 0)
                self.at += 1
        elif self.take("("):
            self.substitution()
        elif self.take("{"):
            self.word("}", quoted)
            self.at += 1
        elif not quoted and self.take("'"):
            return self.until("'", "\\")
        return "$"

    def substitution(self) -> None:
        start = len(self.found)
        self.sequence(")")
        self.mask(start)

    def until(self, end: str, escape: str = "") -> str:
        start, stop = self.at, self.text.index(end, self.at)
        while escape and (stop - start - len(self.text[start:stop].rstrip(escape))) % 2:
            stop = self.text.index(end, stop + 1)
        self.at = stop + len(end)
        return self.text[start:stop]

    def skip(self) -> int:
        """Pass over blanks, continued lines and comments."""
        while self.at < len(self.text):
            if self.text[self.at] == "#":
                self.at = self.text.index("\n", self.at)
            elif self.powershell and self.take("<#"):
                self.until("#>")
            elif not self.take(" ", "\t", self.escape + "\n"):
                break
        return self.at

    def take(self, *options: str) -> str:
        if not self.text.startswith(options, self.at):
            return ""
        found = next(option for option in options if self.text.startswith(option, self.at))
        self.at += len(found)
        return found

    def mask(self, start: int) -> None:
        for command in self.found[start:]:
            command.masked = True
