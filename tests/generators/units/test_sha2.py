import hashlib
import shutil
from dataclasses import replace

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.sim import Simulator

from dse.errors import InputError
from dse.rtl.emit import emit_verilog
from dse.study.study import load_design
from dse.verification.checks import check_hash_unit
from dse.verification.simulation.hash_unit import HashMessage, run_hash_unit
from generators.units.sha2 import Sha2Config, Sha2Unit, build_message_hash
from models.arithmetic.sha2 import SHA256, SHA384, SHA512
from tests.support.hash_vectors import read_nist_messages
from tests.support.lint import list_lint_warnings, list_slang_diagnostics
from tests.support.registers import list_registers

ALL_ALGORITHMS = (SHA256, SHA384, SHA512)
ARCHITECTURES = ("serial", "iterative", "pipelined")
CONFIGS = [
    Sha2Config(ALL_ALGORITHMS, "serial"),
    Sha2Config(ALL_ALGORITHMS, "pipelined"),
    Sha2Config((SHA256,), "iterative"),
]
SLOW_CONFIGS = [
    pytest.param(config, marks=pytest.mark.slow)
    for algorithms in ((SHA256,), (SHA384,), (SHA512,), (SHA256, SHA384), ALL_ALGORITHMS)
    for architecture in ARCHITECTURES
    if (config := Sha2Config(algorithms, architecture)) not in CONFIGS
]


def format_config(config):
    return "-".join([config.architecture, *(str(algorithm.digest_bits) for algorithm in config.algorithms)])


def emit_unit(config):
    return emit_verilog(Sha2Unit(config), "hash", "sync-high")


@pytest.mark.parametrize("config", CONFIGS + SLOW_CONFIGS, ids=format_config)
def test_digests_match_nist_and_cycles_match_formula(config, tmp_path):
    rtl = emit_unit(config)
    assert check_hash_unit(config, rtl).failures == ()
    cases = [
        (HashMessage(algorithm, message), digest)
        for algorithm in config.algorithms
        for message, digest in read_nist_messages(algorithm) + read_nist_messages(algorithm, "Long")[::8]
    ]
    assert len(cases) > 64 * len(config.algorithms)
    results = run_hash_unit(rtl, config, [message for message, _ in cases], stress_seed=1)
    assert [result.result for result in results] == [digest for _, digest in cases]
    assert list_slang_diagnostics(rtl.verilog) == []
    assert not shutil.which("verilator") or list_lint_warnings(rtl.verilog, tmp_path) == []


def test_check_reports_wrong_cycle_count():
    config = CONFIGS[-1]
    report = check_hash_unit(replace(config, architecture="pipelined"), emit_unit(config))
    assert "cycles in the RTL, but" in report.failures[0]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_clear_zeroes_all_storage(architecture):
    config = Sha2Config((SHA256, SHA384), architecture)
    unit = Sha2Unit(config)
    fragment = Fragment.get(unit, None)
    storage = [signal for signal in list_registers(fragment) if signal.reset_less]
    assert sum(map(len, storage)) > 32 * 64

    async def run_bench(context):
        for cycle_count in (19, 30, 61):
            for signal in storage:
                context.set(signal, -1)
            for port, value in ((unit.algorithm, 1), (unit.valid, 1), (unit.data, -1)):
                context.set(port, value)
            await context.tick().repeat(cycle_count)
            context.set(unit.clear, 1)
            await context.tick()
            context.set(unit.clear, 0)
            await context.tick().repeat(config.CLEAR_CYCLES)
            assert not context.get(unit.clearing)
            assert [signal.name for signal in storage if context.get(signal)] == []

    simulator = Simulator(fragment)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_bench)
    simulator.run()


def test_message_hash_is_leftmost_bits_of_digest():
    hash_names = {224: "sha256", 256: "sha256", 320: "sha384", 521: "sha512"}
    m, digest, curve_index = Module(), Signal(512), Signal(2)
    message_hash = build_message_hash(m, digest, list(hash_names), curve_index)

    async def run_bench(context):
        for index, (width, name) in enumerate(hash_names.items()):
            octets = hashlib.new(name, b"sample").digest()
            context.set(digest, int.from_bytes(octets))
            context.set(curve_index, index)
            assert context.get(message_hash) == int.from_bytes(octets[: width // 8])

    simulator = Simulator(m)
    simulator.add_testbench(run_bench)
    simulator.run()


@pytest.mark.parametrize(
    ("curve", "name"), [("P-224", "SHA-256"), ("P-384", "SHA-384"), ("P-521", "SHA-512")]
)
def test_curve_selects_default_algorithm(curve, name):
    assert load_design({"kind": "hash", "curve": curve}).settings["hash.algorithms"] == name


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"engine": {"hash": True}}, "engine.hash needs a bus"),
        ({"bus": "apb", "engine": {"cores": 2}}, "engine.cores = 2 needs bus = axi4-stream"),
    ],
)
def test_engine_keys_need_their_bus(settings, message):
    with pytest.raises(InputError, match=message):
        load_design(settings)
