"""Every field of a rule. Tables go through the judge in this process, and stories through hooks."""

import json
import marshal
import os
import subprocess
import sys

import pytest

from support.guard import attempt, shell
from throughline.base import searcher
from throughline.project.project import Project
from throughline.records import store
from throughline.records.record import unsaved
from throughline.rules import compiler, examples, language, regexes, versions
from throughline.rules.flaws import flaws
from throughline.rules.index import RuleIndex

HERE_DOCUMENT = "git commit -m \"$(cat <<'EOF'\n{}\nEOF\n)\""


def rule(title="A rule", **fields):
    listed = {name.replace("_", " "): value for name, value in fields.items()}
    values = {name: [value] if isinstance(value, str) else value for name, value in listed.items()}
    return unsaved("decision", values, title)


def wrongly_judged(root, record, denied, passing, branch="topic"):
    project = Project(str(root))
    assert flaws(record) == []
    rules = RuleIndex(project, [record])
    return [
        line
        for line in [*denied, *passing]
        if bool(examples.broken_by_line(rules, line, branch)) != (line in denied)
    ]


COMMANDS = [
    # Other spellings, and wrappers
    (
        rule(forbid_command="npm install"),
        ["npm i x", "npm add x", "rtk npm i", "rtk proxy npm i", "mise exec node@20 -- npm i"]
        + ["mise x -c 'npm i'", "direnv exec . npm install", "corepack npm i"],
        ["npm ci", "npm info x", "mise install npm", "direnv allow npm install", "rtk gain"],
    ),
    (rule(forbid_command="npm i"), ["npm install"], ["npm init"]),
    (
        rule(forbid_command="git push --force"),
        ["git push -f", "git push -uf origin x", "git push origin +x"],
        ["git push -n -f", "git push -nf", "git push --force-with-lease"],
    ),
    (rule(forbid_command="git push -f"), ["git push --force"], ["git push -u origin x"]),
    (rule(forbid_command="git commit --no-verify"), ["git commit -nm x"], ["git commit -m -n"]),
    (
        rule(forbid_command="git add -A"),
        ["git add --all", "git add -A ."],
        ["git add a.py", "git add -An", "git add -A src"],
    ),
    (rule(ask_command="git rebase"), ["git rebase main"], ["git rebase --continue"]),
    (rule(forbid_command="git branch -D"), ["git branch -d -f x"], ["git branch -d x"]),
    (rule(forbid_command="rm -rf"), ["rm -Rf a", "rm --recursive --force a"], ["rm -R a"]),
    (
        rule(forbid_command="pip"),
        [
            "pip3 install x",
            "pip3.12 install x",
            "python -m pip install x",
            "py -3 -m pip install x",
        ],
        ["uv pip install x", "uv run python -m pip install x", "pipx run x", "python -m pytest"],
    ),
    (rule(forbid_command="pip3 install"), ["pip install x", "python3 -m pip install x"], ["pip"]),
    (rule(forbid_command="python"), ["python3 a.py", "py a.py"], ["uv run python a.py"]),
    (
        rule(forbid_command="docker compose down"),
        ["docker-compose -f a down"],
        ["docker-compose up"],
    ),
    (rule(forbid_command="pnpm test"), ["pnpm run test", "pnpm t"], ["pnpm run test:unit"]),
    (rule(forbid_command="pnpm run"), ["pnpm run lint"], ["pnpm install"]),
    (rule(forbid_command="bun test"), ["bun test"], ["bun run test"]),
    (rule(forbid_command="prisma db push"), ["npx prisma@latest db push"], ["npx prisma db pull"]),
    # A rule about the spelling itself leaves the other one open
    (rule(forbid_command="docker-compose"), ["docker-compose up"], ["docker compose up"]),
    (
        rule(forbid_command="docker-compose", instead="Use docker compose"),
        ["docker-compose up"],
        ["docker compose up"],
    ),
    (rule(forbid_command="python3"), ["python3 a.py"], ["python a.py"]),
    (rule(forbid_command="python", instead="use `python3`"), ["python a.py"], ["python3 a.py"]),
    (rule("Use python3, not python", forbid_command="python"), ["python a.py"], ["python3 a.py"]),
    (rule(forbid_command="python", instead="uv run python3"), ["python3 a.py"], []),
    (
        rule(forbid_command="pip install", chosen="python -m pip"),
        ["pip install x", "pip3 install x"],
        ["python3 -m pip install x"],
    ),
    # The way forward is open, even where it is the same command
    (
        rule(forbid_command="pytest", instead="run .venv/bin/pytest."),
        ["pytest", "/usr/bin/pytest"],
        [".venv/bin/pytest -q", "./.venv/bin/pytest", "/home/a/shop/.venv/bin/pytest"],
    ),
    (
        rule(forbid_command="cargo test", instead="`cargo test -p NAME` or `mise x -- cargo test`"),
        ["cargo test -q"],
        ["cargo test -p cart", "mise x -- cargo test"],
    ),
    (rule(forbid_command="git push", instead="git push only when asked"), ["git push"], []),
    (rule(forbid_command="cat"), ["cat a", "echo $(cat a)"], [HERE_DOCUMENT.format("a")]),
    # Another repository
    (
        rule(forbid_command="git add ., git push, git config, npm install"),
        ["git add .", "(cd /tmp/trial && git add .) && git add .", "cd / && npm i"]
        + ["git worktree add /tmp/w && cd /tmp/w && git add .", 'cd "$ROOT" && git add .']
        + ["git init && git add .", "cd /tmp/trial && git config --global a.b c"]
        + ["git init /tmp/trial && git add .", "npm -C web i"],
        ["cd /tmp/trial && git add .", "git -C /tmp/trial add .", "cd /srv/other && git push"]
        + ['cd "$(mktemp -d)" && git init && git add .', "git init -b x t && cd t && git add ."]
        + ["git clone host:a/b.git && cd b && npm i", 'D=/srv/other; git -C "$D" push'],
    ),
    # What agents type by habit
    (
        rule(forbid_command="npm install"),
        ["flock f npm i", "flock -w 5 f -c 'npm i'", "nix develop .#ci -c npm i"]
        + ["devbox run npm i", "dotenv -e .env -- npm i", "nix-shell --run 'npm i'"]
        + ["doppler run -- npm i", "cross-env CI=1 npm i", "git submodule foreach 'npm i'"],
        ["flock npm install", "nix develop npm install", "git submodule update npm install"],
    ),
    (
        rule(forbid_command="rails server, python manage.py flush, prisma db push"),
        ["bundle exec rails server", "bin/rails s", "uv run python manage.py flush"]
        + ["pnpm prisma db push", "yarn dlx prisma db push"],
        ["bundle exec rails test", "docker exec app rails server", "pnpm add prisma db push"],
    ),
    (
        rule(forbid_command="git checkout --, git push --delete, git reset --hard"),
        ["git checkout .", "git checkout HEAD a.py", "git push origin :old"]
        + ["git submodule foreach --recursive git reset --hard"],
        ["git checkout v1.2", "git checkout -b x origin/x", "git push origin a:b"],
    ),
    (rule(forbid_command="git add ."), ["git add ./", "git add a ."], ["git add .gitignore"]),
    (rule(forbid_command="curl -k"), ["curl -sk a"], ["curl -H '-k: a' b", "curl -okey a"]),
    (rule(forbid_command="git push origin main"), ["git push origin HEAD:main"], ["git push o a"]),
    # An option's value is never an option
    (
        rule(forbid_command="git commit --no-verify, gh pr merge --admin"),
        ["git commit -m 'a b' --no-verify", "gh pr merge -b x --admin"],
        ["git commit -m 'never use --no-verify again'", "git commit '-mno -n here'"]
        + ["git commit --message='a --no-verify'", "gh pr merge --body --admin"],
    ),
    (
        rule(forbid_command="git commit", unless="-s"),
        ["git commit -m -s"],
        ["git commit --signoff"],
    ),
    (
        rule(forbid_command="git restore", unless="--staged"),
        ["git restore a", "git restore -s HEAD a"],
        ["git restore -S a", "git restore --staged a"],
    ),
    (
        rule(forbid_command="brew", unless="./bin/brew"),
        ["brew up", "/opt/homebrew/bin/brew up"],
        ["./bin/brew up", "bin/brew up"],
    ),
    # What only looks or backs out
    (rule(forbid_command="npm, pytest"), ["npm test -v", "pytest -v"], ["npm -v"]),
    (rule(forbid_command="git clean -f"), ["git clean -fd"], ["git clean -n -f", "git clean -fdn"]),
    (
        rule(forbid_command="git stash"),
        ["git stash -u", "git stash drop"],
        ["git stash pop", "git stash apply stash@{1}", "git stash show -p"],
    ),
    (rule(forbid_command="git stash pop"), ["git stash pop"], ["git stash"]),
    (
        rule(forbid_command="git branch"),
        ["git branch x", "git branch -d list"],
        ["git branch", "git branch -a", "git branch --show-current", "git branch --list 'x*'"]
        + ["git branch -r --contains abc", "git branch --merged main"],
    ),
    (rule(forbid_command="git worktree"), ["git worktree add x"], ["git worktree list"]),
    (
        rule(forbid_command="git config"),
        ["git config a.b c", "git config --unset a.b", "git config set a.b c"],
        ["git config --get a.b", "git config --global a.b", "git config get a.b"],
    ),
    (rule(forbid_command="gh release"), ["gh release create v1"], ["gh release list"]),
    (rule(forbid_command="make deploy"), ["make deploy"], ["make -n deploy"]),
    # As people type them
    (rule(forbid_command="npm install or yarn add"), ["npm i", "yarn add x"], ["yarn test"]),
    (
        rule(forbid_command="“npm install”, ‘yarn add’ and bun."),
        ["npm i", "yarn add x", "bun x"],
        [],
    ),
    (rule(forbid_command='"npm install" <!-- agreed -->'), ["npm i"], ["npm test"]),
    (rule(forbid_command="npm / yarn"), ["npm test", "yarn"], ["pnpm i"]),
    (rule(forbid_command='git commit -m "a or b"'), ["git commit -m 'a or b'"], ["b"]),
    (rule(forbid_command="git add *"), ["git add *"], ["git add a.py"]),
    # Unless
    (
        rule(forbid_command="uv run", unless="--frozen"),
        ["uv run pytest", "uv run a --frozen-x", "uv sync --frozen && uv run a"],
        ["uv run --frozen pytest"],
    ),
    (
        rule(forbid_command="go test", unless=["-tags pure", "CI=1", "mise exec"]),
        ["go test ./...", "go test -tags other ./..."],
        ["go test -tags pure .", "go test -tags=pure .", "CI=1 go test", "mise exec -- go test"]
        + ["export CI=1; go test", "mise exec -- sh -c 'go test'"],
    ),
    (rule(ask_command="git push", unless="--set-upstream"), ["git push"], ["git push -u a b"]),
    # Forbid command pattern
    (
        rule(forbid_command_pattern="@latest"),
        ["uvx ruff@latest", "cd a && bash -c 'npx x@latest'"],
        ["echo x@latest", "grep -r @latest .", "git commit -m 'drop @latest'", "ls # x@latest"]
        + ["bash -c 'echo x@latest'", "cat <<EOF\nx@latest\nEOF", "npx x@latest --help"]
        + ["python3 .agents/throughline try -- uvx ruff@latest", "git grep x@latest"]
        + ["git commit --message='no @latest'", "gh pr create -t 'Drop @latest'"],
    ),
    (
        rule(forbid_command_pattern=r"^(cat|sed -n) \S", unless="a.log"),
        ["ls; cat   'a.py'", "sudo sed -n 1p a", "A=1 cat a"],
        ["git cat-file -p x", "cat a.log", "python -c 'x\ncat a'"],
    ),
    (rule(forbid_command_pattern="HUSKY=0"), ["HUSKY=0 git commit"], ["git commit"]),
    (rule(forbid_command_pattern="(?i)drop table"), ["psql -c 'DROP TABLE a'"], ["psql -c '\\d'"]),
    (rule(forbid_command_pattern="^pip install"), ["python3 -m pip install a"], ["uv pip install"]),
    # Messages
    (
        rule(require_message=r"^(feat|fix): .{1,20}$"),
        ["git commit -m stuff", "git commit -amstuff", "git commit --message='costs $5'"]
        + ["git commit -m stuff -m 'fix: body'", HERE_DOCUMENT.format("Don't\n\nfix: (it)")]
        + ["git commit -F - <<'EOF'\nstuff\nEOF", "echo stuff | git commit -F -"]
        + ["cat > /tmp/m <<'EOF'\nstuff\nEOF\ngit commit -F /tmp/m"],
        ["git commit -m 'fix: a' -m 'A body'", HERE_DOCUMENT.format('fix: "a"\n\nIt\'s `$x` (so)')]
        + ['git commit -m "$MESSAGE"', 'git commit -m "$(cat m.txt)"', "git commit -F m.txt"]
        + ["git commit --amend --no-edit", "git commit --fixup HEAD -m x", "git stash push -m x"]
        + ["git commit -m 'Merge branch x'", "git commit -m $'fix: a\\n\\nA long, long, long body'"]
        + ['git commit -m "$(cat <<EOF\n$TYPE: a\nEOF\n)"', "git -C /nowhere commit -m stuff"]
        + ["pwsh -c 'git commit -m @\"\n$type: a\n\"@'"]
        + ["echo -e 'fix: a\\n\\nA long, long, long body' | git commit -F -"]
        + ["pwsh -c 'git commit -m \"fix: a`n`nA long, long, long body\"'"],
    ),
    (
        rule(require_message="^Signed-off-by: "),
        ["git commit -m a"],
        ["git commit -sm a", "git commit -m a -m 'Signed-off-by: A'"],
    ),
    (
        rule(forbid_message="(?i)^co-authored-by"),
        [
            HERE_DOCUMENT.format("a\n\nCo-Authored-By: B"),
            "git commit -m \"$A\" -m 'Co-authored-by:'",
        ]
        + ["git commit -m a --trailer 'Co-authored-by: B'"],
        ["git commit -m 'Drop Co-authored-by'", "git log --grep 'co-authored-by' commit"],
    ),
    (rule(forbid_message="^(?!fix)"), ["git commit -m a"], ["git commit -m fix -m body"]),
    # Protect branch, from another branch
    (
        rule(protect_branch="main, release/*"),
        ["git push origin main", "git push origin HEAD:main", "git push o +x:refs/heads/main"]
        + ["git push o :main", "git push --delete o main", "git push --all", "git push o release/1"]
        + ["git checkout main && git commit", "git switch main; git merge topic"]
        + ["git checkout main && git pull && git push -u origin HEAD"],
        ["git commit -m main", "git push", "git push -u origin HEAD", "git push origin main:topic"]
        + ["git push o main-fix", "git push o main/fix", "git push -n o main", "git merge main"]
        + ["git checkout main -- a.py && git commit", "git push main", "git pull origin main"]
        + ["git checkout -b fix main && git commit", "git checkout main && git merge origin/main"],
    ),
    # Require, which has never passed here
    (
        rule(require="make lint", before="commit"),
        ["git commit", "make lint; git commit", "make lint | tail && git commit"]
        + ["make lint || true && git commit", "git commit && make lint", "make test && git commit"]
        + ["make lint && sed -i s/a/b/ a.py && git commit", "make -n lint && git commit"]
        + ["make lint && git add .; git commit", "echo make lint && git commit"]
        + ["if ! make lint; then git commit; fi", "if make lint; then ls; else git commit; fi"]
        + ["if make lint; then ls; fi; git commit", "make lint | tail || exit 1; git commit"],
        ["make lint && git commit", "make lint > lint.txt && git add . && git commit -m a | tail"]
        + ["set -e\nmake lint\ngit commit", "set -o pipefail; make lint | tee a && git commit"]
        + ["(make lint) && bash -c 'git commit'", "rtk make lint && rtk git commit", "git push"]
        + ["make lint && " + HERE_DOCUMENT.format("a"), "git commit --dry-run", "git log commit"]
        + ["cd /nowhere && git commit", "make lint && make test && git commit"]
        + ["make lint || exit 1\ngit commit", "if make lint; then git commit; fi"],
    ),
    (
        rule(require="just f && pytest", before="commit or push"),
        ["just f && git push", "pytest && git commit", "just f && pytest -k one && git push"],
        ["just f && uv run pytest -q && git push", "git push origin --delete old"]
        + ["just f && docker compose exec app pytest && git push"],
    ),
    # Files
    (
        rule(forbid_read=".env, secrets/**, *.{pem,key}, ~/.ssh/**"),
        ["cat .env", "head -n 3 web/.env", "grep KEY .env", "grep -e KEY .env", "sed -n 1p a.pem"]
        + ["cd secrets && cat a", "cat < .env", "git show HEAD:a.key", "cat ~/.ssh/id_rsa"]
        + ["jq .a secrets/b.json", "pushd secrets; (cat a)", "pwsh -c 'Select-String K .env'"],
        ["cat .env.example", "ls secrets", "grep .env .gitignore", "grep -q KEY .env", "wc .env"]
        + ["echo A=1 >> .env", "cp .env.example .env", "source .env", "sed -i s/a/b/ .env"]
        + ["grep -r x . --exclude .env", "git diff --stat .env", "rg x -g '*.pem' -l"]
        + ["sed -i.bak s/a/b/ .env", "yq eval .env a.yml", "jq --arg a b .key c.json"]
        + ["cat a | yq e .env", "git diff -- . ':!a.pem'", "diff -q .env .env.example"]
        + ["(cd secrets && ls) && cat a", "pushd secrets; popd; cat a", "cd secrets; cd -; cat a"]
        + ["export $(grep -v '^#' .env | xargs)", "git diff -S .env", "rg -T py .env"]
        + ["sh -c 'cd secrets'; cat a", "pwsh -c 'Select-String -Pattern .env -Path a'"],
    ),
    (
        rule(forbid_edit="uv.lock, gen/**"),
        ["sed -i s/a/b/ uv.lock", "echo x >> gen/a.go", "cat > gen/a.go <<EOF\nx\nEOF"],
        ["uv lock", "rm -r gen && make gen", "protoc a > gen/a.go", "cat uv.lock"],
    ),
]


