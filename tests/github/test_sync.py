"""`github sync` against a stand-in for the REST API, on the loopback interface."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit
from zlib import crc32

import pytest

from memwell.connectors.github import api
from memwell.connectors.github.sync import sync_repository
from memwell.connectors.github.webhook import without_synced
from memwell.connectors.runner import Runner
from memwell.pipeline.errors import MemwellError
from memwell.pipeline.stm.select import Selection, select
from tests.github.payloads import ADA, closed, delivered, payload, thread
from tests.support import files_holding, memwell, memwell_json

TOKEN = "stand-in-credential"
LATER = "2026-03-09T08:00:00Z"
COMMENT = {
    "id": 50,
    "body": "Me too",
    "user": ADA,
    "issue_url": "https://api.github.com/repos/Acme/Shop/issues/1",
    "pull_request_url": "https://api.github.com/repos/Acme/Shop/pulls/4",
    "created_at": "2026-03-02T10:00:00Z",
    "updated_at": "2026-03-02T10:00:00Z",
}
RELEASE = {"id": 9, "tag_name": "v1", "author": ADA, "published_at": "2026-03-04T00:00:00Z"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests.append((self.path, self.headers))
        status, headers, body = 200, {}, b"{}"
        if script := server.script.pop(len(server.requests), None):
            status, headers = script
        else:
            items = server.lists[url.path.split("/", 4)[4]]
            items = sorted(items, key=lambda item: item.get("updated_at", ""), reverse=True)
            page = int(parse_qs(url.query).get("page", "1")[-1])
            body = json.dumps(items[2 * page - 2 : 2 * page]).encode()
            headers["ETag"] = f'W/"{crc32(body)}"'
            if len(items) > 2 * page:
                headers["Link"] = f'<{server.links_to}{self.path}&page={page + 1}>; rel="next"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        server.statuses.append(status)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start():
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.url = server.links_to = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.statuses, server.script = [], [], {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def github(serve, configure, monkeypatch):
    server = serve()
    server.lists = {
        "issues": [thread(1), closed(2), thread(3), thread(4, pull_request={}), thread(5)],
        "pulls": [closed(4, merged_at="2026-03-03T11:00:00Z")],
        "issues/comments": [COMMENT],
        "pulls/comments": [COMMENT | {"path": "a.py"}],
        "releases": [RELEASE, {"id": 10, "draft": True}],
    }
    configure(f'[github]\napi_url = "{server.url}"')
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return server


@pytest.fixture
def sync(github, store):
    with Runner(store) as runner:
        yield lambda: sync_repository(runner, "Acme/Shop")


def headlines(store):
    events = select(store.log, Selection())
    return sorted(
        event.data["text"].split("\n")[0].replace(" in Acme/Shop", "") for event in events
    )


def test_a_backfill_then_nothing_but_conditional_requests(github, store):
    assert memwell_json("github", "sync", "Acme/Shop") == {
        "stored": 10,
        "duplicates": 0,
        "rejected": 0,
    }
    assert headlines(store) == [
        "Someone closed issue #2: Title 2",
        "Someone merged pull request #4: Title 4",
        "ada commented on a.py in pull request #4: Title 4",
        "ada commented on issue #1: Title 1",
        *(f"ada opened issue #{n}: Title {n}" for n in (1, 2, 3, 5)),
        "ada opened pull request #4: Title 4",
        "ada published release v1",
    ]
    github.statuses.clear()
    assert "Stored 0 events" in memwell("github", "sync", "https://github.com/acme/shop.git").stdout
    assert github.statuses == [304] * 5
    assert {headers["Authorization"] for _, headers in github.requests} == {f"Bearer {TOKEN}"}
    assert files_holding(store.home, TOKEN) == files_holding(store.state, "Title") == []


def test_a_later_sync_reads_only_as_far_as_things_changed(github, sync, store):
    sync()
    github.requests.clear()
    github.lists["issues"][:2] = [closed(1, LATER), thread(2, LATER)]
    assert sync().stored == 2
    assert {"Someone closed issue #1: Title 1", "Someone reopened issue #2: Title 2"} < {
        *headlines(store)
    }
    assert not any("page=3" in path for path, _ in github.requests)


@pytest.mark.parametrize("webhooks_first", [True, False])
def test_webhooks_and_sync_do_not_double(webhooks_first, github, sync, store):
    told = [
        ("issues", payload(action="opened", issue=thread(1))),
        ("issues", payload(action="closed", issue=closed(2))),
        ("pull_request", payload(action="closed", pull_request=github.lists["pulls"][0])),
        ("issue_comment", payload(action="created", issue=thread(1), comment=COMMENT)),
        ("release", payload(action="published", release=RELEASE)),
        ("issues", payload(action="closed", issue=closed(2, "2026-03-01T23:00:00Z"))),  # Earlier.
    ]
    events = [delivered(*each, delivery=str(n)) for n, each in enumerate(told)]
    if not webhooks_first:
        sync()
    store.log.append(without_synced(store, events))
    assert sync().duplicates == (5 if webhooks_first else 0)
    assert len(headlines(store)) == 11


def test_a_reopening_that_a_webhook_brought_is_not_doubled(github, sync, store):
    sync()
    reopened = payload(action="reopened", issue=thread(2, "2026-03-05T00:00:00Z"))
    store.log.append([delivered("issues", reopened)])
    github.lists["issues"][1] = thread(2, LATER)
    assert sync().stored == 0


def test_short_limits_and_outages_are_waited_out(github, sync, monkeypatch):
    waits = []
    monkeypatch.setattr(api.time, "sleep", waits.append)
    moved = {"Location": f"{github.url}/repos/Acme/Store/issues?state=all"}
    github.script = {1: (429, {"Retry-After": "30"}), 2: (502, {}), 3: (301, moved)}
    assert sync().stored == 10
    assert 20 < waits[0] <= 30


def test_a_long_limit_stops_and_the_next_sync_carries_on(github, sync, store):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    github.script = {2: (403, spent)}
    with pytest.raises(MemwellError, match="rate limit is used up until"):
        sync()
    assert len(github.requests) == 2 and len(headlines(store)) == 3
    assert sync().stored == 7
    assert github.requests[2][0].endswith("page=2")


@pytest.mark.parametrize("by", ["link", "redirect"])
def test_another_host_is_never_asked(by, github, sync, serve):
    other = serve()
    github.links_to = other.url
    github.script = {1: (302, {"Location": other.url})} if by == "redirect" else {}
    with pytest.raises(MemwellError, match="another host"):
        sync()
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "words"), [(401, "refused the token"), (404, "private"), (200, "api_url")]
)
def test_refusals_say_what_to_do(status, words, github, sync):
    github.script = {1: (status, {})}
    with pytest.raises(MemwellError, match=words):
        sync()


def test_one_failing_repository_does_not_stop_the_next(github):
    github.script = {1: (404, {})}
    result = memwell("github", "sync", "acme/gone", "acme/shop", status=1)
    assert "acme/gone" in result.stderr and "from acme/shop" in result.stdout


@pytest.mark.parametrize("name", ["shop", "acme/..", "acme/shop/issues?x"])
def test_a_bad_name_asks_nothing(name, github):
    assert "OWNER/REPO" in memwell("github", "sync", name, status=2).stderr
    assert github.requests == []


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('api_url = "127.0.0.1:1"', "api_url must"),
        ('repositories = ["shop"]', "OWNER/REPO"),
        ('sync_cron = "hourly"', "not a schedule"),
    ],
)
def test_bad_settings_are_refused_when_they_are_read(configure, setting, words):
    configure(f"[github]\n{setting}")
    assert words in memwell("stats", status=1).stderr
