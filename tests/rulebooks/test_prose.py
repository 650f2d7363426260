"""What a rulebook's sentences come to deny, judged in this process."""

import random

import pytest

from throughline.project.project import Project
from throughline.records.record import unsaved
from throughline.rules import compiler, judge, language, prose, rulebooks

#: A rulebook, an action that it forbids, and the nearest that it allows. A write is a pair.
PLAIN = [
    ("Use pnpm, not npm or yarn.", "yarn add zod", "pnpm add zod"),
    ("Package manager: `bun` (never `npm`)", "npm test", "bun test"),
    ("Always use `uv` for package management.", "pip install rich", "uv pip install rich"),
    ("Always use `uv run pytest`.", "pytest -q", "uv run pytest -q"),
    ("Don't run `make serve` (it is up already).", "make serve", "make test"),
    ("Never run `make test`. Run `make test ONLY=name`.", "make test", "make test ONLY=cart"),
    ("Use `pytest -x` instead of `pytest`.", "pytest", "pytest -x tests"),
    ("Always pass `--locked` to `cargo build`.", "cargo build", "cargo build --locked"),
    ("Don't run the whole suite (`pytest`).", "pytest", "pytest tests/test_cart.py"),
    ("Use `just test` to run tests, not `cargo test`.", "cargo test", "just test"),
    ("Never stage with `git add -A`.", "git add -A", "git add app.py"),
    ("Package manager: pnpm", "yarn add zod", "pnpm add zod"),
    ("Do not ever run `make deploy`.", "make deploy", "make"),
    ("Never commit, push, or deploy without asking.", "git push", "git status"),
    ("Never commit `console.log` calls.", ("a.js", "console.log(1)"), ("a.js", "log(1)")),
    ("Generated files (`*.g.dart`) must not be edited.", ("a.g.dart", "x"), ("a.dart", "x")),
    ("Import from `@/db`, not `pg`.", ("a.ts", "import a from 'pg'"), ("a.ts", "import '@/db'")),
    ("Use `python3`, not `python`.", "python a.py", "python3 a.py"),
    ("Use `pip3` instead of `pip`.", "pip install a", "pip3 install a"),
    ("Do not commit, push or create PRs unless asked.", "gh pr create", "gh pr view"),
    ("Avoid `Any` and prefer real types.", ("a.py", "a: Any"), ("a.py", "any(a)")),
    ("Never use classes.", ("a.ts", "export class A {}"), ("a.py", "class A: ...")),
    ("Icons in `art/` are generated. Don't edit them.", ("art/a.svg", "x"), ("a.svg", "x")),
    ("### Build output (do not edit)\n- `out/`", ("out/a.js", "x"), ("a.js", "x")),
    ("- `old/` - never modify this package", ("old/a.js", "x"), ("a.js", "x")),
    ("Use `yarn`, not `npm`, for repo commands.", "npm test", "yarn test"),
    ("Filters: `~a` instead of `== False`", ("a.py", "a == False"), ("a.py", "a = False")),
    ("Do not use Thread.Sleep.", ("A.cs", "Thread.Sleep(1)"), ("A.cs", "Task.Delay(1)")),
    ("No `os.exit`; raise an exception.", ("a.py", "os.exit(1)"), ("a.py", "raise Done")),
    ("Use pnpm.", "npm run build", "npm view zod"),
    ("Use pnpm for dependencies.", "npm install", "npm run build"),
    ("Never skip hooks (`--no-verify`).", "git push --no-verify", "git push"),
    ("When working on a branch, do not use rebase.", "git rebase main", "git merge main"),
    ("Do not use the `-j` argument with make.", "make -j 4", "make"),
    ("Run `make types` from the repo root, never `tsc`.", "tsc", "make types"),
    ("Do not add a `setup.cfg` file.", ("setup.cfg", "x"), ("a.py", "# setup.cfg")),
    ("Avoid `import * as Foo`.", ("a.ts", "import * as fs from 'fs'"), ("a.ts", "import fs")),
    ("## Site (`web/`)\n- No `fetch()`", ("web/a.js", "fetch(u)"), ("api/a.js", "fetch(u)")),
    ("## Domain layer\n- No `any`", ("a.ts", "let a: any;"), ("a.ts", "let a: unknown;")),
    ("These rules apply to all of you.\n- Never use `npm`", "npm test", "pnpm test"),
    (
        "## A\nThese rules apply to the site.\n- Never use `pnpm`\n## B\n- Never use `npm`",
        "npm test",
        "pnpm test",
    ),
    ("Never use `npm`:\n- `pnpm install`", "npm install", "pnpm install"),
    ("**Never commit**\n- `.env`", "git add .env", "git commit -m x"),
    ("## Avoid `any`\nFine in tests.", ("a.ts", "a as any"), ("a.test.ts", "a as any")),
    ("No bare except.", ("a.py", "except:"), ("a.py", "except OSError:")),
    ("Use anyio, not asyncio.", ("a.py", "import asyncio"), ("a.py", "# unlike asyncio")),
    ("Never use git add .", "git add .", "git add app.py"),
    ("Do not skip hooks.", "git commit -n -m x", "git commit -m x"),
    ("Never force push to main.", "git push -f origin main", "git push -f origin work"),
    ("Never commit or push unless asked.", "git push", "git status"),
    ("Ask before running `terraform apply`.", "terraform apply", "terraform plan"),
    ("Never edit `dist/`, or push to `main`.", "git push origin main", "git push origin work"),
    ("Do not commit `.env` files.", "git add .env", "git add .env.example"),
    ("Never read `.env`.", "cat .env", "cat .env.example"),
    ("Run `make lint` before committing.", "git commit -m x", "make lint && git commit -m x"),
    (
        "Before pushing, run:\n\n```sh\nmake check\ngit log\n```",
        "git push",
        "make check && git push",
    ),
    ("## Before you commit\n1. `make test` must pass", "git commit -m x", "git push"),
    ("Use Conventional Commits.", "git commit -m 'Fix it'", "git commit -m 'fix(ui): it'"),
    ("No co-authors.", "git commit -m 'x\n\nCo-Authored-By: A'", "git commit -m x"),
    ("`gen/` is generated. Do not edit it.", ("gen/a.py", "x"), ("src/a.py", "x")),
    ("Files in `vendor/` must not be modified.", ("vendor/a.js", "x"), ("a.js", "x")),
    ("Avoid `any`.", ("a.ts", "let a: any;"), ("a.ts", "// note: any day is as any other")),
    ("No `console.log`.", ("a.js", "console.log(1)"), ("README.md", "console.log(1)")),
    ("No `print()` outside tests.", ("a.py", "print(1)"), ("tests/a.py", "print(1)")),
    ("Use the logger instead of `print`.", ("a.py", "print(1)"), ("a.py", "pprint(1)")),
    ("Don't use `moment`.", ("a.ts", "import m from 'moment'"), ("a.ts", "// wait a moment")),
    ("## Tests\n- Never call `time.sleep`.", ("test_a.py", "time.sleep"), ("a.py", "time.sleep")),
    (
        "No `unwrap()` in library code.",
        ("a.rs", "a.unwrap()"),
        ("a.rs", "#[cfg(test)]\nmod tests { a.unwrap() }"),
    ),
]
#: Each looks like a rule, and a reader of keywords would block something that it allows.
NOT_PLAIN = [
    "Never use `Math.random()` in the simulation.",
    "Do not run `make clean` unless the build is broken.",
    "Never use `npm`. The docs site is an exception.",
    "- Never use `npm`\n  - except in `docs/`",
    "When reviewing, do not run `git checkout`.",
    "When reviewing:\n- never run `git checkout`",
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
    "---\nalwaysApply: false\n---\nNever use `npm`.",
]
NO_RULE = [
    "<example>\n- Never use `npm`\n</example>",
    "To install it:\n\nUse pip:\n\n```sh\npip install it\n```",
    "CI does not run `make e2e`.",
    "```md\nNever use `npm`.\n```",
    "<!-- Never use `npm`. -->",
    "## Do not\n\n```sh\n# Good\npnpm install\n```",
    "<!-- throughline:begin -->\nNever use `npm`.\n<!-- throughline:end -->",
]
WAYS_TO_WRITE_IT = [
    "Never run `git stash`.",
    "\ufeff# Rules\r\n\r\n* Never run `git stash`.\r\n",
    "Use short names\nNever run `git stash`\nALWAYS be brief",
    "- Never run `git stash` <!-- it hides work -->",
    "12) **NEVER** run\n    `git stash`!",
    "> ⚠️ _Don’t_ run [`git stash`](https://example.com)",
    "- [ ] 🚫 `git stash`",
    "## ❌ Do NOT\n\n1. Run `git stash`",
    "Forbidden commands\n---\n- `git stash` - it hides work",
    "**Never run:**\n- `git stash`",
    "## Never run `git stash`\n\nIt hides work.",
    "Never run:\n\n```sh\n$ git stash\n```",
    "Never run risky commands, such as:\n- `git stash`",
    "- Never:\n\t- `git stash`",
    "| Don't | Why |\n|:--|---|\n| `git stash` | it hides work |",
    "Rule | Why\n---|---\nNever run `git stash` | it hides work",
]