@pytest.mark.parametrize("record, denied, passing", COMMANDS, ids=[row[1][0] for row in COMMANDS])
def test_a_rule_denies_what_it_means_and_no_more(tmp_path, record, denied, passing):
    assert wrongly_judged(tmp_path, record, denied, passing) == []


def test_a_protected_branch_is_left_in_the_lines_own_order(tmp_path):
    denied = ["git commit", "git push", "git push o HEAD", "git commit && git checkout -b x"]
    denied += [
        'git push o "$(git branch --show-current)"',
        "B=`git rev-parse --abbrev-ref HEAD`; git push o $B",
    ]
    denied += ["git branch x && git commit", "git cherry-pick abc", "(cd /; ls); git commit"]
    passing = ["git checkout -b x && git commit", "git switch -c x; git commit; git push -u o HEAD"]
    passing += ["git switch x && git commit", "git push o x", "git push --tags", "git pull"]
    passing += ["git worktree add w && cd w && git commit", "git merge --ff-only x"]
    (tmp_path / "trial").mkdir()
    passing += ["cd trial && git init && git commit", "GIT_DIR=/a/.git git commit"]
    passing += ["git stash branch x && git commit", "git branch -m main x && git commit"]
    passing += ["git checkout x -- && git commit", "pwsh -c 'Push-Location /; git commit'"]
    assert wrongly_judged(tmp_path, rule(protect_branch="main"), denied, passing, "main") == []


