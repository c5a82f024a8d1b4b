import gc

import pytest
from amaranth.back import verilog
from amaranth.sim import Simulator

import dse
from dse.verification.vectors.signatures import generate_random_vectors


def test_core_verifies_in_amaranth_simulator():
    core = dse.Core({"curve": "toy-6", "multiplier.word": "6x6"})
    curve, interface = core.design.hardware.curve, core.design.hardware.plan.interface
    vectors, verdicts = generate_random_vectors(curve, 2), []

    async def drive_vectors(sim):
        for vector in vectors:
            for name, numbers in vector.inputs.port_values.items():
                sim.set(getattr(core, name), interface.pack_port(name, numbers))
                sim.set(getattr(core, f"{name}_valid"), 1)
            sim.set(core.start, 1)
            await sim.tick()
            sim.set(core.start, 0)
            verdicts.extend(await sim.tick().sample(core.verif_result).until(core.verif_ready))

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive_vectors)
    simulator.run()
    assert verdicts == [vector.valid for vector in vectors] == [True, False]


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_core_rejects_unit_design():
    with pytest.raises(dse.InputError, match='kind = "core"'):
        dse.Core({"kind": "inverter"})
    gc.collect()


@pytest.mark.parametrize(("bus", "port"), [("none", "verif_result"), ("apb", "s_apb_pready")])
def test_core_converts_with_amaranth_verilog_backend(monkeypatch, bus, port):
    # The Yosys that is installed as a dependency, whether or not PATH has another.
    monkeypatch.setenv("AMARANTH_USE_YOSYS", "builtin")
    text = verilog.convert(
        dse.Core({"curve": "toy-6", "multiplier.word": "6x6", "bus": bus}), name="verifier"
    )
    assert f"output {port};" in text.partition("module verifier(")[2].partition("endmodule")[0]
