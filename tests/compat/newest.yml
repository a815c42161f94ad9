# Python and PyTorch for `make test-newest`. PyPI's PyTorch would bring gigabytes of CUDA.
channels: [conda-forge, nodefaults]
dependencies: [python=3.12, pip, "pytorch=*=cpu_generic*"]