@pytest.mark.parametrize(
    "fields, remedy",
    [
        ({"forbid_command": "terraform destroy *"}, "Leave the wildcard out"),
        ({"ask_command": "git push:*"}, "Leave the wildcard out"),
        ({"forbid_pattern": "console.log("}, "regular expression"),
        ({"forbid_pattern": "[[:alpha:]]+x"}, "regular expression"),
        ({"forbid_command_pattern": "a|"}, "regular expression"),
        (
            {"forbid_pattern": r"\w++x"},
            "in another way" if sys.version_info >= (3, 11) else "regular",
        ),
        ({"require_message": "*x"}, "regular expression"),
        ({"forbid_message": r"^(\w+\s?)+$"}, "Do not repeat a group"),
        ({"require": "make lint"}, "Add `Before`"),
        ({"require": "make lint", "before": "lunch"}, "Add `Before`"),
        ({"require": "make lint | tail", "before": "push"}, "one program"),
        ({"before": "commit"}, "Add `Require`"),
        ({"unless": "--frozen"}, "Add `Forbid command`"),
        ({"also_change": "../log.md"}, "gitignore pattern"),
        ({"also_change": "log.md", "affects": "the back end"}, "gitignore pattern"),
        ({"protect_branch": "the main branch"}, "Give its name"),
    ],
)
def test_a_rule_that_cannot_work_says_what_to_write(fields, remedy):
    (flaw,) = flaws(rule(**fields))
    assert remedy in flaw.remedy


