#pragma once

// What a regression will take of the memory, known before it takes any.

#include <jeffreys/bayes/detail/sample_collector.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/regression_options.hpp>
#include <jeffreys/core/detail/memory_limit.hpp>
#include <jeffreys/core/error.hpp>

#include <algorithm>
#include <iomanip>
#include <string>

namespace jeffreys::detail {

struct regression_size {
    double rows;
    double inputs;
    double targets;
    double test_rows;
    double walkers;
    double steps;
    double threads;
};

/// Numbers held whatever the model: the tables as given and in standard units, the moments of a
/// batch of samples, and the predictions.
inline double shared_numbers(const regression_size& size, double samples_at_once) {
    return 3 * (size.rows + size.test_rows) * (size.inputs + size.targets) +
           size.test_rows * size.targets * (2 * samples_at_once + 10);
}

/// Numbers held of the chain: the collector's rows, which are copied as they grow and as they are
/// stored, the trace, and the samples.
template <regression_model Model>
double chain_numbers(const regression_size& size, const Model& model, double per_sample) {
    using sample = posterior_sample<Model>;
    const auto packed = static_cast<double>(sample::packed_size(
        model, static_cast<Index>(size.inputs), static_cast<Index>(size.targets)));
    const double drawn = 2 * most_judged * size.targets;
    return size.walkers * size.steps * (3 * packed + sample::per_point * (4 * drawn + per_sample));
}

/// Each thread has six matrices of units by examples, and two more while it draws. The move holds
/// some twenty copies of each walker.
inline double numbers_needed(const regression_size& size, const finite_model& model) {
    const auto units = static_cast<double>(model.hidden + 1);
    const double busy = std::min(size.threads, size.walkers);
    const double copy = size.rows * (size.inputs + size.targets + 1);
    const double dimension =
        units * (size.inputs + 1) +
        (model.noise_degrees_of_freedom < infinity ? size.rows * size.targets : 0);
    const double network = (units + 8) * (size.inputs + size.targets + 16) + 100;
    return (size.threads + busy + 3) * copy + (5 * size.threads + 3 * busy) * units * size.rows +
           20 * size.walkers * dimension + chain_numbers(size, model, network) +
           shared_numbers(size, samples_per_worker * size.threads);
}

/// A gradient takes three matrices of examples by examples, and a prediction two.
inline double numbers_needed(const regression_size& size, const infinite_model& model) {
    const double square = size.rows * size.rows;
    const double copy = size.rows * (2 * size.inputs + size.targets + 512);
    const double scales = size.inputs + size.targets + 2 * static_cast<double>(model.depth) + 1;
    if (size.rows > static_cast<double>(model.optimise_above)) {
        return 3 * square + copy + (model.priors.ard ? 4 * scales * scales : 0) +
               shared_numbers(size, 1);
    }
    return std::max(3 * std::min(size.threads, size.walkers), 2 * size.threads) * square +
           size.threads * (copy + size.test_rows * (size.inputs + 8)) +
           chain_numbers(size, model, scales + 30) +
           shared_numbers(size, samples_per_worker * size.threads);
}

/// The largest whole value of one size, below its own, with which `fits` holds; 0 if none.
template <std::predicate<const regression_size&> Fits>
Index most_that_fit(regression_size size, double regression_size::* part, const Fits& fits) {
    Index low = 0;
    for (auto high = static_cast<Index>(size.*part); low < high;) {
        const Index middle = low + (high - low + 1) / 2;
        size.*part = static_cast<double>(middle);
        if (fits(size)) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

inline std::string other_model(const finite_model& /*model*/, double /*rows*/) {
    return "fewer hidden units";
}

inline std::string other_model(const infinite_model& model, double rows) {
    return rows > static_cast<double>(model.optimise_above)
               ? "a finite network, whose memory grows only in step with the rows"
               : "optimised scales, or a finite network";
}

/// Refuses a fit, with its predictions for the watched rows, that the memory cannot hold. Returns
/// how many steps it can hold.
template <regression_model Model>
Index check_memory(const matrix_view& inputs, const matrix_view& targets, const Model& model,
                   const regression_options& options, Index threads) {
    check_model(inputs.rows(), inputs.cols(), model);
    const auto real = [](Index count) { return static_cast<double>(count); };
    regression_size size{real(inputs.rows()),   real(inputs.cols()),
                         real(targets.cols()),  real(options.watched.rows()),
                         real(options.walkers), real(options.steps),
                         real(threads)};
    const double limit = options.max_bytes.value_or(memory_limit(threads));
    const auto bytes = [&](const regression_size& of) {
        return sizeof(double) * numbers_needed(of, model);
    };
    const auto fits = [&](const regression_size& of) { return bytes(of) <= limit; };
    if (fits(size)) {
        size.steps = real(std::clamp<Index>(options.max_steps, options.steps, Index{1} << 50));
        return most_that_fit(size, &regression_size::steps, fits);
    }
    std::string ways;
    const auto offer = [&](double regression_size::* part, Index least, const char* what) {
        if (const Index most = most_that_fit(size, part, fits); most >= least) {
            ways += text("at most ", most, what, ", or ");
        }
    };
    offer(&regression_size::threads, 1, " thread(s)");
    offer(&regression_size::walkers, 2, " walkers");
    offer(&regression_size::steps, 50, " steps");
    offer(&regression_size::test_rows, 1, " test rows at a time");
    offer(&regression_size::rows, 2, " training rows");
    refuse(std::setprecision(3), "a regression on ", inputs.rows(), " rows, with ",
           options.watched.rows(), " to predict, ", options.walkers, " walkers and ", threads,
           " thread(s), needs ", bytes(size) / 1e9, " GB of memory, and the limit is ", limit / 1e9,
           " GB; use ", ways, other_model(model, size.rows));
}

} // namespace jeffreys::detail
