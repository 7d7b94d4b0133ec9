"""Where a program runs: the host library, or a board at the end of a serial link."""
