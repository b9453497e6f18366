"""Checks the built-in shaders for the compilers and GPUs that the tests do not run on.

The library saves each variant that it compiles where WINDROW_SAVE_SHADERS says, so no list of them
is kept. `make test-strict` checks those that the tests leave, and that no line is missed.
"""
