"""The conformance suite of point formulas: complete verifications, interpreted on integers."""

from collections.abc import Iterator
from itertools import product

from dse.verification.vectors.signatures import build_verify_suite
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible
from models.ir.interpreter import interpret_program
from models.programs.config import ProgramConfig, ScalarMethod, TableCoordinates
from models.programs.core import trace_core_program
from models.programs.formulas import Formulas

#: On a standard curve, only the last built-in vectors are run. They are signed by OpenSSL.
_STANDARD_CURVE_VECTOR_COUNT = 4


def run_formula_suite(formulas: type[Formulas]) -> Iterator[str | None]:
    """Yield None or a failure message for each verification with `formulas`.

    The toy curves reach every exceptional addition. Toy and standard curves both cover a = −3, 0 and other.
    """
    toy_curves = [find_toy_curve(7, p_above_n=True, a=a) for a in (-3, 0, 2)]
    cases = [(curve, build_verify_suite(curve)) for curve in toy_curves]
    for curve in map(get_curve, ("P-256", "secp256k1", "brainpoolP256r1")):
        cases.append((curve, build_verify_suite(curve)[-_STANDARD_CURVE_VECTOR_COUNT:]))
    # On a co-Z table, a is not a constant, so the formulas take their general path.
    for (curve, vectors), table in product(cases, TableCoordinates):
        try:
            program = trace_core_program(curve, ProgramConfig(ScalarMethod.WNAF, 3, 3, formulas, table))
        except Impossible:
            continue
        for name, request, valid, _ in vectors:
            if request:
                is_correct = interpret_program(program, request).verdict == valid
                yield None if is_correct else f"{curve.name}, {name}: the verdict is wrong for {request}"
