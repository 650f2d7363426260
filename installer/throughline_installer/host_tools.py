"""The spell checkers, formatters and site builders that a project may run over our files.

`exclusions.py` works from this table: to support another tool, add a row.
"""

from __future__ import annotations

from typing import NamedTuple


class Place(NamedTuple):
    """Files in which a tool may be set up."""

    #: Globs, with spaces between them.
    files: str
    #: What the file must hold to be this tool's, as a regular expression.
    holding: str = ""
    #: The TOML or INI section that takes the setting, or the JSON keys with dots between them.
    section: str = ""
    #: False where we cannot edit the file safely. The user is then given the line to add.
    editable: bool = True


class Tool(NamedTuple):
    name: str
    #: The first that exists is used.
    places: tuple[Place, ...]
    #: The setting, with its entries in place of {}.
    setting: str
    #: One entry, with a path in place of {}.
    entry: str = '"{}"'
    separator: str = ", "
    #: Beside our two folders, it is kept from those of our files that match this.
    reads: str = ""
    #: It is left alone unless one of our files matches this.
    needs: str = ""
    #: Its name in one of `LISTS_OF_TOOLS`, which shows a use with no settings.
    listed_as: str = ""
    #: The file that we make for such a use. An ignore file is also made beside other settings.
    new_file: str = ""
    #: Settings that match this get no lines of ours, and the user is given the line to add.
    hands_off: str = ""
    #: What a JSON list must start with, if we make it.
    first_entry: str = ""
    #: The longest line of its JSON settings, as its own formatter lays them out.
    width: int = 80
    #: It reads the folder that its settings are in, which may lie inside the project.
    builds_a_site: bool = False
    #: Where it reads another folder: the YAML key that names that, and the default.
    pages_in: tuple[str, str] | None = None
    remark: str = ""

    @property
    def has_ignore_file(self) -> bool:
        return self.new_file.endswith("ignore")


LISTS_OF_TOOLS = (
    "package.json .pre-commit-config.yaml pyproject.toml tox.ini Makefile [jJ]ustfile "
    "requirements*.txt *mise.toml *lefthook.y*ml .github/workflows/*"
)
_MARKDOWN, _SCRIPTS, _NONE = r"\.md$", r"\.js$", "^$"
_BIOME_1 = r'schemas/1\.|"organizeImports":\s*\{\s*"enabled"|"(ignore|include)":'

TOOLS = (
    Tool(
        "Prettier",
        (Place(".prettier* prettier.config.*"),),
        "{}",
        entry="/{}",
        separator="\n",
        listed_as=r"\bprettier\b",
        new_file=".prettierignore",
    ),
    # Unlike markdownlint-cli2, this one does not read the settings in the memory folder.
    Tool(
        "markdownlint",
        (Place(".markdownlint.* .markdownlintrc .markdownlintignore"),),
        "{}",
        entry="/{}",
        separator="\n",
        listed_as=r"markdownlint-cli\b",
        new_file=".markdownlintignore",
    ),
    Tool(
        "pre-commit",
        (Place(".pre-commit-config.yaml"),),
        "exclude: ^({})(/|$)",
        entry="{}",
        separator="|",
        # These hooks must go on seeing the records.
        hands_off=r"secret|private-key|ggshield|talisman|\.agents/throughline",
        remark="if a hook looks for secrets, put it on each of the other hooks",
    ),
    Tool(
        "typos",
        (
            Place("typos.toml _typos.toml .typos.toml", section="files"),
            Place("Cargo.toml", r"metadata\.typos", editable=False),
            Place("pyproject.toml", r"\[tool\.typos", "tool.typos.files"),
        ),
        "extend-exclude = [{}]",
        entry='"/{}"',
        listed_as=r'crate-ci/typos|(^|["\t]|run: )typos\b',
        new_file="_typos.toml",
        hands_off=r"^\s*files\s*[.=]",
    ),
    Tool(
        "codespell",
        (
            Place("pyproject.toml", r"\[tool\.codespell", "tool.codespell"),
            Place(".codespellrc setup.cfg", r"\[codespell\]", "codespell"),
        ),
        "skip = {}",
        entry="./{0},{0},{0}/*",
        separator=",",
        reads=_NONE,
        listed_as="codespell",
        new_file=".codespellrc",
    ),
    Tool(
        "cspell",
        (
            Place("*c[sS]pell.json* *cspell.config.json*", section="ignorePaths"),
            Place("*cspell.y*ml *cspell.config.y*ml"),
            Place("*cspell.config.* .*/c[sS]pell*", editable=False),
            Place("package.json", r'"cspell":\s*\{', editable=False),
        ),
        "ignorePaths: [{}]",
        entry='"/{}"',
        listed_as="cspell",
        new_file="cspell.config.yaml",
    ),
    Tool(
        "Biome 1",
        (Place("biome.json*", _BIOME_1, "files.ignore"),),
        '"ignore": [{}]',
        reads=r"\.js(on)?$",
    ),
    Tool(
        "Biome",
        (Place("biome.json* .biome.json*", rf"\A(?![\s\S]*({_BIOME_1}))", "files.includes"),),
        '"includes": [{}]',
        entry='"!{}"',
        first_entry="**",
    ),
    Tool("dprint", (Place("*dprint.json*", section="excludes"),), '"excludes": [{}]'),
    Tool(
        "Oxfmt",
        (Place(".oxfmtrc.json*", section="ignorePatterns"),),
        '"ignorePatterns": [{}]',
        width=100,
    ),
    Tool(
        "Oxlint",
        (Place(".oxlintrc.json*", section="ignorePatterns"),),
        '"ignorePatterns": [{}]',
        reads=_SCRIPTS,
        needs=_SCRIPTS,
        width=100,
    ),
    Tool(
        "ESLint",
        (Place("eslint.config.*", editable=False),),
        "{{ ignores: [{}] }},",
        reads=_SCRIPTS,
        needs=_SCRIPTS,
    ),
    Tool(
        "yamllint",
        (Place(".yamllint .yamllint.y*ml"),),
        "ignore: [{}]",
        entry='"/{}"',
        reads=r"\.ya?ml$",
    ),
    # On an older Python, mdformat stops at this setting.
    Tool(
        "mdformat",
        (Place(".mdformat.toml", editable=False),),
        "exclude = [{}]",
        entry='"{0}", "{0}/**"',
        reads=_MARKDOWN,
        listed_as=r'(^|["\t]|run:? )mdformat\b',
        remark="it needs Python 3.13",
    ),
    Tool(
        "Sphinx",
        (Place("conf.py", r"^(project|extensions|html_theme|exclude_patterns)\b"),),
        'exclude_patterns = [\n    *globals().get("exclude_patterns", []),\n    {},\n]',
        separator=",\n    ",
        reads=_MARKDOWN,
        builds_a_site=True,
    ),
    Tool(
        "MkDocs",
        (Place("mkdocs.y*ml"),),
        'exclude_docs: "{}"',
        entry="/{}",
        separator="\\n",
        reads=_MARKDOWN,
        pages_in=("docs_dir", "docs"),
    ),
    Tool(
        "VitePress",
        (Place(".vitepress/config.* .vitepress/config/index.*", editable=False),),
        "srcExclude: [{}],",
        reads=_MARKDOWN,
        builds_a_site=True,
    ),
)
