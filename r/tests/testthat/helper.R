# Those in WEFT_TEST_DEVICES, else every device of the machine that has doubles. On CRAN, only weft's own.
test_devices <- if (nzchar(Sys.getenv("WEFT_TEST_DEVICES"))) {
  unname(vapply(strsplit(Sys.getenv("WEFT_TEST_DEVICES"), "[, ]+")[[1]], function(name) weft_device(name)$name, ""))
} else if (identical(Sys.getenv("NOT_CRAN"), "true")) {
  with(weft_devices(), name[has_doubles])
} else {
  c("cpu", "check")
}

# Compiling is slow, so what differs between devices only through code that other tests run on all of them is tested
# on `check`. WEFT_TEST_WIDE=1 takes every device, and more cases.
is_wide_run <- Sys.getenv("WEFT_TEST_WIDE") == "1"
meaning_devices <- function() if (is_wide_run) test_devices else "check"

# Runs the test once for each device, which is then the default and the variable `device`.
tester_on <- function(devices) {
  function(description, code) {
    code <- substitute(code)
    for (device in devices) {
      scope <- list2env(list(device = device), parent = parent.frame())
      test <- bquote(test_that(.(sprintf("%s [%s]", description, device)), .(code)))
      withr::with_options(list(weft.device = device), eval(test, scope))
    }
  }
}
test_on_devices <- tester_on(test_devices)
test_on_check <- tester_on(meaning_devices())

expect_refusal <- function(object, argument, message) {
  error <- expect_error(object, class = "weft_error_argument")
  expect_identical(error$argument, argument)
  expect_match(conditionMessage(error), message, fixed = TRUE)
  invisible(error)
}

round_trip <- function(x, dtype = NULL) {
  as_array(weft_buffer(x, dtype))
}

# Compares bit for bit, which tells NA from NaN and 0 from -0.
expect_same <- function(object, expected) {
  expect_identical(object, expected)
  expect_true(identical(object, expected, num.eq = FALSE))
}

kernel_source <- "
  #define ITEM get_global_id(0)
  typedef struct { int count; double step; } ramp;

  kernel void axpy(global double *y, double a, global const double *x) { y[ITEM] += a * x[ITEM]; }
  kernel void shift(global int *x, int by) { x[ITEM] += by; }
  kernel void coordinates(global int *at, int rows) {
    at[ITEM + rows * get_global_id(1)] = 10 * ITEM + get_global_id(1);
  }
  kernel void reverse(global int *x, local int *held) {
    held[get_local_id(0)] = x[ITEM];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[ITEM] = held[get_local_size(0) - 1 - get_local_id(0)];
  }
  kernel void mixed(global float *f, global uchar *bytes, global short *s, global const float4 *quads,
                    float3 v, ramp r, float scale, ulong big) {
    f[ITEM] = f[ITEM] * scale + quads[ITEM].w + v.z + r.count * r.step;
    bytes[ITEM] += big >> 40;
    s[ITEM] = -s[ITEM];
  }
  kernel void greet(int n) { printf(\"%d%% of caf\u00e9\\n\", n); }
"
kernels <- weft_module(kernel_source)

# Runs the function in a fresh R, with the variable `kernels`.
in_fresh_r <- function(f, ...) {
  skip_if_not_installed("callr")
  environment(f) <- globalenv()
  callr::r(function(f, source, ...) {
    library(weft)
    assign("kernels", weft_module(source), globalenv())
    f(...)
  }, list(f, kernel_source, ...), timeout = 120)
}

# The most that R's vectors grow by, in bytes, while the code runs.
peak_bytes <- function(code) {
  before <- gc(reset = TRUE)["Vcells", "max used"]
  force(code)
  8 * (gc()["Vcells", "max used"] - before)
}

# A shell starts a background job with SIGINT ignored, and recent releases of R leave it so.
skip_if_interrupts_ignored <- function() {
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  skip_if(any(grepl("^SigIgn:.*[2367abef]$", status)), "SIGINT is ignored, as in a background job")
}
