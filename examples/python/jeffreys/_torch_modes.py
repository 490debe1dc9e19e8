"""Holds PyTorch modules in evaluation mode, and puts them back as they were."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Any

import torch

from ._messages import is_ours, stack_frames

ONE_AT_A_TIME = threading.RLock()


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Afterwards each submodule has the mode that it had."""
    with ONE_AT_A_TIME:
        modes = [(part, part.training) for part in module.modules()]
        try:
            with contextlib.suppress(NotImplementedError):  # an exported one has only one mode
                module.eval()
            yield
        finally:
            for part, training in modes:
                if part.training != training:
                    with contextlib.suppress(NotImplementedError):
                        part.train(training)  # it may do more than set the flag


def modules_at_work() -> list[Any]:
    """Those whose methods are running below the package's call, the outermost first."""
    frames = itertools.takewhile(lambda frame: not is_ours(frame),
                                 itertools.dropwhile(is_ours, stack_frames()))
    selves = [frame.f_locals.get(frame.f_code.co_varnames[0]) for frame in frames
              if frame.f_code.co_argcount]
    return [one for one in reversed(selves) if isinstance(one, torch.nn.Module)]


@contextlib.contextmanager
def finding_modules() -> Iterator[Any]:
    """Gives a module that gathers all which this thread calls. They run in evaluation mode."""
    found, thread = torch.nn.ModuleList(), threading.get_ident()

    def is_new(module: Any) -> bool:
        return not any(module is one for one in found.modules())

    def note(called: Any, _: Any) -> None:
        if threading.get_ident() == thread and is_new(called):
            for module in filter(is_new, [*modules_at_work(), called]):  # as `vae` in `vae.decode`
                found.append(module)
                modes.enter_context(evaluating(module))

    with contextlib.ExitStack() as modes:
        modes.callback(torch.nn.modules.module.register_module_forward_pre_hook(note).remove)
        yield found
