"""The cycles that the engine adds to those of its cores."""

from generators.stream.packets import PacketFormat
from generators.units.sha2 import Sha2Config
from models.arithmetic.sha2 import choose_algorithm

#: The edges after the one that raises `verif_ready`, through the one that samples the next `start`.
RESTART_CYCLES = 3
#: The cycles of a packet beside its fields and its payload: its header, its end, and the receiver's refill.
_FRAMING_CYCLES = 4


def count_parser_cycles(
    packet_format: PacketFormat, hash_config: Sha2Config | None, curve_index: int, message_bytes: int
) -> int:
    """Return the cycles for which a verification occupies the parser, if nothing stalls it.

    Its payload is a message of `message_bytes` or, with no `hash_config`, a digest of the curve's SHA-2.
    """
    algorithm = choose_algorithm(packet_format.curves[curve_index].n.bit_length())
    payload_cycles = algorithm.digest_bits // 8
    if hash_config:
        copy_cycles = -(-packet_format.digest_widths[curve_index] // 8)
        payload_cycles = hash_config.count_cycles(algorithm, message_bytes) + copy_cycles
    field_cycles = packet_format.layouts[0].field_count * packet_format.field_word_counts[curve_index]
    return _FRAMING_CYCLES + field_cycles + payload_cycles
