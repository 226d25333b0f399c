"""What the benchmarks share: their data, timing a process, and the peers."""
