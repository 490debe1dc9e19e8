"""Keras 3 models, with the backend of KERAS_BACKEND. Skipped where it is not installed."""

import numpy as np
import pytest

import jeffreys as jf
from checks import log_volumes_of, walkers

keras = pytest.importorskip("keras")


@pytest.mark.filterwarnings("ignore::jeffreys.SlowModelWarning")  # not every backend can export
@pytest.mark.parametrize("named", [False, True])
def test_a_model_with_a_label(named):
    keras.utils.set_random_seed(1)
    code, label = keras.Input((3,), name="code"), keras.Input((2,), name="label")
    layer = keras.layers.Dense(8, "tanh")
    joined = keras.layers.Concatenate()([code, label])
    inputs = {"code": code, "label": label} if named else [code, label]
    model = keras.Model(inputs, keras.layers.Dropout(0.5)(layer(joined)))
    kernel, bias = layer.get_weights()
    points = walkers(5)
    slopes = 1 - np.tanh(points @ kernel[:3] + kernel[4] + bias) ** 2
    decoder = jf.Decoder(model, label=[0, 1])
    assert decoder.native or keras.backend.backend() != "torch"
    np.testing.assert_allclose(jf.log_volume(decoder, points),
                               log_volumes_of(slopes[..., None] * kernel[:3].T), atol=1e-2)
    with pytest.raises(TypeError, match="label"):
        jf.Decoder(model)
    with pytest.raises(TypeError, match="several outputs"):
        jf.Decoder(keras.Model(inputs, [joined, layer(joined)]), label=[0, 1])
