"""Which commands are tests or other checks, which tests they run, and what they write."""

import pytest

from throughline.shell.checks import covers
from throughline.shell.effects import Effects
from throughline.shell.programs import calls

TESTS = """
python -m coverage run -m pytest
python -W error -m pytest
./gradlew :app:testDebugUnitTest
forge test
python3 -m pytest -q || exit 1
python3 -m pytest -q 2>&1
cd web && CI=1 npm test && echo ok
pnpm --filter api run test:unit
uv run --frozen pytest > out.txt
uv run --with httpx python -m pytest
conda run -n shop pytest
coverage run -m pytest
npm run e2e
python -m unittest discover
python3 tests/check.py
npx vitest run
go test ./...
cargo test
make check
./gradlew test
bash scripts/run_tests.sh
node --test
timeout 60 .venv/bin/pytest
docker compose exec app pytest
set -o pipefail; pytest | tail
(cd api; pytest)
pytest 2>&1 | tail -20
rtk pytest
rtk test bun run test
mise run test:ci
mise exec -- go test ./...
just lint test
mvn -q package
./gradlew build
bundle exec rspec
doppler run -- npx nyc mocha
dotnet test
npx playwright test
docker run --rm -v .:/app image pytest
"""
OTHER_CHECKS = """
npm run build
pnpm typecheck
bun run lint src/a.test.ts
npx tsc --noEmit
uv run ruff check tests/
python -m mypy tests
go vet ./test/...
go test -c ./cart
cargo clippy
golangci-lint run
mvn package -DskipTests
./gradlew build -x test
make -j 4
npx prettier --check .
./build.sh
"""
NO_CHECKS = """
pytest --collect-only
pip install pytest
uv add pytest
uv run app.py
npm install test
npm ci
npm run dev
npx prettier --write a.test.ts
ruff format .
mise run fmt
rtk git add a.test.ts
/tmp/shop-test help-me
test -f a.py
cat tests/test_a.py
mkdir tests
git commit -m test
python3 -c "print('test')"
"""


def checks(line):
    return Effects(calls(line), "/").checks


@pytest.mark.parametrize("lines, kind", [(TESTS, [True]), (OTHER_CHECKS, [False]), (NO_CHECKS, [])])
def test_tests_are_told_from_other_checks_and_other_commands(lines, kind):
    found = {line: [check.tests for check in checks(line)] for line in lines.strip().split("\n")}
    assert [line for line in found if found[line] != kind] == []


@pytest.mark.parametrize(
    "passed, failed, is_mended",
    [
        ("python -m pytest -x --tb short", "pytest a.py", True),
        ("pytest tests/", "pytest", True),
        ("pytest tests/cart", "pytest tests/cart/test_a.py::test_b", True),
        ("go test -run New ./cart", "go test -run Old ./cart/", True),
        ("go test ./...", "go test -v ./cart/...", True),
        ("go test -run Sum ./cart", "go test -run SumOfNone", True),
        ("pytest a.py::test_b", "pytest a.py", False),
        ("pytest b.py", "pytest a.py", False),
        ("go test ./cart", "go test ./...", False),
        ("npm test -- cart", "npm test", False),
        ("cargo test sums", "cargo test", False),
        ("mvn test -Dtest=CartTest", "mvn test", False),
        ("mvn -Dtest=CartTest test", "mvn test", False),
        ("pnpm --filter web test", "pnpm test", False),
        ("cargo test -p cart", "cargo test", False),
        ("go test -p 1 ./...", "go test ./...", True),
        ("npx vitest run", "npm test", True),
    ],
)
def test_a_narrower_run_does_not_mend_a_wider_one(passed, failed, is_mended):
    assert covers(checks(passed)[0].scope, checks(failed)[0].scope) == is_mended


@pytest.mark.parametrize(
    "line, target",
    [
        ("(cd web); rm keep.py", "/shop/keep.py"),
        ("sh -c 'cd web'; rm keep.py", "/shop/keep.py"),
        ("pushd web; cd a; cd -; rm keep.py; popd", "/shop/web/keep.py"),
        ("cd web && sed -i '' -e s/a/b/ -e s/c/d/ ../keep.py", "/shop/keep.py"),
    ],
)
def test_a_file_is_named_from_the_folder_that_its_own_shell_is_in(line, target):
    assert Effects(calls(line), "/shop").targets == [target]
