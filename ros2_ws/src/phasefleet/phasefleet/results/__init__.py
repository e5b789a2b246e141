"""The result folder, which is the same for every backend."""
