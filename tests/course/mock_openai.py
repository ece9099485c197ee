"""A mock of OpenAI's API, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

REPLY = "From the mock."


class MockOpenAI(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.server.models_status, {"data": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        message = {"role": "assistant", "content": REPLY}
        self.answer(200, {"id": "mock-1", "choices": [{"index": 0, "finish_reason": "stop", "message": message}]})

    def answer(self, status, payload):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())

    def log_message(self, *args):
        pass


@contextmanager
def mock_openai():
    """Yields a server. Its `address` is the base URL, and `seen` lists each request's path, key and body."""
    with HTTPServer(("127.0.0.1", 0), MockOpenAI) as mock:
        mock.seen, mock.models_status, mock.address = [], 200, f"http://127.0.0.1:{mock.server_port}/v1"
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()