def read(text, path="AGENTS.md"):
    return prose.Reading(rulebooks.Rulebook(path, text))


@pytest.fixture(scope="module")
def denies(tmp_path_factory):
    project = Project(str(tmp_path_factory.mktemp("empty")))

    def ask(reading, action):
        records = [unsaved("decision", rule.fields, rule.title) for rule in reading.rules]
        assert not any(map(language.flaws, records))
        rules = compiler.index_of(project, records)
        if isinstance(action, str):
            return bool(judge.broken_by_line(project, rules, action, branch="work"))
        return bool(judge.broken_by_write(rules, *action))

    return ask


@pytest.mark.parametrize(("text", "forbidden", "allowed"), PLAIN)
def test_a_plain_rule_denies_what_it_forbids_and_no_more(denies, text, forbidden, allowed):
    assert denies(read(text), forbidden)
    assert not denies(read(text), allowed)


@pytest.mark.parametrize("text", NOT_PLAIN)
def test_a_rule_that_is_not_plain_is_listed_and_blocks_nothing(text):
    assert read(text).rules == [] and read(text).unclear


@pytest.mark.parametrize("text", NO_RULE)
def test_examples_and_descriptions_are_no_rules(text):
    assert read(text).rules == [] and read(text).unclear == []


@pytest.mark.parametrize("text", WAYS_TO_WRITE_IT)
def test_layout_makes_no_difference(text):
    assert [rule.fields for rule in read(text).rules] == [{"forbid command": ["git stash"]}]


