"""`Forbid command`. The table goes through the reader, and a sample through the hooks."""

import random

import pytest

from throughline.clients import Event, codex
from throughline.rules import matching
from throughline.shell import programs
from throughline.shell.effects import Effects

RULES = ("npm install", "git push --force", "rm -rf", "docker compose down", "pip install requests")

VIOLATING = r"""
npm install
npm install left-pad --save-dev
npm   install
npm --silent install
npm --prefix web install
npm -w api install
/usr/local/bin/npm install
./node_modules/.bin/npm install
"npm" 'install'
\npm install
npm.cmd install
cd web && npm install
cd web; npm install
test -d node_modules || npm install
yes | npm install
npm install | tail -5
npm install 2>&1 > log.txt
npm install &> log.txt
>log.txt npm install
npm install &
npm install # just this once
(cd web && npm install)
{ cd web; npm install; }
echo $(npm install)
echo "result: $(npm install)"
echo `npm install`
out=$(npm install)
echo ${x:-$(npm install)}
diff <(npm install) old.txt
CI=1 npm install
A="b c" D=e npm install
env CI=1 npm install
env -i PATH=/bin npm install
env -u HOME npm install
env -S 'npm install'
sudo npm install
sudo -u deploy -E npm install
sudo -Eu deploy npm install
bash -xeo pipefail -c 'npm install'
echo 'npm install' | bash
cat <<'EOF' | sh⏎npm install⏎EOF
sudo env CI=1 nice -n 5 npm install
time npm install
time (npm install)
timeout 60 npm install
timeout -s KILL 5m npm install
nohup npm install &
command npm install
exec npm install
echo left-pad | xargs -n 1 npm install
find . -name package.json -execdir npm install \;
bash -c "npm install"
bash -lc 'cd web && npm install'
bash -euo pipefail -c 'npm install'
sh -c "bash -c 'npm install'"
eval "npm install"
pwsh -Command "npm install"
cmd /c npm install
python3 .agents/throughline run -- npm install
python3 ../.agents/throughline/ run --for REQ-001 --level E2 -- npm install
py -3 .agents/throughline run -- "cd web && npm install"
if [ ! -d node_modules ]; then npm install; fi
if npm install; then echo ok; fi
if true; then :; else npm install; fi
! npm install
for d in a b; do (cd $d && npm install); done
for ((i=0; i<2; i++)); do npm install; done
while ! npm install; do sleep 1; done
case $x in a) echo a;; b|c) npm install;; esac
case $x in a) echo a;; esac; npm install
setup() { npm install; }; setup
function setup { npm install; }; time setup
[[ -f a && -f b ]] && npm install
echo $((1 + 2)) && npm install
echo one⏎npm install
npm \⏎  install
cat <<EOF⏎$(npm install)⏎EOF
cat <<'EOF' > a.txt⏎it's text⏎EOF⏎npm install
bash <<'EOF'⏎npm install⏎EOF
git commit -m "$(cat <<'EOF'⏎Don't (ever)⏎EOF⏎)" && npm install
git push --force
git push origin main --force
git push --force origin main
git -C web push --force
git -c user.name=x --no-pager push -v --force
rm -rf build
rm -fr build
rm -r -f build
rm build -rfv
docker compose down
docker compose -f prod.yml down -v
pip install requests
pip install -U flask requests
"""

