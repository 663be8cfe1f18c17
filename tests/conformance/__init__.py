"""Runs tests that others wrote on the interpreter, before and after optimization."""
