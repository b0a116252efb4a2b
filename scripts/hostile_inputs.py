#!/usr/bin/env python3
"""Writes matrices that are built to defeat split's certificate, and prints a --cases file for them.

meets-zeros  every row of A has a huge element, which meets only zeros
cancels      every term has its opposite
decades      each row of A and column of B spans 60 decades, though no term is large
"""

from __future__ import annotations

import shlex
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from command import new_parser

Matrix = NDArray[np.float64]


def hostile_pairs(side: int) -> dict[str, tuple[Matrix, Matrix]]:
    generator = np.random.default_rng(1)
    a, b = generator.standard_normal((2, side, side), dtype=np.float32).astype(np.float64)
    huge, zeros, opposed, doubled = a.copy(), b.copy(), a.copy(), b.copy()
    huge[:, 7], zeros[7] = 1e15, 0
    opposed[:, 1::2], doubled[1::2] = -a[:, ::2], b[::2]
    scales = 10.0 ** generator.uniform(-30, 30, side)
    return {
        "meets-zeros": (huge, zeros),
        "cancels": (opposed, doubled),
        "decades": (a * scales, b / scales[:, None]),
    }


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("folder", type=Path, help="for the matrices, which take 1.2 GB")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, pair in hostile_pairs(4096).items():
        for dtype in ("float32", "float64"):
            paths = [str(folder / f"{name}-{dtype}-{operand}.npy") for operand in "ab"]
            for path, matrix in zip(paths, pair):
                np.save(path, matrix.astype(dtype))
            print(shlex.join(["--input-a", paths[0], "--input-b", paths[1], "--tag", name]))


if __name__ == "__main__":
    main()
