"""Scalar recoders: the hardware of `models.ecc.recoding`, which emits digits from the most significant."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_wire, build_mux, split_limbs
from generators.lib.naming import add_comment, describe_variant, name_value
from generators.lib.register_pool import RegisterSharingUnit
from models.ecc.recoding import (
    CombRecoding,
    Digit,
    JointSparseRecoding,
    Recoding,
    RegularRecoding,
    ShamirRecoding,
    SlidingWindowRecoding,
    encode_joint_digit,
)


def build_digit_layout(recoding: Recoding) -> data.StructLayout:
    """Return the layout of a digit of `recoding`: its table index, its sign and whether it is nonzero."""
    return data.StructLayout({"entry": range(recoding.entry_count), "negative": 1, "nonzero": 1})


class Recoder(RegisterSharingUnit):
    """Holds scalars, which are loaded a word at a time, and emits their digits from the most significant.

    Ports:
        data: A word of a scalar.
        load: Bit i of `load<lane>` writes `data` to word i of scalar `lane`.
        prepare: Precompute one digit. Only the joint sparse form needs this.
        step: Advance to the next digit.
        digit: The current digit: its table `entry`, and whether it is `negative` and `nonzero`.

    Latency: 1 cycle from `step` to `digit`.
    """

    def __init__(self, recoding: Recoding, word_width: int, curve_recodings: Sequence[Recoding] = ()) -> None:
        """`curve_recodings` has the recoding of each of several curves. `recoding` is the longest."""
        self._recoding = recoding
        self._curve_recodings = curve_recodings if len(set(curve_recodings)) > 1 else ()
        parameters = ", ".join(f"{name} = {value}" for name, value in asdict(recoding).items())
        self.__doc__ = f"{describe_variant(recoding, Recoder.__doc__ or '')}\nParameters: {parameters}."
        if self._curve_recodings:
            lengths = ", ".join(str(curve_recoding.bits) for curve_recoding in curve_recodings)
            self.__doc__ += f"\n`curve` selects the length of the scalars: {lengths} bits."
        super().__init__(
            {
                "curve": In(range(len(self._curve_recodings) or 1)),
                "data": In(word_width),
                "load": In(data.ArrayLayout(-(-recoding.bits // word_width), recoding.scalar_count)),
                "prepare": In(1),
                "step": In(1),
                "digit": Out(build_digit_layout(recoding)),
            }
        )

    def build(self, m: Module) -> None:
        digit = Signal(self.digit.shape(), name="current_digit", reset_less=True)
        m.d.comb += self.digit.eq(digit)
        scalars = _BUILDERS[type(self._recoding)](m, self, self._recoding, digit)
        scalar_width, word_width = self._recoding.bits, len(self.data)
        for scalar, word_enables in zip(scalars, self.load, strict=True):
            for index, enable in enumerate(word_enables):
                with m.If(enable):
                    # The words of a short curve need not reach the padding of its first digit.
                    for short in self._curve_recodings if index == 0 else ():
                        if isinstance(short, RegularRecoding | CombRecoding):
                            m.d.sync += scalar[short.bits : short.span].eq(0)
                    m.d.sync += scalar[:scalar_width][index * word_width :][:word_width].eq(self.data)
                    if index == 0:
                        m.d.sync += scalar[scalar_width:].eq(0)

    def encode_digit(self, digit: Digit | None) -> int:
        """Return the bits of the `digit` port that represent `digit`. None is the digit zero."""
        fields = {"entry": digit.entry, "negative": digit.negative, "nonzero": 1} if digit else {}
        return int(self.digit.shape().const(fields).as_bits())

    def select_taps[R: Recoding](self, m: Module, recoding: R, get_taps: Callable[[R], Value]) -> Value:
        """Return the scalar bits that `get_taps` picks for `recoding`, at the selected curve's length."""
        if not self._curve_recodings:
            return get_taps(recoding)
        taps = [get_taps(replace(recoding, bits=short.bits)) for short in self._curve_recodings]
        return build_mux(m, "taps", self.curve, taps)

    def add_shift_register(self, m: Module, name: str, width: int, enable: Value, distance: int = 1) -> Value:
        """Return a register that shifts left by `distance` bits in each cycle with `enable` high."""
        bits = self.allocate_register(name, width)
        with m.If(enable):
            m.d.sync += bits.eq(bits.shift_left(distance))
        return bits


def _build_shamir(m: Module, unit: Recoder, recoding: ShamirRecoding, digit: data.View) -> list[Value]:
    """Make each digit from the top bits of u1 and u2."""
    u1, u2 = (unit.add_shift_register(m, name, recoding.bits, unit.step) for name in ("u1", "u2"))
    columns = [unit.encode_digit(encode_joint_digit(bits & 1, bits >> 1)) for bits in range(4)]
    top_bits = unit.select_taps(m, recoding, lambda short: Cat(u1[short.bits - 1], u2[short.bits - 1]))
    column = build_mux(m, "column", top_bits, columns)
    with m.If(unit.step):
        m.d.sync += digit.eq(column)
    return [u1, u2]


