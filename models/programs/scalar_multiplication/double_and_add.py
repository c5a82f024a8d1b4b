"""The left-to-right double-and-add loop, for recodings that have zero digits."""

from collections.abc import Mapping

from models.frontend.builder import ProgramBuilder
from models.frontend.variables import RecoderHandle
from models.programs.scalar_multiplication.accumulator import PointAccumulator, PointLookup


def emit_double_and_add(
    builder: ProgramBuilder, accumulator: PointAccumulator, lookups: Mapping[RecoderHandle, PointLookup]
) -> None:
    """For each column, double `accumulator` and add the point of each recoder whose digit is nonzero.

    The recodings of `lookups` have equal lengths. The result may be the point at infinity.
    """
    with builder.emit_loop(next(iter(lookups)).recoding.digit_count):
        builder.set_phase("double")
        for recoder in lookups:
            recoder.advance_digit()
        accumulator.double_point()
        for recoder, look_up in lookups.items():
            recoding = recoder.recoding
            with builder.emit_if(
                recoder.digit_is_nonzero, float(recoding.density), recoding.max_nonzero_digits
            ):
                builder.set_phase("add")
                accumulator.add_checked(look_up)
