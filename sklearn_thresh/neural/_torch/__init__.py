"""Training. This is the only package that imports torch and skorch."""
