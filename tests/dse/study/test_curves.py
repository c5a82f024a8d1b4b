"""The `curve` key: toy curve names, and curve files in TOML, PEM and DER."""

import shutil
import subprocess
from pathlib import Path

import ecdsa as python_ecdsa
import pytest

import dse
from dse.study.curves import parse_curve
from models.ecc.standard_curves import get_curve

TOML_CONSTANTS = 'p = "0xc5"\na = "-3"\nb = "0x3"\ngx = "0x4"\ngy = "0x2d"\nn = "0xc1"\n'
EXPLICIT = ("-param_enc", "explicit")


@pytest.fixture
def read_curve(tmp_path):
    def save_and_read(content):
        path = tmp_path / "mine.curve"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return parse_curve(path.name, tmp_path).curve

    return save_and_read


def run_ecparam(name, *options):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    return subprocess.run(
        ["openssl", "ecparam", "-name", name, *options], capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("encoding", ["PEM", "DER"])
@pytest.mark.parametrize(
    "options",
    [(), ("-conv_form", "compressed"), ("-conv_form", "hybrid"), ("-no_seed",)],
    ids=["uncompressed", "compressed", "hybrid", "no seed"],
)
def test_explicit_parameters_match_the_ecdsa_package(read_curve, encoding, options):
    curve, expected = (
        read_curve(run_ecparam("secp160r1", *EXPLICIT, "-outform", encoding, *options)),
        python_ecdsa.SECP160r1,
    )
    assert (curve.name, curve.p, curve.n) == ("mine", expected.curve.p(), expected.order)
    assert (curve.a, curve.b) == (expected.curve.a() % curve.p, expected.curve.b())
    assert curve.g == (expected.generator.x(), expected.generator.y())


@pytest.mark.parametrize("name", ["secp224r1", "secp256k1"])
@pytest.mark.parametrize(
    "options",
    [(), ("-outform", "DER"), ("-genkey", "-text"), (*EXPLICIT, "-conv_form", "compressed")],
    ids=str,
)
def test_standard_curve_file_gives_the_built_in_curve(read_curve, name, options):
    curve = read_curve(run_ecparam(name, *options))
    assert (curve, curve.name) == (get_curve(name), get_curve(name).name)


def test_pem_with_bom_and_crlf_is_read(read_curve):
    pem = run_ecparam("secp160r1", *EXPLICIT)
    assert read_curve(b"\xef\xbb\xbf" + pem.replace(b"\n", b"\r\n")) == read_curve(pem)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("secp160r1",), r"OID 1\.3\.132\.0\.8.*-param_enc explicit"),
        (("secp112r2", *EXPLICIT), "the cofactor is 4, not 1"),
        (("sect163k1", *EXPLICIT), "not a prime field"),
        (("prime256v1", "-genkey", "-noout"), "found 0 among: EC PRIVATE KEY"),
    ],
)
def test_unsupported_openssl_file_error_names_the_cause(read_curve, arguments, message):
    with pytest.raises(dse.InputError, match=message):
        read_curve(run_ecparam(*arguments))


def test_damaged_openssl_file_error_names_the_cause(read_curve):
    pem, der = (run_ecparam("secp160r1", *EXPLICIT, "-outform", encoding) for encoding in ("PEM", "DER"))
    for content, message in [
        (pem + pem, "found 2"),
        (pem.replace(b"\n", b"\n!", 1), "not valid base64"),
        (der[:-1], "not a valid ECParameters structure"),
        (der.replace(bytes.fromhex("4a96b568"), bytes(4)), "G is not on the curve"),
        (der.replace(bytes.fromhex("7fffffff"), bytes.fromhex("7ffffffe")), "p is not prime"),
    ]:
        with pytest.raises(dse.InputError, match=f"mine.curve: .*{message}"):
            read_curve(content)


@pytest.mark.parametrize("line", ["h = 1", 'H = "0x01"', "cofactor = 1"])
def test_toml_cofactor_of_one_is_accepted(read_curve, line):
    assert read_curve(TOML_CONSTANTS + line) == parse_curve("toy-8", Path()).curve


@pytest.mark.parametrize("line", ["h = 4", "h = 1\ncofactor = 4"])
def test_toml_cofactor_other_than_one_is_refused(read_curve, line):
    with pytest.raises(dse.InputError, match="the cofactor is 4, not 1"):
        read_curve(TOML_CONSTANTS + line)


def test_3mod4_toy_curve_passes_with_compressed_keys():
    design = dse.load_design(
        {"curve": "TOY-10-3mod4", "multiplier.word": "5x10", "core.compressed_keys": True}
    )
    assert design.settings["curve"] == "toy-10-3mod4"
    (report,) = dse.check(design, jobs=1).values()
    assert report.failures == ()
