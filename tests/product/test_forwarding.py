"""Two forwarders and a hub, through an outage and SIGKILL on either side."""

from memwell import Memory
from tests.daemon import TOKEN, Daemon
from tests.support import free_port, memwell, memwell_json, said, stored, wait_for


def write(home, start, count):
    with Memory(home) as memory:
        memory.log_many(
            said(f"{home.name} line {n} " + "words " * 100, f"2026-03-{n % 9 + 1:02}T10:00:00Z")
            for n in range(start, start + count)
        )


def count(home):
    return memwell_json("stats", "--home", home)["events"]


def errors(home):
    return [source["error"] or "" for source in memwell_json("status", "--home", home)["sources"]]


def test_the_hub_ends_with_each_event_once(tmp_path):
    laptop, pi, hub_home = (tmp_path / name for name in ("laptop", "pi", "hub"))
    with Daemon(hub_home) as hub:
        forwarding = {"env": {"MEMWELL_FORWARD_TOKEN": TOKEN}}
        with (
            Daemon(laptop, "--forward", hub.url, **forwarding) as first,
            Daemon(pi, "--forward", hub.url, **forwarding) as second,
        ):
            write(laptop, 0, 50)
            write(pi, 0, 50)
            wait_for(lambda: count(hub_home) == 100)

            hub.kill()
            write(laptop, 50, 8000)
            write(pi, 50, 8000)
            wait_for(lambda: any("wait here" in error for error in errors(laptop)))
            second.kill()
            hub.start()
            wait_for(lambda: count(hub_home) > 100)
            first.kill()
            hub.kill()

            for daemon in (first, second, hub):
                daemon.start()
            wait_for(lambda: count(hub_home) >= 16_100, 120)

    def by_id(*homes):
        return sorted((e for home in homes for e in stored("--home", home)), key=lambda e: e["id"])

    assert by_id(hub_home) == by_id(laptop, pi)
    assert memwell_json("ingest", laptop / "stm", "--no-index", "--home", hub_home)["stored"] == 0


def test_a_wrong_token_is_explained_and_loses_nothing(tmp_path):
    laptop = tmp_path / "laptop"
    write(laptop, 0, 3)
    with Daemon(tmp_path / "hub") as hub:
        with Daemon(laptop, "--forward", hub.url):
            wait_for(lambda: any("MEMWELL_FORWARD_TOKEN" in error for error in errors(laptop)))
        with Daemon(laptop, "--forward", hub.url, env={"MEMWELL_FORWARD_TOKEN": TOKEN}):
            wait_for(lambda: count(hub.home) == 3)


def test_a_bad_hub_address_is_refused_at_the_start():
    result = memwell("run", "--port", free_port(), "--forward", "127.0.0.1", status=2)
    assert "must look like https://" in result.stderr
