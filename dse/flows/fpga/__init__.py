"""The FPGA flow: synthesis by Yosys, and placement and routing by nextpnr, for a described family."""
