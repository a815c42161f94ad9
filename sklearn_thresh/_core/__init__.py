"""Input checks and matrix primitives that every other layer builds on."""
