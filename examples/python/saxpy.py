#!/usr/bin/env python3
"""Run a kernel from Python, with nothing but ctypes.

Usage: saxpy.py [PATH OF libwherry.so]
"""

import ctypes
import sys
from array import array
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint32, c_void_p, sizeof
from typing import Any

SOURCE = b"""
kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}
"""

# From the headers in <wherry/>. The ABI only grows, so these stay right.
ARG_VALUE, ARG_POINTER = 1, 2
LANGUAGE_OPENCL_C = 1
MEMORY_DEVICE = 1


class Arg(ctypes.Structure):
    _fields_ = (("kind", c_uint32), ("size", c_uint32), ("data", c_void_p))


class Range(ctypes.Structure):
    _fields_ = (
        ("dimensions", c_uint32),
        ("global_size", c_size_t * 3),
        ("local_size", c_size_t * 3),
        ("offset", c_size_t * 3),
    )


class Launch(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("kernel", c_void_p),
        ("range", Range),
        ("arg_count", c_size_t),
        ("args", POINTER(Arg)),
    )


class SourceDesc(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("language", c_int),
        ("data", c_char_p),
        ("size", c_size_t),
        ("name", c_char_p),
        ("include_count", c_size_t),
        ("includes", c_void_p),
    )


# Without these, ctypes would pass each size as an int.
ORDER = (c_size_t, c_void_p, c_void_p)  # a command's dependencies, and its event
PARAMETERS: dict[str, tuple[Any, ...]] = {
    "context_create": (c_void_p, c_void_p),
    "queue_create": (c_void_p, c_void_p, c_void_p),
    "bundle_create_from_source": (c_void_p, POINTER(SourceDesc), c_void_p),
    "bundle_build": (c_void_p, c_void_p, c_void_p),
    "bundle_get_kernel": (c_void_p, c_char_p, c_void_p),
    "memory_alloc": (c_void_p, c_void_p, c_int, c_size_t, c_size_t, c_void_p),
    "queue_copy": (c_void_p, c_void_p, c_void_p, c_size_t, *ORDER),
    "queue_launch": (c_void_p, POINTER(Launch), *ORDER),
    "queue_wait": (c_void_p,),
}


class WherryError(Exception):
    """A call has failed. Its text is the library's message."""


class Wherry(ExitStack):
    """The library. Leaving its `with` block releases what `make` gave."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.library = ctypes.CDLL(path)
        self.library.whr_last_error.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        function = self.library[f"whr_{name}"]
        function.argtypes = PARAMETERS[name]
        if function(*arguments) != 0:
            raise WherryError(self.library.whr_last_error().decode(errors="replace"))

    def make(self, kind: str | None, name: str, *arguments: object) -> c_void_p:
        """Call a function whose last parameter gets a handle of `kind`, or else memory."""
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        if kind:
            self.callback(self.library[f"whr_{kind}_release"], handle)
        return handle


def saxpy(whr: Wherry, a: float, x: "array[float]", y: "array[float]") -> None:
    context = whr.make("context", "context_create", None)
    queue = whr.make("queue", "queue_create", context, None)
    desc = SourceDesc(sizeof(SourceDesc), LANGUAGE_OPENCL_C, SOURCE, name=b"saxpy.cl")
    text = whr.make("bundle", "bundle_create_from_source", context, desc)
    built = whr.make("bundle", "bundle_build", text, None)
    kernel = whr.make("kernel", "bundle_get_kernel", built, b"saxpy")

    size = len(y) * y.itemsize

    def to_device(values: "array[float]") -> c_void_p:
        memory = whr.make(None, "memory_alloc", context, None, MEMORY_DEVICE, size, 0)
        whr.call("queue_copy", queue, memory, values.buffer_info()[0], size, 0, None, None)
        return memory  # the context frees it

    factor = ctypes.c_float(a)
    device_x, device_y = to_device(x), to_device(y)
    args = (Arg * 3)(
        Arg(ARG_VALUE, sizeof(factor), ctypes.addressof(factor)),
        Arg(ARG_POINTER, 0, device_x),
        Arg(ARG_POINTER, 0, device_y),
    )
    launch = Launch(sizeof(Launch), kernel, Range(1, (len(y), 0, 0)), len(args), args)
    whr.call("queue_launch", queue, launch, 0, None, None)
    whr.call("queue_copy", queue, y.buffer_info()[0], device_y, size, 0, None, None)
    whr.call("queue_wait", queue)


def main() -> None:
    x, y = array("f", range(1000)), array("f", [1] * 1000)
    try:
        with Wherry(sys.argv[1] if len(sys.argv) > 1 else "libwherry.so.0") as whr:
            saxpy(whr, 2, x, y)
    except (OSError, WherryError) as error:
        sys.exit(str(error))
    print(f"y ends with {y[-1]:g}, and adds up to {sum(y):.0f}")


if __name__ == "__main__":
    main()
