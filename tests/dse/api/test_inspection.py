import pytest

import dse


def test_operation_counts_match_table_1_of_paper():
    assert dse.count_operations("Paper")["multiplications"].to_dict() == {
        ("paper", "DBL"): 8,
        ("paper", "ADD"): 11,
    }


def test_schedule_lists_every_product_of_doubling():
    design = {"curve": "toy-10", "multiplier.word": "10x10", "core.method": "jsf"}
    products = dse.schedule(design, "double")["multiplier"]
    assert products.str.fullmatch(r"r\d+ = r\d+·r\d+").sum() == 8
    with pytest.raises(dse.InputError, match="did you mean 'double'"):
        dse.schedule(design, "duble")
