"""One training step of a residual network that keeps too much for its backward pass."""

import jax
import jax.numpy as jnp

LAYERS, WIDTH, BATCH = 12, 256, 4096
Weights = list[tuple[jax.Array, jax.Array]]


def block(x: jax.Array, up: jax.Array, down: jax.Array) -> jax.Array:
    hidden = jax.nn.gelu(x @ up)
    return x + hidden @ down


def loss(weights: Weights, x: jax.Array) -> jax.Array:
    for up, down in weights:
        x = block(x, up, down)
    return jnp.mean(x * x)


def step(weights: Weights, x: jax.Array) -> Weights:
    gradients = jax.grad(loss)(weights, x)
    updated: Weights = jax.tree.map(lambda w, g: w - 0.01 * g, weights, gradients)
    return updated


def inputs() -> tuple[Weights, jax.Array]:
    def noise(seed: int, *shape: int) -> jax.Array:
        return jax.random.normal(jax.random.key(seed), shape) / 32

    weights = [(noise(i, WIDTH, 4 * WIDTH), noise(-i, 4 * WIDTH, WIDTH)) for i in range(LAYERS)]
    return weights, noise(LAYERS, BATCH, WIDTH)


if __name__ == "__main__":
    jax.block_until_ready(jax.jit(step)(*inputs()))
