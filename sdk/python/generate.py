"""Makes the SDK's copy of the protocol from proto/. `./dev lint --fix proto` runs it.

The copy is a descriptor set and a type stub. protoc's own Python output would demand a protobuf
runtime as new as the protoc that wrote it, which a cloud's client library may forbid.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet

HERE = Path(__file__).resolve().parent
_STUB_HEADER = "# Generated from proto/ by generate.py. Do not edit.\n# mypy: ignore-errors\n"


def _protoc(*args: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *args], check=True)


def _drop_json_names(messages: Iterable[DescriptorProto]) -> None:
    """Makes the files equal to those in protoc's Python output, so a process can load both."""
    for message in messages:
        for field in message.field:
            field.ClearField("json_name")
        _drop_json_names(message.nested_type)


def _stub(ours: list[FileDescriptorProto], imports: list[FileDescriptorProto], work: Path) -> str:
    """Returns the types of all the files, as one module."""
    merged = FileDescriptorProto(name="pb.proto", package=ours[0].package, syntax="proto3")
    merged.dependency.extend(file.name for file in imports)
    for file in ours:
        merged.message_type.extend(file.message_type)
        merged.enum_type.extend(file.enum_type)
    (work / "merged").write_bytes(FileDescriptorSet(file=[*imports, merged]).SerializeToString())
    _protoc(f"--descriptor_set_in={work / 'merged'}", f"--pyi_out={work}", merged.name)
    # One module of many files has no descriptor.
    stub = (work / "pb_pb2.pyi").read_text()
    return _STUB_HEADER + stub.replace("DESCRIPTOR: _descriptor.FileDescriptor\n\n", "")


def generate(proto: Path) -> dict[str, bytes]:
    """Returns the content of each generated file, by its name."""
    sources = sorted(proto.glob("hawser/cloudprovider/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        _protoc(f"-I{proto}", "--include_imports", f"-o{work / 'all'}", *sources)
        files = FileDescriptorSet.FromString((work / "all").read_bytes()).file
        ours = [file for file in files if file.name.startswith("hawser/")]
        stub = _stub(ours, [file for file in files if file not in ours], work)
    for file in ours:
        _drop_json_names(file.message_type)
    descriptors = FileDescriptorSet(file=ours).SerializeToString(deterministic=True)
    return {"protocol.binpb": descriptors, "pb.pyi": stub.encode()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if out of date")
    parser.add_argument("--proto", type=Path, default=HERE.parent.parent / "proto")
    args = parser.parse_args()
    stale = False
    for name, content in generate(args.proto).items():
        path = HERE / "src" / "hawser_sdk" / name
        if not args.check:
            path.write_bytes(content)
        elif not path.exists() or path.read_bytes() != content:
            print(f"{path} does not match proto/. Run ./dev lint --fix proto")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
