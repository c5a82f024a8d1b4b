from models.arithmetic.primes import is_prime
from models.ecc.endomorphism import derive_endomorphism
from models.ecc.standard_curves import GLS127, get_curve

SECP256K1 = get_curve("secp256k1")


def test_gls127_matches_published_constants():
    curve, p, mapping = GLS127, GLS127.p, derive_endomorphism(GLS127)
    assert is_prime(curve.n)
    assert curve.multiply(curve.n - 1, curve.g) == curve.negate(curve.g)
    assert mapping.eigenvalue == 0xB6F12BDE99042C16290B3B18FD545035402B0743BC131F5B775D928BCFBCD7A
    assert divmod(mapping.x_factor, p) == ((3 * p + 4) // 5, (p + 3) // 5)
    assert divmod(mapping.y_factor, p) == (
        0x426B94A2AD451F296F755142FE73FB62,
        0x12B04E814703D49C1AFAC10F88821962,
    )
