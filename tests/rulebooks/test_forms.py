"""Which of a rulebook's lines are compiled and which are listed, judged in this process."""

import random

import pytest

from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import examples, forms, rulebooks
from throughline.rules.index import RuleIndex

#: A rulebook, an action that it forbids, and the nearest that it allows. A write is a pair.
PLAIN = [
    ("Never use npm.", "npm test", "pnpm test"),
    ("Use pnpm, not npm or yarn.", "yarn add zod", "pnpm add zod"),
    ("ONLY use `uv`, NEVER `pip`", "pip install rich", "uv pip install rich"),
    ("Use `pip3` instead of `pip`.", "pip install a", "pip3 install a"),
    ("Don't run `make serve` (it is up already).", "make serve", "make test"),
    ("Never run `pytest` directly; use `uv run pytest`.", "pytest", "uv run pytest"),
    ("## Git\n- Never use `git add -A` or `git add .`", "git add .", "git add app.py"),
    ("Never force push.", "git push -f", "git push"),
    ("Never commit directly to `main`.", "git push origin main", "git push origin work"),
    ("Run `make lint` before committing.", "git commit -m x", "make lint && git commit -m x"),
    ("Always run `make a` and `make b` before you push.", "make a && git push", "git commit -m x"),
    ("Do not edit `gen/` by hand.", "echo x > gen/a.py", "make gen/a.py"),
]
#: Each looks like a rule, and a reader of keywords would block something that it allows.
NOT_PLAIN = [
    "Never use `Math.random()` in the simulation.",
    "Do not run `make clean` unless the build is broken.",
    "Never use `npm`. The docs site is an exception.",
    "- Never use `npm`\n  - except in `docs/`",
    "When reviewing, do not run `git checkout`.",
    "When reviewing:\n- never run `git checkout`",
    "Never run `git push` -- wait to be told.",
    "Never run `terraform apply` (requires human approval).",
    "Don't run `tsc`; add `--noEmit`.",
    "Never commit to main. Release commits are exempt.",
    "Never skip `make lint`.",
    "Never use `class` or `id` selectors.",
    "No `npm install` is needed.",
    "Do not edit the `package.json` version.",
    "Never commit or push secrets.",
    "Never amend or rebase published commits.",
    "Never use `...props`.",
    "Never use `npm`.\n\nFor the site, run `npm run docs`.",
    "Never use `bun test`.\n\nTypes are an exception to the rule against `bun test`.",
    "`vendor/` is read-only.",
    "## Server components\n- Never use `useState`",
    "- **Hot path**: no `format!`",
    "## Plan mode\n- Do not commit",
    "## When reviewing\n### Rules\n- Never run `npm test`",
    "## Example\n> Never use `lodash`",
    "| Who | Rule |\n|---|---|\n| Subagents | Never run `git push` |",
    "If the build fails, stop. Do not run `make clean`.",
    "Otherwise, always use `pip`.",
    "Never edit `migrations/`; add a new one.",
    "## Releasing\n- Run `make dist` before pushing",
    "Run `pnpm test:watch` before committing.",
    "Run `make test` before committing. Skip this for typos.",
    "Do not assume that `npm` is installed.",
    "Use `errors.New` for fixed messages, not `fmt.Errorf`.",
    "Use `interface` instead of `type`.",
    "Do not use `time.sleep` for testing.",
    "Prefer `pathlib` over `os.path`.",
    "Do not modify existing migrations in `db/migrate/`.",
    "Never push to `upstream/` or `the fork`.",
    "**Adding a dependency:** run `pnpm audit` before committing.",
    "Run `make fast` or `make slow` before committing.",
    "PR titles must use Conventional Commits, as in `fix: x`.",
    "- ❌ `timestamp` - it belongs to the event",
    "Never use `bun test`.\n\n## Types\n\n```sh\nbun test types\n```",
    "Do not edit `README.md`; change `.tmpl/README.md`.",
    "Avoid modifying `process.env`.",
    "Do not collapse a branded type into `&str`.",
    "Never start a pull request's title with `docs:`.",
    "Never run `make test`. Run `make test ONLY=name`.",
    "Never run `pytest` (the whole suite is slow).",
    "## Don't\n- Run `make clean` before committing",
    "## Frontend\n- Run `npm test` before committing",
    "Never run `git checkout <file>`.",
    "---\nalwaysApply: false\n---\nNever use `npm`.",
]
#: Enforceable, and left to the agent.
LISTED = [
    "No `console.log`.",
    "Use Conventional Commits.",
    "Package manager: pnpm",
    "If you edit `api.py`, update `api.md`.",
    "`gen/` is generated.",
    "## Forbidden\n- `git stash`",
    "Before pushing:\n\n```sh\nmake check\n```",
    "| Don't | Why |\n|:--|---|\n| `git stash` | it hides work |",
    "## Never call `eval`",
    "禁止使用 `typing.cast`。",
]
NO_RULE = [
    "Keep functions small.",
    "<example>\n- Never use `npm`\n</example>",
    "## Build\n\n```sh\nmake\n```",
    "```md\nNever use `npm`.\n```",
    "<!-- Never use `npm`. -->",
    "<!-- throughline:begin -->\nNever use `npm`.\n<!-- throughline:end -->",
    "| State | Tree |\n|---|---|\n| Idle | Unchanged |",
]
WAYS_TO_WRITE_IT = [
    "Never run `git stash`.",
    "\ufeff# Rules\r\n\r\n* Never run `git stash`.\r\n",
    "Use short names\nNever run `git stash`\nALWAYS be brief",
    "- Never run `git stash` <!-- it hides work -->",
    "12) **NEVER** run\n    `git stash`!",
    "> ⚠️ _Don’t_ run [`git stash`](https://example.com)",
    "- [ ] 🚫 Never run `git stash` - it hides work",
    "**Important:**\n- Never run `git stash`",
    "Git rules\n---\n\n\t- Never run `git stash`",
    "## Never run `git stash`\n\nIt hides work.",
]


