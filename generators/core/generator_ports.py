"""The connection of the nonce generator to a core's sequencer and datapath."""

from typing import NamedTuple

from amaranth import Module, Signal, Value

from generators.core.encoding import MicrocodeEncoding
from generators.core.sequencer import Sequencer
from generators.lib.logic import reduce_tree
from generators.units.nonce_generator import NonceGenerator
from generators.units.sha2 import Sha2Config
from models.ir.operands import Destination, InputSlice, UnitRegister
from models.ir.ops import select_generator_output


class GeneratorPorts(NamedTuple):
    """What a datapath reads from the generator, and its write enables, with one bit for each word."""

    sources: dict[InputSlice, Value]
    write_enables: dict[Destination, Value]


def add_nonce_generator(
    m: Module, encoding: MicrocodeEncoding, sequencer: Sequencer, write_data: Value, hash_config: Sha2Config
) -> GeneratorPorts:
    """Add a generator with the scripts and input registers that `encoding` uses, and return its ports.

    With several curves, each width of an input is a separate operand for the same register.
    """
    scripts = encoding.microcode.list_generator_scripts()
    registers = [sink for sink in encoding.sinks if isinstance(sink, UnitRegister)]
    widths = {register.name: register.width for register in sorted(registers, key=lambda each: each.width)}
    m.submodules.nonce_generator = generator = NonceGenerator(scripts, widths, len(write_data), hash_config)
    enables = {
        register: Signal.like(generator.load[register.name], name=f"load_{register.identifier}")
        for register in registers
    }
    m.d.comb += [
        generator.command.eq(sequencer.generator_command),
        generator.write_data.eq(write_data),
        sequencer.generator_idle.eq(generator.idle),
    ]
    for name in widths:
        named_enables = [enable for register, enable in enables.items() if register.name == name]
        m.d.comb += generator.load[name].eq(reduce_tree(Value.__or__, named_enables))
    sources: dict[InputSlice, Value] = {
        register: generator.stored[register.name][: register.width] for register in registers
    }
    for order_bits in filter(None, (script.order_bits for script in scripts)):
        sources[select_generator_output(order_bits)] = generator.get_output(order_bits)
    return GeneratorPorts(sources, dict(enables.items()))
