"""Between the library's values and NumPy's arrays."""

from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core

Array = npt.NDArray[Any]

# NumPy lacks these. An element of 2 or 4 bits takes a byte, and the others show their bits.
_STAND_INS = {
    "INT2": "int8",
    "INT4": "int8",
    "UINT4": "uint8",
    "BFLOAT16": "uint16",
    "STRING": "bytes",
    "RESOURCE": "int32",
    "VARIANT": "object",
    "FLOAT8_E4M3FN": "uint8",
    "FLOAT8_E5M2": "uint8",
}


def dtype_of(type_name: str) -> np.dtype[Any]:
    """Block types are held as the floats that they stand for."""
    name = _STAND_INS.get(type_name, type_name.lower())
    return np.dtype(name if name in np.sctypeDict else "float32")


def array_of(value: _core.Value) -> Array:
    """Numbers are a read-only view."""
    if value.type == "STRING":
        return np.array(value.strings(), object).reshape(value.shape)
    return value.bytes().view(dtype_of(value.type)).reshape(value.shape)


def value_of(array: Array, type_name: str) -> _core.Value:
    if type_name == "STRING":
        return _core.Value.of_strings(
            array.shape, [each.encode() if isinstance(each, str) else each for each in array.flat]
        )
    return _core.Value.of_bytes(type_name, array.shape, np.ascontiguousarray(array).reshape(-1).view(np.uint8))
