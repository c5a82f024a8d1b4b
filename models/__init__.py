"""Mathematics and timing: curves, programs, and the compiler that turns them into microcode."""
