"""Checks the built-in shaders for the compilers and GPUs that the tests do not run on.

The library saves each variant that it compiles where WINDROW_SAVE_SHADERS says, so no list of them
is kept. `make test-strict` checks those that the tests and sweep.py leave, and that they have
every line between them.
"""
