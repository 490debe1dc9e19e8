"""A decoder's log volume as a JAX user would write it: jacfwd and Cholesky, in single precision."""

from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
from safetensors import safe_open

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"

ACTIVATIONS = {"sigmoid": jax.nn.sigmoid, "relu": jax.nn.relu}

Layers = list[tuple[jax.Array, jax.Array, str]]


def load_decoder(path: Path) -> tuple[Layers, jax.Array]:
    """Each layer's weights, biases and activation, and the codes, of which there may be none."""
    with safe_open(str(path), framework="np") as file:
        functions = file.metadata()["decoder.activations"].split(",")
        tensors = {name: jnp.asarray(file.get_tensor(name), jnp.float32) for name in file.keys()}
    numbers = sorted({int(name.split(".")[1]) for name in tensors if name.startswith("decoder.")})
    layers = [(tensors[f"decoder.{n}.weight"], tensors[f"decoder.{n}.bias"], function)
              for n, function in zip(numbers, functions, strict=True)]
    return layers, tensors.get("codes", jnp.zeros(0))


def make_log_volume(layers: Layers) -> Callable[[jax.Array], jax.Array]:
    """The log volume at one point, ready for jit, vmap and grad."""

    def decode(x: jax.Array) -> jax.Array:
        for weight, bias, function in layers:
            x = ACTIVATIONS[function](weight @ x + bias)
        return x

    def log_volume(point: jax.Array) -> jax.Array:
        jacobian = jax.jacfwd(decode)(point)
        return jnp.log(jnp.diag(jnp.linalg.cholesky(jacobian.T @ jacobian))).sum()

    return log_volume
