"""No command removes or replaces a file that no job wrote, or one of its own inputs."""

import shutil

import numpy as np

from support import REPOSITORY, ToolTest, dense_layers, write_safetensors

RELEASED = REPOSITORY / "tests/compatibility/stored"
SHORT = "--warmup 20 --walkers 8 --threads 1".split()
REGRESS = "regress table.csv --predict table.csv --hidden inf --optimise-above 0".split()

# Several are like the names that the tool writes.
FOREIGN = ["notes.txt", "mine.npy", "traces.svg", "slice_77.npy", "report.html.partial",
           "chain.npy.partial", "summary.json.bak", "deeper/traces.png", ".hidden"]


class OwnFiles(ToolTest):
    def setUp(self):
        super().setUp()
        self.planted = {}
        self.model = self.small_model(box="-2,2")
        table = np.random.default_rng(1).random((30, 3))
        np.savetxt(self.folder / "table.csv", table, delimiter=",")
        np.save(self.folder / "points.npy", table)

    def plant(self, *names):
        for name in names:
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"the user's {name}")
            self.keep(name)

    def keep(self, name):
        self.planted[name] = (self.folder / name).read_bytes()

    def plant_throughout(self, out):
        for inner in "", "figures/", "geometry/", "overview/":
            self.plant(*(f"{out}/{inner}{name}" for name in FOREIGN))

    def tool(self, *arguments, **options):
        done = super().tool(*arguments, **options)
        for name, contents in self.planted.items():
            self.assertEqual((self.folder / name).read_bytes(), contents, (name, arguments))
        return done

    def files(self, out):
        return {str(path.relative_to(self.folder)) for path in (self.folder / out).rglob("*")
                if path.is_file()}

    def assert_only_a_fresh_run(self, out):
        self.tool("sample", self.model, "--out", "fresh", *SHORT, "--steps", 5)
        self.assertEqual(self.files(out) - set(self.planted),
                         {name.replace("fresh", out, 1) for name in self.files("fresh")})

    def test_a_run_and_its_report(self):
        sample = ["sample", self.model, "--out", "run", *SHORT, "--steps"]
        self.plant_throughout("run")
        self.plant("run/data.npy", "run/data_codes.npy")  # this run has no data
        self.tool(*sample, 30)
        self.tool("report", "run", "--overwrite")
        self.tool("report", "run", "--resume")
        self.plant("run/figures/traces.png")  # touched up by its owner
        self.refused(["report", "run"], "figures/traces.png", "move the file")
        self.tool(*sample, 40, "--resume")
        self.assertFalse((self.folder / "run/report.html").exists())
        self.tool(*sample, 5, "--overwrite")
        self.assert_only_a_fresh_run("run")

    def test_a_run_of_the_release(self):
        shutil.copytree(RELEASED / "finished", self.folder / "run")
        self.plant_throughout("run")
        self.tool("report", "run", "--resume")
        shutil.copytree(RELEASED / "finished", self.folder / "other")
        self.plant_throughout("other")
        np.save(self.folder / "other/blobs.npy", np.zeros((40, 8, 1)))  # this run has no blobs
        self.keep("other/blobs.npy")
        self.tool("sample", self.model, "--out", "other", *SHORT, "--steps", 5, "--overwrite")
        self.assert_only_a_fresh_run("other")

    def test_a_folder_of_pytorch_is_no_run(self):
        self.plant("torch/report.html")
        for name in "checkpoint.safetensors", "model.safetensors":
            write_safetensors(self.folder / "torch" / name, dense_layers((3, 4)), {"format": "pt"})
            self.keep(f"torch/{name}")
        for flag in "--overwrite", "--resume":
            self.refused(["sample", self.model, "--out", "torch", flag], "holds checkpoint.safet")
        self.refused(["report", "torch"], "not a run folder")
        self.tool(*REGRESS, "--out", "torch", "--overwrite", "--no-report")

    def test_a_single_output_does_not_replace_part_of_a_job(self):
        density = ["density", self.model, "points.npy", "--overwrite", "--out"]
        self.tool("sample", self.model, "--out", "run", *SHORT, "--steps", 5)
        self.tool(*REGRESS, "--out", "fit", "--no-report")
        shutil.copytree(RELEASED / "finished", self.folder / "old")
        (self.folder / "run/summary.json").unlink()  # as while it runs
        (self.folder / "link").symlink_to("run")
        for name in self.files("run") | self.files("fit") | self.files("old"):
            self.keep(name)
        for command in (
            [*density, "run/chain.npy"],
            [*density, "link/log_prob.npy"],
            [*density, "run/summary.json"],
            [*density, "fit/mean.npy"],
            [*density, "old/geometry/spectrum.npy"],
            [*density, "f.npy", "--gradient", "run/chain.npy"],
            "train sda --data points.npy --out run/model.safetensors --overwrite".split(),
            "export run --emcee run/checkpoint.safetensors --overwrite".split(),
        ):
            self.refused(command, "belongs to the job")
        for _ in range(2):
            self.tool(*density, "run/density.npy")

    def test_a_regression_new_or_of_the_release(self):
        shutil.copytree(RELEASED / "regression", self.folder / "old")
        for out in "old", "new":
            self.plant_throughout(out)
            self.tool(*REGRESS, "--out", out, "--overwrite")
        self.tool(*REGRESS, "--out", "new", "--resume")
        self.tool(*REGRESS, "--out", "new", "--overwrite", "--no-report")
        self.assertFalse((self.folder / "new/figures/errors.png").exists())

    def test_single_files(self):
        self.plant(*(f"out/{name}{ending}" for name in ("m", "f.npy", "e.h5")
                     for ending in (".partial", ".lock", ".tmp")))
        self.tool("sample", self.model, "--out", "run", *SHORT, "--steps", 5)
        train = "train sda --data points.npy --out out/m --sizes 2 --epochs 1".split()
        for flag in "--overwrite", "--resume", "--overwrite":
            self.tool(*train, flag)
            self.tool("density", self.model, "points.npy", "--out", "out/f.npy", "--overwrite")
            self.tool("export", "run", "--emcee", "out/e.h5", "--overwrite")
        self.assertEqual(self.files("out") - set(self.planted), {"out/m", "out/f.npy", "out/e.h5"})
        self.plant("out/m.checkpoint")
        for flag in "--overwrite", "--resume":
            self.refused([*train, flag], "m.checkpoint", "not a training checkpoint")

    def test_a_name_that_a_job_needs_is_refused_before_the_work(self):
        for name in "chain.npy", "summary.json", "model.safetensors", "widths.safetensors":
            self.plant(f"{name}.d/{name}")
            for flag in "--overwrite", "--resume":
                self.refused(["sample", self.model, "--out", f"{name}.d", flag], f"holds {name}")
        self.plant("fit/mean.npy")
        self.refused([*REGRESS, "--out", "fit", "--overwrite"], "holds mean.npy")

    def test_one_kind_of_job_does_not_replace_another(self):
        self.tool("sample", self.model, "--out", "run", *SHORT, "--steps", 5)
        self.tool(*REGRESS, "--out", "fit", "--no-report")
        for name in self.files("run") | self.files("fit"):
            self.keep(name)
        self.refused([*REGRESS, "--out", "run", "--overwrite"], "holds a run")
        self.refused(["sample", self.model, "--out", "fit", "--overwrite"], "holds a regression")

    def test_an_input_is_never_an_output(self):
        np.save(self.folder / "outputs.npy", np.random.default_rng(1).random((20, 16)))
        sample = ["--out", "run", *SHORT, "--steps", 5, "--overwrite"]
        self.tool("sample", self.model, *sample, "--data", "outputs.npy")
        (self.folder / "link.npy").symlink_to("points.npy")
        for name in self.files("run") | {"points.npy", self.model.name}:
            self.keep(name)
        for command in (
            ["sample", self.model, *sample, "--data", "run/data.npy"],
            ["sample", self.model, *sample, "--start", "run/../run/data_codes.npy"],
            ["sample", "run/model.safetensors", *sample],
            ["density", self.model, "points.npy", "--out", "link.npy", "--overwrite"],
            ["density", self.model, "points.npy", "--out", self.model, "--overwrite"],
            ["train", "sda", "--data", "points.npy", "--out", "./points.npy", "--overwrite"],
        ):
            self.refused(command, "two purposes")

    def test_a_run_resumes_from_its_own_copies(self):
        np.save(self.folder / "outputs.npy", np.random.default_rng(1).random((20, 16)))
        sample = ["--out", "run", *SHORT, "--resume", "--steps"]
        self.tool("sample", self.model, *sample, 5, "--data", "outputs.npy")
        self.keep("run/model.safetensors")
        self.keep("run/data.npy")
        self.tool("sample", "run/model.safetensors", *sample, 9, "--data", "run/data.npy")
        self.assertEqual(len(np.load(self.folder / "run/chain.npy")), 9)
