"""What scripts/accelerated.py runs: ordinary PyTorch and CuPy code that knows nothing of us."""
