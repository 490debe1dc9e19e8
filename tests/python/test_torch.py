"""PyTorch modules, converted and not."""

import numpy as np
import pytest
import torch
from torch import nn

import jeffreys as jf
from checks import SHORT, log_volumes_of, tool, walkers

POINTS = walkers(5)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


def dense():
    return nn.Sequential(nn.Linear(3, 16), nn.BatchNorm1d(16), nn.Dropout(0.5), nn.Tanh(),
                         nn.Linear(16, 9), nn.Sigmoid())


def right_volumes(function, points=POINTS):
    return log_volumes_of([
        torch.autograd.functional.jacobian(lambda z: function(z[None]).flatten(), point).numpy()
        for point in torch.tensor(points, dtype=torch.float32)])


class Conditional(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(9, 3)
        self.first, self.last = nn.Linear(3 + 4, 20), nn.Linear(20, 9)

    def decode(self, z, label, gain=1.0):
        return gain * self.last(torch.relu(self.first(torch.cat([z, label], 1))))

    def forward(self, x):
        return x, self.encoder(x)


class Odd(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.layer, self.function = nn.Linear(3, 9), function

    def forward(self, z):
        return self.function(self.layer(z))


def test_a_module_is_converted_in_evaluation_mode_and_left_as_it_was():
    module = dense()
    module(torch.randn(64, 3) * 3)
    module[3].eval()
    before = {name: value.clone() for name, value in module.state_dict().items()}
    model = jf.Decoder(module)
    assert (model.native, model.dimension, model.output_size) == (True, 3, 9)
    assert [part.training for part in module] == [True, True, True, False, True, True]
    assert all(torch.equal(value, module.state_dict()[name]) for name, value in before.items())
    np.testing.assert_allclose(jf.log_volume(model, torch.tensor(POINTS, requires_grad=True)),
                               right_volumes(module.eval()), atol=1e-3)


def test_a_converted_module_gives_the_chain_of_its_file():
    module = dense().eval()
    tracing = {"dynamo": False} if torch.__version__ >= "2.5" else {}
    torch.onnx.export(module, (torch.zeros(1, 3),), "dense.onnx", **tracing)
    tool("sample", "dense.onnx", "--out", "tool", "--warmup", 10, "--steps", 20, "--seed", 1)
    jf.sample_manifold(module, folder="run", **{**SHORT, "steps": 5})
    run = jf.sample_manifold(module, folder="run", resume=True, **SHORT)
    np.testing.assert_array_equal(run.chain, np.load("tool/chain.npy"))
    assert (run.folder / "model.onnx").exists()


def test_convolutions_methods_and_fixed_inputs():
    generator = nn.Sequential(nn.ConvTranspose2d(3, 6, 2), nn.BatchNorm2d(6), nn.GELU(),
                              nn.ConvTranspose2d(6, 1, 4, 2, 1), nn.Tanh()).eval()
    np.testing.assert_allclose(jf.log_volume(generator, POINTS),
                               right_volumes(lambda z: generator(z[..., None, None])), atol=1e-3)
    whole, label = Conditional(), torch.eye(4)[1:2]
    right = right_volumes(lambda z: whole.decode(z, label, 2.0))
    for given in label, label[0], [0, 1, 0, 0], np.eye(4)[1]:
        found = jf.log_volume(whole.decode, POINTS, label=given, gain=2.0)
        np.testing.assert_allclose(found, right, atol=1e-3)
    with pytest.raises(TypeError, match="label"):
        jf.Decoder(whole.decode)
    with pytest.raises(TypeError, match="returns a tuple"):
        jf.Decoder(whole)


@pytest.mark.parametrize("function, how", [
    (lambda y: torch.lgamma(y + 9), "PyTorch's own Jacobian.*: it cannot be converted"),
    (lambda y: y.tanh() if y.sum() > y.std() else 2 * y, "as in a branch"),
    (lambda y: torch.from_numpy(np.sinh(y.detach().numpy())), "finite differences"),
])
def test_what_cannot_be_converted_runs_in_torch_and_says_so(function, how):
    module = Odd(function)
    with pytest.warns(jf.SlowModelWarning, match=how):
        model = jf.Decoder(module)
    truth = Odd(torch.sinh) if "differences" in how else module
    truth.layer = module.layer
    np.testing.assert_allclose(jf.log_volume(model, POINTS), right_volumes(truth), atol=5e-3)
    assert module.training and module.layer.weight.grad is None


def test_a_backward_pass_in_numpy_is_not_dropped():
    class Sine(torch.autograd.Function):
        @staticmethod
        def forward(context, y):
            context.slopes = np.cos(y.detach().numpy())
            return y.sin()

        @staticmethod
        def backward(context, pull):
            return torch.from_numpy(pull.detach().numpy() * context.slopes)

    module = Odd(lambda y: y + 0.03 * Sine.apply(y))
    with pytest.warns(jf.SlowModelWarning, match="finite differences"):
        found = jf.log_volume(module, POINTS, convert=False)
    np.testing.assert_allclose(found, right_volumes(module), atol=5e-3)


def test_both_ways_sample_one_manifold():
    module = dense()
    with pytest.warns(jf.SlowModelWarning):
        slow = jf.sample_manifold(module, convert=False, target_ess=400, warmup=200, seed=1)
    assert slow.converged and "runs in Python" in slow.summary["warnings"][0]

    def gap(exponent):
        fast = jf.sample_manifold(module, exponent=exponent, target_ess=1000, seed=2).summary
        return abs(fast["mean_log_volume"] - slow.summary["mean_log_volume"]) / np.hypot(
            fast["mean_log_volume_error"], slow.summary["mean_log_volume_error"])

    assert gap(1) < 4.5 < gap(-3)


def test_a_function_of_tensors_and_one_with_noise():
    module = dense()
    with pytest.raises(ValueError, match="other outputs each time"):
        jf.Decoder(lambda z: nn.functional.dropout(module[0](z)), dimension=3)
    with pytest.warns(jf.SlowModelWarning, match="own Jacobian"):
        unconverted = jf.log_volume(lambda z: module(z.view(-1, 3)), POINTS, convert=False)
    converted = jf.log_volume(lambda z: module(z.view(-1, 3)), POINTS)
    with pytest.warns(jf.SlowModelWarning, match="differences"):
        wrapped = jf.log_volume(lambda z: module(torch.tensor([z.tolist()])).detach().numpy(),
                                POINTS)
    assert module[1].training and module[1].num_batches_tracked == 0
    for found in unconverted, converted, wrapped:
        np.testing.assert_allclose(found, right_volumes(module.eval()), atol=5e-3)


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")
@pytest.mark.parametrize("use", [
    lambda net, z: net(z)[:4],
    lambda net, z: net(z).exp().cumsum(0),
    lambda net, z: net(z[None]).cumsum(1)[0],
])
def test_a_function_gets_one_point_and_no_batch_axis(use):
    net = Odd(torch.tanh)
    found = jf.log_volume(lambda z: use(net, z), POINTS)
    np.testing.assert_allclose(found, right_volumes(lambda z: use(net, z[0])), atol=1e-3)


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")
@pytest.mark.parametrize("function", [
    lambda y: 2 * y if y.max() > 20 else y,
    lambda y: y / y.max().clamp(min=2),
])
def test_no_point_of_a_batch_changes_another(function):
    module, points = Odd(function), np.concatenate([POINTS / 9, 50 * POINTS[:1]])
    found = jf.log_volume(module, points, convert=False)
    np.testing.assert_allclose(found[:-1], right_volumes(module, points[:-1]), atol=1e-3)


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")
@pytest.mark.parametrize("spoil, right, convert", [
    (lambda y: y.narrow(1, 1, 8).sigmoid_(), torch.sigmoid, True),  # the exporter drops this
    (lambda y: y[:, 1:].add_(2 * y[:, 1:].detach()), lambda y: 3 * y, False),
])
def test_a_large_output_hides_no_fault_in_the_others(spoil, right, convert):
    def spoilt(y):
        y = y.clone()
        spoil(y)
        return y * torch.tensor([1e4] + [1] * 8)

    module = Odd(spoilt)
    truth = Odd(lambda y: torch.cat([1e4 * y[:, :1], right(y[:, 1:])], 1))
    truth.layer = module.layer
    found = jf.log_volume(module, POINTS, convert=convert)
    np.testing.assert_allclose(found, right_volumes(truth), atol=0.05)


def test_modes_are_set_and_put_back_by_the_modules_own_methods():
    class Moody(Odd):
        def train(self, mode=True):
            self.gain = 5 if mode else 1
            return super().train(mode)

        def decode(self, z):
            return self.gain * self.layer(z).tanh(), None

    module = Moody(torch.tanh).train()
    found = jf.log_volume(lambda z: module.decode(z)[0], POINTS)
    np.testing.assert_allclose(found, right_volumes(module), atol=1e-3)
    assert module.gain == 5 and module.layer.training


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")
def test_whole_numbers_may_be_indices():
    class Picking(Odd):
        def forward(self, z, label, kept):
            return (self.layer(z) + self.function(label)).tanh()[:, kept]

    module, kept = Picking(nn.Embedding(4, 9)), np.array([0, 2, 4, 5])
    right = right_volumes(lambda z: module(z, torch.tensor([3]), kept))
    for label in 3, [3]:
        np.testing.assert_allclose(jf.log_volume(module, POINTS, label=label, kept=kept), right,
                                   atol=1e-3)
    with pytest.raises(IndexError):
        jf.log_volume(module, POINTS, label=4, kept=kept)
