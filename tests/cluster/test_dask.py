"""A rebuild that fans out on Dask gives what a local one does."""

import json
from concurrent.futures import ThreadPoolExecutor

from distributed import Client

from tests.daemon import START_SECONDS
from tests.support import free_port, memwell, memwell_json, wait_for


def derived(home):
    summaries = {path.name: json.loads(path.read_text()) for path in home.glob("mtm/*.json")}
    for summary in summaries.values():
        del summary["createdAt"]
    assert len(summaries) == 60
    return summaries, memwell_json("facts", "--history")["facts"], (home / "INDEX.md").read_text()


def executed(cluster):
    """How many tasks each worker has finished, by its name."""
    counts = cluster.run(lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count))
    return dict(counts.values())


def test_two_workers_with_one_killed_midway(home, history, configure, launch):
    memwell("consolidate", "--direct")
    local = derived(home)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    launch("dask", "scheduler", "--port", port, *loopback)
    options = [address, *loopback, "--no-nanny", "--nthreads", 1, "--name"]
    doomed, _ = (launch("dask", "worker", *options, name) for name in ("doomed", "survivor"))
    configure(f'[flows]\ndask_address = "{address}"\n')

    with Client(address, timeout=START_SECONDS) as cluster, ThreadPoolExecutor() as background:
        cluster.wait_for_workers(2, timeout=START_SECONDS)
        rebuild = background.submit(memwell_json, "reindex", timeout=2 * START_SECONDS)
        wait_for(lambda: rebuild.done() or executed(cluster)["doomed"] >= 3, START_SECONDS)
        assert not rebuild.done(), rebuild.result()
        doomed.kill()
        assert len(rebuild.result()["days"]) == 60
        assert executed(cluster)["survivor"] >= 60
    assert derived(home) == local


def test_local_worker_processes(home, history, configure):
    memwell("consolidate", "--direct")
    local = derived(home)
    configure("[flows]\ndask_workers = 2\n")
    assert len(memwell_json("reindex", timeout=2 * START_SECONDS)["days"]) == 60
    assert derived(home) == local
