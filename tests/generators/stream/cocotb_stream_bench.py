"""Runs inside the simulator: a toy engine, driven by a third-party AXI4-Stream model."""

import hashlib
import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

import dse
from dse.verification.vectors.packet_suite import build_packet_suite
from dse.verification.vectors.packets import PacketCaseBuilder
from dse.verification.vectors.signatures import compute_expected_verdict, truncate_digest
from models.ecc.ecdsa import VerifyRequest
from models.programs.operations import DeriveRequest, SignRequest
from tests.support.engines import ENGINE_DESIGNS

HARDWARE = dse.load_design(ENGINE_DESIGNS[os.environ["ENGINE"]]).hardware
FORMAT, CURVE, RNG = HARDWARE.packet_format, HARDWARE.curve, random.Random(0)
BUILDER = PacketCaseBuilder(FORMAT)
PRIVATE_KEY, NONCE = 0xA5B, 0x6C9
engine_test = cocotb.test(timeout_time=20, timeout_unit="ms")


async def connect_streams(dut, has_stalls=False):
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst)
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    for stream in (source, sink) if has_stalls else ():
        stream.set_pause_generator(iter(lambda: RNG.random() < 0.5, None))
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await apply_reset(dut)
    return source, sink


async def apply_reset(dut):
    dut.rst.value = 1
    await ClockCycles(dut.clk, 1)
    dut.rst.value = 0


def build_frame(beats):
    data = b"".join(beat.data.to_bytes(4, "little") for beat in beats)
    return AxiStreamFrame(data, tkeep=[beat.keep >> lane & 1 for beat in beats for lane in range(4)])


async def receive_packet(sink):
    return bytes((await sink.recv()).tdata)


def find_secrets(scope):
    """Return the signals outside the cores that hold the private key or the nonce, in either byte order."""
    secrets = {PRIVATE_KEY, NONCE}
    secrets |= {int.from_bytes(secret.to_bytes(4), "little") for secret in secrets}
    units = [
        unit for unit in scope if isinstance(unit, HierarchyObject) and not unit._name.startswith("core")
    ]
    return [
        signal._path
        for unit in units
        for signal in unit
        if hasattr(signal, "value") and not signal._name.endswith("tdata")
        if str(signal.value).strip("01") == "" and int(str(signal.value), 2) in secrets
    ]


@engine_test
async def test_shuffled_packets_get_their_responses_in_order(dut):
    source, sink = await connect_streams(dut, has_stalls=True)
    cases = build_packet_suite(HARDWARE.plan, FORMAT)
    RNG.shuffle(cases)
    for case in cases:
        await source.send(build_frame(case.beats))
    for case in cases:
        assert await receive_packet(sink) == case.response, case.name


@engine_test
async def test_each_core_has_its_next_request_before_the_first_response(dut):
    source, sink = await connect_streams(dut)
    cases = [BUILDER.build_digest_case(2)[0] for _ in range(2 * HARDWARE.core_count)]
    for case in cases:
        await source.send(build_frame(case.beats))
    await source.wait()
    assert sink.empty()
    assert [await receive_packet(sink) for _ in cases] == [case.response for case in cases]


@engine_test
async def test_reset_in_mid_packet_drops_what_was_pending(dut):
    source, sink = await connect_streams(dut)
    for delay in (2, 5, 8, 30, 100):
        dropped, served = (BUILDER.build_message_case(length)[0] for length in (300, 3))
        await source.send(build_frame(BUILDER.build_digest_case(1)[0].beats))
        await source.wait()
        await source.send(build_frame(dropped.beats))
        await ClockCycles(dut.clk, delay)
        assert not source.idle()
        await apply_reset(dut)
        await source.send(build_frame(served.beats))
        assert await receive_packet(sink) == served.response


@engine_test
async def test_signature_of_a_message_verifies_under_the_derived_key(dut):
    source, sink = await connect_streams(dut, has_stalls=True)
    await source.send(FORMAT.encode_request(DeriveRequest(PRIVATE_KEY)))
    await source.send(FORMAT.encode_request(SignRequest(PRIVATE_KEY, NONCE, 0), message=b"abc"))
    key, signature = [FORMAT.decode_response(await receive_packet(sink)).output for _ in range(2)]
    assert key == CURVE.multiply(PRIVATE_KEY, CURVE.g)
    digest = truncate_digest(CURVE, hashlib.sha256(b"abc").digest())
    assert compute_expected_verdict(CURVE, VerifyRequest(*key, digest, *signature))


@engine_test
async def test_secrets_are_zeroized_by_the_response_and_by_a_reset(dut):
    source, sink = await connect_streams(dut)
    signing = FORMAT.encode_request(SignRequest(PRIVATE_KEY, NONCE, 1))
    for packet in (
        signing,
        signing[:8],
        signing + bytes(64),
        FORMAT.encode_request(DeriveRequest(PRIVATE_KEY)),
    ):
        await source.send(packet)
        await source.wait()
        await ClockCycles(dut.clk, 2)
        assert find_secrets(dut)
        await sink.recv()
        assert find_secrets(dut) == []
    await source.send(signing)
    await source.wait()
    assert find_secrets(dut)
    await apply_reset(dut)
    await ClockCycles(dut.clk, 2)
    assert find_secrets(dut) == []
