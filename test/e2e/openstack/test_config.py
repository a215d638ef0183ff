"""cloud.conf and clouds.yaml, through --check-config."""

import pytest

from clouds.openstack import keystone

CLEAN = """\
[Global]
auth-url = http://127.0.0.1:1/v3
username = kube
password = "s3cret#pass"
domain-name = Example
region = RegionOne
[Networking]
internal-network-name = a
internal-network-name = b
[LoadBalancer]
create-monitor = true
[LoadBalancerClass "dmz"]
floating-subnet = dmz-*
"""


@pytest.fixture
def check(rig):
    def run(text, env=None):
        path = rig.write("cloud.conf", text)
        return rig.run("hawser-openstack", f"--cloud-config={path}", "--check-config", env=env)

    return run


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("[Global]", "[global] ; us").replace("username = ", "\tUserName=  "),
        CLEAN.replace("= true", "= Yes # why").replace("RegionOne", '"RegionOne"  ').rstrip(),
    ],
    ids=["windows", "utf-16", "case", "quotes"],
)
def test_a_config_as_people_save_it_reads_the_same(check, saved):
    clean = check(CLEAN)
    assert clean.returncode == 0
    assert "password = [redacted]" in clean.log and "internal-network-name = b" in clean.log
    assert check(saved).log == clean.log


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("http://127.0.0.1:1/v3", "keystone:5000", "auth-url must be set to Keystone's URL"),
        ("domain-name = Example", "", "username needs domain-name"),
        ("region", "user-id = 7\nregion", "needs either user-id or username"),
        ("password", "#", "one of password, token and application-credential-secret"),
        ("region", "os-endpoint-type = private\nregion", "public, internal, admin"),
        ("region", "ca-file = /missing.pem\nregion", "ca-file: cannot read /missing.pem"),
        ("region", "key-file = /missing.pem\nregion", "must be set together"),
        ("region", "use-clouds = true\nclouds-file = /missing.yaml\nregion", "/missing.yaml"),
        ("create-monitor = true", "create-monitor = maybe", 'line 11: create-monitor: "maybe"'),
        ("create-monitor = true", "lb-version = v1", "must be one of: v2"),
        ("create-monitor = true", "monitor-delay = 5", "monitor-delay"),
        ("create-monitor = true", "monitor-max-retries = 11", "1 to 10"),
        ("create-monitor = true", "[Metadata]\nsearch-order = dhcp", "search-order"),
        ("dmz-*", "~(", "is not a regular expression"),
    ],
)
def test_a_mistake_is_named(check, old, new, message):
    refused = check(CLEAN.replace(old, new))
    assert refused.returncode == 1
    assert "cloud.conf" in refused.log and message in refused.log
    assert "s3cret" not in refused.log


def test_what_has_no_effect_is_only_a_warning(check):
    text = CLEAN.replace("region", "tls-insecure = yes\nregion")
    text += "[LoadBalancer]\nuse-octavia = true\n[BlockStorage]\nbs-version = v3\nrescan\n"
    result = check(text + "[Networking]\naddress-sort-order = 10.0.0.0/8, ten\n")
    assert result.returncode == 0
    assert all(word in result.log for word in ("tls-insecure has no", "use-octavia", "is no CIDR"))


def test_the_config_is_required(rig):
    assert "--cloud-config is required" in rig.run("hawser-openstack", "--check-config").log


def test_clouds_yaml_fills_only_the_gaps(check, rig):
    entry = "{auth: {auth_url: 'http://127.0.0.1:2/v3', user_id: u}, "
    entry += "region_name: R2, interface: internal}"
    clouds = rig.write("clouds.yaml", f"\ufeffclouds:\r\n  other: {{}}\r\n  prod: {entry}\r\n")
    rig.write("secure.yaml", f"clouds: {{prod: {{auth: {{password: '{keystone.PASSWORD}'}}}}}}")
    env = {"OS_CLIENT_CONFIG_FILE": str(clouds), "OS_USERNAME": "ignored"}
    text = "[Global]\nuse-clouds = true\nregion = R1\ncloud = "
    assert check(text + "prod", env).log.splitlines()[-3:] == [
        "; Keystone: http://127.0.0.1:2/v3",
        "; credentials: a password",
        '; endpoints: internal, in "R1"',
    ]
    assert '"other", "prod"' in check(text + "production", env).log


def test_capabilities_follow_the_config(cloud, start):
    on = start().driver.description.capabilities
    off = start(config=cloud.config("enabled = false").replace("router-id", "#"))
    assert on.routes and on.load_balancers
    assert not off.driver.description.capabilities.routes
    assert not off.driver.description.capabilities.load_balancers
