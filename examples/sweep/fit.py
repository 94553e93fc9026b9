"""Minimises (x - 3)^2 by gradient descent at one learning rate, and saves the loss."""

import sys
from pathlib import Path

rate = float(sys.argv[1])
x = 0.0
for _ in range(50):
    x -= rate * 2 * (x - 3)

Path("results").mkdir(exist_ok=True)
Path(f"results/{sys.argv[1]}.txt").write_text(f"{(x - 3) ** 2:.3g}\n")
