# amaranth: UnusedElaboratable=no
"""Build secure boot for the ULX3S (ECP5-25F). It has been simulated, but it has not run on a board."""

import argparse
import sys
from pathlib import Path

from amaranth import Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

import dse
from examples.ecp5 import build_ecp5_bitstream
from examples.secure_boot.controller import BootController
from examples.secure_boot.flash_reader import SPI_SIGNATURE, FlashReader
from examples.secure_boot.image_format import IMAGE_ADDRESS, count_field_bytes


class SecureBoot(wiring.Component):
    """Verifies the image at `IMAGE_ADDRESS` of a SPI flash once after reset, under the key of `design`.

    Ports:
        spi: The flash. It is deselected before either decision.
        system_reset_n: Low until the image is accepted.
        is_rejected: High once the image is rejected.

    Latency: 65 cycles for each 4 bytes of the image, the hash unit's stalls, and one verification.
    """

    spi: Out(SPI_SIGNATURE)
    system_reset_n: Out(1)
    is_rejected: Out(1)

    def __init__(self, design: dse.Design) -> None:
        hardware = design.hardware
        # An engine for other keys would take its key from the flash.
        if not (
            hardware.has_stream and hardware.packet_format.has_hash and hardware.packet_format.required_key
        ):
            raise dse.InputError(
                'secure boot needs bus = "axi4-stream", engine.hash, '
                "and core.fixed_key without core.other_keys"
            )
        self._design, self._curve_bits = design, max(hardware.curve.p, hardware.curve.n).bit_length()
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine = engine = dse.Core(self._design)
        m.submodules.reader = reader = FlashReader(IMAGE_ADDRESS)
        m.submodules.controller = controller = BootController(count_field_bytes(self._curve_bits))
        wiring.connect(m, wiring.flipped(self.spi), reader.spi)
        wiring.connect(m, reader.words, controller.flash_words)
        for name, member in engine.signature.members.items():
            inner, outer = getattr(engine, name), getattr(controller, name)
            m.d.comb += inner.eq(outer) if member.flow is In else outer.eq(inner)
        m.d.comb += [
            reader.enable.eq(controller.is_reading),
            self.system_reset_n.eq(controller.is_accepted),
            self.is_rejected.eq(controller.is_rejected),
        ]
        return m


def build_bitstream(design: str | Path, public_key: str | Path, output_directory: Path) -> None:
    """Write `output_directory`/top.bit for the design file `design`, with the key file `public_key`."""
    m = Module()
    m.submodules.boot = boot = SecureBoot(
        dse.load_design(design, {"core.fixed_key": str(Path(public_key).resolve())})
    )
    # The clock pin of the ECP5's configuration flash is reachable only through this primitive.
    m.submodules.flash_clock = Instance("USRMCLK", i_USRMCLKI=boot.spi.sck, i_USRMCLKTS=0)
    hold_n, write_protect_n = Signal(name="spi__hold_n"), Signal(name="spi__wp_n")
    m.d.comb += [hold_n.eq(1), write_protect_n.eq(1)]
    ports = [boot.spi.cs_n, boot.spi.copi, boot.spi.cipo, hold_n, write_protect_n]
    ports += [boot.system_reset_n, boot.is_rejected]
    build_ecp5_bitstream(m, ports, "25k", Path(__file__).with_name("ulx3s.lpf"), output_directory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", help="a design file, such as configs/cores/secure-boot.toml")
    parser.add_argument("public_key", help="the key to trust, in PEM or DER. It replaces core.fixed_key")
    options = parser.parse_args()
    try:
        build_bitstream(options.design, options.public_key, Path("build"))
    except dse.InputError as error:
        sys.exit(f"error: {error}")
