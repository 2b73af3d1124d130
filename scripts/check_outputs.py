#!/usr/bin/env python3
"""usage: check_outputs.py ACTUAL EXPECTED. Compares two folders of f32 .npy files."""

import sys
from pathlib import Path

from check_artifact import TOLERANCE, relative_error

if __name__ == "__main__":
    error = relative_error(Path(sys.argv[1]), Path(sys.argv[2]))
    print(f"within {error:.1e} of what is expected")
    sys.exit(error > TOLERANCE)
