"""Reading a line of sh, or of simple PowerShell, into its simple commands.

Nothing is expanded: a variable keeps its name, and a substitution leaves a `$` in its word while
the commands inside it are read like any others. Only `$(cat <<END)` leaves its text.
"""

from __future__ import annotations

_LONGEST_LINE = 200_000
_MOST_COMMANDS = 2000

# Where one sign begins another, the longer comes first.
_OPERATORS = ("&&", "||", ";;&", ";;", ";&", "|&", "|", ";", "&", "\n")
_REDIRECTS = ("<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", ">", "<")
_CASE_BRANCH_ENDS = (";;", ";&", ";;&")
_CASE_PATTERN_ENDS = (")", "esac")
#: After `||`, these pass the failure on.
_FAILING = ("exit 1", "exit 2", "exit $?", "exit\n")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!")
#: The words that follow these are no command.
_NO_COMMAND = ("for", "select", "esac")
_NO_FILES = ("/dev/null", "/dev/stderr", "$null")
#: What a substitution stands for, where that has another name.
_KNOWN_OUTPUT = {
    "pwd": "$PWD",
    "git branch --show-current": "HEAD",
    "git rev-parse --abbrev-ref HEAD": "HEAD",
    "git symbolic-ref --short HEAD": "HEAD",
}
#: Between double quotes, a backslash before any other character is kept.
_ESCAPED_IN_QUOTES = '$`"\\'


class Vague(str):
    """A text with a variable or a substitution in it, so that only the shell knows all of it."""

    __slots__ = ()


class Command:
    """A program's words without their quotes, and where its input and output go."""

    def __init__(self, powershell: bool = False) -> None:
        self.words: list[str] = []
        self.powershell = powershell
        #: The line can succeed although this command failed, or never ran.
        self.masked = False
        #: The files that its output is redirected to.
        self.writes: list[str] = []
        #: The files that its input is redirected from.
        self.reads: list[str] = []
        #: The text of its here-document.
        self.stdin = ""
        #: It reads the output of the command before it.
        self.piped = False
        #: The nearest earlier command that must have succeeded for this one to run.
        self.after: Command | None = None
        #: A number for each subshell that it runs in, the outermost first.
        self.subshells: tuple[int, ...] = ()


def read(line: str, powershell: bool = False) -> list[Command]:
    """The commands in a line, in order. ValueError if it cannot be read."""
    if len(line) > _LONGEST_LINE:
        raise ValueError("too long")
    reader = _Reader(line.replace("\r\n", "\n"), powershell, [])
    try:
        reader.read_sequence()
    except (IndexError, RecursionError):
        raise ValueError("a quote or a bracket is never closed") from None
    # A function that is defined and never named runs nothing.
    named = {word for command in reader.found for word in command.words}
    unused = {each for name, body in reader.functions.items() if name not in named for each in body}
    return [command for command in reader.found if command not in unused]


class _Sequence:
    """How far a list of commands has got. The numbers are positions in `_Reader.found`."""

    def __init__(self, start: int) -> None:
        #: A chain is pipelines joined by `&&` and `||`. A `;` masks from `unmasked_from` on.
        self.pipeline_start = self.chain_start = self.unmasked_from = start
        #: The operator since the last command, if any.
        self.operator = ""
        #: The pipeline under way may never run, or a keyword such as `!` takes its exit code.
        self.conditional = False


