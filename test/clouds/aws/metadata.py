"""Loopback stand-ins for the instance metadata service and the container credentials endpoint."""

import json
import secrets
import threading

from clouds.aws.backend import ACCOUNT_ID, REGION
from clouds.aws.identity import Credentials, Identity
from clouds.core.server import Reply, Request, Server

_ROLE = "control-plane"
_ROLES_PATH = "/latest/meta-data/iam/security-credentials/"
_MAX_TOKEN_TTL = 21600


class _CredentialSource:
    """Hands out new temporary credentials on each request for them."""

    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self.lifetime = 6 * 3600.0  # Of the credentials, in seconds.
        self.issued: list[Credentials] = []
        self.requests: list[Request] = []
        self.broken: Reply | None = None  # The answer to every request, while it is set.
        self.server = Server(self._handle)
        self.url = self.server.url

    def close(self) -> None:
        self.server.close()

    def _handle(self, request: Request) -> Reply:
        self.requests.append(request)
        return self.broken or self._answer(request)

    def _answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def _credentials(self, **extra: str) -> Reply:
        made = self._identity.issue(lifetime=self.lifetime)
        self.issued.append(made)
        document = {
            "AccessKeyId": made.access_key,
            "SecretAccessKey": made.secret,
            "Token": made.token,
            "Expiration": f"{made.expires:%Y-%m-%dT%H:%M:%SZ}",
        }
        return Reply(body=json.dumps(extra | document, indent=2).encode())


class Imds(_CredentialSource):
    """Demands IMDSv2's token, unless `token_status` makes it refuse to give one."""

    def __init__(self, identity: Identity, instance_id: str) -> None:
        self.instance_id = instance_id
        self.region = REGION
        self.token_status = 200
        # The token's reply never comes, as beyond the instance's hop limit. IMDSv1 works.
        self.token_lost = False
        self._closed = threading.Event()
        self.tokens: set[str] = set()  # Clear it to make them all expire.
        super().__init__(identity)

    def close(self) -> None:
        self._closed.set()
        super().close()

    def environment(self) -> dict[str, str | None]:
        return {"AWS_EC2_METADATA_SERVICE_ENDPOINT": self.url, "AWS_EC2_METADATA_DISABLED": None}

    def _answer(self, request: Request) -> Reply:
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            return self._token(request.headers.get("x-aws-ec2-metadata-token-ttl-seconds", ""))
        token = request.headers.get("x-aws-ec2-metadata-token")
        gives_tokens = self.token_status == 200 and not self.token_lost
        if token not in self.tokens and (token is not None or gives_tokens):
            return Reply(401)
        if (request.method, request.path) == ("GET", _ROLES_PATH + _ROLE):
            return self._credentials(Code="Success", Type="AWS-HMAC")
        identity = {
            "accountId": ACCOUNT_ID,
            "availabilityZone": f"{self.region}a",
            "instanceId": self.instance_id,
            "region": self.region,
        }
        text = {
            _ROLES_PATH: _ROLE,
            "/latest/meta-data/instance-id": self.instance_id,
            "/latest/meta-data/placement/availability-zone": f"{self.region}a",
            "/latest/meta-data/placement/region": self.region,
            "/latest/dynamic/instance-identity/document": json.dumps(identity, indent=2),
        }.get(request.path)
        return Reply(body=text.encode()) if text and request.method == "GET" else Reply(404)

    def _token(self, ttl: str) -> Reply:
        if self.token_lost:
            self._closed.wait()
        if self.token_status != 200:
            return Reply(self.token_status)
        if not ttl.isdigit() or not 1 <= int(ttl) <= _MAX_TOKEN_TTL:
            return Reply(400)
        token = secrets.token_urlsafe(40)
        self.tokens.add(token)
        return Reply(body=token.encode(), headers={"X-Aws-Ec2-Metadata-Token-Ttl-Seconds": ttl})


class ContainerCredentials(_CredentialSource):
    """As in ECS and EKS Pod Identity."""

    def __init__(self, identity: Identity) -> None:
        self.authorization = secrets.token_urlsafe(24)  # The header that it demands.
        super().__init__(identity)

    def environment(self) -> dict[str, str | None]:
        return {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.url}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN": self.authorization,
        }

    def _answer(self, request: Request) -> Reply:
        if (request.method, request.path) != ("GET", "/v1/credentials"):
            return Reply(404)
        if request.headers.get("authorization") != self.authorization:
            return Reply(401)
        return self._credentials(AccountId=ACCOUNT_ID)
