"""A model on loopback that follows a script, in the four APIs that the clients speak."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    name: str
    arguments: dict | str
    """A string is for one of Codex's free-form tools."""
    namespace: str | None = None


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request that offers tools with the script's next step: a `Call` or a reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.follow([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def follow(self, script):
        self._steps, self.requests = iter(script), []

    def step(self, request):
        # Codex puts its tools inside `input`. Other requests without tools are for titles.
        if not (request.get("tools") or "input" in request):
            return "A title"
        self.requests.append(request)
        return next(self._steps, "The script has ended.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for data in api(self.server.step(request), uuid.uuid4().hex):
            event = f"event: {data['type']}\n" if "type" in data else ""
            self.wfile.write(f"{event}data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(step, id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "role": "assistant", "model": "m", "content": [], "usage": usage}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_start", "message": {"type": "message", **message}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(step, id):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": id, "name": step.name}
        item["input"] = step.arguments
    else:
        item = {"type": "function_call", "call_id": id, **step._asdict()}
        item["arguments"] = json.dumps(step.arguments)
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id}}


def _gemini(step, id):
    part = {"text": step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def _chat(step, id):
    delta, reason = {"content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": id, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    yield {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _chat,
}
