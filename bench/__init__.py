"""Benchmarks. Each module with a `main` is one command: `python -m bench.rates --help`."""
