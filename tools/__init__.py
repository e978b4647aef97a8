"""What `make docs` runs: the generated reference, type stub and pictures."""
