"""A loopback proxy in front of the real server, to watch requests and to inject faults."""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Request:
    upstream: str
    method: str
    target: str
    headers: dict
    body: bytes

    def forward(self, body=None):
        """The real server's status, and its JSON or text."""
        connection = HTTPConnection(urlsplit(self.upstream).netloc)
        headers = {name: value for name, value in self.headers.items() if name == "content-type"}
        connection.request(self.method, self.target, self.body if body is None else body, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
        connection.close()
        return reply.status, json.loads(text) if "json" in reply.getheader("content-type") else text


@dataclass
class Proxy:
    """`answer` takes a request and gives a status with JSON or HTML, or None to cut the connection."""

    url: str = ""
    answer: object = Request.forward
    requests: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)  # for each reply


@contextmanager
def proxy_to(upstream, tls=None):
    proxy = Proxy()

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            proxy.requests.append(request := Request(upstream, self.command, self.path, headers, body))
            if (answer := proxy.answer(request)) is None:
                return
            status, content = answer
            self.send_response(status)
            self.send_header("content-type", "text/html" if isinstance(content, str) else "application/json")
            for header in proxy.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

        do_GET = do_PUT = do_POST = do_DELETE = handle_request

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        proxy.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()


@contextmanager
def as_elasticsearch(upstream):
    """A URL at which Elastic's own client will talk to OpenSearch."""

    def answer(request):
        request.headers["content-type"] = "application/json"
        return request.forward()

    with proxy_to(upstream) as proxy:
        proxy.answer, proxy.headers = answer, {"x-elastic-product": "Elasticsearch"}
        yield proxy.url


@contextmanager
def dead_server():
    """The URL of a port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
