"""Fields, digests and outputs at full width, with a testbench in place of the core."""

import hashlib
import random

from amaranth import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

from dse.verification.vectors.signatures import truncate_digest
from generators.bus.register_map import ACCEPT, REJECT
from generators.core.top import build_core_signature
from generators.options import HashOptions
from generators.stream.engine import StreamEngine
from generators.stream.packets import PacketFormat, split_beats
from generators.units.sha2 import plan_sha2
from models.ecc.standard_curves import get_curve
from models.ir.interface import merge_interfaces
from models.programs.operations import SignRequest, build_interface

#: A hash that is longer than N, as long, and shorter.
HASH_NAMES = {"P-224": "sha256", "P-384": "sha384", "P-521": "sha512"}
CURVES = tuple(map(get_curve, HASH_NAMES))
INTERFACE = merge_interfaces([build_interface(curve, ["sign"]) for curve in CURVES])
FORMAT = PacketFormat(CURVES, INTERFACE, has_hash=True)


class CorePorts(wiring.Component):
    def elaborate(self, platform):
        return Module()


async def run_signing(ctx, engine, core, packet, signature):
    """Send `packet`, and answer it with `signature`. Return the core's inputs and the decoded response."""
    ctx.set(core.verif_ready, 0)
    ctx.set(engine.s_axis_tvalid, 1)
    for beat in split_beats(packet):
        for port, value in zip(("tdata", "tkeep", "tlast"), beat, strict=True):
            ctx.set(getattr(engine, f"s_axis_{port}"), value)
        await ctx.tick().until(engine.s_axis_tready)
    ctx.set(engine.s_axis_tvalid, 0)
    ports = (core.curve_select, core.priv_key, core.nonce, core.msg_hash)
    inputs = await ctx.tick().sample(*ports).until(core.msg_hash_valid)
    ctx.set(core.signature_, INTERFACE.pack_port("signature", signature))
    ctx.set(core.verif_ready, 1)
    response, is_last = b"", False
    while not is_last:
        word, is_last = (
            await ctx.tick().sample(engine.m_axis_tdata, engine.m_axis_tlast).until(engine.m_axis_tvalid)
        )
        response += word.to_bytes(4, "little")
    return inputs, FORMAT.decode_response(response)


def test_numbers_reach_the_low_end_of_each_port_and_return_in_fields():
    core, rng = CorePorts(build_core_signature(INTERFACE)), random.Random(0)
    hash_config = plan_sha2([curve.n.bit_length() for curve in CURVES], HashOptions("iterative"))
    engine = StreamEngine([core], FORMAT, hash_config)

    async def run_requests(ctx):
        for signal in (core.priv_key_accept, core.nonce_accept, core.msg_hash_accept, core.verif_result):
            ctx.set(signal, 1)
        ctx.set(engine.m_axis_tready, 1)
        # A smaller curve after a larger one shows bits that were not cleared.
        for index, curve in reversed(list(enumerate(CURVES))):
            key, nonce, r, s = (rng.randrange(curve.n) for _ in range(4))
            payloads = [{"digest": rng.randbytes(length)} for length in (64, 29, 1)] + [{"message": b"abc"}]
            for payload in payloads:
                packet = FORMAT.encode_request(SignRequest(key, nonce, 0), curve_index=index, **payload)
                inputs, response = await run_signing(ctx, engine, core, packet, (r, s))
                digest = payload.get("digest") or hashlib.new(HASH_NAMES[curve.name], b"abc").digest()
                assert inputs == (index, key, nonce, truncate_digest(curve, digest))
                assert (response.verdict, response.output) == (ACCEPT, (r, s))
        packet = FORMAT.encode_request(SignRequest(2**521 + 1, 1, 0), curve_index=2)
        _, response = await run_signing(ctx, engine, core, packet, (1, 1))
        assert (response.verdict, response.output) == (REJECT, (0, 0))

    simulator = Simulator(engine)
    simulator.add_clock(1e-8)
    simulator.add_testbench(run_requests)
    simulator.run()
