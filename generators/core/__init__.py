"""The core: a sequencer and a datapath, specialised to one microcode program."""
