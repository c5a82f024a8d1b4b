"""OpenSSL's command verifies what the script signs, and makes the keys and signatures that it reads."""

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from examples.secure_boot import sign_image
from tests.support.bundles import require_programs

pytestmark = require_programs("openssl")


@pytest.fixture(autouse=True)
def enter_key_directory(run_openssl, monkeypatch):
    monkeypatch.chdir(run_openssl.directory)
    (run_openssl.directory / "image.bin").write_bytes(b"firmware!")


@pytest.mark.parametrize(
    ("curve", "digest", "field_bytes"),
    [("P-256", "-sha256", 32), ("brainpoolP384r1", "-sha384", 48), ("P-521", "-sha512", 68)],
)
def test_output_is_length_signature_and_image(run_openssl, monkeypatch, curve, digest, field_bytes):
    key_options = "-algorithm", "EC", "-pkeyopt", f"ec_paramgen_curve:{curve}"
    run_openssl("genpkey", *key_options, "-aes256", "-pass", "pass:secret", "-out", "key.pem")
    monkeypatch.setattr(sign_image, "getpass", lambda prompt: "secret")
    sign_image.main(["key.pem", "image.bin", "flash.bin"])
    flash = (run_openssl.directory / "flash.bin").read_bytes()
    assert (flash[:4], flash[4 + 2 * field_bytes :]) == (b"\x09\0\0\0", b"firmware!")
    r, s = (int.from_bytes(flash[start:][:field_bytes]) for start in (4, 4 + field_bytes))
    (run_openssl.directory / "image.sig").write_bytes(encode_dss_signature(r, s))
    verify_options = "-prverify", "key.pem", "-passin", "pass:secret", "-signature", "image.sig"
    run_openssl("dgst", digest, *verify_options, "image.bin")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trusted.pem empty.bin out.bin", "empty.bin must have 1 to 1,048,576 bytes"),
        ("trusted.pem large.bin out.bin", "large.bin must have 1 to 1,048,576 bytes"),
        ("trusted.pem missing.bin out.bin", "No such file or directory: 'missing.bin'"),
        ("trusted-public.pem image.bin out.bin", "cannot read trusted-public.pem as a private key"),
        ("ed25519.pem image.bin out.bin", "ed25519.pem is not an ECDSA key"),
        ("trusted.pem image.bin ./trusted.pem", "the output trusted.pem is also an input"),
        ("other-public.pem image.bin out.bin --signature image.sig", "image.sig is not a DER signature of"),
        ("trusted-public.pem image.bin out.bin --signature image.bin", "image.bin is not a DER signature of"),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(run_openssl, arguments, message):
    directory = run_openssl.directory
    (directory / "empty.bin").write_bytes(b"")
    (directory / "large.bin").write_bytes(bytes(2**20 + 1))
    run_openssl("genpkey", "-algorithm", "ed25519", "-out", "ed25519.pem")
    run_openssl("dgst", "-sha256", "-sign", "trusted.pem", "-out", "image.sig", "image.bin")
    contents = {path: path.read_bytes() for path in directory.iterdir()}
    with pytest.raises(SystemExit, match=message):
        sign_image.main(arguments.split())
    assert {path: path.read_bytes() for path in directory.iterdir()} == contents
