"""The compiled engine: numba loops over the functions in control/ and plant/."""
