"""The type of a NumPy array. A comment beside each use gives its shape and its kind of number."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
