"""The datasheet's description of a core, against the text of its Verilog."""

import re

import pytest

from dse.export.bundle import render_bundle
from tests.support.bundles import KEY_CACHE_DESIGN, TOY_DESIGN, WORD_SERIAL_DESIGN, build_test_bundle

DESIGNS = [
    TOY_DESIGN,
    WORD_SERIAL_DESIGN,
    KEY_CACHE_DESIGN | {"core.storage": "ram"},
    TOY_DESIGN | {"core.shared_storage": True, "bus": "apb"},
]


def split_modules(bundle):
    return dict(re.findall(r"(?ms)^module (\w+)(.*?)^endmodule", bundle.rtl.verilog))


@pytest.mark.parametrize("design", DESIGNS)
def test_diagram_has_one_connected_node_per_instance(design):
    bundle = build_test_bundle(design)
    diagram = re.search(r"(?s)```mermaid\nflowchart LR\n(.*?)```", render_bundle(bundle)["datasheet.md"])[1]
    instances = re.findall(r"(?m)^  ecdsa_core__\w+ (\w+) \(", split_modules(bundle)["ecdsa_core"])
    assert sorted(re.findall(r'(?m)^  unit_(\w+)\["', diagram)) == sorted(instances)
    nodes = set(re.findall(r"(?m)^  (\w+)\(?\[", diagram)) | set(re.findall(r"<--> (\w+)", diagram))
    arrows = re.findall(r'(?m)^  (\w+) (?:-\.->|-->\|"[^"|]+"\|) (\w+)$', diagram)
    assert {node for arrow in arrows for node in arrow} == nodes - {"bus"}


def test_word_serial_data_connections_follow_datapath():
    connections = build_test_bundle(WORD_SERIAL_DESIGN).structure.connections
    widths = {(link.source, link.sink): link.port_widths for link in connections}
    assert widths["registers", "mac"] == {"data0": 6, "data1": 6}
    assert widths["constants", "mac"] == {"data": 6}
    assert widths["mac", "registers"]["result"] == 6
    assert "negative" in widths["mac", "sequencer"]
    assert "result" not in widths["mac", "constants"]
    assert [sink for source, sink in widths if source == "input"] == ["sequencer", "mac"]
    assert [sink for source, sink in widths if source == "registers"] == ["mac"]


@pytest.mark.parametrize("design", DESIGNS)
def test_memories_match_verilog_modules(design):
    bundle = build_test_bundle(design)
    modules = split_modules(bundle)
    memories = {
        "__".join(("ecdsa_core", *memory.instance_path)): memory for memory in bundle.structure.memories
    }
    assert memories.keys() == {
        name for name, text in modules.items() if re.search(r"\baddress0?,", text[:600])
    } - {
        "ecdsa_core__key_store",
        "ecdsa_core_apb__registers",
    }
    for name, memory in memories.items():
        assert memory.contents.startswith("The ")
        array = re.search(r"reg +\[(\d+):0\] words ?\[0:(\d+)\]", modules[name])
        assert (memory.kind == "RAM") == bool(array)
        if array:
            assert (memory.width, memory.word_count) == (int(array[1]) + 1, int(array[2]) + 1)
            assert memory.read_port_count == len(re.findall(r"output .* data\d+", modules[name]))
            assert memory.read_during_write == ("undefined" if "no_rw_check" in modules[name] else "new word")


def test_listing_has_one_line_per_microcode_word():
    bundle = build_test_bundle(WORD_SERIAL_DESIGN)
    datasheet = render_bundle(bundle._replace(name="left"))["datasheet.md"]
    word_count = int(re.search(r"`left_ecdsa_core__sequencer__microcode` \| ROM \| (\d+) ×", datasheet)[1])
    assert list(map(int, re.findall(r"(?m)^ {4,}(\d+)  \[", datasheet))) == list(range(word_count))
    assert "halt pass" in datasheet.partition("instructions.\n")[2]
