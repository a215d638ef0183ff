"""Keystone v3: passwords, trusts, application credentials and tokens."""

import datetime
import secrets

from clouds.openstack.store import PROJECT, REGION, Record, RefusedError, allow

USER_ID, USER_NAME, PASSWORD = "9f3b6c1d2e", "kube", "s3cret#pass;word"
PROJECT_NAME, DOMAIN_ID, DOMAIN_NAME = "clusters", "d0ma1n", "Example"
CREDENTIAL_ID, CREDENTIAL_NAME, CREDENTIAL_SECRET = "ac-41", "ccm", "s3cret-of-the-credential"
TRUST_ID = "trust-7"

PATHS = {
    "identity": "identity",
    "compute": "compute/v2.1",
    "network": "network",
    "load-balancer": "load-balancer",
    "key-manager": "key-manager",
    "volumev3": f"volume/v3/{PROJECT}",
}
_DENIED = "The request you have made requires authentication."


def _names(reference: Record, key: str, name: str) -> bool:
    if "id" in reference:
        return bool(reference["id"] == key)
    if "domain" not in reference:
        raise RefusedError(400, "Expecting to find domain.")
    in_domain = reference["domain"] in ({"id": DOMAIN_ID}, {"name": DOMAIN_NAME})
    return in_domain and reference["name"] == name


class Keystone:
    def __init__(self, url: str) -> None:
        # Those of the catalogue.
        self.url = url
        self.paths = dict(PATHS)
        self.password = PASSWORD
        self.lifetime = datetime.timedelta(hours=1)
        self.tokens: dict[str, datetime.datetime] = {}

    def issue(self) -> str:
        token = f"gAAAAA{secrets.token_hex(16)}"
        self.tokens[token] = datetime.datetime.now(datetime.UTC) + self.lifetime
        return token

    def check(self, token: str) -> None:
        if token not in self.tokens or self.tokens[token] < datetime.datetime.now(datetime.UTC):
            raise RefusedError(401, _DENIED)

    def log_in(self, auth: Record) -> str:
        allow(auth, "identity scope")
        (method,) = auth["identity"]["methods"]
        proof, scope = auth["identity"][method], auth.get("scope")
        if method == "password":
            user = proof["user"]
            good = _names(user, USER_ID, USER_NAME) and user["password"] == self.password
        elif method == "token":
            self.check(proof["id"])
            good = True
        else:
            if scope:
                raise RefusedError(401, "Application credentials cannot request a scope.")
            good = proof["secret"] == CREDENTIAL_SECRET and (
                proof["id"] == CREDENTIAL_ID
                if "id" in proof
                else proof["name"] == CREDENTIAL_NAME and _names(proof["user"], USER_ID, USER_NAME)
            )
        if scope and scope != {"OS-TRUST:trust": {"id": TRUST_ID}}:
            good = good and _names(scope["project"], PROJECT, PROJECT_NAME)
        if not good:
            raise RefusedError(401, _DENIED)
        return self.issue()

    def describe(self, token: str) -> Record:
        """Only the public and internal endpoints of one region lead anywhere."""
        places = [
            ("Elsewhere", "public", "/nowhere"),
            (REGION, "admin", "/nowhere"),
            (REGION, "internal", "/internal"),
            (REGION, "public", ""),
        ]
        catalog = [
            {
                "type": kind,
                "name": kind,
                "endpoints": [
                    {"region": r, "region_id": r, "interface": i, "url": f"{self.url}{p}/{path}"}
                    for r, i, p in places
                ],
            }
            for kind, path in self.paths.items()
        ]
        domain = {"id": DOMAIN_ID, "name": DOMAIN_NAME}
        return {
            "methods": ["password"],
            "expires_at": self.tokens[token].strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            "user": {"id": USER_ID, "name": USER_NAME, "domain": domain},
            "project": {"id": PROJECT, "name": PROJECT_NAME, "domain": domain},
            "catalog": catalog,
        }
