"""The result of a sampler."""

import io
import json
import os
import shutil
import tarfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ._arrays import Array
from ._decoder import Decoder, decoder_of
from ._engine import core
from ._job import Job, PathLike, Scratch
from ._messages import ConvergenceWarning, warn
from ._tables import facts_of, parameter_rows, run_html


class Run:
    """A chain, and what was measured from it.

    Attributes:
        chain: Steps by walkers by coordinates, after warm-up.
        log_prob: Steps by walkers.
        summary: What summary.json holds, such as `converged`, `reasons`, `widths` and `shape`.
        folder: Where the run is. If none was given it is temporary, and goes with this object.
    """

    def __init__(self, folder: Path, scratch: Scratch | None = None,
                 decoder: Decoder | None = None) -> None:
        self.folder, self._scratch, self._decoder = folder, scratch, decoder
        self.chain, self.log_prob, _, _ = Job().call(core.read_chain, folder)
        if not (folder / "summary.json").exists():
            raise ValueError(f"{folder} has no summary.json: its run is going on, or was cut short"
                             " and can be resumed")
        self._summary_bytes = (folder / "summary.json").read_bytes()
        self.summary: dict[str, Any] = json.loads(self._summary_bytes)

    @property
    def samples(self) -> Array:
        """The chain with one point a row, as `corner` takes it."""
        return self.chain.reshape(-1, self.chain.shape[-1])

    @property
    def converged(self) -> bool:
        """If not, `summary["reasons"]` says why."""
        return bool(self.summary["converged"])

    @property
    def parameter_names(self) -> list[str]:
        return list(self.summary["parameter_names"])

    def table(self) -> list[dict[str, Any]]:
        """The rows of `jeffreys summary --csv`, one a parameter. `pandas.DataFrame` takes them."""
        return parameter_rows(self.chain, self.parameter_names)

    def to_arviz(self) -> Any:
        """The walkers as chains, with a variable for each parameter."""
        import arviz

        names = self.parameter_names
        if len({*names, "chain", "draw"}) < len(names) + 2:
            raise ValueError(f'ArviZ needs distinct names, and not "chain" or "draw": {names}')
        groups = {"posterior": dict(zip(names, self.chain.transpose(2, 1, 0))),
                  "sample_stats": {"lp": self.log_prob.T}}
        is_old = arviz.__version__.startswith("0.")
        return arviz.from_dict(**groups) if is_old else arviz.from_dict(groups)

    def report(self, path: PathLike | None = None, *, model: Any = None, slices: bool = False,
               geodesics: bool = False, compare: "Run | PathLike | None" = None,
               parameters: Sequence[str] | None = None, plane: Sequence[str] | None = None,
               curves: bool = False, effort: float | None = None, threads: int | None = None,
               overwrite: bool = False, progress: bool | None = None) -> Path:
        """Draws the run as `jeffreys report` does, and returns the page's path.

        Args:
            path: Where to copy the page, which is whole in itself. An earlier report there is
                replaced, and any other file only with `overwrite`.
            model: The run's function, for a run that was loaded or unpickled.
        """
        summary = self.folder / "summary.json"
        if not summary.exists() or summary.read_bytes() != self._summary_bytes:
            raise ValueError(f"{self.folder} no longer holds this run; load it anew")
        if path is not None and not Path(path).absolute().parent.is_dir():
            raise ValueError(f"cannot write {path}: its folder does not exist")
        decoder = self._decoder if model is None else decoder_of(model, {}, self.chain[-1, 0])
        job = Job(progress)
        options = dict(folder=self.folder, slices=slices, geodesics=geodesics,
                       compare=compare.folder if isinstance(compare, Run) else compare,
                       parameters=parameters, plane=plane, curves=curves, effort=effort,
                       threads=threads)

        def draw(into: Path) -> None:
            job.draw("draw.py", self.folder, into.absolute(), threads or os.cpu_count(), "png")

        given = decoder._for(job) if decoder is not None and not decoder.native else None
        if not job.call(core.report, job.session, given, draw, options):
            raise RuntimeError("the report was stopped by a signal")
        page = self.folder / "report.html"
        return page if path is None else copy_page(page, Path(path), overwrite)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in facts_of(self.summary))

    def _repr_html_(self) -> str:
        return run_html(self.summary, self.table() if len(self.chain) >= 4 else [])

    def __getstate__(self) -> dict[str, Any]:
        """A temporary folder goes along, and a function does not."""
        if self._scratch is None:
            return {**self.__dict__, "_decoder": None}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for path in filter(Path.is_file, self.folder.iterdir()):
                if path.name != "report.html":
                    archive.add(path, path.name)
        return {"files": packed.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "files" not in state:
            self.__dict__.update(state)
            return
        scratch = Scratch()
        with tarfile.open(fileobj=io.BytesIO(state["files"])) as archive:
            setattr(archive, "extraction_filter", getattr(tarfile, "data_filter", None))
            archive.extractall(scratch.path / "run")
        Run.__init__(self, scratch.path / "run", scratch)


def copy_page(page: Path, path: Path, overwrite: bool) -> Path:
    def start_of(file: Path) -> bytes:
        with file.open("rb") as opened:
            return opened.read(400)  # the same in every report

    if path.exists() and path.samefile(page):
        return path
    if path.exists() and not overwrite and (path.is_dir() or start_of(path) != start_of(page)):
        raise FileExistsError(f"{path} is no report of jeffreys; choose another path, or give"
                              " overwrite=True")
    shutil.copyfile(page, path)
    return path


def run_in_folder(job: Job, folder: PathLike | None, options: dict[str, Any],
                  function: Callable[..., None], *arguments: Any,
                  decoder: Decoder | None = None) -> Run:
    """Calls function(session, *arguments, options). An interrupt gets the run so far as `.run`."""
    if folder is None and options["resume"]:
        raise ValueError("a resume needs the run's folder; give it")
    scratch = Scratch() if folder is None else None
    path = scratch.path / "run" if scratch else Path(folder or "").absolute()

    def summary_time() -> int | None:
        return (path / "summary.json").stat().st_mtime_ns if os.path.isfile(
            path / "summary.json") else None

    before = summary_time()
    try:
        job.call(function, job.session, *arguments, {**options, "folder": path})
        run = Run(path, scratch, decoder)
    except KeyboardInterrupt as interrupt:
        if summary_time() not in (None, before):
            setattr(interrupt, "run", Run(path, scratch, decoder))
            interrupt.args = ("the chain so far is this exception's .run (sys.last_value.run)",)
        raise
    if not run.converged:
        reasons = "; ".join(run.summary["reasons"])
        warn(f"the chain has not converged: {reasons}", ConvergenceWarning)
    return run


def load_run(folder: PathLike) -> Run:
    """Opens the folder of a run, whether Python, the tool or a C++ program wrote it."""
    return Run(Path(folder).absolute())
