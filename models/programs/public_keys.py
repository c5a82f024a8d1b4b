"""Public keys: input, decompression, validation, output, and reconstruction from implicit certificates."""

from models.frontend.builder import INPUT_PHASE, Not
from models.ir.conditions import ModePinHigh
from models.ir.operands import Flag, OutputSlice, VirtualRegister
from models.programs.config import ScalarMethod
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Jacobian, KnezevicFormulas, compare_coordinates, rescale_point
from models.programs.operations import CA_KEY, COMPRESSED_PIN, KEY_OUT, MSG_HASH, PUB_KEY
from models.programs.scalar_multiplication.accumulator import add_accumulator
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition
from models.programs.scalar_multiplication.fixed_window import FixedWindowMultiplication
from models.programs.scalar_multiplication.regular_loop import emit_main_loop
from models.programs.scalar_multiplication.tables import emit_odd_multiples
from models.programs.scalar_multiplication.wnaf import emit_wnaf_product

#: The window width of reconstruction, unless it can share the recoder of a fixed-window verification.
_DEFAULT_WINDOW = 2


def read_public_key(context: TraceContext, port: str = PUB_KEY) -> tuple[Affine, list[Flag]]:
    """Return the point on the input `port`, and flags that all hold if it is a valid public key."""
    builder, curve, field = context.builder, context.curve, context.field
    x, y = builder.read_input(port)
    if port == PUB_KEY and COMPRESSED_PIN in context.config.modes:
        with builder.emit_if(ModePinHigh(COMPRESSED_PIN), probability=1):
            builder.emit_move(y, _decompress_y(context, x, y))
    key = Affine(field(x), field(y))
    range_checks = [builder.emit_less_than(coordinate, curve.q) for coordinate in (x, y)]
    is_on_curve = (key.y**2 - (key.x**2 + curve.a) * key.x - curve.b).emit_is_zero()
    return key, [*range_checks, is_on_curve]


def read_required_key(context: TraceContext, required: tuple[int, int]) -> tuple[Affine, list[Flag]]:
    """Return the point on `pub_key`, and flags that all hold if it is exactly `required`.

    Equality implies that the point is on the curve, and a compressed key needs no square root.
    """
    builder, field = context.builder, context.field
    x, y = builder.read_input(PUB_KEY)
    if COMPRESSED_PIN in context.config.modes:
        with builder.emit_if(ModePinHigh(COMPRESSED_PIN), probability=1):
            builder.reject_unless(builder.emit_less_than(y, 2))
            is_even = builder.emit_less_than(y, 1)
            builder.reject_unless(Not(is_even) if required[1] % 2 else is_even)
            builder.emit_move(y, required[1])
    key = Affine(field(x), field(y))
    range_checks = [builder.emit_less_than(coordinate, context.curve.q) for coordinate in (x, y)]
    return key, [*range_checks, *compare_coordinates(key, required)]


def return_public_key(context: TraceContext, point: Jacobian) -> None:
    """Write the affine coordinates of the finite `point` to `key_out`, and end the operation with success."""
    builder = context.builder
    builder.set_phase("output")
    z_inverse = context.start_division(1, point.z)()
    zz_inverse = z_inverse**2
    for part, coordinate in enumerate((point.x * zz_inverse, point.y * z_inverse * zz_inverse)):
        builder.emit_move(OutputSlice(KEY_OUT, part), coordinate.emit_integer())
    builder.emit_return(is_valid=True)


def emit_reconstruction(context: TraceContext) -> None:
    """Output `msg_hash`·`pub_key` + `ca_key`. Reject an invalid point, and a sum at infinity."""
    if context.config.compact_reconstruction:
        return_public_key(context, _reconstruct_with_sliding_windows(context))
    else:
        return_public_key(context, _reconstruct_with_fixed_windows(context))


def _reconstruct_with_sliding_windows(context: TraceContext) -> Jacobian:
    """Return the reconstructed key. `ca_key` is read last, so it takes no register during the loop."""
    builder = context.builder

    def read_valid_key(port: str) -> Affine:
        builder.set_phase(INPUT_PHASE)
        key, checks = read_public_key(context, port)
        for check in checks:
            builder.reject_unless(check)
        return key

    point = read_valid_key(PUB_KEY)
    builder.set_phase("table")
    accumulator, z = emit_wnaf_product(context, point, lambda: context.mod_n(*builder.read_input(MSG_HASH)))
    authority = rescale_point(read_valid_key(CA_KEY), z)
    builder.set_phase("last window")
    accumulator.add_checked(lambda: authority)
    total = accumulator.load_finite_point()
    return total._replace(z=total.z * z)


def _reconstruct_with_fixed_windows(context: TraceContext) -> Jacobian:
    builder, config = context.builder, context.config
    authority, authority_checks = read_public_key(context, CA_KEY)
    point, point_checks = read_public_key(context)
    for check in authority_checks + point_checks:
        builder.reject_unless(check)

    builder.set_phase("table")
    width = config.window if config.method == ScalarMethod.WINDOW else _DEFAULT_WINDOW
    table, z = emit_odd_multiples(context, point, 2 ** (width - 1))
    multiplication = FixedWindowMultiplication(
        context, context.create_formulas(z**2), width, "core.window", ScalarDecomposition(context), table
    )
    multiplication.load_scalar(context.mod_n(*builder.read_input(MSG_HASH)))
    multiplication.emit_first_column()
    emit_main_loop({multiplication: multiplication.exception_free_columns})
    builder.set_phase("last window")
    multiplication.start_checked_columns()()
    formulas = KnezevicFormulas(context.field(context.curve.a))
    return add_accumulator(formulas, formulas.lift(authority), multiplication.accumulator, z)


def _decompress_y(
    context: TraceContext, x: VirtualRegister, parity: VirtualRegister
) -> VirtualRegister | int:
    """Return the y for `x` with the given `parity`. If there is none, the result fails the curve check."""
    builder, curve, field = context.builder, context.curve, context.field
    assert curve.p % 4 == 3
    builder.reject_unless(builder.emit_less_than(parity, 2))
    x1 = field(x)
    root = context.emit_power((x1**2 + curve.a) * x1 + curve.b, (curve.p + 1) // 4, phase="square root")
    # root/2 mod p is below p/2 if root is even, and above p/2 if it is odd.
    is_even = builder.emit_less_than((root / 2).emit_integer(), (curve.p + 1) // 2)
    even_root = field.select_element(is_even, root, -root)
    return field.select_element(builder.emit_less_than(parity, 1), even_root, -even_root).emit_integer()
