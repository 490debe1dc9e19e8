// From a C++ function to a run folder. Afterwards, `jeffreys report dose_response` draws it.

#include <jeffreys/io/manifold_folder.hpp>
#include <jeffreys/jeffreys.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

namespace jf = jeffreys;

int main() {
    // A Hill curve: 3 parameters in, and the response at 8 doses out.
    const jf::autodiff_decoder decoder(3, 8, [](const auto& x, auto& y) {
        for (int dose = 0; dose < y.size(); ++dose) {
            y[dose] = x[0] / (1 + pow(x[1] / (dose + 1), x[2]));
        }
    });
    const jf::box region(3, 0.5, 4);
    auto sampler =
        jf::sampler(jf::jeffreys_density(decoder, region), jf::stretch_move{}, {.seed = 1});
    const auto summary = jf::manifold_to_folder(
        "dose_response", sampler, jf::draw_start(region, 16, 1), {.warmup = 500, .steps = 5000},
        {.folder = {.parameter_names = {"top", "midpoint", "steepness"}}});
    return summary.diagnosis.converged ? 0 : 1;
}
