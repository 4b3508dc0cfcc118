"""Small servers that run inside the test process."""

import contextlib
import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    client: int = 0  # The port, which tells connections apart.

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Answer:
    status: int = 200
    body: bytes | str = b""
    headers: dict | None = None
    cut: bool = False  # The connection breaks in the middle of the body.


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """A client that gives up is no fault of the test."""


@contextlib.contextmanager
def serving(respond):
    """Yields the port. `respond` gives an Answer, or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_request(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            answer = respond(
                Request(self.command, self.path, headers, body, self.client_address[1])
            )
            self.close_connection = answer is None or answer.cut
            if answer is None:
                return
            content = answer.body.encode() if isinstance(answer.body, str) else answer.body
            self.send_response_only(answer.status)
            for name, value in {"content-length": len(content), **(answer.headers or {})}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content[: len(content) // 2] if answer.cut else content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request

        def log_message(self, *arguments):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def files_in(folder):
    """Responds with whole files, whatever range is asked for."""

    def respond(request):
        file = folder / request.path[1:]
        return Answer(body=file.read_bytes()) if file.is_file() else Answer(404)

    return respond


def forward(request, port, connections=None):
    """With a dictionary to keep them in, each connection of a client has its own to the server."""
    kept = {} if connections is None else connections
    client = kept.setdefault(request.client, http.client.HTTPConnection("127.0.0.1", port))
    with contextlib.closing(client) if connections is None else contextlib.nullcontext():
        client.request(request.method, request.target, request.body or None, request.headers)
        answer = client.getresponse()
        headers = {name.lower(): value for name, value in answer.getheaders()}
        for name in ("transfer-encoding", "connection"):
            headers.pop(name, None)
        return Answer(answer.status, answer.read(), headers)


class Proxy:
    """Stands before a server. `fault(request, send)` may act in place of calling `send()`."""

    def __init__(self, port):
        self.target = port
        self.fault = lambda request, send: send()
        self.seen = []

    def __call__(self, request):
        self.seen.append(request)
        return self.fault(request, lambda: forward(request, self.target))
