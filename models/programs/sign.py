"""Signing and public-key derivation. Taint analysis checks that their control flow depends on no secret."""

from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from models.ecc.ecdsa import NonceSource
from models.ecc.nonce_generator import GeneratorCommand
from models.frontend.builder import UNLIKELY, Not, ProgramBuilder
from models.frontend.field import FieldElement
from models.ir.operands import Flag, OutputSlice, UnitRegister, VirtualRegister
from models.ir.ops import Sum
from models.programs.context import TraceContext
from models.programs.formulas import Jacobian
from models.programs.masks import NONCE_PHASE, GeneratorHandle
from models.programs.operations import MSG_HASH, NONCE, PRIV_KEY, SIGNATURE
from models.programs.public_keys import return_public_key
from models.programs.scalar_multiplication.secret_scalar import multiply_base_point
from models.programs.secret_inputs import SecretInputs, reject_zero, require_scalar

#: A bound on retries is exceeded with probability below 2^−max(N/2, this).
_MIN_BOUND_SECURITY_BITS = 40
_CHECK_PHASE = "check"

type _Integer = VirtualRegister | int


class _SignatureTerms(NamedTuple):
    """r, and two factors that have a nonzero mask b, or b = 1 without blinding."""

    r: _Integer
    #: b·(e + r·d).
    numerator: FieldElement
    #: 1/(b·k) for a signature, and b·k for its check.
    nonce_factor: FieldElement


def emit_signing(context: TraceContext) -> None:
    """Output r = x(k·G) mod n and s = (e + r·d)/k, with the defences that `context.config` enables."""
    builder, signer = context.builder, _Signer(context)
    r, numerator, nonce_inverse = signer.find_terms(is_check=False)
    s = (numerator * nonce_inverse).emit_integer()
    reject_zero(builder, s)
    for part, value in enumerate((r, s)):
        builder.emit_move(OutputSlice(SIGNATURE, part), value)
    if context.config.verify_after_sign:
        signer.verify_output()
    builder.emit_return(is_valid=True)


def emit_derivation(context: TraceContext) -> None:
    """Output the public key d·G of the private key d."""
    is_blinded = context.config.blinding
    inputs = SecretInputs(context, [PRIV_KEY] if is_blinded else [], has_checksum=False)
    inputs.read_port(PRIV_KEY, is_scalar=True)
    masks = GeneratorHandle(context, GeneratorCommand.KEY_MASK).draw_point_masks() if is_blinded else None
    return_public_key(context, multiply_base_point(context, inputs.load_scalar(PRIV_KEY), masks))


