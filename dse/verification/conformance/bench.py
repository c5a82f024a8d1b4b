"""Simulation with Amaranth's simulator, which needs no compilation and so suits many small cases."""

from collections.abc import Awaitable, Callable

from amaranth.lib import wiring
from amaranth.sim import Simulator, SimulatorContext


def run_testbench(unit: wiring.Component, testbench: Callable[[SimulatorContext], Awaitable[None]]) -> None:
    simulator = Simulator(unit)
    simulator.add_clock(1e-9)
    simulator.add_testbench(testbench)
    simulator.run()
