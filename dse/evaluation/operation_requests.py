"""Seeded requests for a core's operations other than a verification under a fresh key.

Every request succeeds. A refused one ends early, and on a small curve random inputs are often refused. The
reference model decides which succeed, so a faulty plan cannot stall a search.
"""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from dse.verification.vectors.edge_cases import VectorBuilder
from dse.verification.vectors.operations import build_reconstruction_vector, build_signing_vector
from dse.verification.vectors.signatures import compute_expected_verdict, generate_valid_signatures
from generators.plan.core_plan import CorePlan
from models.ecc.curves import Curve
from models.ecc.ecdsa import VerifyRequest
from models.ir.interface import OperationRequest
from models.programs.operations import (
    COMPRESSED_PIN,
    DERIVE,
    RECONSTRUCT,
    CompressedRequest,
    DeriveRequest,
    ReconstructRequest,
    SignRequest,
)


class RequestSequence(NamedTuple):
    """The requests to measure, and those that must run before them to fill the key cache."""

    measured: Sequence[OperationRequest]
    warm_up: Sequence[OperationRequest] = ()


def list_signing_requests(plan: CorePlan, curve_index: int, sample_count: int) -> RequestSequence:
    curve, rng = plan.curves[curve_index], random.Random(0)
    requests = (SignRequest(*(rng.randrange(1, curve.n) for _ in range(3))) for _ in count())
    valid_requests = (
        r for r in requests if build_signing_vector(curve, "", r, plan.program_config.nonce).valid
    )
    return _select_curve(plan, curve_index, list(islice(valid_requests, sample_count)))


def generate_operation_requests(
    plan: CorePlan, curve_index: int, sample_count: int
) -> Iterator[tuple[str, RequestSequence]]:
    """Yield the time metric's key and `sample_count` requests for each operation of `plan` but signing.

    A core with both a fixed key and a key cache yields `known_key_us` for each, the cache last.
    """
    curve, config = plan.curves[curve_index], plan.program_config
    select_curve, builder = partial(_select_curve, plan, curve_index), VectorBuilder(curve)
    if DERIVE.name in config.modes:
        rng = random.Random(0)
        yield (
            "derive_us",
            select_curve([DeriveRequest(rng.randrange(1, curve.n)) for _ in range(sample_count)]),
        )
    if COMPRESSED_PIN in config.modes:
        signatures = generate_valid_signatures(curve, sample_count, key=config.required_key)
        yield "compressed_us", select_curve(list(map(CompressedRequest.compress_request, signatures)))
    if RECONSTRUCT.name in config.modes:
        # A certificate holds its point in compressed form.
        reconstructions: list[OperationRequest] = [
            CompressedRequest.compress_request(request) if COMPRESSED_PIN in config.modes else request
            for request in islice(_generate_valid_reconstructions(curve, sample_count), sample_count)
        ]
        yield "reconstruct_us", select_curve(reconstructions)
    if key := config.fixed_key:
        requests = (builder.build_for_key(key, builder.draw_scalar(), builder.draw_scalar()) for _ in count())
        valid_requests = (request for request in requests if compute_expected_verdict(curve, request))
        yield "known_key_us", select_curve(list(islice(valid_requests, sample_count)))
    if config.known_keys:
        yield "known_key_us", select_curve(*_list_cache_hits(plan, builder, sample_count))


def _select_curve(plan: CorePlan, curve_index: int, *parts: Sequence[OperationRequest]) -> RequestSequence:
    return RequestSequence(*([plan.select_curve(request, curve_index) for request in part] for part in parts))


def _generate_valid_reconstructions(curve: Curve, batch_size: int) -> Iterator[ReconstructRequest]:
    for seed in count():
        for x, y, digest, _, _ in generate_valid_signatures(curve, batch_size, seed):
            request = ReconstructRequest((x, y), curve.g, digest)
            if build_reconstruction_vector(curve, "", request).valid:
                yield request


def _list_cache_hits(plan: CorePlan, builder: VectorBuilder, sample_count: int) -> RequestSequence:
    """Return `sample_count` cache hits, in the key order that is slowest to look up."""
    curve = builder.curve

    def draw_valid_signature(private_key: int) -> VerifyRequest:
        requests = (builder.build_for_private_key(private_key) for _ in count())
        return next(request for request in requests if compute_expected_verdict(curve, request))

    key_count = min(plan.program_config.known_keys, curve.n - 2)
    private_keys: list[int] = []
    while len(private_keys) < key_count:
        # A repeated key or the fixed key would leave a slot of the cache empty.
        private_key = builder.draw_scalar()
        is_fixed = curve.multiply(private_key, curve.g) == plan.program_config.fixed_key
        if private_key not in private_keys and not is_fixed:
            private_keys.append(private_key)
    warm_up = list(map(draw_valid_signature, private_keys))
    key_sequence = [private_keys[(-2 - index) % key_count] for index in range(sample_count)]
    return RequestSequence(list(map(draw_valid_signature, key_sequence)), warm_up)
