"""The built-in curves, and their lookup by name."""

from dataclasses import replace
from itertools import count

from models.arithmetic.gaussian import GaussianInteger
from models.ecc.curves import Curve, QuadraticCurve
from models.ecc.points import find_points_by_x


def _build_curve(name: str, *, p: int, a: int, b: int, gx: int, gy: int, n: int) -> Curve:
    return Curve(name, p, a % p, b, gx, gy, n)


#: From NIST SP 800-186, SEC 2 and RFC 5639.
STANDARD_CURVES = (
    _build_curve(
        "P-192",
        p=2**192 - 2**64 - 1,
        a=-3,
        b=0x64210519E59C80E70FA7E9AB72243049FEB8DEECC146B9B1,
        gx=0x188DA80EB03090F67CBF20EB43A18800F4FF0AFD82FF1012,
        gy=0x7192B95FFC8DA78631011ED6B24CDD573F977A11E794811,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFF99DEF836146BC9B1B4D22831,
    ),
    _build_curve(
        "P-224",
        p=2**224 - 2**96 + 1,
        a=-3,
        b=0xB4050A850C04B3ABF54132565044B0B7D7BFD8BA270B39432355FFB4,
        gx=0xB70E0CBD6BB4BF7F321390B94A03C1D356C21122343280D6115C1D21,
        gy=0xBD376388B5F723FB4C22DFE6CD4375A05A07476444D5819985007E34,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFF16A2E0B8F03E13DD29455C5C2A3D,
    ),
    _build_curve(
        "P-256",
        p=2**256 - 2**224 + 2**192 + 2**96 - 1,
        a=-3,
        b=0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
        gx=0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
        gy=0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
        n=0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    ),
    _build_curve(
        "P-384",
        p=2**384 - 2**128 - 2**96 + 2**32 - 1,
        a=-3,
        b=0xB3312FA7E23EE7E4988E056BE3F82D19181D9C6EFE8141120314088F5013875AC656398D8A2ED19D2A85C8EDD3EC2AEF,
        gx=0xAA87CA22BE8B05378EB1C71EF320AD746E1D3B628BA79B9859F741E082542A385502F25DBF55296C3A545E3872760AB7,
        gy=0x3617DE4A96262C6F5D9E98BF9292DC29F8F41DBD289A147CE9DA3113B5F0B8C00A60B1CE1D7E819D7A431D7C90EA0E5F,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFC7634D81F4372DDF581A0DB248B0A77AECEC196ACCC52973,
    ),
    _build_curve(
        "P-521",
        p=2**521 - 1,
        a=-3,
        b=int(
            "51953EB9618E1C9A1F929A21A0B68540EEA2DA725B99B315F3B8B489918EF109"
            "E156193951EC7E937B1652C0BD3BB1BF073573DF883D2C34F1EF451FD46B503F00",
            16,
        ),
        gx=int(
            "C6858E06B70404E9CD9E3ECB662395B4429C648139053FB521F828AF606B4D3D"
            "BAA14B5E77EFE75928FE1DC127A2FFA8DE3348B3C1856A429BF97E7E31C2E5BD66",
            16,
        ),
        gy=int(
            "11839296A789A3BC0045C8A5FB42C7D1BD998F54449579B446817AFBD17273E66"
            "2C97EE72995EF42640C550B9013FAD0761353C7086A272C24088BE94769FD16650",
            16,
        ),
        n=int(
            "1FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF"
            "FA51868783BF2F966B7FCC0148F709A5D03BB5C9B8899C47AEBB6FB71E91386409",
            16,
        ),
    ),
    _build_curve(
        "secp256k1",
        p=2**256 - 2**32 - 977,
        a=0,
        b=7,
        gx=0x79BE667EF9DCBBAC55A06295CE870B07029BFCDB2DCE28D959F2815B16F81798,
        gy=0x483ADA7726A3C4655DA4FBFC0E1108A8FD17B448A68554199C47D08FFB10D4B8,
        n=0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141,
    ),
    _build_curve(
        "brainpoolP256r1",
        p=0xA9FB57DBA1EEA9BC3E660A909D838D726E3BF623D52620282013481D1F6E5377,
        a=0x7D5A0975FC2C3057EEF67530417AFFE7FB8055C126DC5C6CE94A4B44F330B5D9,
        b=0x26DC5C6CE94A4B44F330B5D9BBD77CBF958416295CF7E1CE6BCCDC18FF8C07B6,
        gx=0x8BD2AEB9CB7E57CB2C4B482FFC81B7AFB9DE27E1E3BD23C23A4453BD9ACE3262,
        gy=0x547EF835C3DAC4FD97F8461A14611DC9C27745132DED8E545C1D54C72F046997,
        n=0xA9FB57DBA1EEA9BC3E660A909D838D718C397AA3B561A6F7901E0E82974856A7,
    ),
    _build_curve(
        "brainpoolP384r1",
        p=0x8CB91E82A3386D280F5D6F7E50E641DF152F7109ED5456B412B1DA197FB71123ACD3A729901D1A71874700133107EC53,
        a=0x7BC382C63D8C150C3C72080ACE05AFA0C2BEA28E4FB22787139165EFBA91F90F8AA5814A503AD4EB04A8C7DD22CE2826,
        b=0x4A8C7DD22CE28268B39B55416F0447C2FB77DE107DCD2A62E880EA53EEB62D57CB4390295DBC9943AB78696FA504C11,
        gx=0x1D1C64F068CF45FFA2A63A81B7C13F6B8847A3E77EF14FE3DB7FCAFE0CBD10E8E826E03436D646AAEF87B2E247D4AF1E,
        gy=0x8ABE1D7520F9C2A45CB1EB8E95CFD55262B70B29FEEC5864E19C054FF99129280E4646217791811142820341263C5315,
        n=0x8CB91E82A3386D280F5D6F7E50E641DF152F7109ED5456B31F166E6CAC0425A7CF3AB6AF6B7FC3103B883202E9046565,
    ),
)


