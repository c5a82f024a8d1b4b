"""Vectors for signing, key derivation and compressed, implicit, cached and fixed keys."""

import random
from collections.abc import Callable, Sequence

from dse.verification.vectors.edge_cases import VectorBuilder, compute_exceptional_digits, fits_ports
from dse.verification.vectors.nonce_rejections import ONE_OUT_OF_RANGE, ONE_ZERO_SIGNATURE, find_signing
from dse.verification.vectors.signatures import (
    Vector,
    build_verify_suite,
    build_verify_vector,
    compute_expected_verdict,
    generate_valid_signatures,
)
from models.ecc import ecdsa
from models.ecc.curves import Curve
from models.ecc.ecdsa import NonceSource, VerifyRequest
from models.ecc.points import find_points_by_x, multiply_generator
from models.programs.operations import (
    COMPRESSED_PIN,
    DERIVE,
    PUB_KEY,
    RECONSTRUCT,
    SIGN,
    CompressedRequest,
    DeriveRequest,
    ReconstructRequest,
    SignRequest,
)


def generate_secret_scalars(curve: Curve, count: int, seed: int = 0) -> list[int]:
    """Return `count` scalars in [1, n − 1]: extremes, long runs, final doublings, then random ones."""
    n, bits, rng = curve.n, curve.n.bit_length(), random.Random(seed)
    ones, low_ones = 2 ** (bits - 1) - 1, 2 ** (bits // 2) - 1
    scalars = [1, 2, n - 2, n - 1, ones, ones + 1, low_ones, ones ^ low_ones, ones ^ low_ones << bits // 4]
    scalars += [sign * 2 * digit % n for digit in compute_exceptional_digits(n) for sign in (1, -1)]
    return [*filter(None, scalars), *(rng.randrange(1, n) for _ in range(count))][:count]


def build_signing_vectors(
    curve: Curve, count: int = 48, source: NonceSource = NonceSource.EXTERNAL
) -> list[Vector]:
    """Return `count` signings with extreme secrets, and those in which `source` refuses or rejects a k."""
    n, rng = curve.n, random.Random(curve.n)
    nonces, ones = generate_secret_scalars(curve, count), 2 ** n.bit_length() - 1
    keys, digests = [*nonces[3:], *nonces[:3]], [0, n, ones, *(rng.randint(0, ones) for _ in nonces[3:])]
    requests = {
        f"signing {index}": SignRequest(*values)
        for index, values in enumerate(zip(keys, nonces, digests, strict=True))
    }
    ordinary = SignRequest(*(rng.randrange(1, n) for _ in range(3)))
    for name, value in {"0": 0, "n": n, "all ones": ones}.items():
        requests |= {f"{field} = {name}": ordinary._replace(**{field: value}) for field in ("key", "nonce")}
    x, _ = multiply_generator(curve, ordinary.nonce) or (0, 0)
    if source == NonceSource.EXTERNAL:
        requests["s = 0"] = ordinary._replace(digest=-x * ordinary.key % n)
    for name, rejections in {"is out of range": ONE_OUT_OF_RANGE, "gives a zero": ONE_ZERO_SIGNATURE}.items():
        if request := find_signing(curve, source, rejections):
            requests[f"the first candidate for k {name}"] = request
    return [build_signing_vector(curve, name, request, source) for name, request in requests.items()]


def build_signing_vector(
    curve: Curve, name: str, request: SignRequest, source: NonceSource = NonceSource.EXTERNAL
) -> Vector:
    """Return the vector for `request`, with the reference model's signature as its expected output."""
    signature = ecdsa.sign_with_source(curve, request.key, request.digest, request.nonce, source)
    return Vector(name, request, signature is not None, signature or ())


def build_derivation_vectors(curve: Curve, count: int = 24) -> list[Vector]:
    return [
        Vector(
            f"the public key of {key:#x}",
            DeriveRequest(key),
            0 < key < curve.n,
            multiply_generator(curve, key) or (),
        )
        for key in (*generate_secret_scalars(curve, count), 0, curve.n)
    ]


def build_reconstruction_vectors(curve: Curve) -> list[Vector]:
    """Return reconstructions of e·P + Q_CA, with exceptional sums, extreme digests and invalid points."""
    n, rng = curve.n, random.Random(curve.n)

    def derive_point(scalar: int) -> tuple[int, int]:
        return multiply_generator(curve, scalar) or curve.g

    def move_off_curve(x: int, y: int) -> tuple[int, int]:
        return x, (y + 1) % curve.p

    k, c, e = (rng.randrange(1, n) for _ in range(3))
    ordinary = ReconstructRequest(derive_point(k), derive_point(c), e)
    digests = (0, n, n + 1, *generate_secret_scalars(curve, 16))
    requests = {
        "reconstruction": ordinary,
        "reconstruction from -P": ordinary._replace(point=derive_point(-k)),
        "e·P = Q_CA": ordinary._replace(authority=derive_point(e * k)),
        "e·P = -Q_CA": ordinary._replace(authority=derive_point(-e * k)),
        **{f"e = {digest:#x}": ordinary._replace(digest=digest) for digest in digests},
        "point off the curve": ordinary._replace(point=move_off_curve(*ordinary.point)),
        "authority off the curve": ordinary._replace(authority=move_off_curve(*ordinary.authority)),
    }
    return [
        build_reconstruction_vector(curve, name, request)
        for name, request in requests.items()
        if request.digest.bit_length() <= n.bit_length()
    ]


def build_reconstruction_vector(curve: Curve, name: str, request: ReconstructRequest) -> Vector:
    """Return the vector for `request`, with the reference model's key as its expected output."""
    point, authority, digest = request
    are_on_curve = curve.contains(*point) and curve.contains(*authority)
    key = curve.add(curve.multiply(digest, point), authority) if are_on_curve else None
    return Vector(name, request, key is not None, key or ())


def compress_keys(curve: Curve, vectors: Sequence[Vector]) -> list[Vector]:
    """Return those of `vectors` whose `pub_key` is on `curve`, with that key compressed."""
    return [
        vector._replace(
            name=f"{vector.name}, compressed", inputs=CompressedRequest.compress_request(vector.inputs)
        )
        for vector in vectors
        if vector.inputs and curve.contains(*vector.inputs.port_values[PUB_KEY])
    ]


def build_compressed_key_vectors(curve: Curve) -> list[Vector]:
    """Return some built-in verifications with compressed keys, and the cases specific to decompression."""
    builder = VectorBuilder(curve)
    ordinary, (x, y) = builder.build_for_private_key(), next(find_points_by_x(curve, range(curve.p)))
    off_curve_x = next(x for x in range(curve.p) if not any(find_points_by_x(curve, [x])))
    with_small_x = builder.build_for_key((x, y), builder.draw_scalar(), builder.draw_scalar())
    negated = ordinary._replace(y=curve.p - ordinary.y)
    vectors = [
        *compress_keys(curve, build_verify_suite(curve)[:24]),
        Vector(
            "the other parity",
            CompressedRequest.compress_request(negated),
            compute_expected_verdict(curve, negated),
        ),
        Vector("a parity of 2", CompressedRequest(ordinary, 2 + ordinary.y % 2), False),
        Vector(
            "an x that is on no point",
            CompressedRequest.compress_request(ordinary._replace(x=off_curve_x)),
            False,
        ),
    ]
    if (x + curve.p).bit_length() == curve.field_bits:
        unreduced = with_small_x._replace(x=x + curve.p)
        vectors.append(Vector("compressed, with x + p", CompressedRequest.compress_request(unreduced), False))
    return vectors


def build_key_cache_vectors(curve: Curve, slot_count: int) -> list[Vector]:
    """Return verifications whose keys repeat, alternate, differ only in y, and outnumber `slot_count`."""
    builder = VectorBuilder(curve)
    first, *others = (builder.draw_scalar() for _ in range(slot_count + 1))
    vectors = []
    for index, private_key in enumerate([first, first, -first, first, -first, *others, first, others[-1]]):
        request = builder.build_for_private_key(private_key)
        vectors.append(build_verify_vector(curve, f"known keys {index}", request))
        if index < 3:
            negated = request._replace(y=curve.p - request.y)
            vectors.append(build_verify_vector(curve, f"known keys {index}, y negated", negated))
    return vectors


def build_fixed_key_vectors(curve: Curve, key: tuple[int, int]) -> list[Vector]:
    """Return verifications under `key`, and under keys that differ from it in one coordinate.

    They need no private key, because the digest is derived from the chosen scalars.
    """
    builder, scalars = VectorBuilder(curve), generate_secret_scalars(curve, 24)
    requests: dict[str, VerifyRequest] = {}
    for index, (u1, u2) in enumerate(zip([0, *scalars[:-1]], scalars, strict=True)):
        requests |= dict(builder.pair_with_forgery(f"fixed key {index}", builder.build_for_key(key, u1, u2)))
    (valid_request,), (x, y), p, n = generate_valid_signatures(curve, 1, key=key), key, curve.p, curve.n
    corruptions = {
        "x": (x ^ 1, x + p),
        "y": (p - y, y ^ 1, y + p),
        "r": (0, n, valid_request.r + n),
        "s": (0, n, valid_request.s + n),
    }
    requests |= {
        f"fixed key, {field} = {value:#x}": valid_request._replace(**{field: value})
        for field, values in corruptions.items()
        for value in values
    }
    (requests["signed under the negated fixed key"],) = generate_valid_signatures(curve, 1, key=(x, p - y))
    return [
        build_verify_vector(curve, name, request)
        for name, request in requests.items()
        if fits_ports(curve, request)
    ]


VECTOR_BUILDERS_BY_MODE: dict[str, Callable[[Curve], list[Vector]]] = {
    SIGN.name: build_signing_vectors,
    DERIVE.name: build_derivation_vectors,
    RECONSTRUCT.name: build_reconstruction_vectors,
    COMPRESSED_PIN: build_compressed_key_vectors,
}
