"""Both errors of secret redaction: made-up secrets that are missed, and real text that is changed.

    python benchmarks/redaction.py [--show] [--sources FOLDER]... [PATH]...

A PATH is a file or a folder of sessions (`.jsonl`, with `prompt`, `acts` and `final`) or of
Markdown, taken to hold no secret. So are the files of --sources, which are read as a checkpoint
reads them. Every secret below is random, drawn as the script runs.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import string
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))

from throughline.base import secrets  # noqa: E402
from throughline.handoff.leaks import secrets_in  # noqa: E402

DRAWS = 10
_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "_-",
    "l": string.ascii_lowercase + string.digits,
    "x": "0123456789abcdef",
}
_WORDS = "maple tiger orbit velvet harbor falcon pepper winter cobalt meadow".split()

#: «a32» is 32 random characters of an alphabet above, «p» a word with digits, «w» a passphrase,
#: and «q» a password in any of five styles.
TUNED_ON = r"""
RESEND_KEY=re_«a30»
APP_KEY=base64:«b43»=
PASSWORD_ADMIN=«p»
API_TOKEN:          «a24»
API_TOKEN          «a24»
api_token          = «x32»
{\"access_token\":\"«u40»\"}
the password for staging is «p»
the password for the admin user is «w».
- name: DB_PASSWORD⏎  value: «p»
- name: STRIPE_KEY⏎  value: "«a32»"
{"name": "API_TOKEN", "value": "«x40»"}
<add key="ClientSecret" value="«u34»" />
CREATE USER app WITH PASSWORD '«p»';
CREATE USER 'app'@'%' IDENTIFIED BY '«p»';
aws configure set aws_secret_access_key «b40»
docker login -u ci -p «p» registry.example.invalid
echo «p» | docker login -u ci --password-stdin
const apiKey: string = "«a32»";
const secret = process.env.JWT_SECRET || "«a20»";
define('DB_PASSWORD', '«p»');
client.setPassword("«p»");
PGPASSWORD=«p» psql -h db
POSTGRES_PASSWORD: ${DB_PASSWORD:-«p»}
ENV SECRET_KEY_BASE «x64»
machine example.invalid login ci password «p»
requirepass «p»
redis-cli -h cache -a «p» ping
sshpass -p '«p»' ssh ci@host
gh secret set DEPLOY_TOKEN --body «a36»
//registry.example.invalid/:_authToken=«u36»
| SMTP_PASSWORD | «p» |
<ApiKey>«x32»</ApiKey>
curl -H "X-Api-Key: «l32»" localhost
AccountName=shop;AccountKey=«b86»==;
amqp://app:«a16»@queue:5672/
"auth": "«b40»"
use gsk_«a52» for now
set the password to «p» please
password: |⏎  «a24»
MAILGUN_API_KEY=key-«x32»
export TWILIO_AUTH_TOKEN='«x32»'
$env:AZURE_CLIENT_SECRET = "«u38»"
set SQL_PASS=«p»
setx OPENWEATHER_KEY «x32»
spring.datasource.password=«p»
jdbc:postgresql://db/shop?user=app&password=«p»&ssl=true
DATADOG_APP_KEY: «x40»
  client-key-data: «b120»
data:⏎  tls.key: «b120»
db_password = "«p»"  # terraform.tfvars
'secret_key' => '«a40»',
let api_key: &'static str = "«a32»";
var signingKey = []byte("«a32»")
private static final String TOKEN = "«u44»";
headers.set("X-Auth-Token", "«x32»")
requests.get(url, auth=("admin", "«p»"))
kubectl create secret generic db --from-literal=password=«p»
helm install shop --set postgresql.auth.password=«p»
vault kv put secret/shop api_key=«a28»
heroku config:set SESSION_SECRET=«x64»
npm config set //npm.example.invalid/:_authToken «u40»
git config --global github.token «x40»
openssl pkcs12 -in a.p12 -passin pass:«p»
keytool -list -keystore a.jks -storepass «p»
htpasswd -b .htpasswd admin «p»
ldapsearch -D cn=admin -w «p»
wget --http-password=«p» example.invalid
mongosh --username app --password «p»
ALTER ROLE app ENCRYPTED PASSWORD '«p»';
mongodb+srv://app:«a18»@cluster0.example.invalid/shop
Authorization: ApiKey «b44»
PRIVATE-TOKEN: «u20»
PrivateKey = «b43»=
SecretAccessKey    : «b40»
Your new API key is «a40». Keep it safe.
here's the token «a36»
login with admin / «p»
the wifi password is "«w»"
staging db pw: «p»
Generated password for user elastic = «a20»
NEXTAUTH_SECRET="«b43»="
SALT=«a32»
{'refresh_token': '1//«u60»'}
client_secret%3D«a32»%26scope
GH_PAT=«a40»
MYSQL_PWD=«p»
STRIPE_SK=«a32»
WEBHOOK_HMAC=«x64»
db:5432:shop:app:«p»
the passcode is «p»
gh auth login --with-token <<< «a36»
kubectl --token «u40» get pods
password := "«p»"
:password => "«p»"
pass: «p»
Password for 'https://bob@example.invalid': «p»
the staging password's «p»
the root password on the old staging box should be «p»
my password, «p», stopped working
creds are admin:«p»
login: admin / password: «p»
user admin pass «p»
the key is «a32»
the api key for the weather service is «x32»
secret for prod: «a24»
"private_key": "«b60»"
"connectionString": "Server=x;Password=«p»"
{\\\"client_secret\\\": \\\"«a32»\\\"}
{&quot;token&quot;:&quot;«a32»&quot;}
PASSWORD_ADMIN          «p»
DB_PASSWORD	«p»
DB_PASSWORD ....... «p»
DB_PASSWORD -> «p»
export DB_PASS_PROD='«w»'
SMTP_PASSWORD=abcd efgh «l4» mnop
- value: «p»⏎  name: DB_PASSWORD
password:⏎  value: «p»
[ 'password', '«p»' ]
User(name='bob', password='«p»')
ALTER USER app PASSWORD = '«p»';
SET PASSWORD FOR 'a'@'b' = '«p»';
CREATE LOGIN a WITH PASSWORD = N'«p»';
npm login --otp 1 --password=«p»
helm registry login r -u a -p «p»
twine upload -u __token__ -p «a40»
psql "host=a password=«p»"
echo 'bob:«p»' | chpasswd
net user bob «p» /add
x-api-key: «x32»
Ocp-Apim-Subscription-Key: «x32»
apiKey: «a20»,
sessionid=«l32»
jwt: «a40»
bearer=«a30»
const token: Token = "«a32»"
const API_KEY: &str = "«a32»";
String password = new String("«p»");
password = SecretStr("«p»")
api_key = b"«a32»"
fly secrets set DATABASE_PASS=«p»
wrangler secret put KEY «a32»
encryption_key: «x64»
mnemonic="«w»"
Contraseña: «p»
CLOUDFLARE_API_TOKEN=«u40»
  ALGOLIA_ADMIN_KEY: '«x32»'
MINIO_ROOT_PASSWORD: «p»
[smtp]⏎smtp_pass = «p»
<property name="hibernate.connection.password">«p»</property>
Server=db;User Id=sa;Password=«p»;Encrypt=true
redis://:«a24»@cache:6379/0
docker run -e MYSQL_ROOT_PASSWORD=«p» mysql
ARG NPM_TOKEN=«a36»
terraform apply -var 'db_password=«p»'
az login --service-principal -u app -p «u34» --tenant t
rabbitmqctl add_user app «p»
smbclient //files/share -U bob%«p»
zip -P «p» backup.zip data.sql
gpg --batch --passphrase '«w»' -d a.gpg
ngrok config add-authtoken «a49»
curl 'https://api.example.invalid/v1/items?apikey=«a32»&limit=5'
> x-amz-security-token: «b200»
Set-Cookie: session=«u43»; HttpOnly
jwt.sign(payload, "«a32»")
conn = connect(host="db", user="app", passwd="«p»")
Stripe.api_key = '«a32»'
config :shop, secret_key_base: "«b64»"
#define WIFI_PSK "«p»"
val clientSecret: String = "«x40»"
WEBHOOK_SIGNING_SECRET="«x64»"
E   AssertionError: assert {'token': '«x40»'} == {}
level=debug msg="connecting" password=«p» host=db
Unseal Key 1: «b44»
Temporary password: «p» (change it at first login)
the admin password was changed to «p» yesterday
use «p» as the password
username bob, password «p»
my openweather key is «x32», can you wire it up?
credentials: deploy:«p»
ENCRYPTION_KEY_2024=«x64»
POSTMARK_SERVER_TOKEN=«x32»
SUPABASE_SERVICE_ROLE_KEY="«u64»"
export BORG_PASSPHRASE='«q»'
RESTIC_PASSWORD=«q» restic backup /srv
GF_SECURITY_ADMIN_PASSWORD: "«q»"
      - KEYCLOAK_ADMIN_PASSWORD=«q»
TF_VAR_db_password=«q»
AZURE_OPENAI_KEY=«x32»
LINODE_CLI_TOKEN = «x64»
DATABASE_URL=mysql://shop:«a20»@db:3306/shop
ansible_become_pass: «q»
  adminPassword: «q»
stringData:⏎  password: «q»
[client]⏎user=root⏎password=«q»
[default]⏎aws_session_token = «b120»
<server><id>ci</id><password>«q»</password></server>
signing.password=«q»
storePassword '«q»'
wpa_passphrase=«q»
bindpw «q»
{"username":"bob","password":"«q»"}
{"clientId": "shop", "clientSecret": "«u40»"}
"Jwt": { "Key": "«a48»" }
grant_type=password&username=bob&password=«q»
OpenAI(api_key="«a48»")
smtp.login("bob@example.invalid", "«q»")
app.config["SECRET_KEY"] = "«x48»"
DriverManager.getConnection(url, "app", "«q»");
cfg := Config{Password: "«q»"}
$db_pass = '«q»';
await page.fill('#password', '«q»');
let accessToken = "«u60»"
curl -H 'Authorization: Bearer «u48»' localhost
curl -d 'token=«x40»' localhost
mysqldump -uroot -p«a14» shop
influx setup --username a --password «q» --force
kubeadm join 10.0.0.1:6443 --token abcdef.«l16»
doctl auth init --access-token «x64»
nmcli dev wifi connect Home password «q»
security unlock-keychain -p «q» build.keychain
Root Token: «a26»
Initial admin password: «q»
[INFO] using api key «a32»
DEBUG env={'SMTP_PASSWORD': '«q»', 'PORT': '25'}
+ export DEPLOY_SECRET=«b44»
-REDIS_PASSWORD=«q»
the new password for grafana is «q»
I reset the db password, it's «q» now
sign in as demo with password «q»
here is my mapbox token: «u70»
you can use this key: «a39»
the shared secret is «x40», don't commit it
SENDGRID_API_KEY='«u60»'
CLERK_SECRET_KEY=«a44»
export PULUMI_CONFIG_PASSPHRASE="«q»"
N8N_ENCRYPTION_KEY=«b32»
RABBITMQ_DEFAULT_PASS: «q»
    - NEO4J_AUTH=neo4j/«q»
LDAP_BIND_PASSWORD = «q»
MEILI_MASTER_KEY=«u32»
Environment="BACKUP_TOKEN=«a30»"
ENV ORACLE_PWD=«q»
CELERY_BROKER_URL=redis://default:«a24»@cache:6379/1
  bind_password: '«q»'
basic_auth:⏎  username: prom⏎  password: «q»
[pypi]⏎username = ci⏎password = «q»
  - key: SESSION_SECRET⏎    value: «x48»
<entry key="mail.password" value="«q»"/>
mavenPassword=«q»
psk="«q»"
auth_token = "«l40»"
{"db":{"host":"db","pass":"«q»"}}
{"id_token":"«u90»","expires_in":3600}
"PrimaryKey": "«b43»="
client_id=shop&client_secret=«u40»&grant_type=client_credentials
Client(token="«a42»")
ftp.connect(host, user="ci", password="«q»")
ENV["RAILS_MASTER_KEY"] ||= "«x32»"
new NetworkCredential("bob", "«q»")
const JWT_SECRET = `«a36»`;
static let apiKey = "«x32»"
'password' => env('DB_PASSWORD', '«q»'),
cy.get('[name=password]').type('«q»')
hmac.new(b"«x40»", body, sha256)
http POST localhost/login user=bob password=«q»
curl -u 'ci:«q»' localhost
psql postgresql://app:«a18»@db/shop
argocd login cd --username admin --password «q»
gitlab-runner register --registration-token «u20»
tailscale up --authkey=«a40»
gcloud sql users set-password app --password=«q»
7z a -p«q» backup.7z data
Access Key Secret: «a30»
Your temporary password is «q»
2026-01-02 10:00:01 WARN retrying with token=«u32»
TypeError: bad options { user: 'app', password: '«q»' }
> X-Vault-Token: «a24»
+  "apiSecret": "«b40»",
the password on the router is «q».
can you try «q» for the postgres password?
test account: anna, pw «q»
this is the deploy token «u26»
our algolia key is «x32»
signing secret -> «x32»
"""
#: Not used to change the patterns.
KEPT_ASIDE = r"""
PAYSTACK_SECRET=«x40»
export ELASTIC_PASSWORD="«q»"
VAULT_ROLE_SECRET='«u36»'
      MARIADB_PASSWORD: «q»
CI_REGISTRY_PASS=«q»
SetEnv APP_SECRET «x32»
DB_PASSWORT=«q»
IMAP_URL=imaps://bob:«a16»@mail:993
proxy_password = «q»
rpcpassword=«q»
  sasl.password: "«q»"
  accessKeySecret: «a30»
<Password>«q»</Password>
<input type="password" value="«q»">
{"credentials":{"user":"ci","secret":"«a24»"}}
{"webhook_key": "«x40»"}
"senha": "«q»"
username=ci&pwd=«q»&remember=1
ssh.connect(host, 22, "deploy", "«q»")
Redis(host="cache", password="«q»")
$token = "«x40»";
props.put("password", "«q»");
Fernet(b"«u43»=")
const ADMIN_PASS = '«q»'
opts.Secret = "«a32»"
@api_key "«a32»"
sqlplus shop/«q»@db
cqlsh db -u shop -p «q»
ipmitool -H bmc -U admin -P «q» power status
mosquitto_pub -u sensor -P «q» -t a -m b
mc alias set store localhost admin «q»
lftp -u bob,«q» files
consul members -token=«x32»
openssl enc -aes-256-cbc -k «q» -in a
vercel deploy --token «a24»
curl -H "apikey: «a40»" localhost
Client Secret:  «x40»
Admin user created with password «q»
INFO  bootstrap token is «l24»
ERROR auth failed for key «x32»
E       assert '«a32»' == settings.API_TOKEN
+SESSION_KEY=«x64»
the vpn password is «q» if you need it
log in as root, the password should be «q»
I changed the redis password to «q».
ok the login is demo / «q»
try the other token, «a32»
here's the webhook secret from the dashboard: «x48»
das Passwort für die Datenbank ist «q»
le mot de passe est «q»
数据库密码是 «q»
пароль от сервера: «q»
"""


def draw(form: str, chance: random.Random) -> tuple[str, str]:
    """A text of this form, and the secret in it."""
    (mark,) = re.finditer(r"«(.)(\d*)»", form)
    style = chance.choice(["p", "w", "leet", "generated", "plain"]) if mark[1] == "q" else mark[1]
    if style == "leet":
        secret = "".join(chance.sample(_WORDS, 2)).title().translate(str.maketrans("aeio", "@310"))
    elif style == "generated":
        secret = "".join(chance.choices(_ALPHABETS["a"] + "!#%*_-", k=16))
    elif style == "plain":
        secret = "".join(chance.sample(_WORDS, 2))
    elif style == "p":
        word = chance.choice(_WORDS)
        secret = chance.choice([word, word.title()]) + chance.choice(["", *_WORDS])
        secret += str(chance.randrange(10, 3000)) + chance.choice(["", "!", "#x"])
    elif style == "w":
        secret = "-".join(chance.sample(_WORDS, 4))
    else:
        secret = "".join(chance.choices(_ALPHABETS[mark[1]], k=int(mark[2])))
    return form.replace(mark[0], secret).replace("⏎", "\n"), secret


def misses(forms: str, redact: Callable[[str], str]) -> list[tuple[str, str]]:
    """The texts in which half of the secret, or more, is left."""
    chance, missed = random.Random(0), []
    for form in forms.strip().split("\n"):
        for _ in range(DRAWS):
            text, secret = draw(form, chance)
            half, cleared = len(secret) // 2, redact(text)
            if secret[:half] in cleared or secret[half:] in cleared:
                missed.append((form, text))
    return missed


def as_checkpoint(text: str) -> str:
    """Nothing gets into git if a secret is found."""
    return "" if secrets_in("notes.txt", text) else text


def report_misses(redact: Callable[[str], str], show: bool) -> None:
    for name, forms in (("tuned on", TUNED_ON), ("kept aside", KEPT_ASIDE)):
        missed, total = misses(forms, redact), len(forms.strip().split("\n")) * DRAWS
        print(f"  made-up secrets, {name}: {len(missed)} of {total} missed")
        for text in dict(missed).values() if show else ():
            print(f"      {text!r}")


def report_refusals(folder: Path, show: bool) -> None:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    texts = {path: path.read_text("utf-8", "replace") for path in paths}
    found = {path: secrets_in(path.name, text) for path, text in texts.items() if "\0" not in text}
    print(f"  {folder.name}: {sum(map(bool, found.values()))} of {len(found)} files stop it")
    for path, finds in found.items() if show else ():
        for line, value in finds:
            print(f"      {path.name}:{line} «{value[:60]}»")


def texts_in(path: Path) -> Iterator[str | None]:
    for file in [path] if path.is_file() else sorted(path.rglob("*")):
        if file.suffix == ".md":
            yield from file.read_text("utf-8").split("\n\n")
        elif file.suffix == ".jsonl":
            for line in file.read_text("utf-8").splitlines():
                turn = json.loads(line)
                yield from (turn.get("prompt"), turn.get("final"))
                for act in turn.get("acts", []):
                    yield from (act.get("command"), act.get("output"))


def slowest_growth() -> float:
    """How many times longer four times the text takes, at worst: 4 is linear, 16 quadratic."""
    units = ["token ", "key=", 'password="', "a1B", "://a:", "curl -u ", "eyJ-", "sk-", " ", "re_"]
    units += ["-----BEGIN PRIVATE" + " KEY-----", "Cookie: a", "mysql -p ", "password for a "]
    units += ["pw a1", "password Abcdefg1! "]

    def seconds(text: str) -> float:
        started = time.process_time()
        secrets.redact_strictly(f"token: a1 {text}")
        return time.process_time() - started

    seconds("".join(units))
    return max(seconds(unit * 20_000) / max(seconds(unit * 5000), 0.001) for unit in units)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--show", action="store_true", help="print each error")
    parser.add_argument("--sources", action="append", default=[], type=Path, metavar="FOLDER")
    args = parser.parse_args()
    for strict, redact in ((False, secrets.redact), (True, secrets.redact_strictly)):
        print("Strictly" if strict else "As usual")
        report_misses(redact, args.show)
        for path in args.paths:
            texts = [text for text in texts_in(path) if text]
            found = {text: spans for text in texts if (spans := secrets.find(text, strict, strict))}
            print(f"  {path.name}: {sum(t in found for t in texts)} of {len(texts)} texts changed")
            for text, spans in found.items() if args.show else ():
                for start, end in spans:
                    print(f"      {text[max(0, start - 40) : start]!r} «{text[start:end][:60]}»")
    print("In a checkpoint")
    report_misses(as_checkpoint, args.show)
    for folder in args.sources:
        report_refusals(folder, args.show)
    print(f"Four times the text takes at most {slowest_growth():.1f} times as long.")


if __name__ == "__main__":
    main()
