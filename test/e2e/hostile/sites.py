"""What the checks in this folder need to know of each cloud."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

import grpc

from clouds.alibaba import simulator as alibaba
from clouds.aws import policies, query
from clouds.aws.metadata import ContainerCredentials, Imds
from clouds.aws.simulator import Aws
from clouds.azure import identity as entra
from clouds.azure.simulator import Azure
from clouds.core import objects
from clouds.core.driver import Driver
from clouds.core.server import Reply, Request
from clouds.gcp import identity as google
from clouds.gcp.driver import GcpDriver
from clouds.gcp.simulator import Gcp
from clouds.openstack import keystone
from clouds.openstack import simulator as openstack
from clouds.openstack.store import PROJECT, RefusedError
from clouds.tencent import identity as cam
from clouds.tencent.simulator import Tencent
from e2e.alibaba import world
from e2e.aws import kinds
from e2e.gcp import balancers
from e2e.tencent.objects import nodes_of
from harness import Plugin, Rig
from harness.stubs import pb


def as_json(body: object, status: int = 200) -> Reply:
    return Reply(
        status, json.dumps(body, ensure_ascii=False).encode(), {"Content-Type": "application/json"}
    )


@dataclass
class Login:
    """One way to give a plugin its credentials. `secrets` are those that it is given."""

    config: str
    secrets: list[str] = field(default_factory=list)
    env: Mapping[str, str | None] = field(default_factory=dict)
    args: tuple[str, ...] = ()


class Site:
    """A simulated cloud for one test. Each of `logins` names a method; the first is the usual."""

    name: str
    simulate: Callable
    logins: tuple[str, ...]
    driver = Driver
    volume = pb.Volume(source="csi")

    def __init__(self, cloud, rig: Rig, cleanup: ExitStack) -> None:
        self.cloud, self.rig, self._cleanup = cloud, rig, cleanup
        # The API's comes first.
        self.servers = [cloud.server]
        self.given: list[str] = []
        self.prepare()

    def prepare(self) -> None:
        """Sets `nodes`, and adds to `servers`."""
        raise NotImplementedError

    def issued(self) -> list[str]:
        """The secrets that the cloud has handed out."""
        raise NotImplementedError

    def error(self, request: Request, words: str) -> Reply:
        """A refusal that the plugin does not retry."""
        raise NotImplementedError

    def page(self, request: Request, number: int, filler: object) -> Reply | None:
        """A page that names a next one. None for a request that is no listing."""
        raise NotImplementedError

    def services(self) -> list[objects.Message]:
        """One of each kind of load balancer."""
        return [objects.service()]

    def is_api(self, request: Request) -> bool:
        """False for a login that goes to the first of `servers`."""
        return True

    def environment(self, changes) -> dict[str, str]:
        return dict(changes)

    def login(self, how: str = "") -> Login:
        return getattr(self, f"by_{how or self.logins[0]}")()

    def plugin(self, *args: str, how: str = "", env: Mapping[str, str] = {}) -> Plugin:
        login = self.login(how)
        self.given += login.secrets
        config = self.rig.write(f"{self.name}.conf", login.config)
        variables = self.environment({**login.env, **env})
        return self.rig.plugin(self.name, config, *login.args, *args, env=variables)

    def start(self, *args: str, **options) -> Driver:
        return self.own(self.driver(self.plugin(*args, **options)))

    def own(self, thing):
        return self._cleanup.enter_context(closing(thing))

    def intercept(self, answer: Callable[[Request], Reply | None], servers=None) -> None:
        """`answer` sees each request first. None leaves it to the cloud."""
        for server in servers or self.servers:
            usual = server.handler
            self._cleanup.callback(setattr, server, "handler", usual)
            server.handler = lambda request, usual=usual: answer(request) or usual(request)

    def intercept_api(self, answer: Callable[[Request], Reply | None]) -> None:
        self.intercept(lambda each: answer(each) if self.is_api(each) else None, self.servers[:1])

    def file(self, name: str, content: str) -> str:
        return str(self.rig.write(name, content))

    def look_up(self, driver: Driver, *nodes) -> objects.Message:
        """The first Node's instance, which also carries a failure of the whole call."""
        nodes = nodes or self.nodes[:1]
        try:
            return driver.get_instances(nodes, pb.PURPOSE_CHECK)[nodes[0].name]
        except grpc.RpcError as error:
            return pb.Instance(result=pb.Result(outcome=pb.OUTCOME_FAILED, message=error.details()))


