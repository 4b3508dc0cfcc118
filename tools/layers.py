"""Check that a layer of src/ includes only those below it, in the order of docs/architecture.md."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def read_heights() -> dict[str, int]:
    """The first cells of the page's table, from the top layer down. Those of one row are peers."""
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {layer: -depth for depth, row in enumerate(rows) for layer in re.findall(r"\w+", row)}


def main() -> int:
    heights = read_heights()
    faults = []
    for file in sorted([*ROOT.glob("src/*/*"), *ROOT.glob("include/deltaic/*")]):
        own = file.parent.name
        if own not in heights and own != "deltaic":
            faults.append(f"{file.parent}: docs/architecture.md has no such layer")
            continue
        for other in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE):
            # Any layer may use the public headers, and they use none.
            if other not in (own, "deltaic") and not (
                own in heights and heights[other] < heights[own]
            ):
                faults.append(f"{file.relative_to(ROOT)}: {own} may not include {other}")
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
