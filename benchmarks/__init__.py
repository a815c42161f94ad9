"""Measurements of quality and speed, and the paper's experiments.

Run each as a module, such as `python -m benchmarks.quality.routes`. With
WRITE_MANUAL=1 in the environment, it also writes its tables into doc/benchmarks.
"""