def test_patterns_are_not_called_slow_once_the_time_for_trying_them_is_spent():
    assert flaws(rule(forbid_pattern="(a+)+b"), searcher.Searcher(seconds=0)) == []


def test_prose_that_opens_with_a_fields_word_is_no_flaw():
    assert flaws(rule(before="300 ms", unless="it rains", instead="walk")) == []
    record = rule(require="two approvals", also_change="the README when you can", forbid_text="x")
    record.id, record.fields["unless"] = "DEC-001", ["it is in a test"]
    assert flaws(record) == [] and language.phrases(record) == ["forbids adding `x`"]


def test_a_rule_with_no_reason_is_given_with_the_users_words():
    assert "answer me in German" in compiler.line(rule("Language", quote="answer me in German"))


def test_a_rule_is_said_in_plain_phrases():
    record = rule(
        forbid_command="uv run, pip",
        unless="--frozen",
        require="make gen",
        before="commit, done",
        affects="api/**",
    )
    assert language.phrases(record) == [
        "forbids `uv run` or `pip`, unless it has `--frozen`",
        "requires `make gen` to pass before a commit or the work is called done, "
        "if `api/**` changed",
    ]
    assert 'password="admin"' in compiler.line(rule(forbid_text='password="admin"'))


@pytest.mark.parametrize(
    "pattern, text",
    [("ab?c", "ac"), ("(?i)TODO|fix", "todo"), ("(ab)*c|", ""), (r"a\x41(?!bcdef)", "aA x")]
    + [("(?x) ab # cdef", "ab"), ("[]|abc)]x", "]x"), ("(?P<name>a){0,2}b", "b"), ("ab+c", "abbc")],
)
def test_the_literals_of_a_pattern_never_rule_out_a_match(pattern, text):
    assert any(literal in text.lower() for literal in regexes.literals(pattern))


