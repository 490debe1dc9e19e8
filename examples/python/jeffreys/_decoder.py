"""Any model as a decoder of the engine."""

import functools
import operator
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_floats, as_rows
from ._engine import core
from ._foreign import Foreign, Shape, are_alike, from_numpy
from ._job import Job, Scratch
from ._messages import SlowModelWarning, warn

FILE_OPTIONS = {"input", "output", "decoder", "activations", "encoder", "encoder_activations",
                "check"}
BLOCK = 256  # points that are decoded before Python can hear of Ctrl-C


def is_from(value: Any, package: str, kind: str) -> bool:
    """Imports nothing: a package that the user has not imported cannot have made the value."""
    module = sys.modules.get(package)
    return module is not None and isinstance(value, operator.attrgetter(kind)(module))


def from_function(function: Callable[..., Any], example: Array, fixed: dict[str, Any],
                  modules: Any = None) -> Foreign:
    """A trial call shows its framework. `modules` gathers those of torch that it calls."""
    bound = functools.partial(function, **fixed)
    failure: Exception | None = None
    try:
        value = bound(example.copy())
    except (TypeError, AttributeError, ValueError, RuntimeError) as raised:  # not its own arrays?
        failure, value = raised, None
    if modules is not None and (failure or is_from(value, "torch", "Tensor")):
        from ._torch import from_torch
        try:
            return from_torch(function, modules, example.shape, example, fixed,
                              batch_axes=[False, True] if failure else [False])
        except Exception:
            pass
    if "jax" in sys.modules and (failure or is_from(value, "jax", "Array")):
        from ._jax import from_jax
        try:
            return from_jax(bound, example)
        except Exception:
            pass
    if failure:
        raise failure
    if modules:
        from ._torch_modes import evaluating
        return from_numpy(evaluating(modules)(bound), example)
    return from_numpy(bound, example)


def from_model(model: Any, shape: Shape | None, inside: Array, fixed: dict[str, Any]) -> Foreign:
    owner = getattr(model, "__self__", model)
    if is_from(owner, "keras", "Layer"):
        from ._keras import from_keras
        return from_keras(model, owner, shape, inside, fixed)
    if is_from(owner, "torch", "nn.Module"):
        from ._torch import from_torch
        return from_torch(model, owner, shape, inside, fixed)
    if not callable(model):
        raise TypeError(f"a model cannot be a {type(model).__name__}; give a path, a torch module,"
                        " a Keras model or a function")
    if shape is None and inside.ndim == 0:
        raise ValueError("the size of a function's input cannot be seen; give dimension=")
    example = np.resize(inside, shape or inside.shape)
    if "torch" not in sys.modules:
        return from_function(model, example, fixed)
    from ._torch_modes import finding_modules
    with finding_modules() as modules:
        return from_function(model, example, fixed, modules)


def load_file(path: Path, fixed: dict[str, Any], **options: Any) -> core.Decoder:
    values = {name: as_floats(value, name) for name, value in fixed.items()}
    return Job().call(core.load_decoder, path, {**options, "fixed": values})


