"""The top level of a core: a sequencer, recoders and a datapath behind the main paper's ports."""

import inspect
from collections.abc import Mapping

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.core.control_store import ControlStore
from generators.core.datapath import Datapath, DatapathInterface, TracedSignal
from generators.core.generator_ports import add_nonce_generator
from generators.core.input_masks import mask_inputs
from generators.core.output_registers import add_output_registers
from generators.core.sequencer import Sequencer
from generators.units.key_cache import KeyCache
from generators.units.sha2 import Sha2Config
from models.ir.interface import CURVE_SELECT, CURVE_SELECT_BITS, CoreInterface, PortWidths
from models.ir.operands import Destination, InputSlice, OutputSlice, RecoderScalar

#: The instruction register, which is the output register of the microcode ROM.
INSTRUCTION_REGISTER = TracedSignal(("sequencer", "microcode"))


def get_member_name(port: str) -> str:
    """Return the attribute name of `port`. Amaranth reserves `signature`; Verilog omits the underscore."""
    return f"{port}_" if port == "signature" else port


def build_core_signature(interface: CoreInterface) -> wiring.Signature:
    """Return the ports of an `EcdsaCore` with `interface`."""
    members = {"start": In(1), **dict.fromkeys(interface.modes, In(1))}
    if interface.curve_count > 1:
        members[CURVE_SELECT] = In(CURVE_SELECT_BITS)
    for name, widths in interface.inputs.items():
        members |= {name: In(sum(widths)), f"{name}_valid": In(1), f"{name}_accept": Out(1)}
    members |= {"msg_hash_wait": Out(1), "verif_ready": Out(1), "verif_result": Out(1)}
    members |= {get_member_name(name): Out(sum(widths)) for name, widths in interface.outputs.items()}
    return wiring.Signature(members)


class EcdsaCore(wiring.Component):
    """An ECDSA core: a microcode sequencer, scalar recoders and a datapath. It runs one operation at a time.

    Ports:
        start, <mode>: Start an operation. The mode pins are sampled with `start`.
        <input>, <input>_valid, <input>_accept: Each input of the operation is transferred once, on an edge
            with `_valid` and `_accept` high.
        msg_hash_wait: High while the core is stalled only on the hash.
        verif_ready, verif_result: The verdict, held until the next operation starts.
        <output>: Zero unless the last operation succeeded and produced it.

    A command from the sequencer selects operands by SOURCE_* numbers. Its TARGET_* number passes through the
    unit as a tag, and selects where the result is written. A flag holds the sign of a comparison.
    """

    def __init__(
        self, store: ControlStore, datapath: Datapath, hash_config: Sha2Config | None = None
    ) -> None:
        self._store, self._datapath, self._hash_config = store, datapath, hash_config
        self.interface = store.encoding.microcode.program.interface
        self.__doc__ = (
            f"{inspect.cleandoc(EcdsaCore.__doc__ or '')}\n\n"
            f"Latency: at most {store.encoding.microcode.cycles_worst} cycles from `start` to `verif_ready`, "
            "if no input is late."
        )
        if self.interface.curve_count > 1:
            self.__doc__ += (
                f"\n\n`curve_select` is sampled with `start`. It selects from {self.interface.curve_count} "
                "curves. Any other index is a reject."
            )
        super().__init__(build_core_signature(self.interface))

    def elaborate(self, platform: object) -> Module:
        m, encoding, word_width = Module(), self._store.encoding, self._datapath.word_width
        input_ports, program = self.interface.inputs, encoding.microcode.program

        m.submodules.sequencer = sequencer = Sequencer(self._store)
        m.d.comb += [
            sequencer.start.eq(self.start),
            sequencer.modes.eq(Cat(getattr(self, name) for name in self.interface.modes)),
            sequencer.input_valid.eq(Cat(getattr(self, f"{name}_valid") for name in input_ports)),
            Cat(getattr(self, f"{name}_accept") for name in input_ports).eq(sequencer.input_accept),
            self.msg_hash_wait.eq(sequencer.hash_wait),
            self.verif_ready.eq(sequencer.ready),
        ]

        sink_data = Signal(word_width)
        write_enables: dict[Destination, Value] = {}
        recoders = [
            self._datapath.create_recoder(
                recoding, [each[index] for each in program.recodings_by_curve.values()]
            )
            for index, recoding in enumerate(program.recodings)
        ]
        for index, recoder in enumerate(recoders):
            m.submodules[f"recoder{index}"] = recoder
            write_enables |= {RecoderScalar(index, lane): load for lane, load in enumerate(recoder.load)}
            m.d.comb += [
                recoder.curve.eq(sequencer.curve),
                recoder.data.eq(sink_data),
                recoder.prepare.eq(sequencer.recoder_prepare[index]),
                recoder.step.eq(sequencer.recoder_step[index]),
                sequencer.get_digit(index).eq(recoder.digit),
            ]

        outputs = {OutputSlice(*key): port for key, port in self._slice_ports(self.interface.outputs).items()}
        output_registers = add_output_registers(m, self._store, sequencer, outputs, sink_data)
        write_enables |= output_registers.write_enables
        m.d.comb += self.verif_result.eq(output_registers.is_released)

        key_cache = None
        if program.key_slot_count:
            depth = program.words_per_key_slot * self._datapath.word_count
            m.submodules.key_store = key_cache = KeyCache(
                word_width,
                depth,
                program.key_slot_count,
                self.interface.curve_count,
                self._datapath.config.storage == "sram",
            )
            m.d.comb += [
                key_cache.curve.eq(sequencer.curve),
                key_cache.action.eq(sequencer.key_cache_action),
                key_cache.write_data.eq(sink_data),
                sequencer.key_slot_valid.eq(key_cache.slot_valid),
            ]

        inputs = {
            InputSlice(name, part): value for (name, part), value in self._slice_ports(input_ports).items()
        }
        if self.interface.curve_count > 1:
            m.d.comb += sequencer.curve_select.eq(getattr(self, CURVE_SELECT))
            inputs = mask_inputs(m, program, sequencer, inputs, self._datapath.curve_read_widths)
        inputs |= output_registers.readbacks
        if self._hash_config:
            generator = add_nonce_generator(m, encoding, sequencer, sink_data, self._hash_config)
            inputs |= generator.sources
            write_enables |= generator.write_enables
        self._datapath.build(
            m, DatapathInterface(encoding, sequencer, recoders, inputs, sink_data, write_enables, key_cache)
        )
        return m

    def _slice_ports(self, ports: PortWidths) -> Mapping[tuple[str, int], Value]:
        """Return the bits of each number on `ports`, by port name and index from the most significant."""
        return {
            (name, part): getattr(self, get_member_name(name))[sum(widths[part + 1 :]) :][:width]
            for name, widths in ports.items()
            for part, width in enumerate(widths)
        }
