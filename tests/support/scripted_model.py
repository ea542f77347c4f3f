"""A model on loopback that follows a script. It speaks Anthropic's Messages API and OpenAI's Responses API."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple


class Step(NamedTuple):
    """Once the conversation has the text `after`, the model runs the command. With no step due, it says "Done"."""

    after: str
    command: str = ""


def _anthropic_events(request, command, number):
    shell = next((tool["name"] for tool in request.get("tools", ()) if tool["name"].lower() == "bash"), "")
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": shell, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command, "description": "Work"})}
    usage = {"input_tokens": 1000, "output_tokens": 100}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_events(command, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if command:
        arguments = json.dumps({"cmd": command, "login": False})
        item = {"type": "function_call", "call_id": f"call_{number}", "name": "exec_command", "arguments": arguments}
    usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{number}"}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.conversations = list(steps), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, daemon=True).start()

    def next_command(self, request):
        # A request without tools asks for something else, such as a title.
        if not request.get("tools"):
            return ""
        self.conversations.append(json.dumps(request.get("messages") or request["input"]))
        if self.steps and self.steps[0].after in self.conversations[-1]:
            return self.steps.pop(0).command
        return ""

    def has_read(self, text):
        return any(text in conversation for conversation in self.conversations)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if not path.endswith(("/messages", "/responses")):
            self.send_error(404)
            return
        command, number = self.server.next_command(request), len(self.server.conversations)
        if path.endswith("/messages"):
            events = _anthropic_events(request, command, number)
        else:
            events = _openai_events(command, number)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