class AwsSite(Site):
    name = "aws"
    logins = ("variables", "profile", "web_identity", "container", "instance_role")
    volume = pb.Volume(source="awsElasticBlockStore")

    @staticmethod
    def simulate():
        return Aws(policies.documented())

    def prepare(self):
        self.nodes = self.cloud.account.nodes
        self._issuers = []

    def environment(self, changes):
        no_keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        return self.cloud.environment(no_keys | changes)

    def by_variables(self):
        variables = self.cloud.identity.issue(lifetime=3600).environment()
        return Login(self.cloud.config(), list(variables.values()), variables)

    def by_profile(self):
        login = self.by_variables()
        lines = [f"{name.lower()} = {value}" for name, value in login.env.items()]
        path = self.file("credentials", "\n".join(["[default]", *lines]))
        return Login(login.config, login.secrets, {"AWS_SHARED_CREDENTIALS_FILE": path})

    def by_web_identity(self):
        role, token = self.cloud.identity.add_role("hawser"), "MARKED web/identity+token"
        role.web_identity_tokens.add(token)
        self._issuers.append(role.sessions)
        env = {"AWS_WEB_IDENTITY_TOKEN_FILE": self.file("token", token), "AWS_ROLE_ARN": role.arn}
        return Login(self.cloud.config(), [token], env)

    def _from(self, source, secrets):
        self.servers.append(self.own(source).server)
        self._issuers.append(source.issued)
        return Login(self.cloud.config(), secrets, source.environment())

    def by_container(self):
        source = ContainerCredentials(self.cloud.identity)
        return self._from(source, [source.authorization])

    def by_instance_role(self):
        return self._from(Imds(self.cloud.identity, self.cloud.account.instances[0].id), [])

    def issued(self):
        keys = [each for issuer in self._issuers for each in issuer]
        return [value for each in keys for value in each.environment().values()]

    def error(self, request, words):
        return query.encode_error("ec2", query.AwsError("Echo", words))

    def page(self, request, number, filler):
        tags = "".join(f"<item><key>{key}</key><value>{'v' * 100}</value></item>" for key in filler)
        instance = f"<item><instanceId>i-{number:08}</instanceId><tagSet>{tags}</tagSet></item>"
        listed = f"<reservationSet><item><instancesSet>{instance}</instancesSet></item>"
        body = f"{listed}</reservationSet><nextToken>{number}</nextToken>"
        return Reply(200, f"<DescribeInstancesResponse>{body}</DescribeInstancesResponse>".encode())

    def services(self):
        return [kind.service() for kind in (kinds.CLASSIC, kinds.NLB, kinds.ALB)]


class AzureSite(Site):
    name = "azure"
    simulate = Azure
    logins = ("secret", "variable", "federated_token", "managed_identity", "identity_header")
    volume = pb.Volume(source="azureDisk")

    def prepare(self):
        self.nodes = self.cloud.account.nodes
        self.servers.append(self.cloud.identity.server)
        self.cloud.identity.tokens.clear()

    def _application(self, **settings):
        return self.cloud.config(
            useManagedIdentityExtension=None, aadClientId=entra.CLIENT, **settings
        )

    def by_secret(self):
        password = f"{entra.MARK}-of-a-certificate"
        config = self._application(aadClientSecret=entra.SECRET, aadClientCertPassword=password)
        return Login(config, [entra.SECRET, password])

    def by_variable(self):
        return Login(self._application(), [entra.SECRET], {"AZURE_CLIENT_SECRET": entra.SECRET})

    def by_federated_token(self):
        token = self.cloud.identity.federated_token
        env = {"AZURE_FEDERATED_TOKEN_FILE": self.file("token", token)}
        return Login(self._application(), [token], env)

    def by_managed_identity(self):
        return Login(self.cloud.config())

    def by_identity_header(self):
        url = f"{self.cloud.identity.url}/msi"
        env = {"IDENTITY_ENDPOINT": url, "IDENTITY_HEADER": entra.HEADER}
        return Login(self.cloud.config(), [entra.HEADER], env)

    def issued(self):
        return list(self.cloud.identity.tokens)

    def error(self, request, words):
        if request.path.startswith("/subscriptions/"):
            return as_json({"error": {"code": "Echo", "message": words}}, 400)
        return as_json({"error": "echo", "error_description": words}, 400)

    def page(self, request, number, filler):
        path = urlsplit(request.path).path
        if path.count("/") % 2 == 0:
            return None
        link = f"{self.cloud.url}{path}?page={number}"
        return as_json({"value": [{"id": f"{path}/{number}", "tags": filler}], "nextLink": link})


