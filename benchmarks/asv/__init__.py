"""What asv tracks from commit to commit: time, peak memory and accuracy."""

import sys
from pathlib import Path

# asv imports this folder as a top-level package, so the workloads and the oracle need the root.
ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))
