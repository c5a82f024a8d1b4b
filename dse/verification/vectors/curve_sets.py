"""Vectors for a core with several curves: their interleaving, and the cases that only such a core has."""

import random
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dse.verification.vectors.edge_cases import fits_ports
from dse.verification.vectors.signatures import Vector, build_verify_vector, generate_random_vectors
from models.ecc.curves import Curve
from models.ecc.ecdsa import VerifyRequest
from models.ir.interface import MAX_CURVE_COUNT, CoreInterface, CurveRequest, OperationRequest, PortValues


class _EditedRequest(NamedTuple):
    modes: Collection[str]
    port_values: PortValues


def interleave_curve_vectors(curves: Sequence[Curve], suites: Sequence[Sequence[Vector]]) -> list[Vector]:
    """Return the vectors of `suites[i]` as requests for `curves[i]`, merged in a seeded random order.

    Each suite keeps its own order. A single curve's suite is returned as it is.
    """
    if len(curves) == 1:
        return list(suites[0])
    indices = [index for index, suite in enumerate(suites) for _ in suite]
    random.Random(0).shuffle(indices)
    iterators = [iter(suite) for suite in suites]
    return [_select_curve(next(iterators[index]), curves[index].name, index) for index in indices]


def generate_interleaved_random_vectors(
    curves: Sequence[Curve], count: int, key: tuple[int, int] | None = None
) -> list[Vector]:
    """Return `count` of `generate_random_vectors`, divided evenly among `curves` and interleaved."""
    counts = [len(range(index, count, len(curves))) for index in range(len(curves))]
    suites = [generate_random_vectors(curve, n, key=key) for curve, n in zip(curves, counts, strict=True)]
    return interleave_curve_vectors(curves, suites)


def build_curve_set_suite(
    curves: Sequence[Curve], interface: CoreInterface, suites: Sequence[Sequence[Vector]]
) -> list[Vector]:
    """Return `suites`, one for each of `curves`, with the cases of curve selection, all interleaved."""
    if len(curves) == 1:
        return list(suites[0])
    examples = [_find_successful_operations(suite) for suite in suites]
    verifications = [
        (curve, vector.inputs)
        for curve, vectors in zip(curves, examples, strict=True)
        for vector in vectors
        if isinstance(vector.inputs, VerifyRequest)
    ]
    extended_suites = [
        [
            *suites[index],
            *(edited for vector in examples[index] for edited in _set_high_bits(interface, index, vector)),
            *(_verify_on_curve(curve, other, request) for other, request in verifications if other != curve),
        ]
        for index, curve in enumerate(curves)
    ]
    vectors, rng = interleave_curve_vectors(curves, extended_suites), random.Random(0)
    for index in range(len(curves), MAX_CURVE_COUNT):
        # These succeed on the curve that a decoder of too few index bits would select.
        for vector in examples[index % 2 ** (len(curves) - 1).bit_length() % len(curves)]:
            rejected = _select_curve(vector._replace(valid=False, output=()), f"no curve {index}", index)
            vectors.insert(rng.randrange(len(vectors)), rejected)
    return vectors


def _select_curve(vector: Vector, label: str, curve_index: int) -> Vector:
    inputs = vector.inputs and CurveRequest(vector.inputs, curve_index)
    return vector._replace(name=f"{label}: {vector.name}", inputs=inputs)


def _find_successful_operations(suite: Sequence[Vector]) -> list[Vector]:
    """Return the last valid vector of `suite` for each combination of mode pins."""
    return list(
        {tuple(vector.inputs.modes): vector for vector in suite if vector.inputs and vector.valid}.values()
    )


def _set_high_bits(interface: CoreInterface, curve_index: int, vector: Vector) -> Iterator[Vector]:
    """Yield the valid `vector` with one bit set above its curve's width: the lowest or the highest."""
    assert vector.inputs
    own_widths, values = interface.curve_interfaces[curve_index].inputs, vector.inputs.port_values
    for port in (port for port in interface.input_ports if port.name in values):
        for part, (own_width, width) in enumerate(zip(own_widths[port.name], port.widths, strict=True)):
            for bit in sorted({own_width, width - 1}) if own_width < width else ():
                numbers = list(values[port.name])
                numbers[part] |= 1 << bit
                request: OperationRequest = _EditedRequest(
                    vector.inputs.modes, {**values, port.name: tuple(numbers)}
                )
                name = f"{vector.name}, with bit {bit} of {port.name}[{part}] set"
                yield (
                    Vector(name, request, True, vector.output)
                    if port.ignores_high_bits
                    else Vector(name, request, False)
                )


def _verify_on_curve(curve: Curve, signing_curve: Curve, request: VerifyRequest) -> Vector:
    """Return the vector that verifies on `curve` the `request` that is valid on `signing_curve`."""
    name = f"a signature on {signing_curve.name}"
    truncated = request._replace(digest=request.digest % 2 ** curve.n.bit_length())
    return Vector(
        name, request, fits_ports(curve, truncated) and build_verify_vector(curve, name, truncated).valid
    )