class GcpSite(Site):
    name = "gcp"
    simulate = Gcp
    driver = GcpDriver
    logins = ("metadata", "token_url", "service_account", "user", "external_account")
    volume = pb.Volume(source="gcePersistentDisk")

    def prepare(self):
        self.nodes = self.cloud.nodes
        self.servers.append(self.cloud.identity.server)
        self.cloud.identity.tokens.clear()

    def environment(self, changes):
        return self.cloud.environment(changes)

    def by_metadata(self):
        return Login(self.cloud.config())

    def by_token_url(self):
        url = f"token-url = {self.cloud.identity.url}/cluster-token"
        body = f"token-body = {json.dumps(google.TOKEN_BODY)}"
        return Login(self.cloud.config(url, body), [google.TOKEN_BODY])

    def _key_file(self, content, *secrets):
        env = {"GOOGLE_APPLICATION_CREDENTIALS": self.file("key.json", json.dumps(content))}
        return Login(self.cloud.config("token-url = nil"), list(secrets), env)

    def by_service_account(self):
        key = self.cloud.identity.service_account()
        return self._key_file(key, key["private_key"])

    def by_user(self):
        user = self.cloud.identity.authorized_user()
        return self._key_file(user, user["client_secret"], user["refresh_token"])

    def by_external_account(self):
        identity, header = self.cloud.identity, f"{google.MARK}-header"
        account = identity.external_account(
            url=f"{identity.url}/subject",
            headers={"X-Key": header},
            format={"type": "json", "subject_token_field_name": "id_token"},
        )
        return self._key_file(account | identity.impersonation(), header, identity.subject_token)

    def issued(self):
        return list(self.cloud.identity.tokens)

    def error(self, request, words):
        if request.path == "/token":
            return as_json({"error": "echo", "error_description": words}, 400)
        return as_json({"error": {"message": words, "errors": [{"reason": "echo"}]}}, 400)

    def page(self, request, number, filler):
        if "maxResults" not in request.path or "/instances" not in request.path:
            return None
        items = [{"name": f"machine-{number}", "labels": filler}]
        return as_json({"kind": "list", "items": items, "nextPageToken": str(number)})

    def services(self):
        return [balancers.web(kind) for kind in balancers.KINDS]


class AlibabaSite(Site):
    name = "alibaba"
    simulate = alibaba.Alibaba
    logins = ("config", "variables", "addon_token", "rrsa", "instance_role")

    def prepare(self):
        self.nodes = world.nodes_of(self.cloud)
        self.servers.append(self.cloud.metadata)

    def environment(self, changes):
        return self.cloud.environment(changes)

    def _keyless(self, secrets, env, token_file=""):
        config = self.cloud.config(accessKeyID=None, accessKeySecret=None)
        return Login(config, secrets, env, (f"--token-config={token_file}",))

    def by_config(self):
        keys = [alibaba.KEY_ID, alibaba.SECRET]
        return Login(self.cloud.config(), keys, args=("--token-config=",))

    def by_variables(self):
        env = {"ACCESS_KEY_ID": alibaba.KEY_ID, "ACCESS_KEY_SECRET": alibaba.SECRET}
        return self._keyless(list(env.values()), env)

    def by_addon_token(self):
        return self._keyless(
            [], {}, self.file("token-config", world.addon_token(self.cloud.issue()))
        )

    def by_rrsa(self):
        env = {
            "ALIBABA_CLOUD_ROLE_ARN": "acs:ram::1:role/hawser",
            "ALIBABA_CLOUD_OIDC_PROVIDER_ARN": "acs:ram::1:oidc-provider/cluster",
            "ALIBABA_CLOUD_OIDC_TOKEN_FILE": self.file("token", alibaba.OIDC_TOKEN),
        }
        return self._keyless([alibaba.OIDC_TOKEN], env)

    def by_instance_role(self):
        return self._keyless([], {})

    def issued(self):
        temporary = [(key, *rest) for key, rest in self.cloud.keys.items() if rest[1]]
        return [part for each in temporary for part in each]

    def error(self, request, words):
        return as_json({"RequestId": "1", "Code": "Echo", "Message": words}, 400)

    def page(self, request, number, filler):
        if dict(parse_qsl(urlsplit(request.path).query)).get("Action") != "DescribeInstances":
            return None
        listed = {"Instance": [{"InstanceId": f"i-{number}", "Tags": filler}]}
        more = {"NextToken": str(number), "TotalCount": 10**9}
        return as_json({"RequestId": "1", "Instances": listed, **more})

    def services(self):
        return [kind.service() for kind in world.KINDS]


