"""What the rollback tests compare."""


def code(project):
    """Every file outside the memory, the machinery and git, with its content."""
    paths = (path for path in project.root.rglob("*") if path.is_file())
    named = {path.relative_to(project.root).as_posix(): path for path in paths}
    return {
        name: path.read_bytes()
        for name, path in named.items()
        if not name.startswith(("DOCS/", ".git/", ".agents/"))
    }


def sources(project):
    return sorted(name[4:] for name in code(project) if name.startswith("src/"))


def in_force(project):
    return sorted(record["title"] for record in project.json("list", "rules"))


def everything(project):
    git = [
        project.git(*args, check=False)
        for args in (("rev-parse", "HEAD"), ("ls-files", "-s"), ("status", "--porcelain"))
    ]
    return code(project), project.read("DOCS/DECISIONS.md"), git