class Decoder:
    """A model, ready for the engine. Every function that takes a model makes one of these, with
    the keywords that it does not know itself. Make it yourself to load or convert only once.

    Args:
        model: An ONNX or safetensors file; a `torch.nn.Module` or one of its methods; a Keras
            model; or a function of one point, written in JAX, PyTorch or NumPy.
        dimension: The size of a point, or its shape, where that cannot be seen.
        example: A typical point at which a function works, for trial calls. Finite differences
            take their steps from there, so give it if parameters are far from 1 in size.
        accuracy: The relative error of a function's outputs, if it is above their rounding.
        convert: False leaves a module to its own framework.
        fixed: Inputs beside the code, such as a label, for one point. They may be keywords too.
        **keywords: For a file, also the tool's `input`, `output`, `decoder`, `activations`,
            `encoder`, `encoder_activations` and `check`.

    Attributes:
        dimension: The number of coordinates.
        output_size: The number of outputs.
        native: Whether it runs on the library's kernel, with no calls into Python.
    """

    def __init__(self, model: Any, *, dimension: int | Sequence[int] | None = None,
                 example: ArrayLike | None = None, accuracy: float | None = None,
                 convert: bool = True, fixed: dict[str, Any] | None = None,
                 **keywords: Any) -> None:
        self._graph: core.Decoder | None = None
        shape = None if dimension is None else tuple(map(operator.index, np.ravel(dimension)))
        if shape is not None and min(shape, default=0) < 1:
            raise ValueError(f"dimension is {dimension}; give a positive number, or a shape")
        if isinstance(model, str | os.PathLike):
            self._open(Path(model), keywords, fixed or {})
        else:
            inside = as_floats(0.5 if example is None else example, "example")
            self._foreign = from_model(model, shape, inside, {**keywords, **(fixed or {})})
            self._foreign.accuracy = accuracy or self._foreign.accuracy
            self._adopt(convert)
        self.native = self._graph is not None
        decoder = self._for(Job())
        self.dimension, self.output_size = decoder.inputs(), decoder.outputs()
        if shape is not None and np.prod(shape) != self.dimension:
            raise ValueError(f"dimension is {dimension}, but the model takes {self.dimension}")
        for words in decoder.warnings():
            warn(words) if self.native else warn(words, SlowModelWarning)

    def __call__(self, points: ArrayLike) -> Array:
        """The flat outputs at points along the last axis."""
        rows, shape = as_rows(points, "points", self.dimension)
        job, found = Job(), np.empty((len(rows), self.output_size))
        decode = self._for(job).decode
        for first in range(0, len(rows), BLOCK):
            found[first:first + BLOCK] = job.call(decode, rows[first:first + BLOCK])
        return found.reshape(*shape, self.output_size)

    def __repr__(self) -> str:
        where = "the kernel" if self.native else self._foreign.framework
        return f"<Decoder from {self.dimension} to {self.output_size} numbers, on {where}>"

    def _open(self, path: Path, keywords: dict[str, Any], fixed: dict[str, Any]) -> None:
        others = {name: keywords[name] for name in keywords.keys() - FILE_OPTIONS}
        if others and not Job().call(core.is_onnx_file, path):
            raise TypeError(f"there is no option {min(others)!r}")
        options = {name: ",".join(value) if isinstance(value, list | tuple) else value
                   for name, value in keywords.items() if name in FILE_OPTIONS}
        self._graph = load_file(path.absolute(), {**others, **fixed}, **options)

    def _adopt(self, convert: bool) -> None:
        model = self._foreign
        first, again = (model.outputs(model.example[None].copy()) for _ in range(2))
        if not np.allclose(first, again, rtol=0, equal_nan=True,
                           atol=100 * model.accuracy * np.abs(np.nan_to_num(first)).max(initial=0)):
            raise ValueError("the model gives other outputs each time; leave out its noise")
        self._outputs = first.shape[1]
        if convert and model.export:
            try:
                return self._convert(model.export)
            except Exception as failure:  # an exporter can raise anything
                cause = (str(failure).strip() or type(failure).__name__).splitlines()[0]
                model.obstacle = f"it cannot be converted ({cause})"
        if not model.has_sound_jacobians():  # or else the usual steps do not suit the model
            job = Job()
            self._steps = job.call(core.fit_steps, job.session, model.example, self._outputs,
                                   model.outputs, model.accuracy)
            if not model.has_sound_jacobians(self._steps[0]):
                model.jacobians = None

    def _convert(self, export: Callable[[Path], None]) -> None:
        """The file is kept, since a run's folder gets a copy of it."""
        model, self._scratch = self._foreign, Scratch()
        export(self._scratch.path / "model.onnx")
        graph = load_file(self._scratch.path / "model.onnx", model.fixed)
        points = np.concatenate([model.nearby(8, spread) for spread in (0.3, 1, 3)])
        if not are_alike(Job().call(graph.decode, points), model.outputs(points), model.accuracy):
            raise ValueError("its graph gives other outputs")
        self._graph = graph

    def _for(self, job: Job) -> core.Decoder:
        if self._graph is not None:
            return self._graph
        model = self._foreign
        how = (f"batched calls to {model.framework}'s own Jacobian" if model.jacobians
               else "finite differences of its outputs")
        warning = (f"the model runs in Python, by {how}, and not on the fast kernel"
                   + (f": {model.obstacle}" if model.obstacle else ""))
        if model.jacobians:
            return job.call(core.jacobian_decoder, job.session, model.example.size, self._outputs,
                            model.outputs, model.jacobians, model.accuracy, warning)
        return job.call(core.difference_decoder, job.session, self._outputs, model.outputs,
                        model.accuracy, *self._steps, warning)


def decoder_of(model: Any, keywords: dict[str, Any], example: Array | None) -> Decoder:
    if not isinstance(model, Decoder):
        return Decoder(model, example=keywords.pop("example", example), **keywords)
    if keywords:
        raise TypeError(f"there is no option {min(keywords)!r} for a model that is a Decoder")
    return model
