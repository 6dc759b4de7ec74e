"""MinIO on loopback, and a proxy in front of it that delays, throttles, truncates and drops. The tests use it too."""

import contextlib
import email.utils
import http.client
import http.server
import os
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.fs

KEY, SECRET = "spillway-key", "spillway-secret"
STEP_BYTES = 1 << 20


def environment(endpoint: str) -> dict[str, str]:
    """For any client: it reaches that endpoint alone, and reads none of the user's profiles."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "",
        "AWS_REGION": "us-east-1",
        "AWS_PROFILE": "default",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "*",
    }


def file_system(port: int) -> pyarrow.fs.S3FileSystem:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    return pyarrow.fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=f"http://127.0.0.1:{port}",
        allow_bucket_creation=True,
    )


def is_ready(port: int) -> bool:
    with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
        server.request("GET", "/minio/health/cluster")
        return server.getresponse().status == 200
    return False


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[int]:
    """Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = ["minio", "server", "--quiet", "--certs-dir", f"{folder}/certs", "--address", f"127.0.0.1:{port}"]
    with subprocess.Popen([*command, f"{folder}/data"], env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_ready(port):
                if server.poll() is not None:
                    raise RuntimeError("MinIO did not start")
                time.sleep(0.1)
            yield port
        finally:
            server.kill()


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    answer_bytes: int = 0


@dataclass
class Proxy:
    """`fault` says what becomes of each request: an HTTP status, or one of these.

    drop: it is not passed on. lose: its answer is not. truncate: half of that is. whole: it loses its range.
    """

    url: str = ""
    delay: float = 0
    clock_lead: float = 0  # By which the server's clock seems to have moved on.
    fault: Callable[[Request], int | str | None] = lambda _: None
    requests: list[Request] = field(default_factory=list)


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    proxy: Proxy
    port: int

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        self.upstream = http.client.HTTPConnection("127.0.0.1", self.port)
        with contextlib.suppress(OSError), contextlib.closing(self.upstream):
            super().handle()

    def answer(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        now = email.utils.formatdate(time.time() + self.proxy.clock_lead, usegmt=True)
        for name, value in (headers | {"Date": now}).items():
            self.send_header(name, value)
        self.end_headers()

    def relay(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        request = Request(self.command, self.path, dict(self.headers))
        self.proxy.requests.append(request)
        time.sleep(self.proxy.delay)
        fault = self.proxy.fault(request) if len(body) == size else "drop"
        self.close_connection = fault in ("drop", "lose", "truncate")
        if isinstance(fault, int):
            self.answer(fault, {"Content-Length": "0"})
        elif fault != "drop":
            headers = {name: value for name, value in request.headers.items() if (fault, name) != ("whole", "Range")}
            self.upstream.request(self.command, self.path, body, headers)
            if (response := self.upstream.getresponse()) and fault != "lose":
                self.pass_on(request, response, fault == "truncate")

    def pass_on(self, request: Request, response: http.client.HTTPResponse, truncates: bool) -> None:
        headers = {name: value for name, value in response.getheaders() if name != "Transfer-Encoding"}
        size = int(headers.get("Content-Length", -1))
        data = response.read(STEP_BYTES if size >= 0 and not truncates else None)
        self.answer(response.status, headers | {"Content-Length": str(max(size, len(data)))})
        while data:
            request.answer_bytes += len(data)
            self.wfile.write(data[: len(data) // 2] if truncates else data)
            data = response.read(STEP_BYTES)

    do_GET = do_PUT = do_POST = do_DELETE = relay


@contextlib.contextmanager
def proxy_for(port: int, certificate: Path | None = None) -> Iterator[Proxy]:
    """With a certificate, whose file also has its key, it speaks TLS."""
    proxy = Proxy()
    handler = type("Handler", (Relay,), {"proxy": proxy, "port": port})
    listener = type("Listener", (http.server.ThreadingHTTPServer,), {"request_queue_size": 128})
    with listener(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        proxy.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield proxy
        finally:
            server.shutdown()
