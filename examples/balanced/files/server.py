"""Greets its visitors, and says which instance it is."""

import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADDRESS, PORT = os.environ["ADDRESS"], int(os.environ["PORT"])


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.2)  # Work that a stop without draining would cut off.
        body = f"{os.environ['GREETING']} from {ADDRESS}:{PORT}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


Server((ADDRESS, PORT), Greeter).serve_forever()
