"""As much of weft.h as the DLPack tests need, through ctypes. WEFT_LIBRARY is the shared library's path."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p, py_object
from typing import Any

COLUMN_MAJOR, UNIFIED, READ_ONLY = 1, 4, 8
DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"]

# PyDLL holds Python's lock during each call, as an extension module would. NumPy's deleter takes that lock.
lib = ctypes.PyDLL(os.environ["WEFT_LIBRARY"])
lib.weft_last_error.restype = c_char_p
lib.weft_memory_used.restype = c_size_t

python = ctypes.pythonapi
python.PyCapsule_New.restype = py_object
python.PyCapsule_GetName.restype = c_char_p
python.PyCapsule_GetPointer.restype = c_void_p
# By whether it is versioned. A capsule keeps the address of its name.
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


class WeftError(Exception):
    pass


class Info(ctypes.Structure):
    _fields_ = [("device", c_void_p), ("dtype", c_int), ("rank", c_int), ("shape", POINTER(c_int64)),
                ("count", c_size_t), ("bytes", c_size_t), ("flags", c_uint)]


class Arg(ctypes.Structure):
    _fields_ = [("kind", c_int), ("value", c_uint64 * 3)]


class Range(ctypes.Structure):
    _fields_ = [("rank", c_int), ("size", c_size_t * 3), ("group", c_size_t * 3), ("offset", c_size_t * 3)]


lib.weft_buffer_describe.restype = POINTER(Info)
lib.weft_device_describe.restype = POINTER(c_char_p)
lib.weft_arg_buffer.restype = Arg


def check(status: int) -> None:
    if status:
        raise WeftError(lib.weft_last_error().decode())


def made_by(function: Any, *arguments: object) -> c_void_p:
    out = c_void_p()
    check(function(*arguments, byref(out)))
    return out


class Buffer:
    def __init__(self, handle: c_void_p) -> None:
        self.handle = handle
        info = lib.weft_buffer_describe(handle).contents
        self.device: str = lib.weft_device_describe(c_void_p(info.device))[0].decode()
        self.dtype = DTYPES[info.dtype]
        self.shape: tuple[int, ...] = tuple(info.shape[: info.rank])
        self.count: int = info.count
        self.size: int = info.bytes
        self.flags: int = info.flags

    def __del__(self) -> None:
        lib.weft_buffer_release(self.handle)

    def read(self) -> bytes:
        out = ctypes.create_string_buffer(self.size)
        check(lib.weft_buffer_read(self.handle, c_size_t(0), c_size_t(self.count), out))
        return out.raw

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2, int(self.device[5:])) if self.device.startswith("cuda") else (1, 0)

    def __dlpack__(self, max_version: tuple[int, int] | None = None, **_: object) -> object:
        """The capsule has no destructor, so it must be consumed."""
        is_versioned = max_version is not None
        export = lib.weft_buffer_to_dlpack if is_versioned else lib.weft_buffer_to_legacy_dlpack
        return python.PyCapsule_New(made_by(export, self.handle), NAMES[is_versioned], None)


class Legacy:
    """Makes a consumer take the legacy form."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.buffer.__dlpack_device__()

    def __dlpack__(self, **_: object) -> object:
        return self.buffer.__dlpack__()


def create(device: str, dtype: str, shape: tuple[int, ...], data: bytes | None = None, flags: int = 0) -> Buffer:
    return Buffer(made_by(lib.weft_buffer_create_with, made_by(lib.weft_device_open, device.encode()),
                          DTYPES.index(dtype), len(shape), (c_int64 * len(shape))(*shape), data, flags))


def take(capsule: object, stream: int = 0) -> Buffer:
    """After a failure the capsule keeps its name, and so deletes the tensor itself."""
    name = python.PyCapsule_GetName(py_object(capsule))
    is_versioned = name == NAMES[True]
    tensor = c_void_p(python.PyCapsule_GetPointer(py_object(capsule), name))
    function = lib.weft_buffer_from_dlpack if is_versioned else lib.weft_buffer_from_legacy_dlpack
    buffer = Buffer(made_by(function, tensor, c_void_p(stream)))
    python.PyCapsule_SetName(py_object(capsule), USED_NAMES[is_versioned])
    return buffer


class Kernel:
    """The kernel `k` of the source, whose parameters are all buffers."""

    def __init__(self, source: str) -> None:
        module = made_by(lib.weft_module_compile, source.encode(), None)
        self.handle = made_by(lib.weft_module_kernel, module, b"k")
        lib.weft_module_release(module)

    def launch(self, items: int, *buffers: Buffer) -> None:
        args = (Arg * len(buffers))(*(lib.weft_arg_buffer(buffer.handle) for buffer in buffers))
        check(lib.weft_launch(self.handle, None, byref(Range(1, (items, 0, 0))), args, c_size_t(len(args))))


def sync(device: str) -> None:
    check(lib.weft_device_sync(made_by(lib.weft_device_open, device.encode())))
