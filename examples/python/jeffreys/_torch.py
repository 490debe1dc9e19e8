"""PyTorch modules and functions. It is imported only once the user has imported PyTorch."""

import inspect
import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ._arrays import Array, as_floats
from ._foreign import Foreign, Shape, are_alike
from ._torch_modes import evaluating


class ReadsValues(Exception):
    """A trace would hold what Python did for one input, and do that for all."""


class Watched(torch.Tensor):  # type: ignore[misc]
    """All that is computed from one of these is one too, and Python may not read its numbers."""

    READERS = {"__bool__", "__int__", "__index__", "__float__", "__array__", "item", "tolist",
               "numpy", "is_nonzero", "equal", "allclose"}

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in cls.READERS:
            raise ReadsValues("Python reads a value that depends on the input, as in a branch")
        return super().__torch_function__(func, types, args, kwargs)


@dataclass
class Call:
    """One way to call the user's function."""

    function: Callable[..., Any]
    module: Any  # that holds its weights
    shape: Shape  # of one point
    like: Any  # a tensor of its type, on its device
    fixed: dict[str, Any]
    with_batch_axis: bool
    takes_batches: bool = False  # of more than one

    def one(self, code: Any) -> Any:
        found = self.function(code if self.with_batch_axis else code[0], **self.fixed)
        if not isinstance(found, torch.Tensor):
            raise TypeError(f"the model returns a {type(found).__name__}, and must return one"
                            " tensor; give its decoder, or a method that returns the output alone")
        return found if self.with_batch_axis else found[None]

    def many(self, points: Any) -> Any:
        codes = points.reshape(-1, *self.shape).clone()  # the model may work in place
        if not self.takes_batches:
            return torch.stack([self.one(code[None]).flatten() for code in codes])
        fixed = {name: value.expand(len(codes), *value.shape[1:])
                 if torch.is_tensor(value) and value.shape[:1] == (1,) else value
                 for name, value in self.fixed.items()}
        return self.function(codes, **fixed).reshape(len(codes), -1)

    def outputs(self, points: Array) -> Array:
        with evaluating(self.module), torch.no_grad():
            return as_floats(self.many(torch.tensor(points).to(self.like)), "the model's output")

    def jacobians(self, points: Array) -> Array:
        """J' u is linear in u, so its derivative by u gives a column of J for the whole batch."""
        with evaluating(self.module), torch.inference_mode(False), torch.enable_grad():
            codes = torch.tensor(points).to(self.like).requires_grad_()
            found = self.many(codes)
            weights = torch.zeros_like(found, requires_grad=True)
            pulled = torch.autograd.grad(found, codes, weights, create_graph=True)[0].sum(0)
            columns = [torch.autograd.grad(one, weights, retain_graph=True)[0] for one in pulled]
        return as_floats(torch.stack(columns, -1), "the model's Jacobian")

    def has_whole_jacobians(self, points: Array) -> bool:
        """Whether J' u is that of one backward pass. One in NumPy drops out of a second."""
        try:
            with evaluating(self.module), torch.inference_mode(False), torch.enable_grad():
                codes = torch.tensor(points).to(self.like).requires_grad_()
                found = self.many(codes)
                weights = np.random.default_rng(0).normal(size=tuple(found.shape))
                gradient, = torch.autograd.grad(found, codes, torch.tensor(weights).to(found))
            right = as_floats(gradient, "the model's gradient")
            pulled = np.einsum("no,noi->ni", weights, self.jacobians(points))
        except Exception:  # whatever it cannot differentiate
            return False
        allowed = math.sqrt(torch.finfo(self.like.dtype).eps) * np.linalg.norm(right)
        return bool(np.linalg.norm(pulled - right) <= allowed)

    def refuse_branches(self) -> None:
        with evaluating(self.module), torch.no_grad():
            self.one(self.like.new_full((1, *self.shape), 0.5).as_subclass(Watched))

    def keeps_points_apart(self, points: Array, accuracy: float) -> bool:
        """Whether a batch gives each point what it gets alone. One branch would serve them all."""
        try:
            self.refuse_branches()
            together = replace(self, takes_batches=True).outputs(points)
            return are_alike(together, self.outputs(points), accuracy)
        except Exception:  # it is written for one point
            return False

    def export(self, path: Path) -> None:
        whole = torch.nn.Module()
        whole.model, whole.forward = self.module, self.one
        options = {"dynamo": False} if "dynamo" in inspect.signature(
            torch.onnx.export).parameters else {}
        code = self.like.new_full((1, *self.shape), 0.5)
        self.refuse_branches()
        with evaluating(whole), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the result is checked against the original
            torch.onnx.export(whole, (code,), str(path), opset_version=17, input_names=["code"],
                              **options)


