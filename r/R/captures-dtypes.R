# How the values that a function is given count in R's terms.

is_buffer <- function(x) {
  inherits(x, "weft_buffer")
}

r_type_of <- function(x) {
  if (!is_buffer(x)) return(typeof(x))
  dtype <- weft_dtype(x)
  if (dtype == "f64") return("double")
  if (has_integer64(x)) {
    stop_weft(sprintf(
      "R has no type that holds a buffer of %s. Convert it with weft_buffer(dtype = \"f64\"), or use as_array().", dtype
    ), "unsupported")
  }
  if (dtype == "bool" || inherits(x, "weft_logical")) "logical" else if (startsWith(dtype, "f")) "double" else "integer"
}

describe_value <- function(x) {
  .Call(ffi_describe_object, x)
}