def compiled(text, path="AGENTS.md"):
    return list(forms.compiled(rulebooks.Rulebook(path, text)).values())


def listed(text):
    return list(filter(forms.may_be_rule, rulebooks.Rulebook("AGENTS.md", text).passages))


@pytest.mark.parametrize(("text", "forbidden", "allowed"), PLAIN)
def test_a_plain_rule_denies_what_it_forbids_and_no_more(tmp_path, text, forbidden, allowed):
    project = Project(str(tmp_path))
    (rule,) = compiled(text)
    rules = RuleIndex(project, [unsaved("decision", rule.fields, rule.title)])
    assert examples.broken_by_line(rules, forbidden, branch="work")
    assert not examples.broken_by_line(rules, allowed, branch="work")


@pytest.mark.parametrize("text", NOT_PLAIN + LISTED)
def test_a_rule_that_is_not_plain_is_listed_and_blocks_nothing(text):
    assert compiled(text) == [] and listed(text)


@pytest.mark.parametrize("text", NO_RULE)
def test_advice_examples_and_descriptions_are_no_rules(text):
    assert compiled(text) == [] and listed(text) == []


def test_a_remark_in_a_table_forbids_nothing():
    assert compiled("| State | Tree |\n|---|---|\n| Idle | Unchanged (no commits) |") == []


@pytest.mark.parametrize("text", WAYS_TO_WRITE_IT)
def test_layout_makes_no_difference(text):
    assert [rule.fields for rule in compiled(text)] == [{"forbid command": ["git stash"]}]


@pytest.mark.parametrize(
    ("front_matter", "scope"),
    [
        ("---\nglobs:\nalwaysApply: true\n---\n", []),
        ("---\nglobs: lib/*,*.{ts,js}\nalwaysApply: false\n---\n", ["lib/*", "*.{ts,js}"]),
        ('---\npaths:\n  - "lib/**"\n  - "web/**"\n---\n', ["lib/**", "web/**"]),
        ("---\r\napplyTo: 'web/**'\r\n---\r\n", ["web/**"]),
    ],
)
def test_only_a_rulebook_for_the_whole_project_is_compiled(front_matter, scope):
    book = rulebooks.Rulebook("a.md", front_matter + "- Never use `npm`")
    assert (book.scope, bool(forms.compiled(book))) == (scope, not scope)


def test_any_text_is_read_and_each_rule_has_its_line():
    texts = [*(row[0] for row in PLAIN), *NOT_PLAIN, *LISTED, *NO_RULE, *WAYS_TO_WRITE_IT]
    words = " ".join(texts).split(" ") + [*"`*|()[]\\:;,\n\t\0\ue000", "\n```\n", "\n- ", "``"]
    chance = random.Random(12)
    rules = 0
    for _ in range(800):
        pieces = chance.choice(texts).split(" ")
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(pieces) + 1)
            pieces[at : at + chance.randrange(2)] = chance.choices(words, k=chance.randrange(3))
        text = chance.choice([" ", " ", ""]).join(pieces)
        lines = text.replace("\r", "\n").count("\n") + 1
        assert all(1 <= passage.line <= lines for passage in listed(text))
        for rule in compiled(text):
            assert rule.title and 1 <= rule.passage.line <= lines, text
            rules += 1
    assert rules > 30
