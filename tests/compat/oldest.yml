# Python and PyTorch for `make test-oldest`. PyPI's PyTorch would bring gigabytes of CUDA.
channels: [conda-forge, nodefaults]
dependencies: [python=3.11, pip, numpy=1.26.0, "pytorch=2.4.0=cpu_generic*"]
