"""Greets each visitor, and counts the visits in Redis."""

import json
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SETTINGS = json.loads(Path("settings.json").read_text())


def count_visit() -> int:
    password = SETTINGS["db_password"].encode()
    with socket.create_connection((SETTINGS["db_address"], int(SETTINGS["db_port"])), timeout=5) as redis:
        redis.sendall(b"*2\r\n$4\r\nAUTH\r\n$%d\r\n%s\r\nINCR visits\r\n" % (len(password), password))
        replies = redis.makefile("rb")
        replies.readline()
        return int(replies.readline().lstrip(b":"))


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        text = f"{SETTINGS['greeting']}, visitor {count_visit()}\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer((SETTINGS["address"], int(SETTINGS["port"])), Greeter).serve_forever()
