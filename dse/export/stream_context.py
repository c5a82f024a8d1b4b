"""What the templates of a bundle show of an AXI4-Stream engine."""

from collections.abc import Mapping
from typing import NamedTuple

from dse.study.hardware import CoreHardware
from dse.verification.simulation.stream import count_timeout_cycles
from generators.plan.engine_plan import TIMED_MESSAGE_BYTES
from generators.stream.packets import MODE_FLAGS, PacketFormat
from models.arithmetic.sha2 import choose_algorithm


class StreamDescription(NamedTuple):
    packet_format: PacketFormat
    #: The name of each curve's SHA-2 algorithm.
    hash_names: list[str]
    timeout_cycles: int
    mode_flags: Mapping[str, int] = MODE_FLAGS
    timed_message_bytes: int = TIMED_MESSAGE_BYTES


def describe_stream(hardware: CoreHardware) -> StreamDescription:
    packet_format = hardware.packet_format
    hash_names = [choose_algorithm(curve.n.bit_length()).name for curve in packet_format.curves]
    return StreamDescription(packet_format, hash_names, count_timeout_cycles(hardware))
