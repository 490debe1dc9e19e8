// Chains from folders, and the statistics of chains that Python holds.

#include "array_chain.hpp"
#include "keywords.hpp"
#include "parts.hpp"
#include "session.hpp"

#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/chain_summary.hpp>

namespace engine {
namespace {

/// The points, the log probabilities, the tempered terms of all rungs, and the blobs.
py::tuple read_chain(const std::filesystem::path& folder) {
    const jf::stored_chain chain(folder);
    const jf::Index steps = chain.steps();
    const jf::Index walkers = chain.walkers();
    return py::make_tuple(
        take(unlocked([&] { return chain.read_steps(0, steps); }),
             {steps, walkers, chain.dimension()}),
        take(chain.read_log_prob(0, steps), {steps, walkers}),
        take(chain.read_log_likelihood(0, steps), {steps, chain.betas().size(), walkers}),
        take(chain.blob_size() > 0 ? chain.read_blobs(0, steps) : jf::matrix(),
             {steps, walkers, chain.blob_size()}));
}

std::string tabulate(const array& points, const std::vector<std::string>& names) {
    const array_samples samples(points);
    return unlocked([&] { return jf::to_csv(jf::summarise(samples, names)); });
}

array autocorrelation_times(const array& points) {
    const array_samples samples(points);
    return take(unlocked([&] { return jf::autocorrelation_times(samples); }));
}

} // namespace

void add_chains(py::module_& core) {
    core.def("read_chain", read_chain);
    core.def("tabulate", tabulate);
    core.def("autocorrelation_times", autocorrelation_times);
    core.attr("min_times") = jf::convergence_criteria{}.min_times;
}

} // namespace engine
