"""The ablation harness: `python -m benchmarks --help`."""
