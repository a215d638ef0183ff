"""Credentials, signatures, IAM policies and STS."""

import datetime
import json
import re
import secrets
from dataclasses import dataclass, field

import botocore.auth
import botocore.awsrequest
import botocore.credentials
from moto.iam.access_control import IAMPolicy, PermissionResult

from clouds.aws.backend import ACCOUNT_ID, REGION, Layer
from clouds.aws.policies import allow
from clouds.aws.query import AwsError, Json
from clouds.core.simulator import Call, ContractError

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/\d{8}/(?P<region>[^/]+)/(?P<name>[^/]+)"
    r"/aws4_request, ?SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)
_MAX_CLOCK_SKEW = datetime.timedelta(minutes=15)

# The permission that a create needs as well when it carries tags.
_TAG_ON_CREATE = {"TagSpecifications": "ec2:CreateTags", "Tags": "elasticloadbalancing:AddTags"}


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def signed_by(call: Call) -> dict[str, str]:
    """The `key`, `region`, signing `name` and signed `headers` of a call; empty if unsigned."""
    match = _AUTHORIZATION.fullmatch(call.request.headers.get("authorization", ""))
    return match.groupdict() if match else {}


@dataclass
class Credentials:
    access_key: str
    secret: str
    token: str | None = None
    expires: datetime.datetime | None = None
    policy: Json | None = None  # None means Identity.policy.

    def expire(self) -> None:
        self.expires = _now()

    def environment(self) -> dict[str, str | None]:
        return {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_SESSION_TOKEN": self.token,
        }


@dataclass
class Role:
    arn: str
    policy: Json | None = None  # None means Identity.policy.
    external_id: str | None = None
    web_identity_tokens: set[str] = field(default_factory=set)
    sessions: list[Credentials] = field(default_factory=list)


