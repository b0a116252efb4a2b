"""scripts/campaign.py, on the CPU."""

import shlex
from pathlib import Path

import pytest

CAMPAIGN = Path(__file__).resolve().parent.parent / "scripts" / "campaign.py"
SMALL = ["--device", "cpu", "--max-flops", 1e5, "--max-elements", 1e4, "-j", 2]


@pytest.mark.usefixtures("program")
def test_random_cases_are_ok_on_the_cpu(run):
    result = run(CAMPAIGN, *SMALL, "-k", "cpu", "-n", 150, code=0)
    assert result.stdout.splitlines()[1].split() == ["cpu", "150"]
    assert "150 cases were completed, with 0 failures." in result.stdout


def test_a_case_depends_on_its_number_alone(run):
    cases = run(CAMPAIGN, "--dry-run", "-n", 300, code=0).stdout
    assert cases.endswith(run(CAMPAIGN, "--dry-run", "-n", 300, "--first", 290, code=0).stdout)
    assert cases != run(CAMPAIGN, "--dry-run", "-n", 300, "--seed", 2, code=0).stdout
    for drawn in ("--stride-a 0", "--stride-c", "--offset-b", "--order col", "e+38", "--out fold8"):
        assert drawn in cases
    for drawn in ("-d c128", "-l cn", "i --beta", "--groups", "+0+", "--scales block"):
        assert drawn in cases


def test_every_init_is_drawn(run, gemmbench):
    listed = gemmbench("--list", code=0).stdout.split("(--init):\n")[1].split("\n\n")[0]
    cases = run(CAMPAIGN, "--dry-run", "-n", 300, code=0).stdout
    assert {line.split()[0] for line in listed.splitlines()} == {
        case.split("--init ")[1].split()[0] for case in cases.splitlines()
    }


def test_failures_are_commands_and_a_stopped_run_can_go_on(run, tmp_path):
    rows = [(0, "auto", "ok", "cuBLAS fails the check: x"), (1, "mma", "wrong", "y")]
    rows += [(1, "split", "skipped", "not for this type"), (2, "auto", "ok", "")]
    lines = "\n".join(
        f'{{"tag": "{tag}", "kernel": "{kernel}", "status": "{status}", "detail": "{detail}"}}'
        for tag, kernel, status, detail in rows
    )
    fake = tmp_path / "gemmbench"
    fake.write_text(f"#!/bin/sh\necho {shlex.quote(lines)}\nexec sleep 60\n")
    fake.chmod(0o755)
    cases = run(CAMPAIGN, "--dry-run", "-n", 2, code=0).stdout.splitlines()
    result = run(CAMPAIGN, "-n", 9, "-j", 1, "--time-limit", 2, env={"GEMMBENCH": fake}, code=1)
    assert [line for line in result.stdout.splitlines() if line.startswith("gemmbench")] == [
        f"gemmbench -k cublas --seconds 0 --cache warm {cases[0]}",
        f"gemmbench -k mma --seconds 0 --cache warm {cases[1]}",
    ]
    assert result.stdout.endswith("with 2 failures.\nTo go on, add --first 2.\n")
