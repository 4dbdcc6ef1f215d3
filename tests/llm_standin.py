"""A scriptable OpenAI-compatible server on loopback.

    with StandIn() as llm:
        llm.script("Hello", calls("recall_facts", query="tea"), Raw(429))
        memwell("chat", stdin="hi\n", env=llm.env)
        assert llm.requests[0]["messages"][-1]["content"] == "hi"

Each chat request takes the next scripted step, then `llm.default`. A step is text, a dict (sent
as JSON text), a `Says`, a `Raw`, `HANG`, or a function from the request's body to any of these.
"""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()  # Never answers.


@dataclass
class Says:
    message: dict = field(default_factory=dict)
    finish_reason: str = "stop"


@dataclass
class Raw:
    status: int
    body: str = '{"error": {"message": "scripted failure"}}'
    content_type: str = "application/json"


def calls(name, **arguments):
    """A step in which the model calls one tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{name}", "type": "function", "function": function}
    return Says({"tool_calls": [call]}, "tool_calls")


def hashed_words(text):
    """The default embedding: texts are close when they share words."""
    vector = [0.01] * 64
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


class StandIn:
    def __init__(self, default=None, embed=hashed_words):
        self.default = {"facts": []} if default is None else default
        self.embed = embed
        self.requests = []  # Bodies of chat requests.
        self.embedded = []  # Texts of embedding requests.
        self.billed = 0
        self._steps = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.env = {"MEMWELL_LLM_MODEL": "stand-in", "MEMWELL_LLM_BASE_URL": self.url}

    def script(self, *steps):
        self._steps += steps

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def chat(self, request):
        with self._lock:
            self.requests.append(request)
            step = self._steps.pop(0) if self._steps else self.default
        if callable(step):
            step = step(request)
        if step is HANG:
            self._closing.wait()
            return None
        if isinstance(step, Raw):
            return step
        if not isinstance(step, Says):
            step = Says({"content": step if isinstance(step, str) else json.dumps(step)})
        message = {"role": "assistant", "content": None} | step.message
        usage = {
            "prompt_tokens": len(json.dumps(request["messages"])) // 4,
            "completion_tokens": len(json.dumps(message)) // 4,
        }
        usage["total_tokens"] = sum(usage.values())
        with self._lock:
            self.billed += usage["total_tokens"]
        choice = {"index": 0, "message": message, "finish_reason": step.finish_reason}
        return _ok(request, object="chat.completion", choices=[choice], usage=usage)

    def embeddings(self, request):
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        self.embedded += texts
        data = [
            {"object": "embedding", "index": index, "embedding": self.embed(text)}
            for index, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return _ok(request, object="list", data=data, usage=usage)


def _ok(request, **fields):
    return Raw(200, json.dumps({"id": "1", "created": 0, "model": request["model"]} | fields))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        standin = self.server.standin
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        routes = {"/v1/chat/completions": standin.chat, "/v1/embeddings": standin.embeddings}
        reply = routes[self.path](request) if self.path in routes else Raw(404)
        if reply:
            body = reply.body.encode()
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
