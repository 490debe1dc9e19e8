"""A decoder's log volume as a JAX user would write it: jacfwd and Cholesky, in single precision."""

from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
from safetensors import safe_open

MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"

Layers = list[tuple[jax.Array, jax.Array]]


def load_decoder(path: Path) -> tuple[Layers, jax.Array]:
    """The weights and biases of a sigmoid decoder, and its codes."""
    with safe_open(str(path), framework="np") as file:
        if set(file.metadata()["decoder.activations"].split(",")) != {"sigmoid"}:
            raise ValueError(f"{path}: this peer handles sigmoid decoders only")
        tensors = {name: jnp.asarray(file.get_tensor(name), jnp.float32) for name in file.keys()}
    numbers = sorted({int(name.split(".")[1]) for name in tensors if name.startswith("decoder.")})
    layers = [(tensors[f"decoder.{n}.weight"], tensors[f"decoder.{n}.bias"]) for n in numbers]
    return layers, tensors["codes"]


def make_log_volume(layers: Layers) -> Callable[[jax.Array], jax.Array]:
    """The log volume at one point, ready for jit, vmap and grad."""

    def decode(x: jax.Array) -> jax.Array:
        for weight, bias in layers:
            x = jax.nn.sigmoid(weight @ x + bias)
        return x

    def log_volume(point: jax.Array) -> jax.Array:
        jacobian = jax.jacfwd(decode)(point)
        return jnp.log(jnp.diag(jnp.linalg.cholesky(jacobian.T @ jacobian))).sum()

    return log_volume