def test_the_search_also_runs_as_the_script_that_windows_starts(project):
    request = marshal.dumps(("b+", "abba", False))
    command = [project.python, "-I", "-S", searcher.__file__]
    answer = subprocess.run(command, input=request, capture_output=True, check=True).stdout
    assert marshal.loads(answer) == [(1, 3)]


# Through the hooks


def typed(project, *rules):
    """Rules as a person types them, which is quicker than `add`."""
    for number, lines in enumerate(rules, 1):
        fields = "".join(f"- {line}\n" for line in lines.split("; "))
        project.append("DOCS/DECISIONS.md", f"\n## DEC-00{number} — Rule\n- Why: agreed\n{fields}")
    project.write("lint.sh", "! grep -r bad src\n")
    project.write("src/a.py", "one\n")
    project.commit()


def breaches(project, ref="HEAD"):
    found = project.json("check", f"--diff={ref}", code=None)["findings"]
    return [f"{f['path']}:{f['line']} {f['problem']}" for f in found if "breaks" in f["problem"]]


def test_a_commit_waits_for_a_pass_on_the_files_as_they_are(project, session):
    typed(project, "Require: sh lint.sh; Before: commit, push")
    project.write("src/a.py", "bad\n")
    assert (
        "requires `sh lint.sh` to pass before a commit" in session.before_shell("git commit").denial
    )
    shell(session, "sh lint.sh")
    assert session.before_shell("git commit").denial
    project.write("src/a.py", "two\n")
    shell(project.session(name="another"), "bash ./lint.sh")
    project.append("DOCS/PROJECT_LOG.md", "\nThe memory is no part of it.\n")
    assert session.before_shell("echo bad >> src/a.py && git commit -am x").denial
    shell(session, "git commit -qam Two")
    assert not session.before_shell("git push").denial
    project.write("src/b.py", "new\n")
    assert session.before_shell("git push").denial
    (project.root / "src/b.py").unlink()
    assert not session.before_shell("git push").denial
    attempt(session, "sh lint.sh", code=1)
    assert session.before_shell("git push").denial and project.errors == ""


