"""The metadata server and the token services. google-auth checks the signed tokens."""

import datetime
import functools
import json
import secrets
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import google.auth.jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from clouds.core.server import Reply, Request, Server, json_reply
from clouds.gcp.discovery import Json

# Every secret here starts with it, so that a test can search a log for them all.
MARK = "s3cr3t"
SCOPE = "https://www.googleapis.com/auth/cloud-platform"
EMAIL = "ccm@lab.iam.gserviceaccount.com"
AUDIENCE = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/k8s"
TOKEN_BODY = f'{{"projectNumber":1,"key":"{MARK}-body"}}'

_GRANT = "urn:ietf:params:oauth:grant-type:"


@functools.cache
def key_pair(name: str = "key-1") -> tuple[str, str]:
    """The private and the public key, in PEM. Each name has its own."""
    key = rsa.generate_private_key(65537, 2048)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public.decode()


class Identity:
    def __init__(self) -> None:
        self.server = Server(self._handle)
        self.url = self.server.url
        self.metadata: dict[str, str] = {}
        # How each token that is still good was got.
        self.tokens: dict[str, str] = {}
        self.reset()

    def reset(self) -> None:
        self.requests: list[Request] = []
        self.subject_token = f"{MARK}-subject"
        self.key_ids = ["key-1"]

    def close(self) -> None:
        self.server.close()

    def issue(self, how: str) -> str:
        token = f"{MARK}-{secrets.token_hex(8)}"
        self.tokens[token] = how
        return token

    def bearer(self, request: Request) -> str:
        """How the request's token was got; empty if it has no good one."""
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token.count(".") == 2 and self._claims(token, None).get("sub") == EMAIL:
            return "self-signed"
        return self.tokens.get(token, "")

    def service_account(self, key_id: str = "key-1") -> Json:
        return {
            "type": "service_account",
            "client_email": EMAIL,
            "private_key_id": key_id,
            "private_key": key_pair(key_id)[0],
            "token_uri": f"{self.url}/token",
        }

    def authorized_user(self) -> Json:
        return {
            "type": "authorized_user",
            "client_id": "gcloud",
            "client_secret": f"{MARK}-client",
            "refresh_token": f"{MARK}-refresh",
            "token_uri": f"{self.url}/token",
        }

    def external_account(self, **credential_source: Any) -> Json:
        return {
            "type": "external_account",
            "audience": AUDIENCE,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{self.url}/token",
            "credential_source": credential_source,
        }

    def impersonation(self) -> Json:
        url = f"{self.url}/v1/projects/-/serviceAccounts/{EMAIL}:generateAccessToken"
        return {"service_account_impersonation_url": url}

    def _claims(self, token: str, audience: list[str] | None) -> Json:
        keys = {name: key_pair(name)[1] for name in self.key_ids}
        decode: Any = google.auth.jwt.decode
        try:
            claims = dict(decode(token, certs=keys, audience=audience))
        except ValueError:
            return {}
        good = claims["iss"] == EMAIL and claims["scope"] == SCOPE
        return claims if good and claims["exp"] - claims["iat"] <= 3600 else {}

    def _grant(self, form: dict[str, str]) -> str:
        if form["grant_type"] == f"{_GRANT}jwt-bearer":
            audiences = [f"{self.url}/token", "https://oauth2.googleapis.com/token"]
            return "service_account" if self._claims(form["assertion"], audiences) else ""
        if form["grant_type"] == "refresh_token":
            user = self.authorized_user()
            good = all(form[k] == user[k] for k in ("client_id", "client_secret", "refresh_token"))
            return "authorized_user" if good else ""
        exchange = {
            "grant_type": f"{_GRANT}token-exchange",
            "audience": AUDIENCE,
            "scope": SCOPE,
            "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
            "subject_token": self.subject_token,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        }
        return "external_account" if form == exchange else ""

    def _token(self, how: str) -> Reply:
        return json_reply(
            {"access_token": self.issue(how), "expires_in": 3599, "token_type": "Bearer"}
        )

    def _handle(self, request: Request) -> Reply:
        self.requests.append(request)
        path = urlsplit(request.path).path
        if path.startswith("/computeMetadata/v1/"):
            return self._metadata(request, path.removeprefix("/computeMetadata/v1/"))
        if path == "/token":
            how = self._grant(dict(parse_qsl(request.body.decode())))
            return self._token(how) if how else json_reply({"error": "invalid_grant"}, 400)
        if path == "/subject" and request.headers.get("x-key") == f"{MARK}-header":
            return json_reply({"id_token": self.subject_token})
        if not (source := self.bearer(request)):
            return Reply(401)
        if path == "/cluster-token" and request.body.decode() == TOKEN_BODY:
            how = "token-url"
        elif path.endswith(":generateAccessToken") and json.loads(request.body)["scope"] == [SCOPE]:
            how = "impersonation"
        else:
            return Reply(400)
        expires = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
        token = self.issue(f"{how} by {source}")
        return json_reply({"accessToken": token, "expireTime": f"{expires:%Y-%m-%dT%H:%M:%SZ}"})

    def _metadata(self, request: Request, key: str) -> Reply:
        flavor = {"Metadata-Flavor": "Google"}
        if request.headers.get("metadata-flavor") != "Google":
            return Reply(403, headers=flavor)
        if key == "instance/service-accounts/default/token":
            reply = self._token("metadata")
            return Reply(200, reply.body, {**reply.headers, **flavor})
        return Reply(
            200 if key in self.metadata else 404, self.metadata.get(key, "").encode(), flavor
        )
