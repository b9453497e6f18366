"""The measures behind the quality figures in docs/. They share no code with Windrow.

Tests import them. From a shell: `PYTHONPATH=tests .conda/bin/python -m scorers --help`.
"""
