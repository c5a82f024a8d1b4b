"""The whole program of a core: a dispatch on the mode pins, and the code of each operation."""

from models.ecc.curves import Curve
from models.ir.program import Program
from models.programs.config import ProgramConfig
from models.programs.context import TraceContext
from models.programs.operations import DERIVE, OPTIONAL_OPERATIONS, PORT_SYMBOLS, RECONSTRUCT, SIGN
from models.programs.public_keys import emit_reconstruction
from models.programs.sign import emit_derivation, emit_signing
from models.programs.verify import emit_verification

_EMITTERS = {SIGN: emit_signing, DERIVE: emit_derivation, RECONSTRUCT: emit_reconstruction}


def trace_core_program(curve: Curve, config: ProgramConfig) -> Program:
    """Return the IR of verification on `curve`, and of each operation that `config.modes` enables."""
    context = TraceContext(curve, config)
    for pin, operation in OPTIONAL_OPERATIONS.items():
        if pin in config.modes:
            with context.builder.emit_operation(operation):
                _EMITTERS[operation](context)
    emit_verification(context)
    context.builder.program.symbols = {curve.p: "p", curve.n: "n", **PORT_SYMBOLS}
    return context.builder.program