ORDINARY = r"""
pnpm install
pnpm add x
npm run install-hooks
npm run install
npm -s run install
npm install-test
npm uninstall x
npm test
npm help install
npm install --help
npm install -h
npm view install
npm --prefix install test
npx install
npm-check install
./npm/bin/tool install
yarn install
make install
command -v npm
command -v npm install
sudo -l npm install
which npm && echo install
type npm
man npm install
echo npm install
echo "npm install"
echo 'a && npm install'
echo "a; npm install"
echo a \; npm install
echo '$(npm install)'
echo "\$(npm install)"
echo '`npm install`'
echo $'it\'s; npm install'
echo ${x:-a; npm install}
printf '%s\n' "npm install" >> README.md
grep "npm install" README.md
grep -rn 'npm install' . | head
rg "npm install|rm -rf"
sed -i 's/npm install/pnpm install/' README.md
awk '{ print "npm install" }' file
find . -name "npm install"
ls | xargs grep npm install
ls | xargs -I npm echo install
sudo -u npm install a b
env npm=1 install a b
timeout 5 echo npm install
git commit -m "Replace npm install with pnpm"
git commit -am "never git push --force"
git commit -m 'one⏎npm install⏎two'
git commit -m "$(cat <<'EOF'⏎Drop it⏎⏎npm install isn't used (see `rm -rf`)⏎EOF⏎)"
git log --grep "npm install"
gh pr create --title "npm install" --body "rm -rf"
# npm install
ls # then; npm install
ls⏎# npm install⏎pwd
cat <<EOF⏎npm install⏎EOF
cat <<'EOF'⏎$(npm install)⏎EOF
cat <<\EOF⏎`npm install`⏎EOF
cat <<-EOF > a.sh⏎	npm install⏎	EOF
cat <<A <<B⏎npm install⏎A⏎npm install⏎B
cat <<EOF | grep x &&⏎npm install⏎EOF⏎ls
cat <<< "npm install"
python3 - <<'EOF'⏎npm install⏎EOF
bash script.sh <<'EOF'⏎npm install⏎EOF
python3 -c "print('npm install')"
bash -c 'echo npm install'
bash -c 'echo $0' 'npm install'
bash -n -c 'npm install'
cmd="npm install"
words=(npm install)
words+=(⏎npm install⏎)
alias ni='npm install'
for word in npm install; do echo $word; done
case $x in npm) echo install;; esac
case "$x" in⏎ "npm install"|yarn) echo no;;⏎ (rm) echo -rf;;⏎esac
[[ $x =~ (npm install) ]]
setup() { npm install; }
echo hi > npm install
docker run node npm install
ssh build-box npm install
python3 .agents/throughline add decision 'pnpm only' --why x --forbid-command 'npm install'
python3 .agents/throughline recall npm install
python3 .agents/throughline run -- echo npm install
python3 other.py run -- npm install
git push
git push origin main
git push --force-with-lease
git push --force-with-lease=main --force-if-includes
git push origin -- --force
git push origin force
git fetch --force
git checkout --force push
git -C push fetch --force
git stash push -m --force
git push && git tag --force v1
git help push --force
rm -r build
rm -f a.txt
rm -- -rf
find . -name '*.pyc' -exec rm -f {} \; -print
echo 'npm install' | bash script.sh
echo 'npm install' | grep npm | wc -l
echo 'npm install'; bash
git rm -rf --cached build
rmdir -rf x
docker compose up -d
docker compose logs down
docker compose run app down
pip install requests-mock
pip uninstall requests
uv pip install requests
npm install "unclosed
echo $(npm install
"""

POWERSHELL = {
    "npm install": True,
    "cd web; NPM.cmd install": True,
    r"& 'C:\Program Files\nodejs\npm.cmd' install": True,
    "$env:CI = 1; $out = npm install": True,
    "if (Test-Path web) { npm install }": True,
    "npm `\n install 2>$null": True,
    'Write-Host "$(npm install)"': True,
    "Invoke-Expression 'npm install'": True,
    r"cd 'C:\web\'; npm install": True,
    "Write-Host 'npm install'": False,
    "'npm install' | Out-File a.txt": False,
    '$line = "npm install"': False,
    "$word = 'npm'": False,
    'Write-Host "a `"; npm install"': False,
    "$text = @'\nit's\nnpm install\n'@": False,
    "<# a\nnpm install\n#> ls": False,
    "Get-Command npm": False,
}


def lines(table):
    return [line.replace("⏎", "\n") for line in table.strip().split("\n")]


def denied(line, rules=RULES, powershell=False):
    calls = programs.calls(line, powershell)
    return any(matching.matches(rule.split(), call) for rule in rules for call in calls)


@pytest.fixture
def ruled(project):
    flags = [word for rule in RULES for word in ("--forbid-command", rule)]
    project.decide("pnpm only", "--chosen", "pnpm", *flags, why="two lockfiles drifted")
    return project


def test_no_ordinary_command_is_denied():
    assert len(lines(ORDINARY)) + len(lines(VIOLATING)) >= 150
    assert [line for line in lines(ORDINARY) if denied(line)] == []


def test_every_violating_command_is_denied():
    assert [line for line in lines(VIOLATING) if not denied(line)] == []


def test_powershell_is_read_in_its_own_way():
    assert {line: denied(line, powershell=True) for line in POWERSHELL} == POWERSHELL
    assert denied("$out = yarn", ["yarn"], True) and not denied("$tool = 'yarn'", ["yarn"], True)


