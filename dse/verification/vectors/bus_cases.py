"""The built-in cases of a register bus: a sample of the core's suite, messages, and aborts."""

import hashlib
import random
from collections.abc import Iterator
from typing import NamedTuple

from dse.verification.vectors.signatures import Vector, build_verify_vector, truncate_digest
from dse.verification.vectors.suite import apply_required_key, sample_core_suite
from generators.bus.register_map import RegisterConfig
from generators.plan.core_plan import CorePlan
from models.arithmetic.sha2 import choose_algorithm
from models.ecc import ecdsa


class BusCase(NamedTuple):
    vector: Vector
    #: The message whose digest `vector` has, if the SHA-2 unit is to compute it.
    message: bytes | None = None
    #: If set, a first attempt is aborted this many cycles after its last operand or message word.
    abort_delay: int | None = None


def build_bus_cases(plan: CorePlan, config: RegisterConfig) -> list[BusCase]:
    """Return the cases for the core of `plan` behind the registers of `config`.

    The first valid case of each operation is aborted once, and so is the first message on each curve.
    """
    cases, aborted_modes = [], set()
    for vector in sample_core_suite(plan):
        assert vector.inputs
        if vector.valid and (modes := tuple(vector.inputs.modes)) not in aborted_modes:
            aborted_modes.add(modes)
            cases.append(BusCase(vector, abort_delay=plan.run_microcode(vector.inputs).cycles // 8))
        else:
            cases.append(BusCase(vector))
    if not config.hash_config:
        return cases
    required_key = plan.program_config.required_key
    message_cases = [
        BusCase(apply_required_key([vector], required_key)[0], message, None if index else 0)
        for curve_index in range(len(plan.curves))
        for index, (vector, message) in enumerate(_generate_signed_messages(plan, curve_index))
    ]
    return [cases[0], *message_cases, *cases[1:]]


def _generate_signed_messages(plan: CorePlan, curve_index: int) -> Iterator[tuple[Vector, bytes]]:
    """Yield a verification and its message for each count of bytes in the last word."""
    curve = plan.curves[curve_index]
    algorithm, rng = choose_algorithm(curve.n.bit_length()), random.Random(0)
    block_bytes = algorithm.block_bytes
    for length in (2 * block_bytes + 1, 0, block_bytes - algorithm.length_bytes - 1, block_bytes - 2):
        message, signature = rng.randbytes(length), None
        digest = truncate_digest(curve, hashlib.new(algorithm.hashlib_name, message).digest())
        while not signature:
            private_key = rng.randrange(1, curve.n)
            signature = ecdsa.sign_digest(curve, private_key, digest, rng.randrange(1, curve.n))
        public_key = curve.multiply(private_key, curve.g)
        assert public_key
        request = ecdsa.VerifyRequest(*public_key, digest, *signature)
        vector = build_verify_vector(curve, f"{curve.name}: a message of {length} bytes", request)
        yield vector._replace(inputs=plan.select_curve(request, curve_index)), message
