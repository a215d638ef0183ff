"""Keys, signatures, the token service and the metadata service."""

import datetime
import hashlib
import json
import re
import time
from dataclasses import dataclass

from tencentcloud.common.sign import Sign

from clouds.core.server import Reply, Request
from clouds.tencent.models import Json, require

SECRET_ID = "AKIDmarkedStaticId"
SECRET_KEY = "markedStaticSecret"
WEB_TOKEN = "marked.web.token"
ROLE = "control plane"
ROLE_ARN = "qcs::cam::uin/100000000001:roleName/hawser"

_AUTHORIZATION = re.compile(
    r"TC3-HMAC-SHA256 Credential=([^/]+)/([^/]+)/([^/]+)/tc3_request, "
    r"SignedHeaders=([a-z;-]+), Signature=([0-9a-f]{64})"
)


@dataclass
class Key:
    secret: str
    token: str = ""
    expires: float = float("inf")


def product_of(request: Request) -> str:
    """The product in the signature's scope. Only the token service takes unsigned requests."""
    match = _AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
    return match[3] if match else "sts"


class Identity:
    def __init__(self) -> None:
        self.keys = {SECRET_ID: Key(SECRET_KEY)}
        self.web_token = WEB_TOKEN
        self.has_role = True
        self.lifetime = 7200
        self.issued = 0

    def expire_tokens(self) -> None:
        for key in self.keys.values():
            if key.token:
                key.expires = 0

    def verify(self, request: Request) -> None:
        headers = request.headers
        match = _AUTHORIZATION.fullmatch(headers.get("authorization", ""))
        assert match, "the request is not signed"
        key_id, date, product, signed, signature = match.groups()
        require(key_id in self.keys, "AuthFailure.SecretIdNotFound", f"{key_id} is not found.")
        key, timestamp = self.keys[key_id], int(headers["x-tc-timestamp"])
        require(abs(time.time() - timestamp) <= 300, "AuthFailure.SignatureExpire")
        token_is_good = headers.get("x-tc-token", "") == key.token and time.time() < key.expires
        require(token_is_good, "AuthFailure.TokenFailure", "Token verification failed.")
        lines = "".join(f"{name}:{headers[name].lower()}\n" for name in signed.split(";"))
        canonical = f"POST\n/\n\n{lines}\n{signed}\n{hashlib.sha256(request.body).hexdigest()}"
        today = datetime.datetime.fromtimestamp(timestamp, datetime.UTC).date().isoformat()
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        text = f"TC3-HMAC-SHA256\n{timestamp}\n{today}/{product}/tc3_request\n{digest}"
        expected = Sign.sign_tc3(key.secret, today, product, text)
        require((date, signature) == (today, expected), "AuthFailure.SignatureFailure")

    def _issue(self) -> tuple[Json, int]:
        self.issued += 1
        key_id, expires = f"AKIDmarkedTemporary{self.issued}", int(time.time()) + self.lifetime
        key = Key(f"markedSecret{self.issued}", f"markedToken{self.issued}", expires)
        self.keys[key_id] = key
        return {"TmpSecretId": key_id, "TmpSecretKey": key.secret, "Token": key.token}, expires

    def assume_role_with_web_identity(self, params: Json) -> Json:
        token = params["WebIdentityToken"]
        require(token == self.web_token, "InvalidParameter.WebIdentityTokenError", f"Bad {token}")
        require((params["ProviderId"], params["RoleArn"]) == ("cls", ROLE_ARN), "ResourceNotFound")
        credentials, expires = self._issue()
        return {"Credentials": credentials, "ExpiredTime": expires}

    def metadata(self, request: Request) -> Reply:
        folder = "/latest/meta-data/cam/security-credentials/"
        if self.has_role and request.path == folder:
            return Reply(body=ROLE.encode())
        if self.has_role and request.path == folder + ROLE.replace(" ", "%20"):
            credentials, expires = self._issue()
            answer = {**credentials, "ExpiredTime": expires, "Code": "Success"}
            return Reply(body=json.dumps(answer).encode())
        return Reply(404)
