"""The word-serial datapath: one multiply-accumulate unit executes every operation, a word at a time."""
