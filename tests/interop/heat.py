"""examples/heat.c on one rank against NumPy, and on three against one.

Usage: heat.py PROGRAM
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PROGRAM = sys.argv[1]
# The ranks talk through shared memory, on this machine alone.
OPTIONS = ["--oversubscribe", "--allow-run-as-root", "--bind-to", "none", "--host", "localhost:3"]
OPTIONS += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1"]
OPTIONS += ["--mca", "plm_rsh_agent", "", "--mca", "oob_tcp_if_include", "lo"]


def expected(rows: int, columns: int, steps: int) -> NDArray[np.float64]:
    plate = np.zeros((rows + 2, columns + 2))
    inner = plate[1:-1, 1:-1]
    inner[:] = np.add.outer(7 * np.arange(rows), 13 * np.arange(columns)) % 101
    for _ in range(steps):
        inner += 0.2 * (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1] - 4 * inner)
    return inner


class Heat(unittest.TestCase):
    def plate(self, ranks: int, rows: int, columns: int, steps: int) -> NDArray[np.float64]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "plate")
            command = ["mpirun", *OPTIONS, "-n", str(ranks), PROGRAM, str(rows), str(columns), str(steps), str(path)]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            print(run.stderr, end="")
            self.assertEqual(run.returncode, 0)
            plate = np.fromfile(path).reshape(rows, columns)
        self.assertEqual(run.stdout, f"the hottest cell is at {plate.max():.6f}\n")
        np.testing.assert_allclose(plate, expected(rows, columns, steps), rtol=1e-12)
        return plate

    def test_three_ranks_give_the_bits_of_one(self) -> None:
        size = (1001, 777, 200) if os.environ.get("WEFT_TEST_WIDE") == "1" else (50, 37, 40)
        self.assertEqual(self.plate(3, *size).tobytes(), self.plate(1, *size).tobytes())

    def test_bands_with_no_inner_rows(self) -> None:
        self.plate(3, 4, 37, 5)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
