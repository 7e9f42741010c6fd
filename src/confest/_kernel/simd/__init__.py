"""The C code that works on blocks of elements, compiled once for each instruction set."""