def test_a_change_can_require_a_step_or_another_change():
    text = "When you change `proto/`, run `make gen`.\n\nIf you edit `api.py`, update `api.md`."
    assert [rule.fields for rule in read(text).rules] == [
        {"require": ["make gen"], "before": ["done"], "affects": ["proto/"]},
        {"also change": ["api.md"], "affects": ["api.py"]},
    ]


def test_a_ban_that_says_to_ask_first_asks():
    assert [rule.fields for rule in read("Never push. Ask me first.").rules] == [
        {"ask command": ["git push"]}
    ]


def test_a_step_under_a_language_is_required_for_its_files_alone():
    [rule] = read("## Rust\n- Run `cargo clippy` before committing").rules
    assert rule.fields == {"require": ["cargo clippy"], "before": ["commit"], "affects": ["*.rs"]}


@pytest.mark.parametrize(
    ("path", "front_matter"),
    [
        ("web/AGENTS.md", ""),
        ("web/.cursor/rules/a.mdc", "---\nglobs:\nalwaysApply: true\n---\n"),
        (".cursor/rules/a.mdc", "---\nglobs: lib/*,web/**/*.{ts,js}\nalwaysApply: false\n---\n"),
        (".claude/rules/a.md", '---\npaths:\n  - "lib/**"\n  - "web/**"\n---\n'),
        (".github/instructions/a.instructions.md", "---\r\napplyTo: 'web/**'\r\n---\r\n"),
    ],
)
def test_a_scoped_rulebook_holds_only_in_its_files(denies, path, front_matter):
    reading = read(front_matter + "- No `console.log`\n- Never use `npm`", path)
    assert denies(reading, ("web/src/a.js", "console.log(1)"))
    assert not denies(reading, ("api/a.js", "console.log(1)"))
    assert not denies(reading, "npm test") and len(reading.unclear) == 1


def test_any_text_is_read_and_gives_only_sound_rules():
    texts = [*(row[0] for row in PLAIN), *NOT_PLAIN, *NO_RULE, *WAYS_TO_WRITE_IT]
    words = " ".join(texts).split(" ") + [*"`*|()[]\\:;,\n\t\0\ue000", "\n```\n", "\n- ", "``"]
    chance = random.Random(12)
    compiled = 0
    for _ in range(800):
        pieces = chance.choice(texts).split(" ")
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(pieces) + 1)
            pieces[at : at + chance.randrange(2)] = chance.choices(words, k=chance.randrange(3))
        text = chance.choice([" ", " ", ""]).join(pieces)
        for rule in read(text).rules:
            record = unsaved("decision", rule.fields, rule.title)
            assert language.blocks(record) and not language.flaws(record), text
            assert 1 <= rule.passage.line <= text.replace("\r", "\n").count("\n") + 1
            compiled += 1
    assert compiled > 100