def _build_joint_sparse(
    m: Module, unit: Recoder, recoding: JointSparseRecoding, digit: data.View
) -> list[Value]:
    """Compute the digits from the least significant, push them at `prepare`, and pop them at `step`.

    Each bit of a digit has a stack, and the first two stacks reuse the scalars' registers. Two spare bits
    keep the first digit out of the three-bit look-ahead until the last digit is computed. A shorter scalar
    only takes fewer pushes and pops.
    """
    stacks = [
        unit.add_shift_register(m, f"stack{bit}", recoding.digit_count + 2, unit.step)
        for bit in range(len(Value.cast(digit)))
    ]
    carries = Signal(2, reset_less=True)
    lookahead = [add_wire(m, f"lookahead{lane}", stacks[lane][:3] + carries[lane], 3) for lane in range(2)]
    columns = [recoding.recode_column(bits & 7, bits >> 3) for bits in range(64)]
    column = build_mux(
        m, "column", Cat(lookahead), [unit.encode_digit(encode_joint_digit(*pair)) for pair in columns]
    )
    signs = build_mux(
        m, "signs", Cat(lookahead), [(first < 0) + 2 * (second < 0) for first, second in columns]
    )
    with m.If(unit.prepare):
        m.d.sync += [stack.eq(Cat(stack[1:], bit)) for stack, bit in zip(stacks, column, strict=True)]
        m.d.sync += [carries[lane].eq(stacks[lane][0] & carries[lane] | signs[lane]) for lane in range(2)]
    with m.If(unit.step):
        m.d.sync += digit.eq(Cat(stack[-1] for stack in stacks))
    with m.If(unit.load.as_value().any()):
        m.d.sync += carries.eq(0)
    return stacks[:2]


def _build_sliding_window(
    m: Module, unit: Recoder, recoding: SlidingWindowRecoding, digit: data.View
) -> list[Value]:
    """Look up a window's digit when the window opens, and raise `nonzero` at the digit's bit position."""
    width = recoding.width
    scalar = unit.add_shift_register(m, "scalar", recoding.digit_count, unit.step)
    padded = Cat(Const(0, width), scalar)
    window = add_wire(
        m, "window", unit.select_taps(m, recoding, lambda short: padded[short.bits :][: width + 1])
    )
    # The complement of a window gives the negated digit, so only positive windows are tabulated.
    magnitude = name_value("magnitude", window[:-2] ^ window[-1].replicate(width - 1))
    table = [recoding.recode_window(2 ** (width - 1) + bits) for bits in range(2 ** (width - 1))]
    entry = build_mux(m, "entry", magnitude, [window_digit.entry for window_digit, _ in table])
    delay = build_mux(m, "delay", magnitude, [1 << step_count for _, step_count in table])
    remaining_bits = Signal(range(width), reset_less=True)
    pending_nonzero = Signal(width - 1, reset_less=True)
    add_comment(remaining_bits, "The steps until the next window can open.")
    add_comment(pending_nonzero, "One-hot: the steps until the open window's digit is due.")
    with m.If(unit.step):
        window_opens = name_value("window_opens", (remaining_bits == 0) & (window[-1] ^ window[-2]))
        m.d.sync += Cat(digit.nonzero, pending_nonzero).eq(
            name_value("next_pending", Mux(window_opens, delay, pending_nonzero))
        )
        with m.If(window_opens):
            m.d.sync += [digit.entry.eq(entry), digit.negative.eq(window[-1]), remaining_bits.eq(width - 1)]
        with m.Elif(remaining_bits != 0):
            m.d.sync += remaining_bits.eq(remaining_bits - 1)
    with m.If(unit.load.as_value().any()):
        m.d.sync += [remaining_bits.eq(0), pending_nonzero.eq(0)]
    return [scalar]


def _build_fixed_window(m: Module, unit: Recoder, recoding: RegularRecoding, digit: data.View) -> list[Value]:
    """Make each digit, which is odd and so never zero, from the top `recoding.width` bits."""
    width = recoding.width
    scalar = unit.add_shift_register(m, "scalar", recoding.span, unit.step, distance=width)
    window = unit.select_taps(m, recoding, lambda short: scalar[short.span - width : short.span])
    negative = ~window[-1]
    with m.If(unit.step):
        m.d.sync += digit.eq(Cat(window[:-1] ^ negative.replicate(width - 1), negative, 1))
    return [scalar]


def _build_comb(m: Module, unit: Recoder, recoding: CombRecoding, digit: data.View) -> list[Value]:
    """Emit one digit for each comb in round-robin order, and shift the scalar left after the last comb."""
    comb_index = Signal(range(recoding.combs), reset_less=True)
    is_last_comb = name_value("is_last_comb", comb_index == recoding.combs - 1)
    scalar = unit.add_shift_register(m, "scalar", recoding.span, unit.step & is_last_comb)
    top_column = unit.select_taps(
        m, recoding, lambda short: Cat(scalar[short.spacing - 1 : short.span : short.spacing])
    )
    teeth = build_mux(m, "teeth", comb_index, split_limbs(top_column, recoding.teeth))
    with m.If(unit.step):
        m.d.sync += [
            digit.eq(Cat(teeth[:-1] ^ teeth[1:], ~teeth[-1], 1)),
            comb_index.eq(Mux(is_last_comb, 0, comb_index + 1)),
        ]
    with m.If(unit.load.as_value().any()):
        m.d.sync += comb_index.eq(0)
    return [scalar]


#: Each builder adds the logic that drives the `digit` register, and returns the scalars' registers.
_BUILDERS: dict[type[Recoding], Callable[..., list[Value]]] = {
    ShamirRecoding: _build_shamir,
    JointSparseRecoding: _build_joint_sparse,
    SlidingWindowRecoding: _build_sliding_window,
    RegularRecoding: _build_fixed_window,
    CombRecoding: _build_comb,
}
