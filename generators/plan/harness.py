"""Harnesses that measure a multiplier or an inverter on its own, with registered operands and result."""

from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_control_register, add_data_register, build_mux, split_limbs
from generators.units.inverters import Inverter
from generators.units.mac import MacMode, MacUnit
from generators.units.multipliers import Multiplier
from models.arithmetic.word_serial import LimbFormat, schedule_product


class UnitHarness(wiring.Component):
    """The ports that all harnesses have.

    Ports:
        start, a, b: The operands, sampled on an edge with `start` high.
        done, result: `done` is high for one cycle with each result.

    Latency: `UnitPlan.latency` edges after the one that samples `start`. For an inverter that is a maximum.
    """

    def __init__(self, operand_width: int, result_width: int) -> None:
        super().__init__(
            {
                "start": In(1),
                "a": In(operand_width),
                "b": In(operand_width),
                "done": Out(1),
                "result": Out(result_width),
            }
        )


class MultiplierHarness(UnitHarness):
    """A full-width `multiplier`, which has its own operand registers, and a result register."""

    def __init__(self, multiplier: Multiplier) -> None:
        self._multiplier = multiplier
        super().__init__(multiplier.width, (multiplier.bound - 1).bit_length())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.multiplier = unit = self._multiplier.create_component()
        m.d.comb += [
            unit.start.eq(self.start),
            unit.a.eq(self.a),
            unit.b.eq(self.b),
            self.done.eq(add_control_register(m, "result_valid", unit.done)),
            self.result.eq(add_data_register(m, "product", unit.result)),
        ]
        return m


class WordSerialHarness(UnitHarness):
    """A `MacUnit` for products mod `modulus`, which are below `result_bound`, with registers for its RAM."""

    def __init__(self, limb_format: LimbFormat, modulus: int, result_bound: int) -> None:
        self._limb_format, self._modulus = limb_format, modulus
        super().__init__(modulus.bit_length(), (result_bound - 1).bit_length())

    def elaborate(self, platform: object) -> Module:
        m, limb_format = Module(), self._limb_format
        mode = MacMode(schedule_product(limb_format, self._modulus))
        m.submodules.multiplier = mac = MacUnit(limb_format, [mode], tag_shape=0)
        for name, index, port in (("a", mac.x_index, mac.x), ("b", mac.y_index, mac.y)):
            operand = add_data_register(m, f"{name}_operand", getattr(self, name), self.start)
            words = [*split_limbs(operand, limb_format.width), 0][: limb_format.count]
            m.d.comb += port.eq(
                add_data_register(m, f"{name}_word", build_mux(m, f"{name}_next", index, words))
            )
        result_words = [
            add_data_register(
                m,
                f"result{index}",
                mac.result,
                mac.write & (mac.result_index == index),
            )
            for index in range(limb_format.count)
        ]
        m.d.comb += [
            mac.start.eq(self.start),
            self.result.eq(Cat(result_words)),
            self.done.eq(
                add_control_register(
                    m, "result_valid", mac.write & (mac.result_index == limb_format.count - 1)
                )
            ),
        ]
        return m


class InverterHarness(UnitHarness):
    """An `inverter` that computes a/b. Its own registers hold the operands and the result."""

    def __init__(self, inverter: Inverter) -> None:
        self._inverter = inverter
        super().__init__(inverter.width, inverter.width)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.inverter = unit = self._inverter.create_component()
        m.d.comb += [
            unit.load.eq(self.start),
            unit.start.eq(self.start),
            unit.a.eq(self.a),
            unit.b.eq(self.b),
            self.done.eq(add_control_register(m, "was_busy", unit.busy) & ~unit.busy),
            self.result.eq(unit.result),
        ]
        return m
