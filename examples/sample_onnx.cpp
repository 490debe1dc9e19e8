// From a published decoder to its widths. The file may be ONNX or safetensors.

#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/load_decoder.hpp>
#include <jeffreys/run/sample_manifold.hpp>

#include <iostream>

namespace jf = jeffreys;

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: sample_onnx decoder.onnx\n";
        return 2;
    }
    const auto run =
        jf::sample_manifold(jf::load_decoder(argv[1]), {.folder = "vae", .target_ess = 400});
    std::cout << run.summary.width_ratio.value
              << (run.summary.verdict.converged ? "\n" : " (not converged)\n");
    jf::prepare_report("vae", {.load = jf::load_decoder});
    return run.summary.verdict.converged ? 0 : 1;
}
