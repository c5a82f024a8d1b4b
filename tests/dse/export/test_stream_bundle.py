from tests.support.bundles import export_test_bundle, require_programs, run_command
from tests.support.engines import ENGINE_DESIGNS


@require_programs("iverilog", "make")
def test_stream_bundle_passes_its_testbench_and_detects_a_wrong_response(tmp_path):
    export_test_bundle(tmp_path, ENGINE_DESIGNS["four cores"], name="left")
    assert not {"registers", "driver", "example"} & {path.name for path in tmp_path.iterdir()}
    vectors = (tmp_path / "tb/vectors.hex").read_text()
    # Each vector has a comment, and so has the licence.
    assert f"PASSED {vectors.count('//') - 1} vectors" in run_command(tmp_path, "make", "icarus")
    assert "PASSED 2 vectors" in run_command(tmp_path, "make", "icarus", "VECTORS=2")
    (tmp_path / "tb/vectors.hex").write_text(vectors.replace("5ac396e1", "a53c691e", 1))
    assert "a response word has the wrong value" in run_command(tmp_path, "make", "icarus")


def test_datasheet_lists_the_ports_and_each_operation(tmp_path):
    datasheet = (export_test_bundle(tmp_path, ENGINE_DESIGNS["all operations"]) / "datasheet.md").read_text()
    assert "| `s_axis_tkeep` | in | 4 |" in datasheet
    assert "| 0x03 | sign | private key, nonce | A message of any length | r, s |" in datasheet
    assert "| 0x04 | derive | private key | None | x, y |" in datasheet
    assert "| 0x10 | verify, with the parity of y in place of y | x, y, r, s | A digest of" in datasheet
