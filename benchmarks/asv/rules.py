"""Rule mining. The classes live beside their workload."""

from benchmarks.rules import Mining, MiningDense, MiningMany, Pairing, Testing

__all__ = ["Mining", "MiningDense", "MiningMany", "Pairing", "Testing"]
