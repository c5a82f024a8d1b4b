"""The scalars u1 and u2 of a verification."""

from models.frontend.field import FieldElement
from models.programs.context import ElementFuture, TraceContext
from models.programs.operations import MSG_HASH


class VerificationScalars:
    """u2 = r/s, started on construction, and u1 = e/s, started on request since the hash e may be late."""

    def __init__(self, context: TraceContext, r: FieldElement, s: FieldElement) -> None:
        self._context, self._s = context, s
        self._await_inverse = context.start_division(1, s) if context.config.multiplies_mod_n else None
        self.await_u2 = self._divide_by_s(r)

    def read_digest(self) -> FieldElement:
        return self._context.mod_n(*self._context.builder.read_input(MSG_HASH))

    def start_u1(self, digest: FieldElement | None = None) -> ElementFuture:
        """Start computing `digest`/s. By default, read the digest from its port."""
        return self._divide_by_s(digest or self.read_digest())

    def _divide_by_s(self, numerator: FieldElement) -> ElementFuture:
        if await_inverse := self._await_inverse:
            return lambda: numerator * await_inverse()
        return self._context.start_division(numerator, self._s)
