"""DLPack tensors to and from a real library.

Usage: exchange.py numpy|cupy
"""

import gc
import importlib
import itertools
import sys
import unittest
import weakref
from typing import Any

import numpy as np

import binding as weft

ON_GPU = sys.argv[1] == "cupy"
DEVICE = "cuda:0" if ON_GPU else "cpu"
try:
    xp: Any = importlib.import_module(sys.argv[1])
    weft.sync(DEVICE)
except (ImportError, weft.WeftError) as missing:
    if not ON_GPU:
        raise
    print("CuPy is skipped:", missing)
    sys.exit()

# NumPy has had bool since 1.25, and the versioned form since 2.1.
IS_RECENT = ON_GPU or np.lib.NumpyVersion(np.__version__) >= "2.1.0"
DTYPES = weft.DTYPES if IS_RECENT else weft.DTYPES[1:]
FORMS = ["legacy", "versioned"] if IS_RECENT else ["legacy"]
SHAPES = [(), (0,), (3, 0, 2), (5,), (1, 4), (4, 1), (2, 3), (2, 1, 3, 4)]

INCREMENT = weft.Kernel("kernel void k(global float *x) { x[get_global_id(0)] += 1; }")
# It adds 1 as well, in some milliseconds.
SLOW = weft.Kernel("""kernel void k(global float *x) {
  float y = x[get_global_id(0)];
  for (int i = 0; i < 3000000; i++) y = 0.5f * y + 1;
  x[get_global_id(0)] += y / 2;
}""")


def take(array: Any, form: str = FORMS[-1], stream: int = 0) -> weft.Buffer:
    options: dict[str, object] = {"max_version": (1, 0)} if form == "versioned" else {}
    if ON_GPU:
        options["stream"] = -1  # weft does the ordering.
    return weft.take(array.__dlpack__(**options), stream)


def give(buffer: weft.Buffer, form: str = FORMS[-1]) -> Any:
    return xp.from_dlpack(buffer if form == "versioned" else weft.Legacy(buffer))


def address(array: Any) -> int:
    return int(array.data.ptr if ON_GPU else array.ctypes.data)


def sample(dtype: str, shape: tuple[int, ...]) -> Any:
    return (np.arange(np.prod(shape, dtype=int)) * 5 % 7).astype(dtype).reshape(shape)


class Exchange(unittest.TestCase):
    def test_every_dtype_shape_and_order(self) -> None:
        for form, dtype, shape, order in itertools.product(FORMS, DTYPES, SHAPES, "CF"):
            with self.subTest(form=form, dtype=dtype, shape=shape, order=order):
                values = sample(dtype, shape)
                array = xp.array(values, order=order)
                buffer = take(array, form)
                flags = 0 if array.flags.c_contiguous else weft.COLUMN_MAJOR
                self.assertEqual((buffer.device, buffer.flags), (DEVICE, flags))
                self.assertEqual((buffer.dtype, buffer.shape), (dtype, shape))
                self.assertEqual(buffer.read(), values.tobytes(order))
                if values.size:
                    self.assertEqual(address(give(buffer, form)), address(array))

                flags = weft.COLUMN_MAJOR if order == "F" else 0
                back = give(weft.create(DEVICE, dtype, shape, values.tobytes(order), flags), form)
                self.assertEqual((back.dtype, back.shape, back.tolist()), (dtype, shape, values.tolist()))

    def test_a_kernel_writes_the_array(self) -> None:
        for form in FORMS:
            array = xp.arange(4, dtype="float32")
            INCREMENT.launch(4, take(array, form))
            weft.sync(DEVICE)
            self.assertEqual(array.tolist(), [1, 2, 3, 4])

    def test_an_export_waits_and_outlives_its_buffer(self) -> None:
        for form in FORMS:
            before = weft.lib.weft_memory_used()
            buffer = weft.create(DEVICE, "float32", (4,))
            SLOW.launch(4, buffer)
            array = give(buffer, form)
            del buffer
            self.assertEqual(array.tolist(), [1, 1, 1, 1])
            self.assertEqual(weft.lib.weft_memory_used(), before + 16)
            del array
            self.assertEqual(weft.lib.weft_memory_used(), before)

    def test_a_write_to_an_export_is_the_buffers(self) -> None:
        buffer = weft.create(DEVICE, "int32", (3,))
        array = give(buffer)
        if not IS_RECENT or (not ON_GPU and np.lib.NumpyVersion(np.__version__) < "2.2.5"):
            self.skipTest("this NumPy makes every tensor read-only")
        array[1] = 7
        del array
        self.assertEqual(buffer.read(), np.array([0, 7, 0], "int32").tobytes())

    def test_an_array_lives_until_its_work_ends(self) -> None:
        for form in FORMS:
            array, other = xp.zeros(4, "float32"), weft.create(DEVICE, "float32", (4,))
            alive = weakref.ref(array)
            buffer = take(array, form)
            del array
            gc.collect()
            self.assertIsNotNone(alive())
            SLOW.launch(4, buffer)
            SLOW.launch(4, other)
            del buffer
            weft.sync(DEVICE)  # This would hang if a worker ran the deleter, which needs Python's lock.
            self.assertIsNone(alive())

    def test_a_refused_array_stays_its_owners(self) -> None:
        matrix = xp.zeros((4, 6), "float32")
        cases = [(matrix[:, ::2], "axis 1 has size 3 and stride 2"), (matrix[:, :3], "not dense"),
                 (matrix[::-1], "axis 0 has size 4 and stride"), (xp.zeros((2, 3, 4)).transpose(1, 0, 2), "not dense"),
                 (xp.zeros(2, "float16"), "code 2, bits 16"), (xp.zeros(2, "complex64"), "code 5, bits 64")]
        for form in FORMS:
            for array, message in cases:
                before = sys.getrefcount(array)
                with self.assertRaisesRegex(weft.WeftError, message):
                    take(array, form)
                self.assertEqual(sys.getrefcount(array), before)

    def test_slices_at_any_element(self) -> None:
        vectors = weft.Kernel("kernel void k(global float4 *x) { x[get_global_id(0)] += (float4)(1, 2, 3, 4); }")
        members = weft.Kernel("""kernel void k(global float *y, global const float *x) {
          size_t i = get_global_id(0);
          y[i] = x[4 * i] + x[4 * i + 1] + x[4 * i + 2] + x[4 * i + 3];
        }""")
        for start in range(4):
            array, sums = xp.arange(410, dtype="float32"), xp.zeros(100, "float32")
            expected = np.arange(410, dtype="float32")
            expected[start : start + 400] += np.tile([1, 2, 3, 4], 100)
            buffer = take(array[start : start + 400])
            vectors.launch(100, buffer)
            members.launch(100, take(sums), buffer)
            weft.sync(DEVICE)
            self.assertEqual(array.tolist(), expected.tolist())
            self.assertEqual(sums.tolist(), expected[start : start + 400].reshape(100, 4).sum(1).tolist())

    def test_overlapping_slices(self) -> None:
        kernel = weft.Kernel("""kernel void k(global int *a, global const int *b) {
          int before = b[0];
          a[1] = 5;
          a[0] = before + b[0];
        }""")
        array = xp.array([0, 1, 2], "int32")
        kernel.launch(1, take(array), take(array[1:]))
        weft.sync(DEVICE)
        self.assertEqual(array.tolist(), [6, 5, 2])

    def test_a_poisoned_buffer_is_not_exported(self) -> None:
        buffer = weft.create(DEVICE, "float32", (4,))
        INCREMENT.launch(5, buffer)
        for form in FORMS:
            with self.assertRaisesRegex(weft.WeftError, "out-of-bounds"):
                give(buffer, form)


