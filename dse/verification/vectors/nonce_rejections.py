"""Signings by how many candidates for k RFC 6979 rejects, which is all that their cycles depend on."""

import random
from collections.abc import Sequence

from models.ecc.curves import Curve
from models.ecc.ecdsa import NonceSource, find_nonce, generate_nonce_candidates
from models.ir.interface import OperationRequest
from models.programs.operations import MSG_HASH, NONCE, PRIV_KEY, SignRequest

#: Values of `NonceChoice.rejections`.
NO_REJECTION, ONE_OUT_OF_RANGE, ONE_ZERO_SIGNATURE = (0, 0), (1, 0), (0, 1)
#: How many random requests a search tries.
_SEARCH_LIMIT = 2000


def count_rejections(curve: Curve, source: NonceSource, request: OperationRequest) -> tuple[int, int] | None:
    """Return `NonceChoice.rejections` for `request`, or None if it is refused or is not a signing."""
    if NONCE not in request.port_values:
        return None
    key, digest, nonce = (request.port_values[port][0] for port in (PRIV_KEY, MSG_HASH, NONCE))
    choice = find_nonce(curve, key, digest % 2 ** curve.n.bit_length(), nonce, source)
    return choice.rejections if choice else None


def group_by_rejections(
    curve: Curve, source: NonceSource, requests: Sequence[OperationRequest]
) -> list[list[OperationRequest]]:
    """Return `requests` in groups with equal rejections. Other operations than signing form one group."""
    groups: dict[tuple[int, int] | None, list[OperationRequest]] = {}
    for request in requests:
        groups.setdefault(count_rejections(curve, source, request), []).append(request)
    return list(groups.values())


def find_signing(curve: Curve, source: NonceSource, rejections: tuple[int, int]) -> SignRequest | None:
    """Return a random successful request with exactly `rejections`, or None if they are too rare to find."""
    range_rejections, zero_rejections = rejections
    if any(rejections) and (source == NonceSource.EXTERNAL or (zero_rejections and curve.n > _SEARCH_LIMIT)):
        return None
    rng = random.Random(0)
    for _ in range(_SEARCH_LIMIT):
        request = SignRequest(*(rng.randrange(1, curve.n) for _ in range(3)))
        additional_data = request.nonce if source == NonceSource.HEDGED else None
        candidates = generate_nonce_candidates(curve, request.key, request.digest, additional_data)
        # Most requests fail this test, which needs no scalar multiplication.
        if range_rejections and 0 < next(candidates) < curve.n:
            continue
        if count_rejections(curve, source, request) == rejections:
            return request
    return None
