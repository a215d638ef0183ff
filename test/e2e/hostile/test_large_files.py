"""Files at and past the limits, under the cap on memory."""

import json

import pytest

from e2e.hostile.memory import MIB, run_capped

pytestmark = pytest.mark.unsanitized
full = pytest.mark.full
ROOM = 16 * MIB - 4096


def alias_bomb(leaf):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join([f"a0: &a0 {leaf}", *levels])


YAML = {
    "too large": (lambda: "#" * (16 * MIB + 1), "larger than 16777216 bytes"),
    "too deep": (lambda: "[" * 65 + "]" * 65, "more than 64 levels"),
    "alias bomb": (lambda: alias_bomb("lol"), "more than a million values"),
    "alias bomb of text": (lambda: alias_bomb("x" * 100_000), "more than 32 MiB of text"),
    "endless brackets": (lambda: "[" * ROOM, "more than 64 levels"),
    "long flow list": (lambda: "[" + "a," * (ROOM // 2) + "]", "holds too much"),
    "long flow map": (lambda: json.dumps(dict.fromkeys(range(900_000), "")), "holds too much"),
    "long block list": (lambda: "- a\n" * (ROOM // 4), "more than a million values"),
    "long block map": (lambda: "".join(f"k{n}: v\n" for n in range(10**6)), "than a million"),
}
QUICK = ("too large", "too deep", "alias bomb")
# The program, and its arguments up to the file's path.
YAML_READERS = {
    "kubeconfig": ("hawser", "--secure-port=0", "--cloud-provider=local", "--kubeconfig="),
    "hawserctl": ("hawserctl", "status", "--kubeconfig="),
    **{
        name: (f"hawser-{name}", "--check-config", "--cloud-config=")
        for name in ("local", "azure", "alibaba", "tencent")
    },
}
INI = {
    "too large": YAML["too large"],
    "many keys": (lambda: "[Global]\n" + "a=b\n" * (ROOM // 4), "10000"),
    "many mistakes": (lambda: "=\n" * (ROOM // 2), "line 1"),
}


def check_refused(rig, command, text, words, env=None):
    name, *args, flag = command
    path = rig.write("input", text)
    run = run_capped(rig, name, *args, f"{flag}{path}", env=env)
    assert run.returncode in (1, 2), run.log[:2000]
    assert words in run.log
    assert str(path) in run.log
    assert len(run.log) < 20_000


@pytest.mark.parametrize(
    ("reader", "case"),
    [
        pytest.param(reader, case, marks=() if case in QUICK else full)
        for reader in YAML_READERS
        for case in YAML
        # All share one parser.
        if case in QUICK or reader == "kubeconfig"
    ],
)
def test_yaml_past_a_limit(rig, reader, case):
    make, words = YAML[case]
    check_refused(rig, YAML_READERS[reader], make(), words)


@pytest.mark.parametrize("case", INI)
@pytest.mark.parametrize("site", ["aws", "gcp", "openstack"], indirect=True)
def test_ini_past_a_limit(rig, site, case):
    make, words = INI[case]
    command = (f"hawser-{site.name}", "--check-config", "--cloud-config=")
    check_refused(rig, command, make(), words, site.environment(site.login().env))


@pytest.mark.parametrize(
    ("site", "how", "file", "text", "words"),
    [
        ("openstack", "clouds_file", "clouds.yaml", lambda: alias_bomb("a"), "a million values"),
        ("gcp", "user", "key.json", lambda: "[" * 65, "64 levels"),
        ("gcp", "user", "key.json", lambda: " " * (16 * MIB + 1), "larger than"),
        ("azure", "federated_token", "token", lambda: "t" * (MIB + 1), "larger than"),
    ],
    indirect=["site"],
)
def test_credentials_past_a_limit(rig, site, how, file, text, words):
    login = site.login(how)
    rig.write(file, text())
    config = f"--cloud-config={rig.write('config', login.config)}"
    env = site.environment(login.env)
    run = run_capped(rig, f"hawser-{site.name}", "--check-config", config, env=env)
    assert (run.returncode, words in run.log, file in run.log) == (1, True, True), run.log


@full
def test_a_config_just_under_the_limit_is_read(rig, site):
    login = site.login()
    comments = f"# {'x' * 61}\n" * (ROOM // 64)
    config = f"--cloud-config={rig.write('config', comments + login.config)}"
    env = site.environment(login.env)
    run = run_capped(rig, f"hawser-{site.name}", "--check-config", config, *login.args, env=env)
    assert run.returncode == 0, run.log


@full
@pytest.mark.parametrize("form", ["yaml", "json"])
def test_an_inventory_of_a_large_cluster_is_read(rig, form):
    def machine(n):
        address = {"type": "InternalIP", "address": f"10.0.{n // 250}.{n % 250 + 1}"}
        place = {"type": "small", "region": "lab", "zone": "lab-a"}
        return {"name": f"node-{n}", "id": f"i-{n}", **place, "addresses": [address]}

    if form == "json":
        path = rig.write(
            "i.json", json.dumps({"instances": [*map(machine, range(10_000))]}, indent=1)
        )
    else:
        path = rig.inventory(map(machine, range(20_000))).path
    run = run_capped(rig, "hawser-local", "--check-config", f"--cloud-config={path}")
    assert run.returncode == 0, run.log[:2000]
