import pytest


@pytest.fixture
def forked(project):
    """Five decisions from four messages: a child, a superseded branch and one with no decision."""
    session = project.session()
    session.prompt("Which database? A private aside.")
    project.decide(
        "Orders live in Postgres",
        "--chosen",
        "Postgres",
        "--rejected",
        "MongoDB — no joins",
        why="refunds need transactions",
    )
    session.prompt("Thanks.")
    session.prompt("How do we migrate?")
    project.decide("Migrate with raw SQL", "--parent", "DEC-001", "--chosen", "SQL files")
    project.decide(
        "pnpm only", "--chosen", "pnpm", "--rejected", "npm", "--rejected", "yarn", "--pin"
    )
    session.prompt("That did not scale.")
    project.decide(
        "Migrate with Alembic",
        "--parent",
        "DEC-001",
        "--supersedes",
        "DEC-002",
        "--chosen",
        "Alembic",
    )
    project.decide("Money is an integer", "--chosen", "cents", "--rejected", "floats — they round")
    session.stop()
    return project
