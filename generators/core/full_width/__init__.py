"""The full-width datapath: a whole field element in each register, and pipelined units in parallel."""
