"""Legal and unique Verilog identifiers."""

import re
from itertools import count
from string import ascii_lowercase

#: The keywords of IEEE 1800-2023, which include those of Verilog-2005, and the classes of its `std` package.
_KEYWORDS = frozenset(
    """accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
    begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle checker class
    clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign default
    defparam design disable dist do edge else end endcase endchecker endclass endclocking endconfig
    endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty
    endsequence endspecify endtable endtask enum event eventually expect export extends extern final
    first_match for force foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff
    ifnone ignore_bins illegal_bins implements implies import incdir include initial inout input inside
    instance int integer interconnect interface intersect join join_any join_none large let liblist library
    local localparam logic longint macromodule mailbox matches medium modport module nand negedge nettype new
    nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge
    primitive priority process program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect
    pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on release
    repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until
    s_until_with scalared semaphore sequence shortint shortreal showcancelled signed small soft solve specify
    specparam static string strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on
    table tagged task this throughout time timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 triand
    trior trireg type typedef union unique unique0 unsigned until until_with untyped use uwire var vectored
    virtual void wait wait_order wand weak weak0 weak1 while wildcard wire with within wor xnor xor""".split()  # noqa: SIM905
)


def make_identifier(name: str) -> str:
    """Return `name` as a simple identifier. Amaranth's `data__0`, a member of an array, becomes `data0`."""
    identifier = re.sub(r"[\W_]+", "_", re.sub(r"(?<!\d)__(?=\d)", "", name), flags=re.ASCII).strip("_")
    if not identifier[:1].isalpha():
        return f"net{identifier}"
    return f"{identifier}_value" if identifier in _KEYWORDS else identifier


def format_constant_name(description: str) -> str:
    """Return `description` in upper case, with its words separated by underscores."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])| ", "_", description).upper()


class Namespace:
    """The identifiers of one module."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def allocate_name(self, name: str) -> str:
        """Return `name` as an identifier. A repeated one gets a number, or a letter after a digit."""
        stem = identifier = make_identifier(name)
        for index in count(1):
            if identifier not in self._used and identifier not in _KEYWORDS:
                break
            if stem[-1].isdigit():
                identifier = f"{stem}{ascii_lowercase[index % 26]}{index // 26 or ''}"
            else:
                identifier = f"{stem}{index + 1}"
        self._used.add(identifier)
        return identifier
