"""The vectors of the exported testbench, as text for `$readmemh`."""

from collections.abc import Sequence

from dse.study.hardware import CoreHardware
from dse.verification.simulation.bus import generate_bus_script
from dse.verification.simulation.run import encode_request
from dse.verification.simulation.stream import encode_beat
from dse.verification.vectors.bus_cases import BusCase, build_bus_cases
from dse.verification.vectors.packet_suite import build_packet_suite, convert_vectors
from dse.verification.vectors.signatures import Vector
from dse.verification.vectors.suite import sample_core_suite
from generators.stream.packets import split_beats
from models.ir.interpreter import KeyCacheState
from models.programs.operations import get_output_port


def format_testbench_vectors(hardware: CoreHardware, vectors: Sequence[Vector] = ()) -> str:
    """Return the hex file for `vectors`, by default a sample of the built-in suite of `hardware`.

    Each vector is a comment with its name, followed by one value per line.
    """
    if hardware.has_stream:
        return _format_packets(hardware, vectors)
    plan, key_cache, lines = hardware.plan, KeyCacheState(), []
    interface = plan.interface
    cases = [*map(BusCase, vectors)] or (
        build_bus_cases(plan, hardware.register_config)
        if hardware.bus
        else map(BusCase, sample_core_suite(plan))
    )
    for case in cases:
        vector = case.vector
        assert vector.inputs
        if hardware.bus:
            values = [
                action << 56 | expects_error << 48 | offset << 32 | data
                for action, offset, data, expects_error in generate_bus_script(hardware.register_config, case)
            ]
        else:
            header, *values = encode_request(interface, vector.inputs)
            values.insert(
                0, plan.run_microcode(vector.inputs, key_cache).cycles << 32 | vector.valid << 16 | header
            )
            output_port = get_output_port(vector.inputs) if vector.valid else None
            values += [
                interface.pack_port(name, vector.output) if name == output_port else 0
                for name in interface.outputs
            ]
        lines += [
            f"// {vector.name.encode('ascii', 'replace').decode()}",
            *(f"{value:x}" for value in values),
        ]
    return "\n".join(lines) + "\n"


def _format_packets(hardware: CoreHardware, vectors: Sequence[Vector]) -> str:
    """Return the hex file of a stream: for each case its name, its request's words and its response's."""
    packet_format, lines = hardware.packet_format, []
    cases = (
        convert_vectors(packet_format, vectors)[0]
        if vectors
        else build_packet_suite(hardware.plan, packet_format)
    )
    for name, beats, response in cases:
        values = [*map(encode_beat, beats), *(1 << 48 | encode_beat(beat) for beat in split_beats(response))]
        lines += [f"// {name.encode('ascii', 'replace').decode()}", *(f"{value:x}" for value in values)]
    return "\n".join(lines) + "\n"