@pytest.mark.parametrize(
    "rule, hit, miss",
    [
        ("sudo", "ls && sudo ls", "echo sudo"),
        ("git checkout --", "git checkout -- a.py", "git checkout main"),
        ("git checkout -- .", "git checkout .", "git checkout -- a.py"),
        ("pytest", "pytest -q", "uv run pytest"),
        ("git commit -n", "git commit -anm x", "git commit -mnote"),
        ("git commit --no-verify", "git commit -m x --no-verify", "git commit -m --no-verify"),
        ("git push origin main", "git push -f origin main", "git push origin main-fix"),
        ("git reset --hard", "git reset HEAD~1 --hard", "git reset --soft"),
        ("find -delete", "find . -name x -delete", "find . -depth -ls -type f"),
        ("go test -c", "go test -c", "go test -race"),
        ("python -m pip", "python -m pip install x", "python -m pytest"),
        ("prod/deploy.sh", "bash ./prod/deploy.sh", "./staging/deploy.sh"),
        ("make deploy", "make -j4 deploy", "make -C deploy test"),
        ("make deploy", "make -j 4 deploy", "make -j4 test"),
        ("make deploy", "make ENV=prod build deploy", "make build TARGET=deploy"),
        ("git stash", "git stash push -m list", "git stash list"),
        ("git rebase", "git rebase main", "git rebase --abort"),
        ("git commit -n", "git commit -n -uno", "git commit -uno -m x"),
        ("npm publish", "npm publish --dry-run=false", "npm publish --dry-run"),
        ("yarn", "yarn add x --version", "yarn --version"),
        (
            "python3",
            "python3 .agents/throughline run -- python3 a",
            "python3 .agents/throughline list",
        ),
        ("sudo -i", "sudo -i ls", "sudo sed -i s/a/b/ a"),
        ("npx -y", "npx -y tsc", "npx create-shop -y"),
        ("cargo publish", "cargo +nightly publish", "cargo +nightly test"),
        ("gh pr merge --admin", "gh pr merge -m --admin", "gh pr merge --subject --admin"),
        ("git commit -n", "git commit -n -unormal", "git commit -unormal"),
        ("git checkout --", "git checkout '*.py'", "git checkout -"),
        ("prisma db push", "yarn workspace db prisma db push", "bun run prisma db pull"),
        ("pip install", "doppler run -p a -- mamba run -n b pip install c", "railway run pip list"),
        ("chmod 777", "chmod -R 777 build", "chmod -R 755 build"),
        ("deploy --env prod", "deploy api --env prod", "deploy api --env prod2"),
        ("git push --force origin", "git push origin --force", "git push --force fork"),
        ("rm -rf /", "rm -rf build /", "rm -rf /tmp/build"),
        ("deploy --env prod", "deploy --fast --env prod", "deploy --env staging"),
        ("deploy --env=prod", "deploy --env prod", "deploy --env=staging prod"),
        ("deploy --env prod", "deploy --env=prod", "deploy prod --env staging"),
    ],
)
def test_a_rule_means_what_it_says(rule, hit, miss):
    assert denied(hit, [rule]) and not denied(miss, [rule])


def test_the_hooks_agree_with_the_table(ruled, session):
    for table, expected in ((VIOLATING, True), (ORDINARY, False)):
        for line in lines(table)[session.client == "codex" :: 4]:
            assert bool(session.before_shell(line).denial) == expected, line
    assert ruled.errors == ""


def test_npx_hides_no_subcommand_and_may_be_what_a_bare_rule_asks_for(project, session):
    project.decide("Tools", "--forbid-command", "prisma db push", "--forbid-command", "eslint")
    assert session.before_shell("npx -y prisma db push").denial
    assert not session.before_shell("npx eslint src").denial


def test_a_denial_gives_the_id_the_why_and_the_way_forward(ruled, session):
    denial = session.before_shell("npm install").denial
    for part in ("DEC-001", "two lockfiles drifted", "Chosen: pnpm", "supersedes", "allow DEC-001"):
        assert part in denial


@pytest.mark.parametrize("tool", ["Monitor", "PowerShell"])
def test_claudes_other_shell_tools_are_covered(ruled, tool):
    assert ruled.session().before(tool, command="cd web; npm install").denial


def test_the_readers_survive_any_input():
    chance = random.Random(3)
    pieces = [*"'\"`\\$(){}[]<>|&;#=@!\n\t \0é", "<<", "$(", "((", "[[", "EOF", " case ", " in "]
    pieces += ["esac", "function ", "bash -c ", "sudo ", "npm ", "-", "--", "cd ", "mv ", "run "]
    pieces += ["\n*** Update File: ", "\n*** Move to: ", "\n*** Delete File: ", "\n+", "\n-"]
    seeds, event = lines(VIOLATING) + lines(ORDINARY), Event("before_tool", "", "")
    for _ in range(6000):
        text = chance.choice(seeds) * chance.randrange(2)
        for piece in chance.choices(pieces, k=chance.randrange(1, 9)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + piece + text[at + chance.randrange(2) :]
        for powershell in (False, True):
            assert denied(text, ["never-named x"], powershell) is False
            denied(text, powershell=powershell)
            assert Effects(programs.calls(text, powershell), "/work").writes in (True, False)
        assert len(codex.read_patch(text, event)) <= text.count(" File:")


@pytest.mark.parametrize("piece", ["(", "$(", "eval ", "a|", "a&", "`\\", "sudo ", "<<a ", "f(){ "])
def test_a_monstrous_line_passes(ruled, piece):
    assert not ruled.session().before_shell(piece * 30_000 + "echo npm").raw
    assert ruled.errors == ""
