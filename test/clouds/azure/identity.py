"""Entra ID, the managed identity endpoints, and the list of a cloud's endpoints."""

import base64
import hashlib
import json
import secrets
import time
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from clouds.core.server import Reply, Request, Server, json_reply

TENANT = "aaaaaaaa-0000-0000-0000-000000000001"
CLIENT = "bbbbbbbb-0000-0000-0000-000000000002"
AUDIENCE = "https://management.core.windows.net/"
# Every credential holds it, so that a test can look for leaks.
MARK = "SECRETMARK"
SECRET = f"{MARK}~client&secret"
HEADER = f"{MARK}-identity-header"
_JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")


class Identity:
    def __init__(self, resource_manager: str) -> None:
        self._resource_manager = resource_manager
        # The tenant of each token. They outlive a reset, as the plugins that hold them do.
        self.tokens: dict[str, str] = {}
        self.reset()
        self.server = Server(self._handle)
        self.url = self.server.url

    def reset(self) -> None:
        self.certificate: x509.Certificate | None = None
        self.federated_token = f"{MARK}.federated.1"
        # The path and the parameters of each request for a token.
        self.requests: list[tuple[str, dict[str, str]]] = []

    def issue(self, tenant: str = TENANT) -> str:
        token = f"{MARK}.{secrets.token_hex(8)}"
        self.tokens[token] = tenant
        return token

    def _handle(self, request: Request) -> Reply:
        url = urlsplit(request.path)
        path = "/" + url.path.lstrip("/")
        if path == "/metadata/endpoints":
            login = {"loginEndpoint": self.url, "audiences": [AUDIENCE]}
            cloud = {"resourceManager": self._resource_manager, "authentication": login}
            return json_reply(
                [{"name": name, **cloud} for name in ("AzureCloud", "AzureStackCloud")]
            )
        params = dict(parse_qsl(url.query or request.body.decode()))
        self.requests.append((path, params))
        tenant = TENANT
        if path == "/metadata/identity/oauth2/token":
            allowed = request.headers.get("metadata") == "true"
        elif path == "/msi":
            allowed = request.headers.get("x-identity-header") == HEADER
        else:
            tenant = path.split("/")[1]
            allowed = request.method == "POST" and self._knows(params, self.url + path)
        asked = params.get("resource") or params.get("scope", "").removesuffix("/.default")
        if not allowed or asked.rstrip("/") != AUDIENCE.rstrip("/"):
            # As a careless server might, it repeats what it was sent.
            words = f"AADSTS7000215: Invalid client secret {params.get('client_secret', '')}"
            return json_reply({"error": "invalid_client", "error_description": words}, 401)
        life = {"expires_in": "3600", "expires_on": str(int(time.time()) + 3600)}
        return json_reply({"access_token": self.issue(tenant), "token_type": "Bearer", **life})

    def _knows(self, form: dict[str, str], url: str) -> bool:
        if (form.get("grant_type"), form.get("client_id")) != ("client_credentials", CLIENT):
            return False
        if form.get("client_assertion_type") != _JWT_BEARER:
            return form.get("client_secret") == SECRET
        assertion = form["client_assertion"]
        if self.certificate is None:
            return assertion == self.federated_token
        signed, signature = assertion.rsplit(".", 1)
        header, claims = (json.loads(_decode(part)) for part in signed.split("."))
        try:
            key = self.certificate.public_key()
            assert isinstance(key, rsa.RSAPublicKey)
            key.verify(_decode(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        except InvalidSignature:
            return False
        der = self.certificate.public_bytes(serialization.Encoding.DER)
        return (
            (header["alg"], _decode(header["x5t"])) == ("RS256", hashlib.sha1(der).digest())
            and (claims["aud"], claims["iss"], claims["sub"]) == (url, CLIENT, CLIENT)
            and claims["nbf"] <= time.time() < claims["exp"]
        )