def likely_shapes(module: Any, fixed: dict[str, Any]) -> list[Shape]:
    """What some layer takes, less any inputs that may be joined to the code."""
    joined = {0, sum(value.numel() for value in fixed.values() if torch.is_tensor(value)),
              *(getattr(part, "embedding_dim", 0) for part in module.modules())}
    shapes: list[Shape] = []
    for part in module.modules():
        size = getattr(part, "in_features", 0) or getattr(part, "in_channels", 0)
        ones = (1,) * len(part.kernel_size) if hasattr(part, "in_channels") and hasattr(
            part, "kernel_size") else ()
        for left in sorted(size - extra for extra in joined if extra < size):
            shapes += [(left,), (left, *ones)]
    return list(dict.fromkeys(shapes))


def as_tensors(fixed: dict[str, Any], like: Any, batched: bool,
               indices: bool = False) -> dict[str, Any]:
    """Whole numbers may be features, such as a one-hot label, or else `indices` and masks."""
    def convert(value: Any) -> Any:
        is_index = indices and isinstance(value, int | np.integer) and not isinstance(value, bool)
        if not (torch.is_tensor(value) or isinstance(value, np.ndarray | list) or is_index):
            return value
        tensor = torch.as_tensor(value).detach().to(like.device)
        if tensor.is_floating_point() or not (indices or torch.is_tensor(value)):
            tensor = tensor.to(like)
        return tensor[None] if batched and tensor.shape[:1] != (1,) else tensor

    return {name: convert(value) for name, value in fixed.items()}


def find_call(function: Callable[..., Any], module: Any, shape: Shape | None, inside: Array,
              fixed: dict[str, Any], batch_axes: Sequence[bool]) -> Call:
    """Tries the ways that there are to call it. Exactly one size of code must work."""
    weights = [one for one in (*module.parameters(), *module.buffers()) if one.is_floating_point()]
    likes = ([weights[0].detach().new_zeros(())] if weights
             else [torch.zeros((), dtype=dtype) for dtype in (torch.float64, torch.float32)])
    shapes = ([shape, (*shape, 1, 1)] if shape is not None
              else likely_shapes(module, as_tensors(fixed, likes[0], False)))
    shapes += [inside.shape] if shape is None and inside.ndim else []
    working: dict[int, Call] = {}
    failures: list[tuple[int, Exception]] = []
    ways = itertools.product([False, True], [True, False]) if fixed else [(False, True)]
    for one, axis, like, (indices, batched) in itertools.product(shapes, batch_axes, likes, ways):
        size = math.prod(one)
        tensors = as_tensors(fixed, like, batched and axis, indices)
        call = Call(function, module, one, like, tensors, axis)
        try:
            if size not in working:
                call.outputs(np.resize(inside, (1, size)))
                working[size] = call
        except Exception as failure:  # a wrong shape can raise anything
            failures.append((size, failure))
    if inside.ndim and inside.size in working:
        return working[inside.size]
    if len(working) == 1:
        return next(iter(working.values()))
    known = math.prod(shape) if shape is not None else inside.size * bool(inside.ndim)
    causes = ([failure for _, failure in failures if isinstance(failure, TypeError)]
              + [failure for size, failure in failures if size == known])
    if causes and not working:
        raise next((one for one in causes if isinstance(one, IndexError)), causes[0])
    raise ValueError("the size of the model's input cannot be seen"
                     + (f", since each of {sorted(working)} works" if working else "")
                     + "; give dimension=, a number or a shape"
                     ) from next((failure for _, failure in failures), None)


def from_torch(function: Callable[..., Any], module: Any, shape: Shape | None, inside: Array,
               fixed: dict[str, Any], batch_axes: Sequence[bool] = (True, False)) -> Foreign:
    """`module` holds the weights. `batch_axes` says in which order to try a code with one."""
    call = find_call(function, module, shape, inside, fixed, batch_axes)
    found = Foreign("PyTorch", np.resize(inside, math.prod(call.shape)), call.outputs,
                    call.jacobians, torch.finfo(call.like.dtype).eps, call.export)
    call.takes_batches = call.with_batch_axis and call.keeps_points_apart(
        np.concatenate([found.nearby(3, spread) for spread in (0.3, 3)]), found.accuracy)
    if not call.has_whole_jacobians(found.nearby(3, 0.01)):
        found.jacobians = None
    if call.like.device.type != "cpu":
        found.export, found.obstacle = None, f"it is on {call.like.device}, and is evaluated there"
    return found
