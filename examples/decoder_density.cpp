// The quick start: sample a small network under its Jeffreys density and print its widths.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/network.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <iostream>

namespace jf = jeffreys;

int main() {
    // 3 inputs, 16 hidden units and 40 outputs. Each weight is outputs by inputs.
    jf::random_stream random(1);
    const auto layer = [&](jf::Index inputs, jf::Index outputs, const char* activation) {
        return jf::dense_layer<float>{random.normals(outputs, inputs).cast<float>(),
                                      jf::vector_of<float>::Zero(outputs),
                                      jf::parse_activation(activation)};
    };
    const jf::network<float> decoder({layer(3, 16, "tanh"), layer(16, 40, "sigmoid")});

    const jf::box region(3, -1.0, 1.0);
    const jf::jeffreys_density density(decoder, region);
    std::cout << "log volume at the origin: " << density(jf::vector::Zero(3)) << '\n';

    auto sampler = jf::sampler(density, jf::stretch_move{}, {.walkers = 20, .seed = 1});
    const auto chain = sampler.run(jf::draw_start(region, 20, 1), {.warmup = 500, .steps = 5'000});

    const auto manifold = jf::principal_widths(decoder, chain);
    for (jf::Index axis = 0; axis < decoder.input_size(); ++axis) {
        std::cout << "width " << axis + 1 << ": " << manifold.widths[axis] << " +- "
                  << manifold.width_errors[axis] << '\n';
    }
    return 0;
}
