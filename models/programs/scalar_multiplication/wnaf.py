"""Interleaved sliding signed windows (wMOF, with the density of the wNAF) on one chain of doublings."""

from collections.abc import Callable
from functools import partial

from models.ecc.recoding import SlidingWindowRecoding
from models.frontend.field import FieldElement
from models.frontend.variables import RecoderHandle
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Jacobian
from models.programs.scalar_multiplication.accumulator import PointAccumulator, PointLookup
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition
from models.programs.scalar_multiplication.double_and_add import emit_double_and_add
from models.programs.scalar_multiplication.scalars import VerificationScalars
from models.programs.scalar_multiplication.tables import (
    compute_base_multiples,
    emit_odd_multiples,
    look_up_point,
)


def emit_wnaf_method(context: TraceContext, key: Affine, r: FieldElement, s: FieldElement) -> Jacobian:
    """Return u1·G + u2·`key`, with the odd multiples of G in ROM and those of `key` in registers."""
    builder, config, field = context.builder, context.config, context.field
    decomposition = ScalarDecomposition(context)
    g_recoding = SlidingWindowRecoding(decomposition.bits, config.base_window)
    q_recoding = SlidingWindowRecoding(decomposition.bits, config.window)
    g_recoders = [context.get_recoder(g_recoding, "base", lane) for lane in decomposition.lanes]
    q_recoders = [context.get_recoder(q_recoding, "key", lane) for lane in decomposition.lanes]
    scalars = VerificationScalars(context, r, s)
    q_table, z = emit_odd_multiples(context, key, q_recoding.entry_count)
    g_table = compute_base_multiples(context.curve, g_recoding.entry_count)

    decomposition.load_recoders(q_recoders, scalars.await_u2())
    builder.set_phase("scalars")
    decomposition.load_recoders(g_recoders, scalars.start_u1()())

    # The loop omits the common Z of `q_table`, so each multiple of G is scaled to that Z.
    zz = z**2
    zzz = zz * z

    def look_up_g(lane: int) -> Affine:
        x, y = decomposition.map_point(lane, look_up_point(g_recoders[lane], field, g_table))
        return Affine(x * zz, y * zzz)

    def look_up_q(lane: int) -> Affine:
        return decomposition.map_point(lane, look_up_point(q_recoders[lane], field, q_table))

    accumulator = PointAccumulator(context.create_formulas(zz))
    lookups: dict[RecoderHandle, PointLookup] = {
        recoder: partial(look_up, lane)
        for recoders, look_up in ((g_recoders, look_up_g), (q_recoders, look_up_q))
        for lane, recoder in enumerate(recoders)
    }
    emit_double_and_add(builder, accumulator, lookups)
    point = accumulator.load_finite_point()
    return point._replace(z=point.z * z)


def emit_wnaf_product(
    context: TraceContext, key: Affine, read_scalar: Callable[[], FieldElement]
) -> tuple[PointAccumulator, FieldElement]:
    """Return an accumulator with `read_scalar()`·`key`, and the factor that its Z omits.

    It uses the recoders that `emit_wnaf_method` has for a key, and a table of the same size.
    """
    decomposition = ScalarDecomposition(context)
    recoding = SlidingWindowRecoding(decomposition.bits, context.config.window)
    recoders = [context.get_recoder(recoding, "key", lane) for lane in decomposition.lanes]
    table, z = emit_odd_multiples(context, key, recoding.entry_count)
    decomposition.load_recoders(recoders, read_scalar())

    def look_up_lane(lane: int) -> Affine:
        return decomposition.map_point(lane, look_up_point(recoders[lane], context.field, table))

    accumulator = PointAccumulator(context.create_formulas(z**2))
    lookups = {recoder: partial(look_up_lane, lane) for lane, recoder in enumerate(recoders)}
    emit_double_and_add(context.builder, accumulator, lookups)
    return accumulator, z
