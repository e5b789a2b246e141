"""The `batch` backend: the laws of control/ and plant/, compiled by numba over many robots and runs at once."""
