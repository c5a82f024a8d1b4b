"""The signal layouts that the parser, the queues and the responder share."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data

from generators.bus.register_map import WORD_BITS
from generators.lib.logic import build_mux, split_limbs
from generators.stream.packets import MODE_FLAGS, PacketFormat
from models.programs.operations import OPTIONAL_OPERATIONS

HEADER_LAYOUT = data.StructLayout({"tag": 16, "curve": 8, "flags": 8})
#: A finished request. Both verdict bits are low if it was malformed, so no single fault turns a reject
#: into an accept.
RESULT_LAYOUT = data.StructLayout({"valid": 1, "header": HEADER_LAYOUT, "accept": 1, "reject": 1})


def build_address_layout(packet_format: PacketFormat) -> data.StructLayout:
    """Return the address of a word of a packet: its field, and its index from the least significant word."""
    field_count = max(layout.field_count for layout in packet_format.layouts.values())
    return data.StructLayout(
        {"field": range(field_count), "word": range(max(packet_format.field_word_counts))}
    )


def build_write_layout(packet_format: PacketFormat) -> data.StructLayout:
    """Return the strobes and data with which the parser fills a queue."""
    return data.StructLayout(
        {
            # A word in stream byte order. It is the header, or the field word at `address`.
            "word": WORD_BITS,
            "is_header": 1,
            "is_field": 1,
            "address": build_address_layout(packet_format),
            "fields_done": 1,
            # The next byte of the digest, of which the low `dropped_bits` are beyond the leftmost N.
            "digest_byte": 8,
            "is_digest": 1,
            "dropped_bits": range(8),
            "packet_done": 1,
            "is_malformed": 1,
        }
    )


def has_flag(header: data.View, pin: str) -> Value:
    """Return the bit of `header` that requests the mode pin `pin`."""
    return header.flags[MODE_FLAGS[pin].bit_length() - 1]


def has_output(packet_format: PacketFormat, header: data.View) -> Value:
    """Return whether `header` requests an operation that has an output."""
    flags = [has_flag(header, pin) for pin in packet_format.interface.modes if pin in OPTIONAL_OPERATIONS]
    return Cat(flags).any() if flags else Const(0)


def swap_bytes(word: Value) -> Value:
    """Return `word` in the opposite byte order. Fields are big-endian, and the stream is little-endian."""
    return Cat(*reversed(split_limbs(word, 8)))


def select_by_curve(m: Module, name: str, curve_index: Value, values: Sequence[int]) -> Signal | int:
    """Return `values[curve_index]`, which is a constant if all curves have the same value."""
    return values[0] if len(set(values)) == 1 else build_mux(m, name, curve_index, values)


def add_round_robin_pointer(m: Module, name: str, count: int, advance: Value) -> Value:
    """Return a one-hot register of `count` bits, which rotates on each edge with `advance` high."""
    if count == 1:
        return Const(1)
    pointer = Signal(count, init=1, name=name)
    with m.If(advance):
        m.d.sync += pointer.eq(pointer.rotate_left(1))
    return pointer
