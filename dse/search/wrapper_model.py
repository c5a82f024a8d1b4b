"""The inventory of what surrounds the cores of a design: a register block, or a stream's queues."""

from dse.study.hardware import CoreHardware
from models.programs.operations import MSG_HASH


def count_wrapper_resources(hardware: CoreHardware) -> dict[str, float]:
    """Return the counts for the area model, without the SHA-2 unit. Reading them compiles nothing."""
    if not hardware.bus:
        return {}
    interface = hardware.plan.interface
    output_bits = sum(map(sum, interface.outputs.values()))
    if hardware.has_registers:
        input_bits = sum(map(sum, interface.inputs.values()))
        return {"buffer_bits": input_bits, "output_bits": output_bits, "register_blocks": 1}
    # The operations share a queue's fields, and a fixed key takes none.
    layouts = hardware.packet_format.layouts.values()
    field_bits = max(sum(sum(interface.inputs[port]) for port in layout.field_ports) for layout in layouts)
    return {
        "buffer_bits": hardware.core_count * (field_bits + sum(interface.inputs[MSG_HASH])),
        "output_bits": hardware.core_count * output_bits,
        "queues": hardware.core_count,
        "parsers": 1,
    }
