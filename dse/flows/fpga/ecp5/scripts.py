"""The Yosys commands that map to ECP5 primitives: the steps of `synth_lattice`, without the slow ones."""

MEMORY_COMMANDS = """\
synth_lattice -family ecp5 -top {top} -run begin:coarse
synth_lattice -family ecp5 -run map_ram:map_gates"""

LOGIC_COMMANDS = """\
synth_lattice -family ecp5 -top {top} -run begin:coarse
opt_clean
opt_expr
opt_clean
techmap
opt -fast
synth_lattice -family ecp5 -run map_ffs:map_luts
scratchpad -set abc9.verify false
abc9 -maxlut 6 {abc_options}
techmap -map wire.v t:DELAY_BOX
synth_lattice -family ecp5 -run map_cells:check"""

#: Yosys's default ABC script, and the same without `&dc2`. That pass saves LUTs in word-serial cores and
#: costs LUTs in full-width ones.
ABC_OPTIONS = ("-W 600", "-script +&scorr;&sweep;&dch,-f,-r;&if,-W,600;&mfs")
