"""Fitted thresholders as ONNX graphs. Only `export_onnx` imports this package.

Each file restates a prediction path on dense tensors of shape (n_rows, n_labels), with
a mask in place of the sparse entries. Tests hold the two to the same answers.
"""

from .decisions import to_onnx

__all__ = ["to_onnx"]