def test_a_pass_shows_through_a_pipe_and_from_the_background(project):
    typed(project, "Require: pytest; Before: commit")
    session = project.session()
    attempt(session, "pytest | tail -3", 0, "1 failed, 2 passed in 0.1s")
    assert session.before_shell("git commit").denial
    attempt(session, "pytest 2>&1 | tail -3", 0, "3 passed in 0.1s")
    assert not session.before_shell("git commit").denial
    project.write("src/a.py", "two\n")
    attempt(session, "pytest", None, "")
    call = f"<tool-use-id>call-{session._calls}</tool-use-id>"
    assert session.before_shell("git commit").denial
    summary = "<summary>Command completed (exit code 0)</summary>"
    session.prompt(f"<task-notification>{call}{summary}</task-notification>")
    assert not session.before_shell("git commit").denial


def test_a_piped_run_meets_a_requirement_only_if_it_shows_a_pass_or_nothing(project):
    typed(project, "Require: make lint; Before: commit")
    session = project.session()
    for line, code, output in (
        ("pytest && make lint | tail", 0, "3 passed in 0.1s\nmake: *** [lint] Error 1"),
        ("make lint && git commit", 1, "a.py is untidy"),
        ("make lint 2>&1 | tail -1", 0, "a.py is untidy"),
    ):
        attempt(session, line, code, output)
        assert session.before_shell("git commit").denial
    attempt(session, "make lint 2>&1 | tail -1", 0, "")
    assert not session.before_shell("git commit").denial
    project.write("message.txt", "Tidy\n")
    assert not session.before_shell("git commit -F message.txt").denial


def test_affects_limits_a_requirement_to_what_is_committed_or_pushed(project):
    typed(project, "Require: make gen; Before: commit, push; Affects: src/**")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    project.write("src/a.py", "two\n")
    project.write("notes.md", "x\n")
    record = store.load(Project(str(project.root))).get("DEC-001")
    denied = ["git commit -am x", "git add . && git commit", "git commit src"]
    denied += ["cd src && git add a.py && git commit"]
    assert wrongly_judged(project.root, record, denied, ["git add *.md && git commit"]) == []
    assert wrongly_judged(project.root, record, [], ["git commit", "git push"]) == []
    project.commit()
    assert wrongly_judged(project.root, record, ["git push", "git push origin main"], []) == []


def test_work_called_done_is_sent_back_once_for_its_required_step(project, session):
    typed(project, "Require: sh lint.sh; Before: done; Affects: src/*.md")
    session.prompt("Go.")
    session.edit("notes.md", "x")
    assert not session.stop("Done.").block
    session.prompt("Go.")
    session.edit("src/a.md", "x")
    assert "requires `sh lint.sh` to pass before the work" in session.stop("Done.").block
    assert not session.stop("Done.", active=True).block
    session.prompt("Go.")
    session.edit("src/a.md", "y")
    shell(session, "sh lint.sh")
    assert not session.stop("Done.").block


def test_a_change_needs_its_companion_by_the_end_of_the_turn_and_in_a_diff(project, session):
    typed(project, "Also change: CHANGELOG.md; Affects: src/**")
    session.prompt("Go.")
    session.edit("src/a.py", "two\n")
    assert "a change to CHANGELOG.md, as src/a.py changed" in session.stop().block
    assert len(breaches(project)) == 1
    session.edit("CHANGELOG.md", "Two\n")
    assert not session.stop(active=True).raw and breaches(project) == []
    session.prompt("Polish it.")
    session.edit("src/a.py", "three\n")
    assert not session.stop().block
    project.commit()
    session.prompt("Wait.")
    project.write("src/a.py", "the user's own\n")
    assert not session.stop().block


def test_the_client_asks_or_the_command_waits_for_the_user(project):
    typed(project, "Ask command: git push", "Forbid command: git push --force")
    asking, other = project.session("claude"), project.session("codex", "s2")
    assert "needs the user's approval for `git push`" in asking.before_shell("git push").question
    assert "DEC-002" in asking.before_shell("git push -f").denial
    other.prompt("Go.")
    assert "Ask the user" in other.before_shell("git push").denial
    assert other.before_shell("git push").denial
    other.prompt("Yes, push.")
    assert not other.before_shell("git push").raw
    other.prompt("Now the next thing.")
    assert other.before_shell("git push").denial


def test_a_pattern_holds_for_edits_commands_and_diffs(project, session):
    typed(
        project, r"Forbid pattern: `^class Test\w+`; Affects: src/*.{py,pyi}; Instead: a function"
    )
    assert "Instead: a function." in session.before_edit("src/b.pyi", "x\nclass TestA:").denial
    assert not session.before_edit("src/b.py", "x = TestClient()  # class Test1").denial.count("Bl")
    session.prompt("Go.")
    shell(session, "echo 'class TestA: pass' >> src/a.py")
    assert "text that matches" in session.stop().block
    assert breaches(project)[0].startswith("src/a.py:2 breaks DEC-001")
    assert not session.before_edit("src/a.py", "class TestB", "class TestA").denial


def test_a_slow_pattern_is_skipped_aloud_and_the_other_rules_hold(project):
    typed(project, "Forbid pattern: `(x+x+)+y`", "Forbid text: eval(", "Forbid pattern: `[`")
    answer = project.session().before_edit("a.py", "x" * 60 + " y eval(")
    assert "DEC-002" in answer.denial and "took too long" in answer.notice
    report = project.run("check", code=1).stdout
    assert "DEC-001 cannot be used" in report and "DEC-003 cannot be used" in report


