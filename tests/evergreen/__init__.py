"""Tests of the Evergreen simulator and disassembler on code that LLVM made."""