class Identity(Layer):
    """moto's STS checks no token and lets nothing expire, so it is replaced outright."""

    service = "sts"

    def __init__(self, policy: Json, keys: Credentials) -> None:
        self.policy = policy
        self.check_scope = True  # Whether the signing region and name must be the usual ones.
        self.denied: list[str] = []  # The permissions that `policy` has refused.
        self._credentials = {keys.access_key: keys}
        self._roles: dict[str, Role] = {}

    def issue(self, *, lifetime: float | None = None, policy: Json | None = None) -> Credentials:
        """New keys. With a lifetime in seconds they are temporary, and have a session token."""
        prefix = "AKIA" if lifetime is None else "ASIA"
        made = Credentials(prefix + secrets.token_hex(8).upper(), secrets.token_urlsafe(30))
        made.policy = policy
        if lifetime is not None:
            made.token = secrets.token_hex(24) + "/+=="
            made.expires = _now() + datetime.timedelta(seconds=lifetime)
        self._credentials[made.access_key] = made
        return made

    def issue_for_assuming_roles(self) -> Credentials:
        """Keys that can do nothing else."""
        return self.issue(policy=allow("sts:AssumeRole"))

    def add_role(self, name: str, account_id: str = ACCOUNT_ID) -> Role:
        """Whatever account it names, its sessions see the one simulated account."""
        role = Role(f"arn:aws:iam::{account_id}:role/{name}")
        self._roles[role.arn] = role
        return role

    def admit(self, call: Call) -> None:
        """Raises unless the call is well signed and its policy allows it."""
        if call.action == "AssumeRoleWithWebIdentity":
            if "authorization" in call.request.headers:
                raise ContractError("AssumeRoleWithWebIdentity takes no signature")
            return
        credentials = self._authenticate(call)
        if call.action == "GetCallerIdentity":
            return
        needed = [f"{_signing_name(call)}:{call.action}"]
        if call.action.startswith("Create") and call.action != "CreateTags":
            needed += [extra for key, extra in _TAG_ON_CREATE.items() if call.params.get(key)]
        policy = IAMPolicy(json.dumps(credentials.policy or self.policy))
        resource = call.params.get("RoleArn", "*")
        for permission in needed:
            if policy.is_action_permitted(permission, resource) != PermissionResult.PERMITTED:
                if credentials.policy is None:
                    self.denied.append(permission)
                raise denial(call.service, f"You are not authorized to perform: {permission}")

    def _authenticate(self, call: Call) -> Credentials:
        def refusal(ec2_code: str, code: str, message: str) -> AwsError:
            if call.service == "ec2":
                return AwsError(ec2_code, message, 401 if ec2_code == "AuthFailure" else 400)
            return AwsError(code, message, 403)

        headers, signer = call.request.headers, signed_by(call)
        if not signer:
            raise ContractError("the Authorization header is missing or malformed")
        signed = signer["headers"].split(";")
        if unsigned := {h for h in headers if h == "host" or h.startswith("x-amz-")} - set(signed):
            raise ContractError(f"{sorted(unsigned)} must be signed")
        sent_at = datetime.datetime.strptime(headers["x-amz-date"], "%Y%m%dT%H%M%S%z")
        if abs(_now() - sent_at) > _MAX_CLOCK_SKEW:
            raise ContractError("X-Amz-Date is not the present time")

        found = self._credentials.get(signer["key"])
        if found is None or found.token != headers.get("x-amz-security-token"):
            raise refusal("AuthFailure", "InvalidClientTokenId", "The credentials are not valid")
        usual_scope = (signer["region"], signer["name"]) == (REGION, _signing_name(call))
        if signer["signature"] != _sign(call, found) or (self.check_scope and not usual_scope):
            raise refusal("AuthFailure", "SignatureDoesNotMatch", "The signature is wrong")
        if found.expires and found.expires <= _now():
            raise refusal("RequestExpired", "ExpiredToken", "The security token is expired")
        return found

    def assume_role(self, params: Json) -> Json:
        role = self._roles.get(params["RoleArn"])
        if role is None or role.external_id not in (None, params.get("ExternalId")):
            raise denial("sts", f"You are not authorized to assume {params['RoleArn']}")
        return self._open_session(role, params)

    def assume_role_with_web_identity(self, params: Json) -> Json:
        role = self._roles.get(params["RoleArn"])
        if role is None:
            raise denial("sts", f"You are not authorized to assume {params['RoleArn']}")
        if params["WebIdentityToken"] not in role.web_identity_tokens:
            raise AwsError("InvalidIdentityToken", "The token is not valid")
        return self._open_session(role, params)

    def get_caller_identity(self, _: Json) -> Json:
        return {"Account": ACCOUNT_ID, "Arn": f"arn:aws:iam::{ACCOUNT_ID}:user/ccm", "UserId": "A"}

    def _open_session(self, role: Role, params: Json) -> Json:
        if not re.fullmatch(r"[\w+=,.@-]+", params["RoleSessionName"], re.ASCII):
            raise AwsError(
                "ValidationError", "The session name has characters that are not allowed"
            )
        lifetime = params.get("DurationSeconds", 3600)
        made = self.issue(lifetime=lifetime, policy=role.policy)
        role.sessions.append(made)
        return {
            "Credentials": {
                "AccessKeyId": made.access_key,
                "SecretAccessKey": made.secret,
                "SessionToken": made.token,
                "Expiration": made.expires,
            }
        }


def denial(service: str, message: str) -> AwsError:
    return AwsError("UnauthorizedOperation" if service == "ec2" else "AccessDenied", message, 403)


def _signing_name(call: Call) -> str:
    return "elasticloadbalancing" if call.service.startswith("elb") else call.service


def _sign(call: Call, credentials: Credentials) -> str:
    """What botocore makes of the bytes that arrived."""
    sent, signer = call.request, signed_by(call)
    request = botocore.awsrequest.AWSRequest(
        method=sent.method,
        url=f"http://{sent.headers['host']}{sent.path}",
        data=sent.body,
        headers={name: sent.headers.get(name, "") for name in signer["headers"].split(";")},
    )
    request.context["timestamp"] = sent.headers["x-amz-date"]
    keys = botocore.credentials.Credentials(credentials.access_key, credentials.secret)
    auth = botocore.auth.SigV4Auth(keys, signer["name"], signer["region"])
    return str(
        auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    )
