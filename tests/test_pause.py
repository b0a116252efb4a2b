"""A pause is not a hang."""

import csv
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

TIMEOUT = 1
# A case that spends nearly all its time in launches.
CASE = ["--device", "cpu", "-s", "192", "--cache", "warm", "--verify", "off", "--seconds", "1.5"]


def busy_worker(parent):
    """The worker's id, once it has been computing for a while."""
    children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
    while parent.poll() is None:
        for child in children.read_text().split():
            user_ticks = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11]
            if int(user_ticks) >= 10:
                return int(child)
        time.sleep(0.01)
    pytest.fail("the run ended before it could be paused")


@pytest.mark.parametrize("stopped", ["parent", "worker", "parent worker", "worker parent"])
def test_a_pause_longer_than_the_timeout_costs_no_row(program, stopped):
    with subprocess.Popen(
        [program, *CASE, "--timeout", str(TIMEOUT)],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "OMP_NUM_THREADS": "1"},
    ) as parent:
        ids = {"parent": parent.pid, "worker": busy_worker(parent)}
        for number, seconds in ((signal.SIGSTOP, 2.5 * TIMEOUT), (signal.SIGCONT, 0)):
            for name in stopped.split():
                os.kill(ids[name], number)
                time.sleep(0.1)
            time.sleep(seconds)
        (row,) = csv.DictReader(parent.stdout)
    assert (row["status"], row["disturbed"]) == ("unchecked", "")