class OpenStackSite(Site):
    name = "openstack"
    simulate = openstack.OpenStack
    logins = ("application_credential", "password", "trust", "token", "clouds_file")
    volume = pb.Volume(source="cinder")

    def prepare(self):
        self.nodes = self.cloud.account.nodes()
        self.cloud.keystone.password = self._password = 'MARKED "pass\\word" &+'

    def is_api(self, request):
        return not request.path.startswith("/identity")

    def _with(self, secret, *lines):
        return Login(self.cloud.config(credentials="\n".join(lines)), [secret])

    def by_application_credential(self):
        return Login(self.cloud.config(), [keystone.CREDENTIAL_SECRET])

    def by_password(self):
        user, project = f"user-id = {keystone.USER_ID}", f"tenant-id = {PROJECT}"
        return self._with(self._password, user, project, f"password = {json.dumps(self._password)}")

    def by_trust(self):
        trust = f"trust-id = {keystone.TRUST_ID}", f"trustee-id = {keystone.USER_ID}"
        password = f"trustee-password = {json.dumps(self._password)}"
        return self._with(self._password, *trust, password)

    def by_token(self):
        token = self.cloud.keystone.issue()
        return self._with(token, f"token = {token}")

    def by_clouds_file(self):
        auth = {"user_id": keystone.USER_ID, "password": self._password, "project_id": PROJECT}
        path = self.file("clouds.yaml", json.dumps({"clouds": {"only": {"auth": auth}}}))
        return self._with(self._password, "use-clouds", f"clouds-file = {path}")

    def issued(self):
        return list(self.cloud.keystone.tokens)

    def error(self, request, words):
        service = request.path.split("/")[1]
        return as_json(openstack.error_body(service, RefusedError(400, words)), 400)

    def page(self, request, number, filler):
        links = [{"rel": "next", "href": f"{self.cloud.url}/?marker={number}"}]
        servers = [{"id": str(number), "metadata": filler}]
        return as_json({"servers": servers, "servers_links": links})


class TencentSite(Site):
    name = "tencent"
    simulate = Tencent
    logins = ("config", "variables", "web_identity", "instance_role")
    volume = pb.Volume(source="csi", csi_driver="com.tencent.cloud.csi.cbs")

    def prepare(self):
        self.nodes = nodes_of(self.cloud.account.instances)
        self.servers.append(self.cloud.metadata)

    def _keyless(self, secrets, env):
        return Login(self.cloud.config(secret_id=None, secret_key=None), secrets, env)

    def by_config(self):
        return Login(self.cloud.config(), [cam.SECRET_ID, cam.SECRET_KEY])

    def by_variables(self):
        env = {"TENCENTCLOUD_SECRET_ID": cam.SECRET_ID, "TENCENTCLOUD_SECRET_KEY": cam.SECRET_KEY}
        return self._keyless(list(env.values()), env)

    def by_web_identity(self):
        env = {
            "TKE_REGION": self.cloud.settings()["region"],
            "TKE_PROVIDER_ID": "cls",
            "TKE_ROLE_ARN": cam.ROLE_ARN,
            "TKE_WEB_IDENTITY_TOKEN_FILE": self.file("token", cam.WEB_TOKEN),
        }
        return self._keyless([cam.WEB_TOKEN], env)

    def by_instance_role(self):
        return self._keyless([], {})

    def issued(self):
        keys = self.cloud.identity.keys
        return [
            part for id, key in keys.items() if key.token for part in (id, key.secret, key.token)
        ]

    def error(self, request, words):
        if request.method == "GET":
            return as_json({"Code": words}, 200 if request.path[-1] != "/" else 400)
        return as_json(
            {"Response": {"RequestId": "1", "Error": {"Code": "Echo", "Message": words}}}
        )

    def page(self, request, number, filler):
        listed = [{"InstanceId": f"ins-{number:04}{each:04}"} for each in range(100)]
        answer = {"RequestId": "1", "TotalCount": 10**9, "InstanceSet": listed, "Tags": filler}
        return as_json({"Response": answer})


SITES = {
    each.name: each
    for each in (AwsSite, AzureSite, GcpSite, AlibabaSite, OpenStackSite, TencentSite)
}
