"""Register sharing: units that are never active together keep their wide state in the same flip-flops."""

import inspect
from collections.abc import Iterator, Mapping

from amaranth import Elaboratable, Module, Shape, Signal, Value
from amaranth.lib import wiring

#: More registers than any unit allocates. Those that no unit allocates are not built.
_POOL_SIZE = 8


class RegisterSharingUnit(wiring.Component):
    """A unit that gets its wide registers from `allocate_register` and writes them only while it is active.

    A subclass adds its logic in `build`. If the unit has joined a `RegisterPool`, that logic goes into the
    pool's module, since a signal can be driven from only one module, and the unit's own module is empty.
    """

    _free_registers: Iterator[Signal] | None = None
    _name_in_pool = ""

    def build(self, m: Module) -> None:
        """Add the unit's logic to `m`."""
        raise NotImplementedError

    def join_pool(self, pool: RegisterPool, name: str) -> None:
        """Allocate from `pool`, starting at its first register, and prefix the ports with `name`."""
        self._free_registers, self._name_in_pool = iter(pool.registers), name
        for _, _, port in self.signature.flatten(self):
            signal = Value.cast(port)
            signal.name = f"{name}_{signal.name}"

    def allocate_register(self, name: str, shape: Shape | int) -> Value:
        """Return a reset-less register of `shape`. Its contents are undefined between the unit's operations.

        It is the low bits of the pool's next register or, without a pool, a new signal called `name`.
        """
        if self._free_registers is None:
            return Signal(shape, name=name, reset_less=True)
        shape, shared = Shape.cast(shape), next(self._free_registers)
        assert shape.width <= len(shared), f"{name} has {shape.width} bits, the pool only {len(shared)}"
        usage = f"{self._name_in_pool}: {name} in bits [{shape.width - 1}:0]\n"
        shared.attrs["comment"] = shared.attrs.get("comment", "") + usage
        return shared[: shape.width].as_signed() if shape.signed else shared[: shape.width]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self._free_registers is None:
            self.build(m)
        return m


class RegisterPool(Elaboratable):
    """One set of `width`-bit registers, and the logic of all the `units` that share it, by name."""

    def __init__(self, units: Mapping[str, RegisterSharingUnit], width: int) -> None:
        self._units = units
        self.registers = [Signal(width, name=f"shared{i}", reset_less=True) for i in range(_POOL_SIZE)]
        self.__doc__ = (
            "Units that are never active together, and so share the registers `shared<i>`.\n"
            "Each port has its unit's name as a prefix."
        )
        for name, unit in units.items():
            unit.join_pool(self, name)
            self.__doc__ += f"\n\n---- {name} ----\n{inspect.cleandoc(unit.__doc__ or '')}"

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for unit in self._units.values():
            unit.build(m)
        return m
