"""Files that cannot be used are refused with a message, in a capped address space."""

import gzip
import pickle
import struct
import zipfile

import numpy as np
from support import ONES, ToolTest, safetensors_bytes

GIGABYTE = 10**9


def entry(shape, size, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [0, size]}


def npy_header(shape, descr="<f8"):
    fields = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(fields)) + fields


class BadFiles(ToolTest):
    def check(self, command, name, contents, *words, hole=0):
        """`hole` more bytes follow the contents, and take no room on disk."""
        with open(self.folder / name, "wb") as file:
            file.write(contents)
            file.truncate(len(contents) + hole)
        self.refused(command, name, *words, memory=GIGABYTE)

    def check_model(self, name, *details, **more):
        self.check(["inspect", name, "--activations", "linear"], name, *details, **more)

    def check_points(self, *details, **more):
        self.check(["density", ONES, "p.npy", "--out", "f.npy"], "p.npy", *details, **more)

    def check_data(self, *details, **more):
        self.check(["train", "ones", "--data", "data", "--out", "m"], "data", *details, **more)

    def test_other_formats_get_the_way_to_convert_them(self):
        with zipfile.ZipFile(self.folder / "zipped", "w") as archive:
            archive.writestr("archive/data.pkl", pickle.dumps({}))
        for name in "m.pt", "m.pth", "m.safetensors":
            for contents in (self.folder / "zipped").read_bytes(), pickle.dumps({}, protocol=2):
                self.check_model(name, contents, "pickle", "weights_only=True", "save_file")
        for name in "m.h5", "m":
            self.check_model(name, b"\x89HDF\r\n\x1a\n\0\0\0\0", "Keras", "save_file")
        self.check_model("m.onnx", b"\x08\x08\x12\x07pytorch", "ONNX")
        self.check_model("m.npy", npy_header((0,)), "order of the arguments")
        pointer = b"version https://git-lfs.github.com/spec/v1\n"
        self.check_model("m.safetensors", pointer, "git lfs pull")

    def test_models_that_claim_too_much(self):
        whole = ONES.read_bytes()
        for size in 0, 5, 100, len(whole) - 1:
            self.check_model("m", whole[:size], "truncated")
        self.check_model("m", struct.pack("<Q", 2**31) + b"{", "limit", hole=2**31)
        huge = safetensors_bytes({"decoder.0.weight": entry([2**15, 2**15], 2**32)})
        self.check_model("m", huge, "truncated")
        self.check_model("m", huge, "limit of 2^28", hole=2**32)
        large = safetensors_bytes({"decoder.0.weight": entry([2**14, 2**14], 2**30)})
        self.check_model("m", large, "do not fit in memory", hole=2**30)

    def test_headers_past_the_limits(self):
        many = {str(i): entry([0], 0) for i in range(10_001)}
        self.check_model("m", safetensors_bytes(many), "limit of 10000")
        self.check_model("m", safetensors_bytes(b'{"a":' + b"[" * 4_000_000), "nested")
        self.check_model("m", safetensors_bytes({"a": entry([1] * 1_000_000, 4)}), "axes")
        repeated = {
            "__metadata__": {"decoder.layers": ",".join("a" * 60_000)},
            "a.weight": entry([100, 100], 40_000),
        }
        self.check_model("m", safetensors_bytes(repeated), "256 layers", hole=40_000)

    def test_points_that_claim_too_much(self):
        self.check_points(npy_header((2**36, 10)), "truncated")
        self.check_points(npy_header((2**28, 10), "|u1"), "limit of 2^28", hole=10 * 2**28)
        self.check_points(npy_header((2**62, 2**62)), "limit")

    def test_gzip_does_not_expand_past_its_header(self):
        zeros = gzip.compress(bytes(2**24))

        def packed(shape, members):
            return gzip.compress(struct.pack(">HBB2I", 0, 8, 2, *shape)) + members * zeros

        self.check_data(packed((10, 784), 256), "more than the 7840 bytes")
        self.check_data(packed((2**16, 2**16), 256), "limit of 2^28")
        self.check_data(packed((2**14, 2**14), 15), "truncated")

    def test_a_nan_weight_is_named(self):
        weight = np.full((16, 8), np.nan, np.float32)
        model = self.small_model(tensors={"decoder.2.weight": weight})
        self.refused(["inspect", model], model, "'decoder.2.weight'", "NaN")
