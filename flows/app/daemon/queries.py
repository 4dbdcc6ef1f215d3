"""Both ends of a query that `memwell query` hands to the daemon. The route is not public API."""

from dataclasses import asdict
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from memwell.flows.app.daemon.presence import Presence
from memwell.pipeline import jsonio
from memwell.pipeline.errors import BadRecord, MemwellError, UsageError
from memwell.pipeline.recall.engine import Recaller
from memwell.pipeline.recall.hit import Hit, Question, Recollection, Understood
from memwell.pipeline.store import Store

QUERY_PATH = "/internal/query"


def ask_daemon(daemon: Presence, question: Question) -> tuple[Recollection, str]:
    """The recollection and the flow run's id."""
    connection = HTTPConnection(urlsplit(daemon.url).netloc)  # It never goes through a proxy.
    try:
        headers = {"Authorization": f"Bearer {daemon.key}"}
        connection.request("POST", QUERY_PATH, jsonio.dumps(asdict(question)), headers)
        response = connection.getresponse()
        result = jsonio.loads(response.read())
    except (OSError, HTTPException, BadRecord) as error:
        raise MemwellError(
            f"the daemon at {daemon.url} did not answer ({error}); try again, or `memwell recall`"
        ) from None
    finally:
        connection.close()
    if response.status != 200:
        raise (UsageError if response.status == 400 else MemwellError)(result["error"])
    hits = [Hit(**hit) for hit in result["hits"]]
    return Recollection(hits, Understood(**result["understood"])), result["flow_run_id"]


def serve_query(store: Store, recaller: Recaller, body: bytes) -> dict[str, object]:
    from memwell.flows.query import run_query

    try:
        asked = jsonio.loads(body)
        times = {
            key: datetime.fromisoformat(asked[key]) for key in ("since", "until") if asked[key]
        }
        question = Question(**asked | times)
    except (ValueError, TypeError, KeyError):
        raise UsageError("the daemon cannot read this query; restart it if you upgraded") from None
    recollection, run_id = run_query(store, question, recaller)
    return recollection.to_dict() | {"flow_run_id": run_id}
