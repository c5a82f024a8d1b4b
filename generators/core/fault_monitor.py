"""The monitor of `core.verify_after_sign` for what the program cannot check: its own control flow."""

from amaranth import Module, Signal, Value
from amaranth.lib import data

from generators.lib.naming import add_comment, name_value


def add_sequencer_monitor(
    m: Module,
    *,
    word: data.View,
    is_running: Value,
    is_busy: Value,
    start_accepted: Value,
    is_rejecting: Value,
    sampled_pins: Value,
    held_pins: Value,
) -> Signal:
    """Return a register that is high from a parity error or a reject until the program next starts afresh.

    Parity covers the instruction `word`, and `held_pins`, which `start_accepted` loads from `sampled_pins`.
    """
    pin_parity = Signal(name="pin_parity", reset_less=True)
    with m.If(start_accepted):
        m.d.sync += pin_parity.eq(sampled_pins.xor())
    has_parity_error = name_value(
        "parity_error", is_running & word.as_value().xor() | is_busy & (held_pins.xor() ^ pin_parity)
    )
    is_blocked = add_comment(
        Signal(name="blocked"), "A reject sets this too, so that no single bit turns it into an accept."
    )
    # A start during the zeroization after reset does not restart a program that a fault has derailed.
    with m.If(start_accepted & ~is_running):
        m.d.sync += is_blocked.eq(0)
    with m.If(has_parity_error | is_rejecting):
        m.d.sync += is_blocked.eq(1)
    return is_blocked
