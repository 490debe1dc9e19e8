// What `jeffreys sample` does, in one call. Afterwards, `jeffreys report ones` draws the run.

#include <jeffreys/run/sample_manifold.hpp>

#include <iostream>

namespace jf = jeffreys;

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: sample_manifold examples/data/ones.safetensors\n";
        return 2;
    }
    const jf::model model = jf::load_model(argv[1]);
    const auto run = jf::sample_manifold(model, {.folder = "ones", .target_ess = 400});
    std::cout << "width ratio: " << run.summary.width_ratio.value << " +- "
              << run.summary.width_ratio.error
              << (run.summary.verdict.converged ? "\n" : " (not converged)\n");
    return run.summary.verdict.converged ? 0 : 1;
}
