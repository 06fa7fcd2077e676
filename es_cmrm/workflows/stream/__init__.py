"""The parts of `learn`."""
