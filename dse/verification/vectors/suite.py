"""The built-in test suite of a core, which covers each operation that the core has."""

from collections.abc import Sequence
from functools import partial

from dse.verification.vectors import operations
from dse.verification.vectors.curve_sets import build_curve_set_suite
from dse.verification.vectors.signatures import Vector, build_verify_suite
from generators.plan.core_plan import CorePlan
from models.ecc.curves import Curve
from models.ir.interface import OperationRequest, get_curve_index
from models.programs.operations import COMPRESSED_PIN, DERIVE, PUB_KEY, RECONSTRUCT, SIGN, get_output_port

_SAMPLES_PER_GROUP = 4
#: Blinding and combs use complete formulas, for which no scalar is special, so a few vectors suffice.
_COMPLETE_FORMULA_VECTOR_COUNT = 4


def build_core_suite(plan: CorePlan) -> list[Vector]:
    """Return the built-in verifications, and the vectors of each optional feature, on `plan.curves`."""
    suites = [_build_curve_suite(plan, curve) for curve in plan.curves]
    return build_curve_set_suite(plan.curves, plan.interface, suites)


def _build_curve_suite(plan: CorePlan, curve: Curve) -> list[Vector]:
    config, vectors = plan.program_config, []
    if config.known_keys:
        vectors += operations.build_key_cache_vectors(curve, config.known_keys)
    if config.fixed_key:
        fixed_key_vectors = operations.build_fixed_key_vectors(curve, config.fixed_key)
        vectors += fixed_key_vectors
        if COMPRESSED_PIN in config.modes:
            vectors += operations.compress_keys(curve, fixed_key_vectors[:4] + fixed_key_vectors[-1:])
    vectors += build_verify_suite(curve)
    build_signings = partial(operations.build_signing_vectors, source=config.nonce)
    build_derivations = partial(operations.build_derivation_vectors)
    if config.blinding or config.sign_teeth:
        build_signings = partial(build_signings, count=_COMPLETE_FORMULA_VECTOR_COUNT)
        build_derivations = partial(build_derivations, count=_COMPLETE_FORMULA_VECTOR_COUNT)
    builders = operations.VECTOR_BUILDERS_BY_MODE | {
        SIGN.name: build_signings,
        DERIVE.name: build_derivations,
    }
    for mode in config.modes:
        vectors += builders[mode](curve)
    if {RECONSTRUCT.name, COMPRESSED_PIN} <= set(config.modes):
        vectors += operations.compress_keys(curve, operations.build_reconstruction_vectors(curve)[:4])
    return apply_required_key(vectors, config.required_key)


def apply_required_key(vectors: Sequence[Vector], key: tuple[int, int] | None) -> list[Vector]:
    """Return `vectors` with a reject expected of each verification under any key but `key`, if given."""

    def has_other_key(request: OperationRequest) -> bool:
        if key is None or get_output_port(request):
            return False
        x, y = key
        return tuple(request.port_values[PUB_KEY]) != (x, y % 2 if COMPRESSED_PIN in request.modes else y)

    return [
        vector._replace(valid=False) if vector.inputs and has_other_key(vector.inputs) else vector
        for vector in vectors
    ]


def sample_core_suite(plan: CorePlan) -> list[Vector]:
    """Return a sample of the built-in suite of `plan`, cycling through each verdict of each operation.

    It has each of those on every curve, and each operation with an index that has no curve.
    """
    groups: dict[tuple[int, tuple[str, ...], bool], list[Vector]] = {}
    sample_count = -(-_SAMPLES_PER_GROUP // len(plan.curves))
    for vector in build_core_suite(plan):
        if vector.inputs:
            curve_index = min(get_curve_index(vector.inputs), len(plan.curves))
            groups.setdefault((curve_index, tuple(vector.inputs.modes), vector.valid), []).append(vector)
    return [
        group[index * len(group) // sample_count]
        for index in range(sample_count)
        for group in groups.values()
    ]
