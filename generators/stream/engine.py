"""The top level of the AXI4-Stream engine."""

from collections.abc import Sequence

from amaranth import Module, Value
from amaranth.lib import wiring

from generators.lib.logic import build_one_hot_mux
from generators.stream.layouts import add_round_robin_pointer
from generators.stream.packets import PacketFormat
from generators.stream.parser import RequestParser
from generators.stream.queue import CoreQueue
from generators.stream.receiver import REQUEST_PORTS, WordReceiver
from generators.stream.responder import RESPONSE_PORTS, Responder
from generators.units.sha2 import Sha2Config, Sha2Unit

STREAM_SIGNATURE = wiring.Signature(
    {f"s_axis_{name}": member for name, member in REQUEST_PORTS.items()}
    | {f"m_axis_{name}": member for name, member in RESPONSE_PORTS.items()}
)


class StreamEngine(wiring.Component):
    """ECDSA cores behind a request stream and a response stream. datasheet.md has the packet format.

    Requests go to the cores in turn, and results are collected in the same turn, so responses are in order.

    Ports:
        s_axis_*: The requests, one packet each.
        m_axis_*: The responses, one packet for each request.

    Latency: that of a core, and the transfers. No output depends on an input of the same cycle.
    """

    def __init__(
        self, cores: Sequence[wiring.Component], packet_format: PacketFormat, hash_config: Sha2Config | None
    ) -> None:
        self._cores, self._format, self._hash_config = cores, packet_format, hash_config
        super().__init__(STREAM_SIGNATURE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hash_unit = Sha2Unit(self._hash_config) if self._hash_config else None
        m.submodules.receiver = receiver = WordReceiver()
        m.submodules.parser = parser = RequestParser(self._format, hash_unit)
        m.submodules.responder = responder = Responder(self._format)
        wiring.connect(m, receiver.word, parser.word)
        if hash_unit:
            m.submodules.hash = hash_unit
            wiring.connect(m, parser.hash, hash_unit)
        for prefix, unit, ports in (("s", receiver, REQUEST_PORTS), ("m", responder, RESPONSE_PORTS)):
            for name, member in ports.items():
                outer, inner = getattr(self, f"{prefix}_axis_{name}"), getattr(unit, name)
                m.d.comb += inner.eq(outer) if member.flow is wiring.In else outer.eq(inner)

        core_count = len(self._cores)
        request_turn = add_round_robin_pointer(m, "request_turn", core_count, parser.write.packet_done)
        response_turn = add_round_robin_pointer(m, "response_turn", core_count, responder.result_is_sent)
        queues = [CoreQueue(self._format) for _ in self._cores]
        for index, (core, queue) in enumerate(zip(self._cores, queues, strict=True)):
            suffix = index if core_count > 1 else ""
            m.submodules[f"core{suffix}"], m.submodules[f"queue{suffix}"] = core, queue
            wiring.connect(m, queue.core, core)
            m.d.comb += [
                queue.write.eq(parser.write),
                queue.is_selected.eq(request_turn[index]),
                queue.result_is_sent.eq(responder.result_is_sent & response_turn[index]),
                queue.output_address.eq(responder.output_address),
            ]

        def select_port(turn: Value, name: str) -> Value:
            return build_one_hot_mux(
                zip(turn, (Value.cast(getattr(queue, name)) for queue in queues), strict=True)
            )

        m.d.comb += [
            parser.queue_is_empty.eq(select_port(request_turn, "is_empty")),
            responder.result.eq(select_port(response_turn, "result")),
            responder.output_word.eq(select_port(response_turn, "output_word")),
        ]
        return m
