# amaranth: UnusedElaboratable=no
"""The whole example with the shipped design, a model of the flash, and images that OpenSSL signed."""

import hashlib
import json
import random
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import pytest
from amaranth.back import rtlil

import dse
from dse.runtime.subprocesses import run_tool, run_yosys
from dse.verification.simulation.build import require_compiler
from examples.secure_boot import sign_image, top
from examples.secure_boot.image_format import IMAGE_ADDRESS
from tests.support.bundles import require_programs
from tests.support.shipped_cores import CORES_DIRECTORY

pytestmark = [require_programs("openssl"), pytest.mark.xdist_group("secure-boot")]

DESIGN = CORES_DIRECTORY / "secure-boot.toml"
IMAGE = random.Random(0).randbytes(64 * 1024)


@pytest.fixture(scope="module")
def sign_with_openssl(run_openssl):
    def build_flash_contents(image, key="trusted"):
        image_path, signature_path = (run_openssl.directory / name for name in ("image.bin", "image.sig"))
        image_path.write_bytes(image)
        run_openssl("dgst", "-sha256", "-sign", f"{key}.pem", "-out", signature_path, image_path)
        return sign_image.sign_image(run_openssl.directory / f"{key}-public.pem", image_path, signature_path)

    return build_flash_contents


@pytest.fixture(scope="module")
def boot_from_flash(run_openssl, tmp_path_factory):
    """Return a function from the flash's contents to the decision, its cycle, and the bytes read."""
    directory = tmp_path_factory.mktemp("boot")
    design = dse.load_design(DESIGN, {"core.fixed_key": str(run_openssl.directory / "trusted-public.pem")})
    (directory / "top.il").write_text(rtlil.convert(top.SecureBoot(design)))
    passes = "proc; flatten; opt_clean -purge; opt_dff; splitnets -driver; opt_clean -purge"
    run_yosys(
        "cxxrtl", f"read_rtlil top.il; hierarchy -top top; {passes}; write_cxxrtl -g0 design.cc", directory
    )
    runtime = distribution("pyosys").locate_file("pyosys/share/include/backends/cxxrtl/runtime")
    sources = [f"-I{runtime}", "-I.", Path(__file__).with_name("flash_bench.cc")]
    flags = ["-std=c++23", "-O1", "-fpeel-loops", "-DNDEBUG", "-o", "simulate"]
    run_tool("compiler", [*require_compiler(), *sources, *flags], directory)

    def run_simulation(contents):
        (directory / "flash.bin").write_bytes(contents)
        command = ["./simulate", "flash.bin", str(IMAGE_ADDRESS)]
        decision, cycle, byte_count = subprocess.check_output(command, cwd=directory, text=True).split()
        return decision, int(cycle), int(byte_count)

    return run_simulation


@pytest.mark.full_size
@pytest.mark.parametrize("length", [len(IMAGE), 1, 55, 1002])
def test_signed_image_is_accepted(boot_from_flash, sign_with_openssl, length):
    contents = sign_with_openssl(IMAGE[:length])
    decision, cycle, byte_count = boot_from_flash(contents)
    print(f"{length} bytes: {decision} in cycle {cycle}")
    assert decision == "accepted"
    assert len(contents) <= byte_count < len(contents) + 4


@pytest.mark.full_size
@pytest.mark.parametrize("offset", [0, 4 + 31, 4 + 32, 40_000, -1], ids=["length", "r", "s", "image", "end"])
def test_flipped_bit_is_rejected(boot_from_flash, sign_with_openssl, offset):
    contents = bytearray(sign_with_openssl(IMAGE if offset == 40_000 else IMAGE[:1002]))
    contents[offset] ^= 1
    assert boot_from_flash(contents)[0] == "rejected"


@pytest.mark.full_size
def test_image_under_another_key_is_rejected(boot_from_flash, sign_with_openssl):
    assert boot_from_flash(sign_with_openssl(IMAGE, "other"))[0] == "rejected"


@pytest.mark.full_size
def test_truncated_image_is_rejected(boot_from_flash, sign_with_openssl):
    contents = sign_with_openssl(IMAGE)
    assert boot_from_flash(contents[:-1])[0] == "rejected"
    assert boot_from_flash((1000).to_bytes(4, "little") + contents[4 : 4 + 64 + 1000])[0] == "rejected"


@pytest.mark.full_size
def test_valid_request_for_a_digest_is_rejected(boot_from_flash, sign_with_openssl):
    signature = sign_with_openssl(IMAGE)[4 : 4 + 64]
    r, s, digest = (
        int.from_bytes(signature[:32]),
        int.from_bytes(signature[32:]),
        hashlib.sha256(IMAGE).digest(),
    )
    # With the tag 32, the request's first word is also the length of its payload, so all of it is read.
    request = dse.PacketCodec(DESIGN).encode_verification(None, (r, s), digest=digest, tag=32)
    decision, _, byte_count = boot_from_flash(request)
    assert (decision, byte_count) == ("rejected", len(request))
    assert boot_from_flash(len(request).to_bytes(4, "little") + signature + request)[0] == "rejected"


@pytest.mark.full_size
@pytest.mark.parametrize(
    "contents", [b"", bytes(100), (2**20 + 1).to_bytes(4, "little")], ids=["erased", "zeros", "too long"]
)
def test_length_out_of_bounds_stops_the_read(boot_from_flash, contents):
    assert boot_from_flash(contents)[::2] == ("rejected", 4)


def test_example_key_is_text_without_a_private_key():
    x, _ = dse.load_design(DESIGN).hardware.packet_format.required_key
    assert x.to_bytes(32) == b"EXAMPLE KEY. REPLACE WITH YOURS."


@pytest.mark.parametrize(
    "overrides",
    [{"bus": "apb"}, {"engine.hash": False}, {"core.other_keys": True}],
    ids=lambda keys: str(*keys),
)
def test_engine_that_is_no_trust_anchor_is_refused(overrides):
    design = {"curve": "toy-12", "bus": "axi4-stream", "engine.hash": True, "core.fixed_key": "040001067f"}
    with pytest.raises(dse.InputError, match="secure boot needs bus"):
        top.SecureBoot(dse.load_design(design | {"multiplier.word": "6x12"}, overrides))


@pytest.mark.slow
def test_example_is_routed_on_the_25k(run_openssl, tmp_path):
    top.build_bitstream(DESIGN, run_openssl.directory / "trusted-public.pem", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    usage = {name: counts["used"] for name, counts in report["utilization"].items() if counts["used"]}
    (clock,) = report["fmax"].values()
    print(usage, clock)
    # A design that was optimised away gives a bitstream too.
    assert (usage["MULT18X18D"], usage["USRMCLK"]) == (4, 1)
    assert clock["achieved"] > clock["constraint"] == 25
    assert (tmp_path / "top.bit").stat().st_size > 100_000
