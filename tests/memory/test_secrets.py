import random
import string

import pytest

from throughline.base.secret_values import is_placeholder
from throughline.base.secrets import redact, redact_field, redact_record, redact_strictly
from throughline.handoff.leaks import secrets_in
from throughline.project.kinds import RULE_FIELDS

# Built in pieces, so that scanners do not take this file for a leak.
SECRETS = [
    ("export API_TOKEN={}", "abcdef"),
    ("AWS_SECRET_ACCESS_KEY={} next", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ('{{"password": "{}"}}', "opensesame"),
    ("db_password: {}", "hunter22"),
    ("my password is {}", "Tr0ub4dor&3"),
    ('DB_PASSWORD="{}"', "correct horse battery"),
    ("mysql -u root -p{} db", "S3cret123"),
    ("Server=x;Pwd={};", "abc123"),
    ("<password>{}</password>", "abc123xyz"),
    ("STRIPE_KEY={}", "abc123xyz456"),
    ("https://{}@git.example.invalid/a.git", "a1b2c3d4" * 4),
    ("API_TOKEN={} next", "a1" * 3000),
    ("password={}", "opensesame"),
    ("API_TOKEN_PROD={}", "9f8a7b6c5d4e"),
    ("API key: `{}`", "9f8a7b6c5d4e"),
    ("the password is `{}`", "hunter2x9"),
    ("**API key:** {}", "9f8a7b6c5d4e"),
    ("export VAULT_TOKEN={}", "hvs.CAESIJlWh3kd92"),
    ("DB_PASSWORD={}", "k9(Lm2]xQ"),
    ("DB_PASSWORD={}", "Tr0ub4dor&3x!yz"),
    ("AWS_SECRET_ACCESS_KEY={}", "/JalrXUtnFEMI/K7MDENG"),
    ('os.environ["API_TOKEN"] = "{}"', "abcd1234efgh"),
    ('api_key: str = "{}"', "abcd1234efgh"),
    ("The token is: {}", "9f8a7b6c5d4e"),
    ("[asked: What is the DB password?] {}", "Hunter2x9"),
    ("my password is {}", "hunter22"),
    ("mysql --password {} db", "hunter22"),
    ("https://bob:{}@example.invalid/x", "p@ss:word"),
    ("postgres://bob:{}@example.invalid/x", "$AA!*6q#B{xqtZ"),
    ("postgres://bob:{}@example.invalid/x", "*yn!TwPFHOmT"),
    ("https://example.invalid/?access_token={}&page=2", "a1b2c3d4"),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("curl -H 'Cookie: {}' localhost", "theme=dark; sid=9f8e7d6c5b4a39281706"),
    ("curl -s -u bob:{} example.invalid", "opensesame"),
    ("use {} here", "sk-ant-" + "api03-aB3d" * 4),
    ("use {} here", "sk_live_" + "aB3d" * 6),
    ("{}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("{}", "xoxb-" + "1234567890-abcdef"),
    ("{}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.dBjftJeZ4CVP"),
    ("RESEND_KEY={}", "re_" + "aB3d9Xk2_" + "Qz7Lm4" * 4),
    ("APP_KEY={}", "base64:" + "aB3d9X/k2Qz+" * 3 + "="),
    ("PASSWORD_ADMIN={}", "opensesame"),
    ("API_TOKEN:          {}", "9f8a7b6c5d4e"),
    ("API_TOKEN          {}", "9f8a7b6c5d4e"),
    ('{{\\"access_token\\":\\"{}\\"}}', "9f8a7b6c5d4e"),
    ("the password for staging is {}.", "hunter22"),
    ("- name: DB_PASSWORD\n  value: {}", "opensesame"),
    ('{{"name": "API_TOKEN", "value": "{}"}}', "9f8a7b6c5d4e"),
    ("CREATE USER app WITH PASSWORD '{}';", "opensesame"),
    ("CREATE USER app IDENTIFIED BY '{}';", "opensesame"),
    ("aws configure set aws_secret_access_key {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ("docker login -u ci -p {} registry", "opensesame"),
    ('const apiKey: string = "{}";', "abcd1234efgh"),
    ("define('DB_PASSWORD', '{}');", "hunter22"),
    ("| SMTP_PASSWORD | {} |", "hunter22"),
    ("password: |\n  {}", "hunter22"),
    ("the root password on the old box should be {}", "Tr0ub4dor&3"),
    ("use {} as the password", "maplefalcon2019"),
    ("- value: {}\n  name: DB_PASSWORD", "P@ssw0rd!"),
    ('password = SecretStr("{}")', "Winter24!"),
    ("bindpw {}", "aB3d9Xk2" * 2),
    ('smtp.login("bob", "{}")', "hunter22"),
    ("kubeadm join --token {}", "abcdef.p1x9s4h3e7k2m5n8"),
    ("DB_SENHA={}", "opensesame"),
    ("Das Kennwort lautet {}", "Winter24!"),
    ("管理员密码是{}", "Winter24!"),
    ('ENV["MASTER_KEY"] ||= "{}"', "9f8a7b6c5d4e"),
    ("the token that they sent me: {}", "9f8a7b6c" * 4),
    ("GH_PAT={}", "aB3d9Xk2" * 4),
    ("use {} here", "gsk_" + "aB3d9Xk2" * 5),
    ("{} and then", "-----BEGIN PRIVATE" + " KEY-----\nMIIEvQIBADANBgkqhkiG9w0B"),
]
HARMLESS = [
    "commit 3f2a9c1d4e5f60718293a4b5c6d7e8f901234567",
    "id=123e4567-e89b-12d3-a456-426614174000",
    "token = next(lexer)",
    "pt.pwd = pt.env.Pwd()",
    "password: str",
    "docker run --name mysql -p3306:3306 -e PUBLIC_KEY=abc123xyz456 image",
    "https://0123456789abcdef0123456789abcdef@errors.example.invalid/1",
    "CACHE_KEY=users_v2 SSH_KEY=id_ed25519 mysql -u root -p shop",
    "max_tokens=4096",
    "a://u:$$PASS@h a://u:$${PASS}@h",
    "a://u:${PASS}@h a://u:$dbPass@h a://u:<password>@h a://u:***@h a://u:{{pass}}@h",
    "TOKEN_URL=https://example.invalid/v2 TOKEN=/run/secrets/v2 SECRET=b64decode(raw)",
    "the token is `refresh_token`, and the password: `self.password`",
    "[asked: Store the password?] never",
    "API_TOKEN=$TOKEN and SECRET=${OTHER}",
    "login(password=password, token=self.token)",
    'api_key = os.environ["API_KEY"]',
    "the token is expired: sign in again",
    "http://localhost:8080/@scope/pkg and git@host:repo.git",
    "task-list-with-a-rather-long-name-2026",
    "the primary key: user_id2",
    "Session token: 30-minute lifetime",
    "the password is argon2id hashed, and the password is required.",
    "Password: hashed",
    "token = self.oauth2_v1.access_token; secret=cfg.s3.key1",
    "the tests pass on Postgres16",
    "password: argon2id\nsecret: k8s-managed\nDesign token: color-primary-500",
    "the password is checked in TestLogin401 since 3f2a9c1d4e, by Argon2PasswordHasher",
    "credentials=include MAX_TOKEN=200000 TOKEN_STORAGE=cookie",
    "--- PASS: TestAuth2 (0.00s)",
    "tests/test_token.py:12: AssertionError",
    "docker run --name mongo -p 27017:27017 mongo",
    "re_run_everything_that_failed_before npm_config_registry_of_the_team",
    "TOKEN_ENCODING=cl100k_base SECRET_ROTATION=monthly USE_TOKEN=always",
    "Password: PBKDF2-HMAC-SHA256\nprivate key: ECDSA-P256\nthe token is S3-only",
    "Store the password in PostgreSQL16",
    "the token check was fixed in " + "3f2a9c1d" * 5,
    "entrar(senha=senha); Passwort: erforderlich",
    "use keychain for the password store; psql -U app -p 5432; zip -r a.zip b",
    "integrity sha512-" + "aB3d9Xk2" * 10,
]


@pytest.mark.parametrize("form, secret", SECRETS)
def test_the_secret_alone_is_replaced(form, secret):
    for clear in (redact, redact_strictly):
        assert clear(form.format(secret)) == form.format("[REDACTED]")
        assert clear(form.format("[REDACTED]")) == form.format("[REDACTED]")


@pytest.mark.parametrize("text", HARMLESS)
def test_other_text_is_exact(text):
    assert redact(text) == redact_strictly(text) == text


@pytest.mark.parametrize(
    "form, secret",
    [
        ("printed {} twice", "aB3d9Xk2" * 4),
        ("the password for staging is {}.", "opensesame"),
        ("try {} as the password", "opensesame"),
        ("password = {}", "opensesame"),
        ("zip -P {} a.zip b", "opensesame"),
        ("anytool -u bob -p {} status", "Winter2024"),
        ("log in with bob / {}", "Winter24!"),
    ],
)
def test_what_goes_into_git_is_read_more_strictly(form, secret):
    assert redact(form.format(secret)) == form.format(secret)
    assert redact_strictly(form.format(secret)) == form.format("[REDACTED]")


@pytest.mark.parametrize("form", ["DB_PASSWORD={}", '"password": "{}",', "the password is {}"])
def test_a_generated_password_is_replaced_whatever_signs_it_has(form):
    chance, letters = random.Random(3), string.ascii_letters + string.digits + "$<>{}[]()%*&;,#@!"
    passwords = ["".join(chance.choices(letters, k=16)) for _ in range(300)]
    cleared = {each: redact(form.format(each)) for each in passwords}
    assert sum(each[:8] in text or each[8:] in text for each, text in cleared.items()) <= 6
    assert not any(map(is_placeholder, passwords))


def test_only_a_whole_value_is_a_placeholder():
    whole = "${DB_PASSWORD} $TOKEN {{secret}} <your-token> changeme test-password123 sk-xxxxxxxx"
    assert all(map(is_placeholder, whole.split()))
    assert not any(map(is_placeholder, ["k9$Tq2vLx8Zr", "Contest9Winner", "a{b7Qx", "x<9Lm2test"]))


def test_a_rules_own_pattern_is_kept_and_a_quote_is_cleared():
    record = '- Forbid text: password="admin"\n- Quote: the password is {}'
    assert redact_record(record.format("opensesame")) == record.format("[REDACTED]")
    pattern = "PGPASSWORD=postgres make test"
    assert {redact_field(name, pattern) for name in RULE_FIELDS if name != "before"} == {pattern}


@pytest.mark.parametrize(
    "path, text, stops",
    [
        ("prod.env", "STRIPE_SK=" + "aB3d9Xk2" * 4, True),
        (".env.example", "STRIPE_SK=" + "aB3d9Xk2" * 4, False),
        ("notes.md", "PASSWORD_ADMIN=opensesame", True),
        ("notes.md", "the password for staging is opensesame.", True),
        ("out.json", '{"body": "{\\"access_token\\":\\"9f8a7b6c5d4e\\"}"}', True),
        ("pod.yaml", "- name: DB_PASSWORD\n  value: hunter22", True),
        ("users.sql", "CREATE USER app WITH PASSWORD 'opensesame';", True),
        ("values.yaml", "adminPassword: opensesame", True),
        ("a.py", "# the password for staging is hunter22", True),
        ("a.py", 'run("docker login -u ci -p hunter22 registry")', True),
        ("a.py", 'log("x", password=password2_value)', False),
        ("compose.yaml", "POSTGRES_PASSWORD: postgres", False),
        ("de.json", '{"password": "Passworteingabe"}', False),
        ("data.json", '{"id": "' + "aB3d9Xk2" * 4 + '"}', False),
    ],
)
def test_a_checkpoint_reads_each_kind_of_file_in_its_own_way(path, text, stops):
    assert bool(secrets_in(path, text)) == stops


def test_no_secret_in_a_run_or_a_quote_reaches_git_and_ordinary_words_do(project):
    pasted = "PASSWORD_ADMIN=opensesame, and the password for staging is marmalade"
    words = ["Session token: 30-minute lifetime", "the password is argon2id hashed"]
    project.session().prompt(pasted)
    project.decide(words[0], "--quote", pasted, "--forbid-text", 'password="admin"', why=words[1])
    project.run("add", "requirement", "It starts", "--accept", "no error")
    project.run("run", "--for", "REQ-001", "--", project.python, "-c", f"print({pasted!r})")
    project.commit()
    committed = project.git("show", "HEAD")
    assert "opensesame" not in committed and "marmalade" not in committed
    assert all(text in committed for text in [*words, 'password="admin"'])
    assert "secret" not in project.run("check", code=None).stdout