def build_gls_curve(name: str, p: int, b: int, trace: int) -> QuadraticCurve:
    """Return the Galbraith–Lin–Scott curve over F(`p`²): the twist by 2 + i of y² = x³ − 3x + `b`.

    `trace` is the trace of Frobenius of the untwisted curve over F(p). G has the smallest x.
    """
    u = GaussianInteger(2, 1)
    curve = QuadraticCurve(name, p, -3 * u * u % p, b * u * u * u % p, 0, 0, (p - 1) ** 2 + trace**2)
    gx, gy = next(find_points_by_x(curve, count()))
    return replace(curve, gx=gx, gy=min(gy, -curve.to_field_element(gy) % p))


#: A research curve, which no standard defines.
GLS127 = build_gls_curve("GLS-127", 2**127 - 1, 44, 0x3204F5AE088C39A7)

_ALIASES = {
    "P-192": ("secp192r1", "prime192v1", "nistp192"),
    "P-224": ("secp224r1", "nistp224"),
    "P-256": ("secp256r1", "prime256v1", "nistp256"),
    "P-384": ("secp384r1", "nistp384"),
    "P-521": ("secp521r1", "nistp521"),
    "secp256k1": ("P-256K",),
    "brainpoolP256r1": ("bp256r1",),
    "brainpoolP384r1": ("bp384r1",),
    "GLS-127": (),
}


def find_curve(name: str) -> Curve | None:
    """Return the built-in curve with this name or alias, if any, ignoring letter case and punctuation."""
    for curve in (*STANDARD_CURVES, GLS127):
        if normalize_curve_name(name) in map(normalize_curve_name, (curve.name, *_ALIASES[curve.name])):
            return curve
    return None


def get_curve(name: str) -> Curve:
    """Return the built-in curve with this name or alias. Raise ValueError if there is none."""
    if curve := find_curve(name):
        return curve
    raise ValueError(f"unknown curve {name!r}; the built-in curves are {', '.join(_ALIASES)}")


def normalize_curve_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
