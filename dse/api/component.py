"""A core as a component of a user's Amaranth design."""

from collections.abc import Mapping

from amaranth.hdl import Module
from amaranth.lib import wiring

from dse.evaluation.elaboration import wrap_cores
from dse.study.design import Design
from dse.study.hardware import require_core
from dse.study.study import StudySource, load_design


class Core(wiring.Component):
    """The core of `design` with `overrides` applied, clocked and reset by the `sync` domain.

    Ports and latency are those of the exported top module, which its datasheet lists. Amaranth reserves
    the name `signature`, so that output is `signature_`.
    """

    def __init__(self, design: Design | StudySource, overrides: Mapping[str, object] | None = None) -> None:
        self.design = load_design(design, overrides)
        hardware = require_core(self.design.hardware, "dse.Core")
        self._core = wrap_cores(hardware, hardware.plan.create_component)
        super().__init__(self._core.signature)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self._core
        wiring.connect(m, wiring.flipped(self), self._core)
        return m
