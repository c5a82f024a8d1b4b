"""`core.fixed_key` takes the public key files that OpenSSL writes."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

import dse
from tests.support.bundles import require_programs, run_command

PRIVATE_KEY = ec.derive_private_key(0xC0FFEE, ec.SECP256R1())
PUBLIC_NUMBERS = PRIVATE_KEY.public_key().public_numbers()
PRIVATE_PEM = PRIVATE_KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def encode_public_key(private_key, encoding=Encoding.PEM):
    return private_key.public_key().public_bytes(encoding, PublicFormat.SubjectPublicKeyInfo)


def load_with_key_file(directory, content):
    (directory / "key.pub").write_bytes(content)
    (directory / "design.toml").write_text('[core]\nfixed_key = "key.pub"\n')
    return dse.load_design(directory / "design.toml")


@pytest.mark.parametrize(
    "content",
    [
        encode_public_key(PRIVATE_KEY),
        encode_public_key(PRIVATE_KEY, Encoding.DER),
        b"\xef\xbb\xbfRelease key\r\n" + encode_public_key(PRIVATE_KEY).replace(b"\n", b"\r\n"),
    ],
    ids=["PEM", "DER", "PEM saved on Windows"],
)
def test_key_file_gives_the_point_and_the_design_no_longer_needs_it(tmp_path, content):
    design = load_with_key_file(tmp_path, content)
    assert design.hardware.plan.program_config.required_key == (PUBLIC_NUMBERS.x, PUBLIC_NUMBERS.y)
    assert design.settings["core.fixed_key"] == f"04{PUBLIC_NUMBERS.x:064x}{PUBLIC_NUMBERS.y:064x}"


@require_programs("openssl")
def test_compressed_key_with_explicit_parameters_is_read(tmp_path):
    (tmp_path / "private.pem").write_bytes(PRIVATE_PEM)
    options = ["-pubout", "-param_enc", "explicit", "-conv_form", "compressed", "-out", "public.pem"]
    run_command(tmp_path, "openssl", "ec", "-in", "private.pem", *options)
    design = load_with_key_file(tmp_path, (tmp_path / "public.pem").read_bytes())
    assert design.hardware.plan.program_config.required_key == (PUBLIC_NUMBERS.x, PUBLIC_NUMBERS.y)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PRIVATE_PEM, "expected one complete PUBLIC KEY block.*found 0 among: PRIVATE KEY"),
        (encode_public_key(PRIVATE_KEY) * 2, "found 2 among"),
        (encode_public_key(PRIVATE_KEY, Encoding.DER)[:-1], "not an elliptic-curve public key"),
        (encode_public_key(ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))), "not an elliptic-curve"),
        (encode_public_key(ec.derive_private_key(7, ec.SECP256K1())), "core.fixed_key .* P-256"),
    ],
    ids=["private key", "two keys", "truncated", "Ed25519", "another curve"],
)
def test_unusable_key_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(dse.InputError, match=message):
        load_with_key_file(tmp_path, content)
