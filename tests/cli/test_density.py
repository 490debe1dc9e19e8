"""jeffreys density."""

import numpy as np
from support import ToolTest, dense_layers, write_safetensors


def log_volume(point):
    """Of ToolTest.small_model, by the definition."""
    layers = {name: values.astype(float) for name, values in dense_layers((3, 8, 16)).items()}
    hidden = np.tanh(layers["decoder.0.weight"] @ point + layers["decoder.0.bias"])
    output = 1 / (1 + np.exp(-layers["decoder.2.weight"] @ hidden - layers["decoder.2.bias"]))
    inner = (1 - hidden**2)[:, None] * layers["decoder.0.weight"]
    jacobian = (output * (1 - output))[:, None] * (layers["decoder.2.weight"] @ inner)
    return np.log(np.linalg.svd(jacobian, compute_uv=False)).sum()


class Density(ToolTest):
    def setUp(self):
        super().setUp()
        self.model = self.small_model(box="0,1")
        self.points = np.random.default_rng(1).normal(size=(20, 3))
        np.save(self.folder / "points.npy", self.points)
        self.command = ["density", self.model, "points.npy", "--out", "f.npy"]

    def density(self, *flags, points=None):
        if points is not None:
            np.save(self.folder / "points.npy", points)
        self.printed = self.tool(*self.command, "--gradient", "g.npy", "--overwrite", *flags).stdout
        return np.load(self.folder / "f.npy"), np.load(self.folder / "g.npy")

    def test_values_and_gradients_follow_the_definition_outside_the_stored_box(self):
        values = [log_volume(point) for point in self.points]
        gradients = [
            [(log_volume(point + h) - log_volume(point - h)) / 2e-5 for h in 1e-5 * np.eye(3)]
            for point in self.points
        ]
        for method, tolerance in ("fast", 1e-4), ("svd", 1e-10):
            found = self.density("--method", method)
            np.testing.assert_allclose(found[0], values, rtol=0, atol=tolerance)
            np.testing.assert_allclose(found[1], gradients, rtol=0, atol=1e-3)
        self.assertIn("Region: unbounded", self.printed)

    def test_a_region_restricts_or_weights(self):
        values, gradients = self.density()
        inside = (abs(self.points) <= 1).all(axis=1)
        self.assertTrue(0 < inside.sum() < len(inside))
        boxed = self.density("--box=-1,1")
        np.testing.assert_array_equal(boxed[0], np.where(inside, values, -np.inf))
        np.testing.assert_array_equal(boxed[1], gradients * inside[:, None])
        self.assertIn("the box [-1, 1]^3", self.printed)
        weighted = self.density("--region", "gaussian:2")
        np.testing.assert_allclose(weighted[0], values - (self.points**2).sum(axis=1) / 8)
        np.testing.assert_allclose(weighted[1], gradients - self.points / 4)

    def test_results_keep_the_shape_of_the_points(self):
        for shape, values in ((4, 5, 3), (4, 5)), ((3,), (1,)), ((0, 3), (0,)):
            found = self.density(points=np.ones(shape))
            self.assertEqual((found[0].shape, found[1].shape), (values, values + (3,)))

    def test_points_of_any_number_type_and_order(self):
        points = np.arange(12).reshape(2, 2, 3) % 5
        expected = self.density(points=points.astype(float))[0]
        for dtype in "u1", "<i2", ">i4", "<u8", "<f2", "<f4", ">f8":
            for order in "CF":
                found = self.density(points=points.astype(dtype, order=order))[0]
                np.testing.assert_array_equal(found, expected)

    def test_threads_change_no_bit(self):
        points = np.random.default_rng(2).normal(size=(1500, 3))
        one = self.density("--threads", 1, points=points)
        for serial, threaded in zip(one, self.density("--threads", 0)):
            np.testing.assert_array_equal(serial, threaded)

    def test_a_jacobian_without_full_rank_gives_minus_infinity(self):
        self.small_model(sizes=(3, 2, 16))
        for method in "fast", "svd":
            values, gradients = self.density("--method", method)
            self.assertTrue((values == -np.inf).all() and (gradients == 0).all())
            self.assertIn("-inf at 20", self.printed)

    def test_nothing_is_overwritten_unasked(self):
        (self.folder / "g.npy").write_text("earlier")
        self.refused([*self.command, "--gradient", "g.npy"], "g.npy", "--overwrite")
        self.assertEqual((self.folder / "g.npy").read_text(), "earlier")
        for taken in "./f.npy", "points.npy", self.model:
            self.refused([*self.command, "--overwrite", "--gradient", taken], "two purposes")
        self.refused([*self.command, "--gradient", "absent/g.npy"], "absent/g.npy")
        names = {path.name for path in self.folder.iterdir()}
        self.assertEqual(names, {"g.npy", "points.npy", self.model.name})

    def test_bad_input_is_named(self):
        self.refused([*self.command, "--method", "qr"], "--method")
        self.assertNotIn("--data", self.refused([*self.command, "--region", "codes:1"], "no codes"))
        self.points[4, 1] = np.nan
        np.save(self.folder / "points.npy", self.points)
        self.refused(self.command, "points.npy", "row 4", "NaN")
        np.save(self.folder / "points.npy", self.points.T)
        self.refused(self.command, "points.npy", "(3, 20)", "takes 3")
        write_safetensors(self.model, dense_layers((3, 2)))
        self.refused([*self.command, "--activations", "tanh"], self.model, "fewer outputs")
