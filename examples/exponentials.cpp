// A sum of exponentials is a hyper-ribbon, and a network's manifold is a hyperball.
// Afterwards, `jeffreys report exponentials` draws the ribbon.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>
#include <jeffreys/report/geodesic_files.hpp>
#include <jeffreys/report/manifold_folder.hpp>
#include <jeffreys/report/slice_files.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/moves/stretch_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

namespace jf = jeffreys;

jf::manifold_shape sample_exponentials() {
    // The log of the slowest rate, and the gaps up to the others: no two points give one curve.
    const std::vector<std::string> names{"log_rate", "gap_1", "gap_2", "gap_3"};
    const jf::autodiff_decoder decoder(4, 12, [](const auto& x, auto& y) {
        const jf::vector times = jf::vector::LinSpaced(12, 0.25, 3);
        const auto log_rates = {x[0], x[0] + x[1], x[0] + x[1] + x[2], x[0] + x[1] + x[2] + x[3]};
        y.setZero();
        for (const auto& log_rate : log_rates) {
            y += (-exp(log_rate) * times).array().exp().matrix() / 4;
        }
    });
    const jf::box region(jf::vector{{-6, 0, 0, 0}}, jf::vector{{2, 6, 6, 6}});

    auto sampler =
        jf::sampler(jf::jeffreys_density(decoder, region), jf::stretch_move{}, {.seed = 1});
    const jf::matrix start = jf::draw_start(jf::box(4, 0.2, 0.6), 32, 1);
    const auto summary = jf::manifold_to_folder("exponentials", sampler, start,
                                                {.warmup = 1000, .steps = 8000, .thin = 4},
                                                {.folder = {.parameter_names = names}});

    const jf::stored_chain samples("exponentials");
    const jf::manifold_widths widths = jf::read_widths("exponentials");
    std::cout << "Four exponentials" << (summary.diagnosis.converged ? ". " : ", not converged. ")
              << jf::describe_shape(widths, 4) << '\n';

    for (const jf::slice& slice : jf::write_slices("exponentials", decoder, region, samples)) {
        std::cout << "A slice is " << slice.width << " wide.\n";
    }

    const jf::geodesic_fan pairs = jf::write_geodesics("exponentials", decoder, region, samples,
                                                       widths, {.parameter_names = names});
    for (const jf::geodesic& ray : {pairs.rays[3], pairs.rays[7]}) {
        std::cout << "The sloppiest direction ends after " << ray.length() << ": "
                  << ray.describe_end(names) << ".\n";
    }
    return jf::classify_shape(widths, 4);
}

jf::manifold_shape sample_network(const char* path) {
    const jf::model model = jf::load_model(path);
    const jf::Index dimension = model.decoder.input_size();
    auto sampler = jf::sampler(jf::jeffreys_density(model.decoder, jf::box(dimension, 0, 1)),
                               jf::hamiltonian_move{}, {.walkers = 12, .seed = 1});
    const jf::chain chain = sampler.run(model.codes, {.warmup = 100, .steps = 200});
    const jf::manifold_widths widths = jf::principal_widths(model.decoder, chain);
    std::cout << "The network. " << jf::describe_shape(widths, dimension) << '\n';
    return jf::classify_shape(widths, dimension);
}

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: exponentials examples/data/ones.safetensors\n";
        return 2;
    }
    const bool ribbon = sample_exponentials() == jf::manifold_shape::hyper_ribbon;
    const bool ball = sample_network(argv[1]) == jf::manifold_shape::hyperball;
    return ribbon && ball ? 0 : 1;
}