@unittest.skipIf(ON_GPU or not IS_RECENT, "needs NumPy 2.1")
class ReadOnly(unittest.TestCase):
    def test_both_ways(self) -> None:
        array = xp.zeros(4, "float32")
        array.flags.writeable = False
        buffer = take(array)
        with self.assertRaisesRegex(weft.WeftError, "read-only"):
            INCREMENT.launch(4, buffer)
        self.assertFalse(give(buffer).flags.writeable)


@unittest.skipUnless(ON_GPU, "needs CuPy")
class OnGpu(unittest.TestCase):
    def late_copy(self, to: Any, source: Any) -> None:
        """Queues a copy that starts after about 50 ms."""
        code = """extern "C" __global__ void k(float *to, const volatile float *from) {
          for (long long start = clock64(); clock64() - start < 100000000;) {}
          to[threadIdx.x] = from[threadIdx.x];
        }"""
        self.kernel = getattr(self, "kernel", None) or xp.RawKernel(code, "k")
        self.kernel((1,), (to.size,), (to, source))

    def test_an_import_follows_its_stream(self) -> None:
        for stream in [xp.cuda.Stream.null, xp.cuda.Stream.ptds, xp.cuda.Stream(non_blocking=True)]:
            with stream:
                array, ones = xp.zeros(4, "float32"), xp.ones(4, "float32")
                self.late_copy(array, ones)
                buffer = take(array, stream=stream.ptr)
                self.assertFalse(stream.done)
                self.assertEqual(buffer.read(), np.ones(4, "float32").tobytes())

    def test_memory_is_not_reused_under_a_consumer(self) -> None:
        result = xp.zeros(4, "float32")
        self.late_copy(result, give(weft.create(DEVICE, "float32", (4,), np.ones(4, "float32").tobytes())))
        weft.create(DEVICE, "float32", (4,)).read()
        self.assertEqual(result.tolist(), [1, 1, 1, 1])

    def test_an_access_that_would_be_misaligned_is_refused(self) -> None:
        kernel = weft.Kernel("kernel void k(global uchar *x) { *(global double *)x = 1; }")
        array = xp.zeros(24, "uint8")
        kernel.launch(1, take(array[4:]))
        with self.assertRaisesRegex(weft.WeftError, "`x` is used 8 bytes at a time"):
            weft.sync(DEVICE)
        kernel.launch(1, take(array[8:]))
        weft.sync(DEVICE)
        self.assertEqual(array.view("float64").tolist(), [0, 1, 0])

    def test_managed_memory(self) -> None:
        array = xp.ndarray(4, "float32", xp.cuda.malloc_managed(16))
        array[:] = 2
        INCREMENT.launch(4, take(array))
        weft.sync(DEVICE)
        self.assertEqual(array.tolist(), [3, 3, 3, 3])
        self.assertEqual(give(weft.create(DEVICE, "int8", (2,), b"\1\2", weft.UNIFIED)).tolist(), [1, 2])


if __name__ == "__main__":
    print(xp.__name__, xp.__version__)
    unittest.main(argv=sys.argv[:1])
