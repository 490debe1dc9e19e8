// From a C++ function to a run folder. Afterwards, `jeffreys report dose_response` draws it.

#include <jeffreys/model/autodiff_decoder.hpp>
#include <jeffreys/report/prepare_report.hpp>
#include <jeffreys/run/sample_manifold.hpp>

namespace jf = jeffreys;

int main() {
    // A Hill curve: 3 parameters in, and the response at 8 doses out.
    const jf::autodiff_decoder decoder(3, 8, [](const auto& x, auto& y) {
        for (int dose = 0; dose < y.size(); ++dose) {
            y[dose] = x[0] / (1 + pow(x[1] / (dose + 1), x[2]));
        }
    });
    const auto run =
        jf::sample_manifold(decoder, {.folder = "dose_response",
                                      .region = jf::box(3, 0.5, 4),
                                      .move = "de",
                                      .parameter_names = {"top", "midpoint", "steepness"}});
    jf::prepare_report("dose_response", {.decoder = decoder});
    return run.summary.verdict.converged ? 0 : 1;
}
