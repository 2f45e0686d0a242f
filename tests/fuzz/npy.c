// The command line's reader of .npy files. What it reads must survive being written and read again.
#include "fuzz.h"

#include "cli/npy.h"

#include <stdlib.h>
#include <string.h>

static bool run(arena *pool, sample input) {
  (void)pool;
  array values, copy;
  put_file("in.npy", input);
  if (!npy_read("in.npy", &values)) return false;
  EXPECT(values.bytes < input.size && values.bytes == values.count * weft_dtype_size(values.dtype));

  remove("out.npy");
  FILE *file = fopen("out.npy", "wb");
  EXPECT(file);
  npy_write(file, &values);
  EXPECT(fclose(file) == 0 && npy_read("out.npy", &copy));
  EXPECT(copy.dtype == values.dtype && copy.is_column_major == values.is_column_major);
  EXPECT(copy.rank == values.rank && memcmp(copy.shape, values.shape, sizeof copy.shape) == 0);
  EXPECT(memcmp(copy.data, values.data, values.bytes) == 0);
  free(values.data);
  free(copy.data);
  return true;
}

static void add_seeds(samples *seeds) { add_files(seeds, "tests/cli/data/*.npy"); }

const fuzz_target npy_target = {"npy", run, add_seeds, 2048};
