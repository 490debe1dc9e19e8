// Is the hyperball learned, or is a network born with it? Samples the manifold of a trained
// decoder, of the same with its weights shuffled, and of decoders drawn from the prior. Usage:
// born_or_learned MODEL [--long]. Writes widths.npy, for examples/cli/figures/neal.py.

#include <jeffreys/bayes/network_prior.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/geometry/convergence.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
#include <jeffreys/sampling/sampler.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jf = jeffreys;

namespace {

/// Prints a line about a decoder's manifold over the unit cube, and returns its widths.
jf::vector measure(const std::string& name, const jf::network<float>& decoder,
                   const jf::run_plan& plan) {
    const jf::box cube(decoder.input_size(), 0, 1);
    auto sampler = jf::sampler(jf::jeffreys_density(decoder, cube),
                               jf::hamiltonian_move({.max_leaps = 16}), {.seed = 1});
    const auto chain = sampler.run(jf::draw_start(cube, 12, 1), plan);
    const auto found = jf::principal_widths(decoder, chain);
    const jf::estimate ratio = found.ratio.value_or(jf::estimate{jf::infinity, 0});
    std::cout << name << ": ratio " << ratio.value << " +- " << ratio.error << ", first over last "
              << found.widths[0] / found.widths[found.widths.size() - 1] << ", largest "
              << found.widths[0]
              << (jf::diagnose_manifold(decoder, cube, chain, found).converged ? ""
                                                                               : ", not converged")
              << '\n';
    return found.widths;
}

/// Each layer keeps its weights' sizes, and loses what their places knew.
jf::network<float> shuffled(const jf::network<float>& decoder, jf::random_stream& random) {
    auto layers = decoder.layers();
    for (auto& layer : layers) {
        std::span weights(layer.weight.data(), layer.weight.size());
        random.shuffle(weights);
    }
    return jf::network<float>(layers);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::cerr << "Usage: born_or_learned MODEL [--long]\n";
        return 2;
    }
    const bool thorough = std::string_view(argv[argc - 1]) == "--long";
    const jf::run_plan plan{.warmup = thorough ? 150 : 20, .steps = thorough ? 1500 : 20};
    const jf::network<float> trained = jf::load_model(argv[1]).decoder;
    const jf::Index inputs = trained.input_size();
    std::cout << std::setprecision(3) << "the trained layers have the weight scales";
    for (const auto& layer : trained.layers()) {
        std::cout << ' ' << layer.weight.norm() / std::sqrt(layer.weight.rows());
    }
    std::cout << '\n';

    // A row holds the hidden units, the weight scale (0 if not drawn) and the widths.
    jf::matrix results = jf::matrix::Zero(11, 2 + inputs);
    jf::random_stream random(1);
    results.row(0).tail(inputs) = measure("trained", trained, plan);
    results.row(1).tail(inputs) = measure("shuffled", shuffled(trained, random), plan);
    jf::Index row = 2;
    for (const int units : {15, 40, 100}) {
        for (const int scale : {1, 4, 16}) {
            const jf::activation sigmoid{jf::activation::kind::sigmoid};
            const jf::weight_prior weights{static_cast<double>(scale)};
            const jf::network_prior prior{inputs,
                                          {{units, sigmoid, {scale / std::sqrt(inputs)}},
                                           {units, sigmoid, weights},
                                           {trained.output_size(), sigmoid, weights}}};
            const auto name = std::to_string(units) + " units, scale " + std::to_string(scale);
            results.row(row++) << units, scale,
                measure(name, jf::draw_network<float>(prior, random), plan).transpose();
        }
    }
    jf::write_npy("widths.npy", results);
    return (results.rightCols(inputs).array() > 0).all() ? 0 : 1;
}
