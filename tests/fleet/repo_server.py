"""A mirror with habits, for the repository tests. Usage: repo_server.py FOLDER ADDRESS PORT [PEM]

The first part of the path chooses the habit, and the rest is a file of FOLDER. Asked as a proxy, it serves any host.
With PEM (a key and its certificate) it speaks TLS, and /client/ wants that same certificate from the client.
"""

import base64
import http.server
import ssl
import sys
import time
from functools import partial

LOGIN = "Basic " + base64.b64encode(b"me:Hunter2-secret").decode()
SEEN = set()


class Handler(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if self.path.startswith("http://"):
            self.path = "/plain/" + self.path.split("/", 3)[3]
        _, habit, rest = self.path.split("/", 2)
        self.path = f"/{rest}"
        if habit == "portal":
            self.path = "/"
        elif habit == "moved":
            self.send_response(302)
            self.send_header("Location", f"/plain/{rest}")
            return self.end_headers()
        elif habit == "login" and self.headers["Authorization"] != LOGIN:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="mirror"')
            return self.end_headers()
        elif habit == "busy" and (self.client_address[0], self.command, rest) not in SEEN:
            SEEN.add((self.client_address[0], self.command, rest))
            return self.send_error(503 if rest.endswith("repomd.xml") else 429)
        elif habit == "slow":
            time.sleep(3)
        elif habit == "no-head" and self.command == "HEAD":
            return self.send_error(405)
        elif habit == "client" and not self.connection.getpeercert():
            return self.send_error(403)
        return super().send_head()


if __name__ == "__main__":
    folder, address, port, *pem = sys.argv[1:]
    http.server.ThreadingHTTPServer.request_queue_size = 64
    server = http.server.ThreadingHTTPServer((address, int(port)), partial(Handler, directory=folder))
    if pem:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem[0])
        context.load_verify_locations(pem[0])
        context.verify_mode = ssl.CERT_OPTIONAL
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()
