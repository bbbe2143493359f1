"""An OpenAI-compatible endpoint on loopback that answers as a test tells it to."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from keepwell.inference.llm import TRIAL


@dataclass
class Raw:
    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return Raw(body=json.dumps({"choices": [choice]}))


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def material(self):
        return self.body["messages"][-1]["content"]


class Endpoint:
    """A reply is JSON to answer with, the model's text, a `Raw`, or a function that gives one."""

    def __init__(self):
        self.requests = []
        self.otherwise = "I'd rather not say."
        self._replies = deque()
        self._released = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler(), False)
        self._server.server_bind()  # until it listens, the port is ours and refuses connections
        self._serving = False
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def start(self):
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self._serving = True

    def will_reply(self, *replies):
        self._replies.extend(replies)

    def hang(self):
        """A reply that doesn't come before the test ends."""
        self._released.wait()
        return ""

    @property
    def sent(self):
        return "\n".join(request.material for request in self.requests)

    def close(self):
        self._released.set()
        if self._serving:
            self._server.shutdown()
        self._server.server_close()

    def _reply(self):
        scripted = self._replies and self.requests[-1].material != TRIAL
        reply = self._replies.popleft() if scripted else self.otherwise
        reply = reply() if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply))

    def _handler(self):
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                endpoint.requests.append(Received(self.path, headers, body))
                reply = endpoint._reply()
                with suppress(ConnectionError):  # the client may have given up
                    self.send_response(reply.status)
                    for name, value in reply.headers.items():
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(reply.body.encode())))
                    self.end_headers()
                    self.wfile.write(reply.body.encode())

            def log_message(self, *_):
                pass

        return Handler