def bound_attempts(order: int, rejected_fraction: Fraction) -> int:
    """Return how many attempts suffice in practice, if `rejected_fraction` of them are rejected at random."""
    limit = Fraction(1, 2 ** max(order.bit_length() // 2, _MIN_BOUND_SECURITY_BITS))
    return next(attempts for attempts in count(1) if rejected_fraction**attempts < limit)


class _Signer:
    """Emits the steps of one signing. Construction accepts the inputs, and starts deriving k."""

    def __init__(self, context: TraceContext) -> None:
        config, n = context.config, context.curve.n
        self._context, self._is_derived = context, config.nonce != NonceSource.EXTERNAL
        self._generator = GeneratorHandle(context, GeneratorCommand.SIGNING_MASK)
        #: RFC 6979 takes the next k if r or s is zero. Only on a toy curve can that be made to happen.
        self._max_attempts = bound_attempts(n, Fraction(2, n)) if self._is_derived else 1
        is_hashed = {
            NONCE: config.blinding or config.nonce == NonceSource.HEDGED,
            PRIV_KEY: self._is_derived,
            MSG_HASH: self._is_derived,
        }
        self._inputs = SecretInputs(context, list(filter(is_hashed.get, is_hashed)), config.verify_after_sign)
        self._inputs.read_port(NONCE, is_scalar=not self._is_derived)
        self._inputs.read_port(PRIV_KEY, is_scalar=True)
        if self._is_derived:
            self._inputs.read_port(MSG_HASH, is_scalar=False)
            self._generator.start_derivation()

    def find_terms(self, *, is_check: bool) -> _SignatureTerms:
        """Return the terms for the first k that gives a signature, and start the check's derivation of k."""
        context, builder = self._context, self._context.builder
        derives_again = self._is_derived and context.config.verify_after_sign and not is_check
        if self._max_attempts == 1:
            # K and V are not needed after the masks, so the next derivation can overlap the arithmetic.
            return self._compute_terms(is_check=is_check, starts_derivation=derives_again)
        is_unusable = builder.declassify_flag(builder.program.create_flag())
        with builder.emit_repeat(is_unusable, self._max_attempts):
            terms = self._compute_terms(is_check=is_check, starts_derivation=False)
            builder.emit_less_than((terms.numerator * context.mod_n(terms.r)).emit_integer(), 1, is_unusable)
            self._retry_if(is_unusable)
        if derives_again:
            self._generator.start_derivation()
        return terms

    def verify_output(self) -> None:
        """Reject unless the signature in the output register is the one that a second k and new masks give.

        r = x(k·G) mod n and s·k = e + r·d together are the verification equation under the key d·G.
        """
        context, builder = self._context, self._context.builder
        expected_r, numerator, masked_nonce = self.find_terms(is_check=True)
        builder.set_phase(_CHECK_PHASE)
        self._inputs.require_unchanged()
        r, s = (
            builder.emit_copy(UnitRegister(SIGNATURE, part, context.scalar_bits, is_output=True))
            for part in range(2)
        )
        require_scalar(context, s)
        _require_equal(builder, r, expected_r)
        _require_equal(builder, (context.mod_n(s) * masked_nonce).emit_integer(), numerator.emit_integer())

    def _compute_terms(self, *, is_check: bool, starts_derivation: bool) -> _SignatureTerms:
        """Return the terms for the next k in [1, n − 1]. The digest is needed only at the end."""
        context, builder, mod_n = self._context, self._context.builder, self._context.mod_n
        is_blinded = context.config.blinding
        k = self._await_candidate() if self._is_derived else self._inputs.load_scalar(NONCE)
        mask = self._generator.draw_nonzero_mask(mod_n) if is_blinded else mod_n(1)
        point_masks = self._generator.draw_point_masks() if is_blinded else None
        if starts_derivation:
            self._generator.start_derivation()
        masked_nonce = k * mask
        # Fermat's inversion overlaps nothing, and needs registers that the masks still occupy.
        inverts_early = not is_check and (context.config.has_divider or not is_blinded)
        await_inverse = context.start_division(1, masked_nonce) if inverts_early else None
        point = multiply_base_point(context, k, point_masks)

        builder.set_phase("scalars")
        if is_check:
            _require_on_curve(context, point)
        r = mod_n(context.start_division(point.x, point.z**2)().emit_integer()).emit_integer()
        if self._max_attempts == 1:
            reject_zero(builder, r)
        nonce_factor = (
            masked_nonce if is_check else (await_inverse or context.start_division(1, masked_nonce))()
        )
        key_product = mod_n(r) * (self._inputs.load_scalar(PRIV_KEY) * mask)
        digest = self._inputs.load_scalar(MSG_HASH)
        if not (self._is_derived or is_check):
            builder.set_phase("after the hash")
        return _SignatureTerms(r, digest * mask + key_product, nonce_factor)

    def _await_candidate(self) -> FieldElement:
        """Return the generator's first output from now on that is in [1, n − 1]."""
        context, builder, n = self._context, self._context.builder, self._context.curve.n
        integers = replace(context.mod_n, radix=1)
        is_rejected = builder.declassify_flag(builder.program.create_flag())
        with builder.emit_repeat(is_rejected, bound_attempts(n, 1 - Fraction(n - 1, 2**context.scalar_bits))):
            candidate = self._generator.await_output(NONCE_PHASE)
            is_below_order = builder.emit_less_than(candidate, n)
            k = integers.select_element(is_below_order, integers(candidate), integers(0)).emit_operand()
            builder.emit_less_than(k, 1, is_rejected)
            self._retry_if(is_rejected)
        return context.mod_n(k)

    def _retry_if(self, is_rejected: Flag) -> None:
        with self._context.builder.emit_if(is_rejected, probability=UNLIKELY):
            self._generator.start_command(GeneratorCommand.RETRY, NONCE_PHASE)


def _require_on_curve(context: TraceContext, point: Jacobian) -> None:
    """Reject unless `point` is on the curve. A permanent fault in a table could affect both passes alike."""
    (x, y, z), curve, builder = point, context.curve, context.builder
    zz = z**2
    zzzz = zz**2
    residual = y**2 - (x**2 + zzzz * context.field(curve.a)) * x - zzzz * zz * context.field(curve.b)
    builder.reject_unless(builder.declassify_flag(residual.emit_is_zero()))


def _require_equal(builder: ProgramBuilder, first: _Integer, second: _Integer) -> None:
    for operands in ((first, second), (second, first)):
        is_less = builder.declassify_flag(builder.program.create_flag())
        builder.emit_op(Sum(is_less, operands, coefficients=(1, -1)))
        builder.reject_unless(Not(is_less))
