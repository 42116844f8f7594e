"""Blocks of the code protocol: scripts whose functions return plain data, and whose report teaches the model."""
