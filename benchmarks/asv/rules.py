"""Rule mining. The classes live beside their workload."""

from benchmarks.rules import Mining, Pairing

__all__ = ["Mining", "Pairing"]
