import pytest

from dse.flows.asic.liberty.functions import compute_truth_table
from dse.flows.asic.liberty.parser import LibertyError, parse_liberty


def test_parser_reads_groups_comments_and_continued_lines():
    library = parse_liberty(
        """/* a { comment */ library ("demo") { // another
          comment : "keeps /* this; }" ;
          wire_load (w) { fanout_length (1, 2.5); fanout_length (2, 4) }
          cell (A) { area : 1.5
            internal_power () { rise_power (t) { values ("1"); } }
            values ("1, 2", \\\r
                    "3, 4");
          };
        }"""
    )
    assert (library.name, library.get_text("comment")) == ("demo", "keeps /* this; }")
    assert library.find_group("wire_load", "w").get_numbers("fanout_length") == [1, 2.5, 2, 4]
    cell = library.find_group("cell")
    assert (cell.get_number("area"), cell.get_numbers("values"), cell.groups) == (1.5, [1, 2, 3, 4], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("library (x) { cell (y) {", "unexpected end of file in cell y"),
        ("library (x) { } }", "syntax error"),
        ("module top; endmodule", "syntax error at 'module top"),
        ("", "expected one `library` group, found 0"),
    ],
)
def test_parser_rejects_bad_syntax(text, message):
    with pytest.raises(LibertyError, match=message):
        parse_liberty(text)


@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("!((A & B) | C)", lambda a, b, c: not ((a and b) or c)),
        ("A B' + C", lambda a, b, c: (a and not b) or c),
        ("A'' + (!B)' C", lambda a, b, c: a or (b and c)),
        ("A * B ^ C", lambda a, b, c: a and b != c),
        ("(A + B)' (C + 0)", lambda a, b, c: not (a or b) and c),
    ],
)
def test_truth_table_follows_operator_precedence(expression, function):
    expected = sum(bool(function(row & 1, row >> 1 & 1, row >> 2)) << row for row in range(8))
    assert compute_truth_table(expression, "ABC") == expected


def test_truth_table_rejects_unknown_name():
    assert compute_truth_table("A & IQ", "A") is None


def test_parser_reads_escaped_quotes():
    library = parse_liberty(
        r"""library (x) { comment : "a \" } /* b"; function : "\"1A\" * B"; area : 2; }"""
    )
    assert library.get_number("area") == 2
    assert compute_truth_table(library.get_text("function"), ["1A", "B"]) == 0b1000
