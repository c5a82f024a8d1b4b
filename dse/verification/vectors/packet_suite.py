"""The built-in packets of an AXI4-Stream engine, and the workload of its sustained rate."""

from collections.abc import Iterable

from dse.verification.vectors.packets import PacketCase, PacketCaseBuilder
from dse.verification.vectors.signatures import Vector
from dse.verification.vectors.suite import build_core_suite
from generators.plan.core_plan import CorePlan
from generators.plan.engine_plan import TIMED_MESSAGE_BYTES
from generators.stream.packets import MAX_DIGEST_BYTES, PacketFormat
from models.ecc.ecdsa import VerifyRequest
from models.ir.interface import get_curve_index


def convert_vectors(
    packet_format: PacketFormat, vectors: Iterable[Vector]
) -> tuple[list[PacketCase], list[Vector]]:
    """Return the case for each of `vectors` that a packet can carry, and the other vectors."""
    builders = [PacketCaseBuilder(packet_format, index) for index in range(len(packet_format.curves))]
    cases, rejected = [], []
    for vector in vectors:
        try:
            cases.append(_convert_vector(builders, vector))
        except ValueError:
            rejected.append(vector)
    return cases, rejected


def build_packet_suite(plan: CorePlan, packet_format: PacketFormat) -> list[PacketCase]:
    """Return each verdict of each operation, payloads at their limits, and malformed packets, by curve.

    The arithmetic is left to the core's own suite.
    """
    groups: dict[tuple[int, tuple[str, ...], bool], list[Vector]] = {}
    for vector in build_core_suite(plan):
        if request := vector.inputs:
            groups.setdefault((get_curve_index(request), tuple(request.modes), vector.valid), []).append(
                vector
            )
    cases = [case for group in groups.values() for case in convert_vectors(packet_format, group)[0][:1]]
    for curve_index, curve in enumerate(packet_format.curves):
        builder = PacketCaseBuilder(packet_format, curve_index, seed=1)
        order_bytes = min(-(-curve.n.bit_length() // 8), MAX_DIGEST_BYTES - 1)
        digest_lengths = sorted({max(1, order_bytes - 1), order_bytes + 1, MAX_DIGEST_BYTES})
        curve_cases = [builder.build_digest_case(length)[0] for length in digest_lengths]
        if packet_format.has_hash:
            # The second length is the shortest whose padding needs another block.
            block_bytes = builder.algorithm.block_bytes
            lengths = (0, block_bytes - builder.algorithm.length_bytes, 2 * block_bytes + 1)
            curve_cases += [builder.build_message_case(length)[0] for length in lengths]
            curve_cases.append(builder.build_message_case(block_bytes - 1, is_corrupted=True)[0])
        curve_cases += [*builder.generate_oversized_cases(), *builder.generate_malformed_cases()]
        prefix = f"{curve.name}: " if len(packet_format.curves) > 1 else ""
        cases += [case._replace(name=prefix + case.name) for case in curve_cases]
    return cases


def build_rate_workload(
    packet_format: PacketFormat, curve_index: int, count: int
) -> list[tuple[PacketCase, VerifyRequest]]:
    """Return `count` verifications under fresh keys, or the fixed key, each with the core's inputs.

    Each has a message of `TIMED_MESSAGE_BYTES` or, if the engine has no hash, a digest of the curve's SHA-2.
    """
    builder = PacketCaseBuilder(packet_format, curve_index)
    if packet_format.has_hash:
        return [builder.build_message_case(TIMED_MESSAGE_BYTES) for _ in range(count)]
    return [builder.build_digest_case(builder.algorithm.digest_bits // 8) for _ in range(count)]


def _convert_vector(builders: list[PacketCaseBuilder], vector: Vector) -> PacketCase:
    if not vector.inputs or get_curve_index(vector.inputs) >= len(builders):
        raise ValueError(f"no packet can carry {vector.name}")
    return builders[get_curve_index(vector.inputs)].build_vector_case(vector)
