"""Pixels to vectors: the encoders, their workers and the feature cache."""
