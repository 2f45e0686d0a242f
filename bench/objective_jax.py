"""JAX's half of objective.R. Prints the milliseconds of a call, then the last value and gradient."""

import statistics
import sys
import time

import jax
import jax.numpy as jnp
import numpy


def loss(beta: jax.Array, x: jax.Array, y: jax.Array, by_rows: bool) -> jax.Array:
    eta = x @ beta if by_rows else beta @ x
    total: jax.Array = jnp.sum(jnp.logaddexp(0.0, eta) - y * eta)
    return total


def measure(x: jax.Array, y: jax.Array, by_rows: bool, calls: int) -> list[float]:
    both = jax.jit(jax.value_and_grad(loss), static_argnums=3)
    columns = x.shape[1 if by_rows else 0]
    seconds = []
    for call in range(1, calls + 2):
        beta = numpy.cos(numpy.arange(1, columns + 1) + call) / 2
        start = time.perf_counter()
        value, gradient = jax.device_get(both(beta, x, y, by_rows))
        seconds.append(time.perf_counter() - start)
    return [1e3 * statistics.median(seconds[1:]), float(value), *map(float, gradient)]


def main(platform: str, rows: int, columns: int, calls: int) -> None:
    jax.config.update("jax_enable_x64", True)
    with jax.default_device(jax.devices(platform)[0]):
        i = jnp.arange(1.0, rows + 1)
        x = jnp.sin(jnp.outer(i, numpy.sqrt(numpy.arange(2.0, columns + 2))))
        y = (jnp.cos(i) > 0.3).astype(jnp.float64)
        print(*min(measure(x, y, True, calls), measure(x.T, y, False, calls)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
