"""One `add` that proves, tries and records 100 imported rules, in a repository of 100,000 files.

python benchmarks/importing.py [--files 100000]
"""

import argparse

import harness

SOURCE = "export function next(a) {\n  return a + 1\n}\n" * 40


def flags(number: int) -> list[str]:
    """Five kinds of rule in turn. Three of them are on text, which costs most."""
    folder = f"src/m{number % 50}"
    return [
        ["--forbid-text", f"bad{number}(", "--denies", f"edit:a.ts:bad{number}("],
        ["--forbid-pattern", rf"return \w+ - {number}", "--affects", "*.ts"],
        ["--forbid-text", f"x{number}", "--affects", f"{folder}/**"],
        ["--forbid-path", f"{folder}/d{number}/**"],
        ["--forbid-command", f"make a{number}", "--denies", f"make a{number}"],
    ][number % 5]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    count = parser.parse_args().files
    with harness.generated() as project:
        for n in range(count):
            project.write(f"src/m{n // 100 % 50}/d{n // 100}/f{n % 100}.ts", SOURCE)
        project.write(".claude/rules/a.md", "".join(f"- No thing {n}.\n" for n in range(100)))
        project.commit()
        words = []
        for n in range(100):
            line = f".claude/rules/a.md:{n + 1}"
            words += ["+", "decision", f"Rule {n}", "--imported-from", line, *flags(n)]
        bare, adding = harness.bare(project), harness.verb(project, "add", *words[1:])
        harness.race([bare, adding], rounds=1, warm_up=0)
        print(f"{adding.median:.1f} s, of which {adding.cpu:.1f} s of CPU")
        print(f"{adding.cpu / bare.cpu:,.0f} times the CPU of a bare interpreter")


if __name__ == "__main__":
    main()
