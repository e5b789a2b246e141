"""Names for the array types in use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# A number or an array of them, for formulas that serve one robot and a whole fleet alike.
Numbers = Any
