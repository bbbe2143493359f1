"""An OAuth issuer on loopback, whose keys a test can rotate and whose server it can fail."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

AUDIENCE = "https://memory.example.com/mcp"


class Issuer:
    def __init__(self, url):
        self.url = url
        self.keys = {"first": ("RS256", rsa.generate_private_key(65537, 2048))}
        self.discovery = "/realm/.well-known/openid-configuration"
        self.down = False
        self.fetches = 0
        self._numbers = count()

    def add_key(self):
        id = f"key{next(self._numbers)}"
        self.keys[id] = ("ES256", ec.generate_private_key(ec.SECP256R1()))
        return id

    def claims(self, **changes):
        usual = {"iss": self.url, "aud": AUDIENCE, "sub": "1001", "scope": "memory memory:write"}
        claims = usual | {"exp": time.time() + 3600} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def sign(self, key="first", algorithm=None, **changes):
        usual, private = self.keys[key]
        return jwt.encode(self.claims(**changes), private, algorithm or usual, {"kid": key})

    def document(self, path):
        if path == self.discovery:
            return {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        if path != "/realm/keys":
            return None
        self.fetches += 1
        published = [
            jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), True) | {"kid": id}
            for id, (algorithm, key) in self.keys.items()
        ]
        only_rs256 = published[0] | {"kid": "strict", "alg": "RS256"}
        return {"keys": [{"kty": "unheard-of"}, *published, only_rs256]}


@contextmanager
def issuing():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            document = issuer.document(self.path)
            self.send_response(503 if issuer.down else 200 if document else 404)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = Issuer(f"http://127.0.0.1:{server.server_port}/realm")
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield issuer
        finally:
            server.shutdown()