def test_re_is_loaded_only_where_a_pattern_may_match(project):
    rules = ["Require: sh lint.sh; Before: commit", "Protect branch: x", "Forbid read: .env"]
    typed(project, *rules, "Forbid command pattern: @latest", "Forbid pattern: TODO\\b")
    session = project.session()
    session.prompt("Go.")
    project.write("src/a.py", "two\n")

    def loaded(event, command):
        given = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {}}
        door = [project.python, "-I", "-S", "-X", "importtime", ".agents/throughline/hook.py"]
        payload = json.dumps(session.payload(event, **given))
        options = {"cwd": project.root, "env": project.env, "capture_output": True, "text": True}
        done = subprocess.run([*door, "claude"], input=payload, **options)
        names = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "throughline.rules.index" in names
        return "re" in names

    assert not loaded("PreToolUse", "cat src/a.py && sh lint.sh && git commit -am x")
    assert not loaded("PreToolUse", "npx a@5") and loaded("PreToolUse", "npx a@latest")


def test_a_forbidden_read_is_denied_by_any_name(project):
    typed(project, "Forbid read: .env, keys/**")
    session = project.session()
    project.write("keys/a", "x")
    (project.root / "link").symlink_to(project.write(".env", "A=1"))
    assert "reading .env" in session.before("Read", file_path=str(project.root / "link")).denial
    assert session.before_shell("cat .e*").denial and session.before_shell("grep -r x keys").denial
    assert not session.before_shell("cat *.md | grep -c x; grep -r x src").denial


def test_the_branch_is_that_of_the_worktree_which_the_line_is_in(project, session):
    typed(project, "Protect branch: main")
    side = project.worktree("side")
    assert "committing on main" in session.before_shell("git commit").denial
    assert not session.before_shell(f"cd {side.root} && git commit").denial
    assert not session.before_shell(f"git -C {project.clone('other').root} commit").denial
    assert side.session(session.client).before_shell(f"git -C {project.root} commit").denial


def test_a_diff_is_held_to_the_rules_on_messages(project):
    typed(project, "Require message: `^fix: `", "Forbid message: WIP")
    project.git("tag", "base")
    for message in ("fix: one", "two", "fix: three\n\nWIP"):
        project.commit(message)
    first, second = breaches(project, "base")
    assert first.startswith("commit ") and "DEC-001" in first and "DEC-002" in second


def test_a_generator_may_change_what_no_hand_may(project, session):
    typed(project, "Forbid edit: src/**")
    assert "by hand" in session.before_edit("src/a.py", "two", "one").denial
    session.prompt("Go.")
    shell(session, "seq 3 > src/a.py")
    assert not session.stop().raw and breaches(project) == []


def test_every_kind_follows_enforcement_and_allow(project):
    fields = "Require: make; Before: push; Ask command: gh; Protect branch: main; Forbid read: a"
    typed(project, f"{fields}; Forbid message: WIP; Forbid command pattern: @latest")
    lines = ["git push o x", "gh pr create", "git commit", "cat a", "npx a@latest"]
    warn = project.session(name="warn", env={"THROUGHLINE_ENFORCEMENT": "warn"})
    for answer in map(warn.before_shell, lines):
        assert "DEC-001" in answer.notice and not (answer.denial or answer.question)
    everything = "; ".join([*lines, "git commit -m WIP"])
    assert not project.session(env={"THROUGHLINE_ENFORCEMENT": "off"}).before_shell(everything).raw
    project.run("allow", "DEC-001", "--why", "a release", session="s1")
    answer = project.session().before_shell(everything)
    assert not (answer.denial or answer.question)


def test_try_says_which_rule_would_deny_and_runs_nothing(project):
    typed(
        project, "Forbid command: touch; Instead: write it", "Forbid text: eval(; Ask command: gh"
    )
    assert "Instead: write it" in project.run("try", "--", "touch", "a b", code=1).stdout
    assert project.json("try", "--", "ls && gh pr create", code=1)["rules"][0]["asks"]
    assert project.json("try", "--", "echo", "a; touch b")["rules"] == []
    found = project.json("try", "--path", "src/a.py", "--text", "eval(x)", code=1)
    assert found["denied"] and found["rules"][0]["id"] == "DEC-002"
    assert "No rule denies it" in project.run("try", "--path", "src/a.py").stdout
    project.run("try", "--text", "x", code=2)
    project.run("try", "--", "touch 'a", code=2)
    assert project.git("status", "--porcelain") == ""


def test_a_new_rule_shows_what_it_would_have_hit(project):
    typed(project)
    session = project.session()
    for command in ("npm i", "ls", "npm test"):
        session.prompt("Go.")
        session.after_shell(command)
    flags = ("--forbid-command", "npm", "--forbid-text", "one", "--affects", "src/**")
    said = project.run("add", "decision", "Wide", "--why", "x", *flags).stdout
    assert "(src/a.py)" in said and "2 of 3 commands (npm test, npm i)" in said