class _Reader:
    """A recursive reader. Running past the end of the text raises IndexError."""

    def __init__(self, text: str, powershell: bool, found: list[Command]) -> None:
        self.text = text + "\n"
        self.at = 0
        self.powershell = powershell
        self.found = found
        self.escape = "`" if powershell else "\\"
        #: The characters that end a word.
        self.breaks = " \t\n;&|<>(){}" if powershell else " \t\n;&|<>()"
        self.functions: dict[str, list[Command]] = {}
        #: Each here-document whose text starts on the next line: its command, the sign that
        #: announced it, the word that ends it, and whether that word was unquoted.
        self.documents: list[tuple[Command, str, str, bool]] = []
        #: Whether `set -e` and `set -o pipefail` are in force.
        self.errexit = self.pipefail = False
        #: Where each `if` that is still open began, in `found`.
        self.conditions: list[int] = []

    # Lists of commands

    def read_sequence(self, closer: str = "") -> None:
        """Read commands up to `closer`, or to the end."""
        sequence = _Sequence(len(self.found))
        while self.skip_blanks():
            if closer and self.take(closer):
                return
            if not self.sees("&>") and (operator := self.take(*_OPERATORS)):
                self.follow_operator(operator, sequence)
                continue
            if sequence.operator in (";", "\n") and not (self.errexit or self.sees("then")):
                # The line goes on, whatever became of the commands so far.
                self.mask_from(sequence.unmasked_from)
                sequence.unmasked_from = len(self.found)
            start = len(self.found)
            if self.sees(")", "}") or start > _MOST_COMMANDS:
                raise ValueError("a stray bracket, or too many commands")
            self.read_command(sequence)
            sequence.operator = ""
            if sequence.conditional:
                self.mask_from(start)
        if closer:
            raise ValueError(f"no closing {closer}")

    def follow_operator(self, operator: str, sequence: _Sequence) -> None:
        """Mask the commands whose exit code an operator hides, and start what follows it."""
        if operator == "\n":
            self.read_documents()
            if sequence.operator in ("&&", "||", "|"):
                # The list continues on the next line.
                return
        sequence.operator = operator
        if operator in ("|", "|&"):
            if not self.pipefail:
                self.mask_from(sequence.pipeline_start)
            return
        self.skip_blanks()
        if operator == "||" and self.sees(*_FAILING):
            sequence.unmasked_from = len(self.found)
        elif operator in ("&", "||"):
            self.mask_from(sequence.chain_start)
        if operator in _CASE_BRANCH_ENDS:
            self.skip_past(*_CASE_PATTERN_ENDS)
        sequence.pipeline_start = len(self.found)
        sequence.conditional = operator == "||"
        if operator not in ("&&", "||"):
            sequence.chain_start = len(self.found)

    def follow_keyword(self, word: str, sequence: _Sequence) -> None:
        """After `if A && B; then`, and until that branch ends, A and B have succeeded."""
        if self.powershell or word not in ("if", "then", "elif", "else", "fi"):
            sequence.conditional = True
        elif word == "if":
            self.conditions.append(len(self.found))
        elif word == "then":
            sequence.unmasked_from = len(self.found)
        else:
            self.mask_from(self.conditions.pop() if word == "fi" else self.conditions[-1])

    def mask_from(self, start: int) -> None:
        for command in self.found[start:]:
            command.masked = True

    def enclose_from(self, start: int) -> None:
        """Put these commands in a subshell. PowerShell's brackets start none."""
        for command in () if self.powershell else self.found[start:]:
            command.subshells = (start, *command.subshells)

    # One command

    def read_command(self, sequence: _Sequence) -> None:
        command = Command(self.powershell)
        command.piped = sequence.operator == "|"
        while self.skip_blanks():
            if self.take("<(", ">("):
                command.words.append(self.read_substitution())
            elif sign := self.take(*_REDIRECTS):
                self.read_redirect(command, sign)
            elif self.sees("(") or (self.powershell and self.sees("{")):
                self.read_bracket(command.words)
            elif self.text[self.at] in self.breaks:
                break
            else:
                self.add_word(command.words, sequence)
        self.finish(command)

    def add_word(self, words: list[str], sequence: _Sequence) -> None:
        first_character = self.text[self.at]
        word = self.read_word()
        if word.isdigit() and self.text[self.at] in "<>":
            # The 2 of `2>` belongs to the redirection.
            return
        if not words and first_character not in "'\"":
            self.add_first_word(word, words, sequence)
            return
        # To PowerShell, a quoted word where the program would be is only a string to print,
        # unless the call operator `&` stands before it.
        is_string = self.powershell and first_character in "'\"@" and sequence.operator != "&"
        if is_string and (not words or words[1:] == ["="]):
            words.append("echo")
        words.append(word)

    def add_first_word(self, word: str, words: list[str], sequence: _Sequence) -> None:
        """Where a program's name would be, an unquoted word may be the shell's own."""
        if word == "{":
            self.read_sequence("}")
        elif word in _KEYWORDS:
            self.follow_keyword(word, sequence)
        elif word == "[[":
            self.skip_past("]]")
            words.append("test")
        elif word == "case" and not self.powershell:
            self.skip_past("in")
            self.skip_past(*_CASE_PATTERN_ENDS)
        elif word == "function":
            self.skip_blanks()
            self.read_function(self.read_word())
        else:
            words.append(word)

    def finish(self, command: Command) -> None:
        words = command.words
        if words[:1] == ["set"]:
            self.errexit |= any(word.startswith("-") and "e" in word for word in words)
            self.pipefail = "+o" not in words and (self.pipefail or "pipefail" in words)
        if self.powershell and words[1:2] == ["="]:
            # `$name = COMMAND` runs the command. With no `$`, it is an entry in a hash table.
            words = words[2:] if words[0].startswith("$") else []
        if words[:1] == ["for"] and len(words) == 4:
            # In `for f in data/*`, the variable stands for all that the one word names.
            words = [type(words[3])(f"{words[1]}={words[3]}")]
        command.words = [] if words and words[0] in _NO_COMMAND else words
        if command.words or command.writes:
            command.after = next((each for each in reversed(self.found) if not each.masked), None)
            self.found.append(command)

    def read_bracket(self, words: list[str]) -> None:
        """What an opening bracket means depends on the words before it."""
        if not self.powershell and self.take("(("):
            self.skip_arithmetic()
            words.clear()
        elif self.powershell or words in ([], ["time"]):
            self.read_block()
        elif words[-1].endswith("="):
            # An array.
            self.skip_past(")")
        elif len(words) == 1:
            self.read_function(words.pop())
        else:
            raise ValueError("a stray bracket")

    def read_block(self) -> None:
        opener, start = self.take("{", "("), len(self.found)
        self.read_sequence("}" if opener == "{" else ")")
        if opener == "(":
            self.enclose_from(start)

    def read_function(self, name: str) -> None:
        self.skip_blanks()
        if self.take("("):
            self.read_until(")")
        while self.skip_blanks() and self.take("\n"):
            pass
        start = len(self.found)
        self.read_block()
        self.functions[name] = self.found[start:]

    def read_redirect(self, command: Command, sign: str) -> None:
        self.skip_blanks()
        if self.take("<(", ">("):
            self.read_substitution()
            return
        start = self.at
        word = self.read_word()
        if sign in ("<<", "<<-"):
            self.documents.append((command, sign, word, self.text[start : self.at] == word))
        elif sign == "<<<":
            command.stdin = word
        elif sign == "<":
            command.reads.append(word)
        elif ">" in sign and sign != ">&" and word not in _NO_FILES:
            command.writes.append(word)

    def read_documents(self) -> None:
        """Read the here-documents that the line just ended has announced."""
        for command, sign, end, expands in self.documents:
            start = stop = self.at
            while self.at < len(self.text):
                stop = self.at
                if self.read_until("\n").lstrip("\t" if sign == "<<-" else "") == end:
                    break
            text = command.stdin = self.text[start:stop]
            if expands and ("$" in text or "`" in text):
                command.stdin = Vague(text)
                # Read as one quoted word, it yields the commands in its substitutions.
                _Reader(text + "\0", False, self.found).read_word("\0", quoted=True)
        self.documents = []

    # One word

    def read_word(self, ends: str = "", quoted: bool = False) -> str:
        """The next word without its quotes. `quoted` means that it is between double quotes."""
        ends = ends or self.breaks
        parts = []
        while (char := self.text[self.at]) not in ends:
            self.at += 1
            if char == self.escape:
                parts.append(self.read_escaped(quoted))
            elif char == "$":
                parts.append(self.read_dollar(quoted))
            elif char == "`":
                parts.append(self.read_backticks())
            elif char in "'\"@" and not quoted:
                parts.append(self.read_quoted(char))
            else:
                parts.append(char)
        word = "".join(parts)
        return Vague(word) if Vague in map(type, parts) else word

    def read_quoted(self, opener: str) -> str:
        if opener == "'":
            return self.read_until("'")
        if opener == '"':
            text = self.read_word('"', quoted=True)
            self.at += 1
            return text
        if not (self.powershell and (quote := self.take("'\n", '"\n'))):
            return opener
        # A here-string, which ends with the same quote and `@` at the start of a line.
        text = self.read_until(f"\n{quote[0]}@")
        return Vague(text) if quote[0] == '"' and "$" in text else text

    def read_escaped(self, quoted: bool) -> str:
        char = self.text[self.at]
        self.at += 1
        if char == "\n":
            return ""
        if char == "n" and self.powershell:
            return "\n"
        if quoted and not self.powershell and char not in _ESCAPED_IN_QUOTES:
            return "\\" + char
        return char

    def read_dollar(self, quoted: bool) -> str:
        if self.take("(("):
            self.skip_arithmetic()
        elif self.take("("):
            return self.read_substitution()
        elif self.take("{"):
            name = self.read_word("}", quoted)
            self.at += 1
            return Vague(f"${name}" if name.isidentifier() else "$")
        elif not quoted and self.take("'"):
            return self.read_until_unescaped("'").replace("\\n", "\n")
        return Vague("$")

    def read_substitution(self) -> str:
        """Read its commands, and return what it stands for."""
        start = len(self.found)
        self.read_sequence(")")
        self.mask_from(start)
        self.enclose_from(start)
        inside = self.found[start:]
        if [each.words for each in inside] != [["cat"]] or inside[0].writes or not inside[0].stdin:
            return Vague(_KNOWN_OUTPUT.get(" ".join(inside[0].words) if inside else "", "$"))
        # This is only a way to quote a text, and no use of `cat` that a rule could mean.
        text = self.found.pop().stdin
        return type(text)(text.rstrip("\n"))

    def read_backticks(self) -> str:
        inside = self.read_until_unescaped("`")
        return _Reader(f"{inside}\n)", False, self.found).read_substitution()

    # Moving through the text

    def sees(self, *options: str) -> bool:
        return self.text.startswith(options, self.at)

    def take(self, *options: str) -> str:
        """Pass over the first of these that stands here, and return it; "" if none does."""
        found = next(filter(self.sees, options)) if self.sees(*options) else ""
        self.at += len(found)
        return found

    def read_until(self, end: str) -> str:
        """The text up to `end`, which is passed over too."""
        start, stop = self.at, self.text.index(end, self.at)
        self.at = stop + len(end)
        return self.text[start:stop]

    def read_until_unescaped(self, end: str) -> str:
        start = self.at
        while not self.take(end):
            self.at += 2 if self.text[self.at] == "\\" else 1
        return self.text[start : self.at - 1]

    def skip_blanks(self) -> bool:
        """Pass over blanks, continued lines and comments, and say whether any text is left."""
        while self.at < len(self.text):
            if self.text[self.at] == "#":
                self.at = self.text.index("\n", self.at)
            elif self.powershell and self.take("<#"):
                self.read_until("#>")
            elif not self.take(" ", "\t", self.escape + "\n"):
                return True
        return False

    def skip_past(self, *ends: str) -> None:
        """Pass over words and signs, up to and including one of these."""
        token = None
        while token not in ends:
            self.skip_blanks()
            token = self.text[self.at]
            if token in self.breaks:
                self.at += 1
            else:
                token = self.read_word()

    def skip_arithmetic(self) -> None:
        """Pass over what follows `$((`."""
        depth = 2
        while depth:
            depth += {"(": 1, ")": -1}.get(self.text[self.at], 0)
            self.at += 1
