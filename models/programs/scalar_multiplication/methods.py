"""The table of methods for u1·G + u2·Q."""

from collections.abc import Callable
from functools import partial

from models.ecc.recoding import JointSparseRecoding, ShamirRecoding
from models.frontend.field import FieldElement
from models.programs.config import ScalarMethod
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Jacobian
from models.programs.scalar_multiplication.comb import emit_comb_method
from models.programs.scalar_multiplication.fixed_window import emit_fixed_window_method
from models.programs.scalar_multiplication.joint import emit_joint_method
from models.programs.scalar_multiplication.wnaf import emit_wnaf_method

#: Each takes the context, the key Q, r and s. It reads the hash as late as it can, and rejects infinity.
METHODS: dict[ScalarMethod, Callable[[TraceContext, Affine, FieldElement, FieldElement], Jacobian]] = {
    ScalarMethod.SHAMIR: partial(emit_joint_method, ShamirRecoding),
    ScalarMethod.JSF: partial(emit_joint_method, JointSparseRecoding),
    ScalarMethod.WNAF: emit_wnaf_method,
    ScalarMethod.WINDOW: emit_fixed_window_method,
    ScalarMethod.COMB: emit_comb_method,
}
