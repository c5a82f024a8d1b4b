"""Reading macros and pin maps, and the keys `target.macros` and `target.macro_pins`."""

import pytest

import dse
from dse.errors import InputError
from dse.flows.asic.liberty.pin_maps import parse_pin_map
from tests.support.macro_builder import PIN_MAP, build_macro_target, format_macro, write_macros

MACRO = format_macro(12, 4, 100)


@pytest.mark.parametrize(
    ("name", "depths"), [("RAM12X4", {}), ("sram_4x12_8", {}), ("RAM", {"RAM": 12}), ("R16X4", {"R16X4": 12})]
)
def test_depth_comes_from_the_pin_map_or_the_name(tmp_path, name, depths):
    target = build_macro_target(
        tmp_path, format_macro(12, 4, 100, name), pin_map=PIN_MAP | {"depths": depths}
    )
    macro = target.corner_library.macros[name]
    assert (macro.depth, macro.width, macro.constants) == (12, 4, {"EMA": 2, "BWEN": 0})


@pytest.mark.parametrize(
    ("macros", "options", "message"),
    [
        ([MACRO], {"pin_map": None}, "no pin map matches RAM12X4, with the inputs A, BWEN, CEN, CK, D, EMA"),
        ([MACRO], {"pin_map": PIN_MAP | {"tie": {}}}, "give each input a function or a constant"),
        ([MACRO], {"pin_map": PIN_MAP | {"tie": {"EMA": 4}}}, "EMA = 4 exceeds the 2 bits"),
        (
            [MACRO],
            {"pin_map": PIN_MAP | {"write": "BWEN", "write_mask": "WEN"}},
            "BWEN of RAM12X4 has 4 bits",
        ),
        ([format_macro(12, 4, 100, "RAM")], {}, r"words of RAM is unknown.*depths = \{ RAM = 16 \}"),
        ([format_macro(12, 4, 100, "RAM32X4")], {}, "does not match its 4 address bits"),
        (
            [MACRO.replace("rising_edge", "falling_edge")],
            {},
            "Q of RAM12X4 has no delay from the rising edge",
        ),
        ([format_macro(12, 4, 0)], {}, "RAM12X4 has no area"),
        ([MACRO, MACRO], {}, "RAM12X4 is defined twice"),
        ([], {}, "macros.lib has no cell"),
        ([MACRO], {"slow_macros": [format_macro(8, 4, 1)]}, "RAM12X4 has no timing at the corner slow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_macro_is_refused(tmp_path, macros, options, message):
    with pytest.raises(InputError, match=message):
        build_macro_target(tmp_path, *macros, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("CK", "macro_pins must be a table"),
        ({"clock": "CK"}, "lacks address, write_data, read_data, write"),
        (PIN_MAP | {"clock": "!CK"}, "macro_pins.clock must be the name of a pin"),
        (PIN_MAP | {"write": "W(); //"}, "after ! if it is active low"),
        (PIN_MAP | {"enable": "WEN"}, "gives WEN more than one function"),
        (PIN_MAP | {"tie": {"EMA": "high"}}, "table of non-negative integers"),
        (PIN_MAP | {"adress": "A"}, "did you mean 'address'"),
    ],
)
def test_malformed_pin_map_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        parse_pin_map(table)


@pytest.mark.parametrize("has_macros", [True, False])
def test_design_file_keeps_macros_and_pin_map(tmp_path, has_macros):
    files = [str(write_macros(tmp_path / "ram.lib", MACRO))] * has_macros
    design = dse.load_design({"target": {"name": "generic45", "macros": files, "macro_pins": PIN_MAP}})
    (tmp_path / "design.toml").write_text(design.to_toml())
    assert dse.load_design(tmp_path / "design.toml") == design
    assert list(design.target.load_target(True).corner_library.macros) == ["RAM12X4"] * has_macros
