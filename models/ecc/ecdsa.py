"""ECDSA on integers (FIPS 186-5, section 6.4, and RFC 6979): the reference for programs and hardware."""

import hmac
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from models.arithmetic.sha2 import choose_algorithm
from models.ecc.curves import Curve


class NonceSource(StrEnum):
    """Where a signature's k comes from: the values of `core.nonce`."""

    HEDGED = "hedged"
    DETERMINISTIC = "deterministic"
    EXTERNAL = "external"


class NonceChoice(NamedTuple):
    """The nonce `k` of a signing, and its `signature`."""

    k: int
    signature: tuple[int, int]
    #: How many earlier candidates were outside [1, n − 1], and how many gave r = 0 or s = 0.
    rejections: tuple[int, int]


class VerifyRequest(NamedTuple):
    """The inputs of a verification: the public key (x, y), the truncated digest and the signature (r, s)."""

    x: int
    y: int
    digest: int
    r: int
    s: int

    @property
    def modes(self) -> tuple[str, ...]:
        return ()

    @property
    def port_values(self) -> dict[str, tuple[int, ...]]:
        return {"pub_key": (self.x, self.y), "msg_hash": (self.digest,), "msg_sign": (self.r, self.s)}


def sign_digest(curve: Curve, private_key: int, digest: int, nonce: int) -> tuple[int, int] | None:
    """Return the signature (r, s) of `digest`, or None if `nonce` gives r = 0, s = 0 or infinity."""
    point = curve.multiply(nonce, curve.g)
    if point is None:
        return None
    r = point[0] % curve.n
    s = (digest + r * private_key) * pow(nonce, -1, curve.n) % curve.n
    return (r, s) if r and s else None


def generate_nonce_candidates(
    curve: Curve, private_key: int, digest: int, additional_data: int | None = None
) -> Iterator[int]:
    """Yield the candidates for k of RFC 6979, section 3.2, including those outside [1, n − 1].

    `digest` is bits2int(h1). `additional_data` is the k' of section 3.6, in as many bytes as n has.
    """
    order_bits = curve.n.bit_length()
    algorithm = choose_algorithm(order_bits)
    numbers = [private_key, digest % curve.n, *([] if additional_data is None else [additional_data])]
    seed = b"".join(number.to_bytes(-(-order_bits // 8)) for number in numbers)
    key, value = bytes(algorithm.digest_bits // 8), b"\x01" * (algorithm.digest_bits // 8)
    suffixes = [b"\x00" + seed, b"\x01" + seed]
    while True:
        for suffix in suffixes:
            key = hmac.digest(key, value + suffix, algorithm.hashlib_name)
            value = hmac.digest(key, value, algorithm.hashlib_name)
        output = b""
        while 8 * len(output) < order_bits:
            value = hmac.digest(key, value, algorithm.hashlib_name)
            output += value
        yield int.from_bytes(output) >> 8 * len(output) - order_bits
        suffixes = [b"\x00"]


def find_nonce(
    curve: Curve, private_key: int, digest: int, nonce: int, source: NonceSource
) -> NonceChoice | None:
    """Return the k that `source` gives for the `nonce` input, or None if a core must refuse to sign."""
    if not 0 < private_key < curve.n:
        return None
    additional_data = nonce if source == NonceSource.HEDGED else None
    candidates = (
        iter([nonce])
        if source == NonceSource.EXTERNAL
        else generate_nonce_candidates(curve, private_key, digest, additional_data)
    )
    range_rejections = zero_rejections = 0
    for k in candidates:
        if not 0 < k < curve.n:
            range_rejections += 1
        elif signature := sign_digest(curve, private_key, digest, k):
            return NonceChoice(k, signature, (range_rejections, zero_rejections))
        else:
            zero_rejections += 1
    return None


def sign_with_source(
    curve: Curve, private_key: int, digest: int, nonce: int, source: NonceSource
) -> tuple[int, int] | None:
    """Return the signature of a core with `core.nonce` = `source`, or None if it must refuse to sign."""
    choice = find_nonce(curve, private_key, digest, nonce, source)
    return choice.signature if choice else None


def verify_signature(curve: Curve, request: VerifyRequest) -> bool:
    """Return whether `request` has a public key on `curve` and a valid signature."""
    x, y, digest, r, s = request
    if not (0 < r < curve.n and 0 < s < curve.n and curve.contains(x, y)):
        return False
    w = pow(s, -1, curve.n)
    point = curve.add(curve.multiply(digest * w, curve.g), curve.multiply(r * w, (x, y)))
    return point is not None and point[0] % curve.n == r
