import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from models.ecc.standard_curves import get_curve

OPENSSL_CURVES = [
    ec.SECP192R1(),
    ec.SECP224R1(),
    ec.SECP256R1(),
    ec.SECP384R1(),
    ec.SECP521R1(),
    ec.SECP256K1(),
    ec.BrainpoolP256R1(),
    ec.BrainpoolP384R1(),
]


@pytest.mark.parametrize("openssl_curve", OPENSSL_CURVES, ids=lambda curve: curve.name)
def test_constants_agree_with_openssl(openssl_curve):
    curve = get_curve(openssl_curve.name)
    assert curve.n == openssl_curve.group_order
    for key in (1, 0xC0FFEE):
        public_key = ec.derive_private_key(key, openssl_curve).public_key().public_numbers()
        assert curve.multiply(key, curve.g) == (public_key.x, public_key.y)
        assert curve.contains(public_key.x, public_key.y)


@pytest.mark.parametrize("name", ["p-256", "P256", "PRIME256V1", "secp256r1", "NIST P-256"])
def test_aliases_resolve_to_the_standard_name(name):
    assert get_curve(name).name == "P-256"


def test_unknown_name_error_lists_the_built_in_curves():
    with pytest.raises(ValueError, match=r"unknown curve 'ed25519'.*P-192.*brainpoolP384r1"):
        get_curve("ed25519")