def test_a_forbidden_write_by_an_mcp_tool_is_sent_back(project):
    typed(project, "Forbid path: src/**", "Forbid text: eval(")
    session = project.session()
    session.prompt("Go.")
    for name, text, broken in (("src/a.py", "two", "DEC-001"), ("b.md", "eval(x)", "DEC-002")):
        given = {"path": name, "content": text}
        session.before("mcp__files__write", **given)
        project.write(name, text)
        session._tool("PostToolUse", "mcp__files__write", given, tool_response=[])
        assert broken in session.stop("Done.").block
        session.stop("Done.", active=True)
        session.prompt("Go on.")


def test_a_failing_git_is_never_taken_for_no_change(project):
    typed(project, "Forbid path: src/**")
    session = project.session()
    session.prompt("Go.")
    shell(session, "echo src/a.py | xargs sed -i s/one/two/")
    project.write(".git/index", "damaged")
    assert "Throughline" in session.stop().notice


def test_a_forbidden_commit_is_caught_where_refs_are_in_a_reftable(project):
    typed(project, "Forbid path: src/**", "Protect branch: main")
    project.git("refs", "migrate", "--ref-format=reftable", check=False)
    if not os.path.exists(project.root / ".git/reftable"):
        pytest.skip("this git cannot make a reftable")
    session = project.session()
    session.prompt("Go.")
    assert "committing on main" in session.before_shell("git commit").denial
    shell(session, "git switch -qc x")
    shell(session, "ls src/* | xargs sed -i s/one/two/ && git commit -qam Two")
    assert "DEC-001" in session.stop().block


# A branch that changes the rules


@pytest.mark.parametrize(
    "old, new, is_weaker",
    [
        ({"forbid_command": "npm install"}, {"forbid_command": "npm"}, False),
        ({"forbid_command": "npm"}, {"forbid_command": "npm install"}, True),
        ({"forbid_command": "npm"}, {"forbid_command": "npm", "unless": "ci"}, True),
        ({"forbid_command": "npm"}, {"ask_command": "npm"}, True),
        ({"ask_command": "npm"}, {"forbid_command": "npm"}, False),
        ({"forbid_path": "src/api/**"}, {"forbid_path": "src/**"}, False),
        ({"forbid_path": "src/**"}, {"forbid_path": "src/**, !src/a.py"}, True),
        ({"forbid_path": "src/**"}, {"forbid_path": "src/api/**"}, True),
        ({"forbid_text": "a"}, {"forbid_text": "a", "affects": "src/**"}, True),
        ({"forbid_text": "a", "affects": "src/**"}, {"forbid_text": ["b", "a"]}, False),
        ({"also_change": "a.md"}, {"also_change": "a.md, b.md"}, True),
        ({"require": "a", "before": "commit, push"}, {"require": "a", "before": "push"}, True),
        ({"protect_branch": "main"}, {}, True),
    ],
)
def test_an_edit_weakens_a_rule_only_if_it_blocks_less(old, new, is_weaker):
    assert bool(versions.lost(rule(**old), rule(**new))) == is_weaker


def test_a_diff_cannot_drop_a_rule_and_break_it(project):
    typed(project, "Forbid path: src/**", "Forbid text: eval(", "Forbid text: exec(")
    ledger = project.read("DOCS/DECISIONS.md")
    ledger = ledger.replace("src/**\n", "src/**\n- Status: rejected\n")
    ledger = ledger.replace("eval(\n", "eval(\n- Affects: web/**\n").partition("## DEC-003")[0]
    project.write("DOCS/DECISIONS.md", ledger)
    assert breaches(project) == []
    project.write("src/a.py", "eval(exec(x))\n")
    found = breaches(project)
    assert all(f"ends or weakens DEC-00{n}" in found[n - 1] for n in (1, 2, 3)) and len(found) == 3

    successor = "- Why: agreed\n- Supersedes: DEC-001, DEC-003\n- Forbid command: npm\n"
    project.append("DOCS/DECISIONS.md", f"\n## DEC-004 — Open it\n{successor}")
    project.run("allow", "DEC-002", "--why", "a shim", session="s1")
    assert breaches(project) == []
    changes = versions.rule_changes(Project(str(project.root)), "HEAD")
    assert [(each.how, each.rule.id, each.detail) for each in changes] == [
        ("ended", "DEC-001", "superseded by DEC-004"),
        ("weakened", "DEC-002", "no longer forbids adding `eval(`"),
        ("ended", "DEC-003", "superseded by DEC-004"),
        ("added", "DEC-004", "forbids `npm`"),
        ("lifted", "DEC-002", "a shim"),
    ]


# Released faults


def test_a_multi_edit_that_only_moves_a_forbidden_line_passes(project):
    typed(project, "Forbid text: eval(")
    path = project.write("src/a.py", "eval(x)\none\n")
    edits = [{"old_string": "one", "new_string": "one\neval(x)"}]
    session = project.session()
    assert session.before("MultiEdit", file_path=str(path), edits=edits).denial
    edits.append({"old_string": "eval(x)\none", "new_string": "one"})
    assert not session.before("MultiEdit", file_path=str(path), edits=edits).denial
