// Heat spreading over a plate whose border is held at zero. Each MPI rank has a band of rows, and exchanges
// its two outer rows with its neighbours while its device computes the inner ones.
//   mpicc heat.c $(pkg-config --cflags --libs weft) -o heat
//   mpirun -n 3 ./heat ROWS COLUMNS STEPS [FILE]
// FILE receives the last plate, as row-major doubles. Its bits do not depend on the number of ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

static const char source[] =
    "kernel void diffuse(global double *next, global const double *now, long width) {\n"
    "  long i = get_global_id(1) * width + get_global_id(0);\n"
    "  double around = now[i - 1] + now[i + 1] + now[i - width] + now[i + width];\n"
    "  next[i] = now[i] + 0.2 * (around - 4 * now[i]);\n"
    "}";

enum { ABOVE, BELOW, SIDES };

// A plate has the band's rows from 1, with a halo row above and below, and a column of zeros on each side.
typedef struct {
  size_t rows, columns, width;
  int neighbours[SIDES];
  weft_kernel *diffuse;
  weft_buffer *now, *next;
  weft_buffer *outgoing[SIDES], *incoming[SIDES]; // Rows on the host.
  size_t overlaps; // Exchanges that ended while the device was still computing.
} band;

static void check(weft_status status) {
  if (status == WEFT_OK) return;
  fprintf(stderr, "heat: %s\n", weft_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// The device that WEFT_DEVICE names. Otherwise the ranks of a machine take its GPUs in turn, or else its CPU.
static weft_device *choose_device(void) {
  MPI_Comm machine;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);

  enum { MOST_GPUS = 64 };
  const weft_device_info *gpus[MOST_GPUS], *it = NULL;
  int count = 0;
  bool is_named = getenv("WEFT_DEVICE");
  for (size_t i = 0; !is_named && count < MOST_GPUS && (it = weft_device_list(i)); i++) {
    bool is_gpu = it->kind == WEFT_DEVICE_DISCRETE_GPU || it->kind == WEFT_DEVICE_INTEGRATED_GPU;
    // One card may be listed by both CUDA and OpenCL, so keep to the first driver.
    if (is_gpu && it->has_doubles && (!count || strcmp(it->driver, gpus[0]->driver) == 0)) gpus[count++] = it;
  }
  weft_device *device = NULL;
  check(weft_device_open(count ? gpus[local_rank % count]->name : NULL, &device));
  return device;
}

static weft_buffer *new_rows(weft_device *device, size_t rows, size_t width, const double *values) {
  weft_buffer *buffer = NULL;
  check(weft_buffer_create(device, WEFT_F64, 2, (int64_t[]){(int64_t)rows, (int64_t)width}, values, &buffer));
  return buffer;
}

static void diffuse_rows(const band *it, size_t first, size_t count) {
  weft_range range = {.rank = 2, .size = {it->columns, count}, .offset = {1, first}};
  weft_arg args[] = {weft_arg_buffer(it->next), weft_arg_buffer(it->now), weft_arg_uint(it->width)};
  check(weft_launch(it->diffuse, NULL, &range, args, 3));
}

static void copy_row(const band *it, weft_buffer *to, size_t to_row, weft_buffer *from, size_t from_row) {
  check(weft_enqueue_copy(NULL, to, to_row * it->width, from, from_row * it->width, it->width, NULL, NULL));
}

// At the plate's top and bottom the neighbour is MPI_PROC_NULL, and the incoming row stays zeros.
static weft_status exchange(void *const *memory, void *stream, void *context) {
  (void)stream;
  band *it = context;
  void *const *outgoing = memory, *const *incoming = memory + SIDES;
  for (int to = 0; to < SIDES; to++) {
    int from = SIDES - 1 - to;
    MPI_Sendrecv(outgoing[to], (int)it->width, MPI_DOUBLE, it->neighbours[to], 0, incoming[from],
                 (int)it->width, MPI_DOUBLE, it->neighbours[from], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  it->overlaps += !weft_buffer_is_ready(it->next);
  return WEFT_OK;
}

// Only the exchange waits, and only for the two small copies. The buffers order all the rest.
static void step(band *it) {
  copy_row(it, it->outgoing[ABOVE], 0, it->now, 1);
  copy_row(it, it->outgoing[BELOW], 0, it->now, it->rows);
  if (it->rows > 2) diffuse_rows(it, 2, it->rows - 2); // These need no halo, and run during the exchange.

  weft_use uses[] = {{it->outgoing[ABOVE], WEFT_READS},
                     {it->outgoing[BELOW], WEFT_READS},
                     {it->incoming[ABOVE], WEFT_UPDATES},
                     {it->incoming[BELOW], WEFT_UPDATES}};
  check(weft_call_native(NULL, exchange, it, uses, 4, NULL, NULL));

  copy_row(it, it->now, 0, it->incoming[ABOVE], 0);
  copy_row(it, it->now, it->rows + 1, it->incoming[BELOW], 0);
  diffuse_rows(it, 1, 1);
  if (it->rows > 1) diffuse_rows(it, it->rows, 1);

  weft_buffer *spare = it->now;
  it->now = it->next;
  it->next = spare;
}

static double *new_values(size_t count) {
  double *values = calloc(count, sizeof *values);
  if (values) return values;
  fprintf(stderr, "heat: out of memory\n");
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

// The plate starts with a pattern of hot and cold cells.
static void set_up(band *it, weft_device *device, size_t first_row) {
  weft_module *module = NULL;
  check(weft_module_compile(source, NULL, &module));
  check(weft_module_kernel(module, "diffuse", &it->diffuse));
  weft_module_release(module);

  double *values = new_values((it->rows + 2) * it->width);
  for (size_t row = 0; row < it->rows; row++)
    for (size_t column = 0; column < it->columns; column++)
      values[(row + 1) * it->width + column + 1] = (double)((7 * (first_row + row) + 13 * column) % 101);
  it->now = new_rows(device, it->rows + 2, it->width, values);
  it->next = new_rows(device, it->rows + 2, it->width, NULL);
  free(values);

  weft_device *host = NULL;
  check(weft_device_open("cpu", &host));
  for (int side = 0; side < SIDES; side++) {
    it->outgoing[side] = new_rows(host, 1, it->width, NULL);
    it->incoming[side] = new_rows(host, 1, it->width, NULL);
    check(weft_buffer_pin(it->outgoing[side], device));
    check(weft_buffer_pin(it->incoming[side], device));
  }
}

// The band, without its halo and borders.
static double *read_band(const band *it) {
  double *values = new_values(it->rows * it->width);
  check(weft_buffer_read(it->now, it->width, it->rows * it->width, values));
  for (size_t row = 0; row < it->rows; row++)
    memmove(values + row * it->columns, values + row * it->width + 1, it->columns * sizeof *values);
  return values;
}

static void save(const band *it, const double *values, size_t first_row, const char *path) {
  MPI_File file;
  MPI_Datatype row;
  MPI_Type_contiguous((int)it->columns, MPI_DOUBLE, &row);
  MPI_Type_commit(&row);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_set_size(file, 0);
  size_t offset = first_row * it->columns * sizeof *values;
  MPI_File_write_at_all(file, (MPI_Offset)offset, values, (int)it->rows, row, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Type_free(&row);
}

// From 1 to a billion, or else 0.
static size_t parse_count(const char *text) {
  char *end = NULL;
  long long count = strtoll(text, &end, 10);
  return *end || count < 1 || count > 1000000000 ? 0 : (size_t)count;
}

int main(int argc, char **argv) {
  int rank = 0, ranks = 0, support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support); // weft has threads, which never call MPI.
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool has_counts = argc == 4 || argc == 5;
  size_t rows = has_counts ? parse_count(argv[1]) : 0, columns = has_counts ? parse_count(argv[2]) : 0,
         steps = has_counts ? parse_count(argv[3]) : 0;
  if (rows < (size_t)ranks || !columns || !steps) {
    if (rank == 0)
      fprintf(stderr, "Usage: heat ROWS COLUMNS STEPS [FILE], with a row for each rank at least\n");
    MPI_Finalize();
    return 2;
  }

  size_t first_row = rows * rank / ranks;
  band it = {
      .rows = rows * (rank + 1) / ranks - first_row,
      .columns = columns,
      .width = columns + 2,
      .neighbours = {rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL}};
  weft_device *device = choose_device();
  set_up(&it, device, first_row);
  for (size_t i = 0; i < steps; i++) step(&it);
  fprintf(stderr, "rank %d, on %s: computing hid %zu of %zu exchanges\n", rank,
          weft_device_describe(device)->name, it.overlaps, steps);

  double *values = read_band(&it), own_hottest = 0, hottest = 0;
  for (size_t i = 0; i < it.rows * columns; i++)
    if (values[i] > own_hottest) own_hottest = values[i];
  MPI_Reduce(&own_hottest, &hottest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("the hottest cell is at %.6f\n", hottest);
  if (argc == 5) save(&it, values, first_row, argv[4]);

  free(values);
  weft_buffer_release(it.now);
  weft_buffer_release(it.next);
  for (int side = 0; side < SIDES; side++) {
    weft_buffer_release(it.outgoing[side]);
    weft_buffer_release(it.incoming[side]);
  }
  weft_kernel_release(it.diffuse);
  MPI_Finalize();
  return 0;
}
