"""Both errors of the warning about contradictions, and how its cost grows.

    python benchmarks/contradictions.py [--show] [FOLDER]...

A FOLDER holds real decision records, taken to contradict each other nowhere, so each warning on
them counts as false. The pairs below are invented and model-labelled. `KEPT_ASIDE` was not looked
at while the reader was shaped: if you tune on it, write a new one.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "hooks_src"))

from throughline.memory import reader, rivals  # noqa: E402
from throughline.memory.kinds import KINDS  # noqa: E402
from throughline.memory.project import Project  # noqa: E402
from throughline.memory.record import Record  # noqa: E402

#: Two titles that contradict each other stand round "><", and two that do not round "&&".
TUNED_ON = """
The timeout is 30 seconds >< The timeout is 60 seconds
HTTP timeout: 30s >< Set the HTTP client timeout to 2 minutes
Retry three times >< Retry 5 times
Use Postgres for orders >< Orders are stored in MongoDB
Store sessions in Redis >< Store sessions in Postgres
Commit lockfiles >< Never commit lockfiles
Use pnpm instead of npm >< Use npm
Money is an integer >< Money is a decimal
Indent with tabs >< Indent with spaces
Target Python 3.9 >< Target Python 3.12
Database: SQLite >< Use Postgres as the database
Pages hold 50 items >< Page size is 100 items
Prices are in cents >< Prices are in euros
Squash pull requests >< Merge pull requests with a merge commit
Use Jest >< Use Vitest
The timeout is 60 seconds && The timeout is one minute
The read timeout is 30 seconds && The write timeout is 60 seconds
Staging listens on port 8080 && Production listens on port 9090
Use Redis for sessions && Use Redis for rate limits
Never use npm && Never use yarn
Use pnpm && Never use npm
Deploy on Tuesdays && Deploy with Ansible
Passwords are hashed && Passwords are salted
Phase 1 ships the importer && Phase 2 ships the importer
Use Postgres for orders && Use managed Postgres for orders
Run tests in CI && Run tests in parallel
Add an index to orders && Add an index to customers
The timeout is 30 seconds && The upload timeout is 300 seconds
Never log tokens && Log requests
Use Terraform && Use Docker
"""
KEPT_ASIDE = """
Access tokens expire after 15 minutes >< Access tokens expire after one hour
Maximum upload size is 10 MB >< Uploads are limited to 25 MB
Keep backups for 30 days >< Backups are kept for 90 days
Line length 88 >< Line length is 120 characters
Use Stripe for payments >< Use Adyen for payments
Send email through Postmark >< Send email through SES
The API uses REST >< The API uses GraphQL
Timestamps are stored in UTC >< Timestamps are stored in local time
Allow force pushes >< No force pushes
Mock the database in tests >< Don't mock the database in tests
Host the site on Netlify >< Host the site on Cloudflare Pages
Ids are UUIDs >< Use auto-increment integers for ids
Require two approvals >< Require one approval
Comments in English >< Write comments in German
The default branch is main >< The default branch is trunk
Background jobs run on Celery >< Use Sidekiq for background jobs
Minimum coverage is 80% >< Coverage must stay above 90%
Feature flags live in LaunchDarkly >< We roll our own feature flags
One repository for everything >< A repository for each service
Use Tailwind, not CSS modules >< Use CSS modules
Access tokens expire after 15 minutes && Refresh tokens expire after 30 days
Use Stripe for payments && Use Stripe for invoices
Keep logs for 30 days && Keep backups for 90 days
Use React for the storefront && Use Vue for the admin
Never force push && Never push to main
Errors are logged && Errors are reported to Sentry
Use ruff for linting && Use ruff for formatting
Free plans get 3 projects && Paid plans get 50 projects
Validate input on the server && Validate input with zod
Migrations are reversible && Migrations are small
Use OAuth 2 for login && Login needs a verified email
Remove the legacy importer && Remove the legacy exporter
Cache product pages for 5 minutes && Never cache the cart
API v1 is frozen && API v2 is paginated
Write tests with pytest && Write docs with MkDocs
Send receipts by email && Send alerts by SMS
Node 20 in CI && Python 3.12 in CI
Use TypeScript for the frontend && Use React for the frontend
Secrets live in Vault && Never commit secrets
The queue is RabbitMQ && The cache is Redis
"""


def ledger(titles: Iterable[str]) -> str:
    entries = (f"## DEC-{n:03} — {title}\n\n- Why: w\n" for n, title in enumerate(titles, 1))
    return "\n".join(entries)


def read(text: str) -> list[Record]:
    return reader.read_ledger(text, KINDS["decision"], "DECISIONS.md")[0]


def score(name: str, cases: str, show: bool) -> None:
    for sign, what in ((" >< ", "contradictions found"), (" && ", "false warnings")):
        lines = [line for line in cases.splitlines() if sign in line]
        warned = [line for line in lines if rivals.pairs(read(ledger(line.split(sign))))]
        print(f"{name}: {what}: {len(warned)} of {len(lines)}")
        for line in lines if show else ():
            if (line in warned) == (sign == " && "):
                print(f"    {line}")


def real(folder: Path, show: bool) -> None:
    with tempfile.TemporaryDirectory() as root:
        shutil.copytree(folder, Path(root, "docs/adr"))
        records = Project(root).records.of("decision")
    # Those that are only proposed count too, as they may come into force.
    records = [record for record in records if record.status in ("active", "proposed")]
    found = rivals.pairs(records)
    print(f"{folder.name}: {len(found)} warnings on {len(records)} records")
    for one, other in found if show else ():
        print(f"    {one.id} {one.title} | {other.id} {other.title}")


def cost(count: int) -> None:
    draw = random.Random(count)
    nouns = ["".join(draw.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(300)]
    forms = ("The {} {} limit is {n}", "Use {} for {}", "Never {} the {}", "Store {} in {}")
    text = ledger(
        draw.choice(forms).format(*draw.sample(nouns, 2), n=draw.randrange(99))
        for _ in range(count)
    )
    start = time.process_time()
    records = read(text)
    reading = time.process_time() - start
    rivals.pairs(records)
    comparing = time.process_time() - start - reading
    print(f"{count:,} decisions: {comparing:.2f} s of CPU, {comparing / reading:.1f}x reading them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--show", action="store_true", help="print each error")
    args = parser.parse_args()
    score("tuned on", TUNED_ON, args.show)
    score("kept aside", KEPT_ASIDE, show=False)
    for folder in args.folders:
        real(folder, args.show)
    for count in (500, 5000):
        cost(count)


if __name__ == "__main__":
    main()
