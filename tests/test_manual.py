"""The manual and the completion say what the program does."""

import re
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
COMPLETION = ROOT / "scripts/completion.bash"


def test_the_pages_of_options_match_the_help(run, program, tmp_path):
    pages = [ROOT / "docs/options.md", ROOT / "docs/gemmbench.1"]
    copies = [Path(shutil.copy(page, tmp_path)) for page in pages]
    run(sys.executable, ROOT / "docs/from_help.py", program, tmp_path, code=0)
    for page, copy in zip(pages, copies):
        assert page.read_text() == copy.read_text(), "run: python3 docs/from_help.py ./gemmbench"


def test_every_column_is_described_in_order(gemmbench):
    text = (ROOT / "docs/columns.md").read_text().partition("## Status")[0]
    described = re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)))
    assert described == list(gemmbench("-s", 1, "--seconds", 0, code=0).row)


@pytest.fixture
def complete(run, program, tmp_path):
    script = 'source "$0"; _gemmbench "$1" "$3" "$2"; printf "%s\\n" "${COMPREPLY[@]}"'

    def offers(option, word=""):
        command = ("bash", "-c", script, COMPLETION, program, option, word)
        return run(*command, cwd=tmp_path, code=0).stdout.splitlines()

    return offers


def test_completion_of_options_lists_and_files(complete, tmp_path):
    documented = re.findall(
        r"^\| `(?:-., )?(--[\w-]+)", (ROOT / "docs/options.md").read_text(), re.M
    )
    assert set(complete("gemmbench", "--")) == set(documented)
    assert complete("-d", "f32,b") == ["f32,bf16"]
    for name in ["new kernel.cu", "notes.txt"]:
        (tmp_path / name).touch()
    assert complete("-k", "n") == ["naive", "new kernel.cu"]


def test_every_completed_value_is_accepted(complete, gemmbench):
    options = re.findall(r"(--\w+)\) words=", COMPLETION.read_text())
    assert "--format" in options
    pairs = [word for option in options for value in complete(option) for word in (option, value)]
    gemmbench(*pairs, "--version", code=0)
