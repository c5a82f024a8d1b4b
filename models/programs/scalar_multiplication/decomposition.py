"""GLV and GLS scalar decomposition: k·P = k0·P + k1·φ(P), for an endomorphism φ and half-length k0, k1."""

from collections.abc import Sequence

from models.frontend.field import FieldElement
from models.frontend.variables import RecoderHandle
from models.ir.operands import VirtualRegister
from models.programs.context import TraceContext
from models.programs.formulas import Affine


class ScalarDecomposition:
    """Splits a scalar into lanes: two if `use_endomorphism` and the configuration enable φ, else one."""

    def __init__(self, context: TraceContext, use_endomorphism: bool = True) -> None:
        self._context = context
        self._phi = phi = context.endomorphism if use_endomorphism else None
        #: The weight of each lane: k = Σ k_i·λ^i mod n.
        self.eigenvalue_powers = (1, phi.eigenvalue) if phi else (1,)
        self.lanes = range(len(self.eigenvalue_powers))
        #: The bit length of each k_i.
        self.bits = phi.subscalar_bits if phi else context.scalar_bits
        #: If all |k_i| are below this, Σ k_i·λ^i is 0 mod n only if all k_i are 0.
        self.shortest_vector_norm = phi.min_infinity_norm if phi else context.curve.n

    def map_point(self, lane: int, point: Affine) -> Affine:
        """Return φ^`lane`(`point`)."""
        if not lane:
            return point
        assert self._phi
        return Affine(point.x.conjugate() * self._phi.x_factor, point.y.conjugate() * self._phi.y_factor)

    def split_scalar(self, scalar: FieldElement) -> list[VirtualRegister | int]:
        """Return integers k_i in [0, 2^`bits`) with Σ k_i·λ^i = `scalar` mod n.

        This is Babai's rounding without an integer divider. ⌊k·w/n⌋ is (k·w − (k·w mod n))/n. That division
        is exact and its result is below p, so it can be computed mod p.
        """
        phi, mod_p, mod_n = self._phi, self._context.mod_p, self._context.mod_n
        if not phi:
            return [scalar.emit_integer()]
        n_inverse = mod_p(pow(mod_n.modulus, -1, mod_p.modulus))
        k = scalar - (phi.subscalar_offsets[0] + phi.subscalar_offsets[1] * phi.eigenvalue)
        k_mod_p, k1 = mod_p.reduce_integer(k.emit_integer()), mod_n(phi.subscalar_offsets[1])
        for w, (_, basis_entry) in zip(phi.basis_coefficients, phi.positive_basis, strict=True):
            assert w <= mod_p.modulus
            kw = k_mod_p * mod_p(w)
            remainder = mod_p.reduce_integer(k.emit_constant_product(w).emit_integer())
            quotient = (kw - remainder) * n_inverse
            k1 += mod_n(quotient.emit_integer()).emit_constant_product(-basis_entry)
        k0 = scalar + k1.emit_constant_product(-phi.eigenvalue)
        return [k0.emit_integer(), k1.emit_integer()]

    def load_recoders(self, recoders: Sequence[RecoderHandle], scalar: FieldElement) -> None:
        """Split `scalar`, and load each lane into the corresponding one of `recoders`."""
        for recoder, lane_scalar in zip(recoders, self.split_scalar(scalar), strict=True):
            recoder.load_scalar(lane_scalar)
