"""A prompt that proposes what a record has ruled out gets that record, with its reason."""

import pytest

PRICES = "Scrape prices from the competitor site — its terms forbid that"


def raised(project, prompt, name=None):
    context = project.session(name=name or str(abs(hash(prompt)))).prompt(prompt).context
    return context.partition("ruled out")[2].partition("\nThroughline")[0]


def test_a_rejected_option_is_raised_with_its_reason_once(project, session):
    project.decide("Prices come from the CSV feed", "--rejected", PRICES)
    told = session.prompt("let's fetch the prices from that site").context
    assert "DEC-001" in told and "its terms forbid that" in told
    assert "ruled out" not in session.prompt("scrape the competitor's site for prices").context
    assert "terms forbid" in raised(project, "Scrape the competitor site.")
    assert project.errors == ""


def test_only_a_proposal_is_answered(project):
    rejected = ("--rejected", "MongoDB — no transactions", "--rejected", PRICES)
    project.decide("Prices are kept in Postgres", "--chosen", "Postgres", *rejected)
    for prompt in ("use mongodb here", "why not MongoDB?", "replace postgres with MongoDB"):
        assert "no transactions" in raised(project, prompt), prompt
    quiet = ["don't use MongoDB", "use Postgres instead of MongoDB", "remove the MongoDB driver"]
    quiet += ["MongoDB is down", "add the prices to postgres", "why did we not use MongoDB?"]
    quiet += ["fix it\n```\nuse mongodb\n```", "make the site blue"]
    assert [prompt for prompt in quiet if raised(project, prompt)] == []


def test_a_dead_end_is_raised(project):
    why = "the workers ran out of memory"
    project.decide("Render thumbnails in the browser", "--status", "rejected", why=why)
    assert why in raised(project, "could we have the browser render the thumbnails?")


def test_what_was_rolled_back_is_raised_with_the_reason_of_the_rollback(project):
    project.commit()
    project.decide("Queue on Kafka", "--chosen", "Kafka")
    project.write("queue.py", "")
    project.commit("Add the queue\n\nDecision: DEC-001")
    project.run("rollback", "DEC-001", "--apply", "--why", "nobody can run a broker")
    told = raised(project, "let's use Kafka for the queue")
    assert "nobody can run a broker" in told and told.count("\n- ") == 1


def test_a_reversed_choice_is_raised_and_a_rejection_outlives_its_decision(project):
    project.decide(
        "Use MongoDB for orders", "--rejected", "DynamoDB — lock-in", "--rejected", "MySQL"
    )
    project.decide("Move orders from MongoDB to MySQL", "--supersedes", "DEC-001", why="joins")
    told = raised(project, "let's go back to MongoDB")
    assert "DEC-002" in told and "joins" in told
    assert "lock-in" in raised(project, "put the orders in DynamoDB")
    assert raised(project, "use MySQL for the orders") == ""


def test_what_is_in_use_for_one_thing_is_raised_only_for_the_other(project):
    project.decide("The cache is Redis", "--chosen", "Redis")
    project.decide("Queue on RabbitMQ", "--rejected", "Redis — it loses messages")
    assert raised(project, "use redis to cache the avatars") == ""
    assert "loses messages" in raised(project, "use redis for the queue")


@pytest.mark.parametrize("status", ["proposed", "retired"])
def test_a_decision_that_settles_nothing_rules_nothing_out(project, status):
    text = f"## DEC-001 — Queue\n\n- Status: {status}\n- Why: x\n- Rejected: Kafka — heavy\n"
    project.write("DOCS/DECISIONS.md", text)
    assert raised(project, "use Kafka") == ""


def test_the_options_that_an_adr_considered_and_did_not_choose_are_raised(project):
    options = "## Considered Options\n\n* RabbitMQ\n* Kafka\n\n## Decision Outcome\n\n"
    text = f'# The queue\n\n{options}Chosen option: "RabbitMQ", because we run it already.\n'
    project.write("docs/adr/0001-queue.md", text)
    assert "we run it already" in raised(project, "let's try Kafka")
    assert raised(project, "let's try RabbitMQ") == ""
