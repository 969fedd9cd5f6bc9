"""Batches on a real dask cluster, which these tests start on the loopback interface."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from batches import behave, wait_for_results, write_problems
from distributed import LocalCluster

import idme_asp
from idme_asp.batch.dispatch import run_tasks
from idme_asp.batch.limits import Limits


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def test_a_worker_killed_in_mid_run_changes_no_result(cluster, tmp_path):
    problems = write_problems(tmp_path / "problems.jsonl", 3000)
    local, remote = tmp_path / "local.jsonl", tmp_path / "remote.jsonl"
    idme_asp.run_batch(problems, local, rules=[])
    with ThreadPoolExecutor() as thread:
        run = thread.submit(
            idme_asp.run_batch, problems, remote, rules=[], scheduler=cluster.scheduler_address
        )
        wait_for_results(remote, 20)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert not run.done()
        assert run.result(timeout=120).resumed == 0
    assert remote.read_bytes() == local.read_bytes()


def test_limits_hold_on_the_cluster(cluster):
    outcomes = dict(
        run_tasks(behave, ["allocate", "die", 7], Limits(30, 256), scheduler=cluster.scheduler_address)
    )
    assert (outcomes["allocate"].status, outcomes["die"].status, outcomes[7]) == (
        "out-of-memory",
        "crashed",
        7,
    )
