"""Rewrites the lists of options in options.md and gemmbench.1 from `gemmbench --help`.

usage: python3 docs/from_help.py PROGRAM [FOLDER]
"""

import re
import subprocess
import sys
from pathlib import Path

# For each heading, its options and their meanings.
Sections = dict[str, list[tuple[str, str]]]
MEANING_COLUMN = 24


def read_help(program: str) -> Sections:
    text = subprocess.run([program, "--help"], check=True, capture_output=True, text=True).stdout
    unwrapped = text.replace("\n" + " " * MEANING_COLUMN, " ")
    sections = {}
    for heading, *lines in map(str.splitlines, unwrapped.split("\n\n")):
        if lines[0].lstrip().startswith("-"):
            sections[heading.rstrip(":")] = [
                (line[:MEANING_COLUMN].strip(), line[MEANING_COLUMN:]) for line in lines
            ]
    return sections


def markdown(sections: Sections) -> str:
    lines = []
    for heading, options in sections.items():
        lines += ["", f"## {heading}", "", "| option | meaning | default |", "|---|---|---|"]
        for usage, text in options:
            meaning, _, default = text.partition(" (default: ")
            cells = [f"`{usage}`", meaning, default.removesuffix(")")]
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n\n"


def roff(sections: Sections) -> str:
    lines = []
    for heading, options in sections.items():
        lines.append(f".SS {heading}")
        for usage, text in options:
            lines += [".TP", f"\\fB{usage}\\fR", text]
    return "\n".join(lines).replace("-", "\\-") + "\n"


def replace_marked(path: Path, text: str) -> None:
    before, start, _, end, after = re.split(r"(.*from_help\.py.*\n)", path.read_text())
    path.write_text(before + start + text + end + after)


if __name__ == "__main__":
    found = read_help(sys.argv[1])
    folder = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parent
    replace_marked(folder / "options.md", markdown(found))
    replace_marked(folder / "gemmbench.1", roff(found))
