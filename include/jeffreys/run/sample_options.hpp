#pragma once

#include <jeffreys/density/volume_options.hpp>
#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/run/region_choice.hpp>
#include <jeffreys/sampling/failures.hpp>
#include <jeffreys/sampling/state.hpp>

#include <array>
#include <cstdint>
#include <filesystem>

namespace jeffreys {

/// What `sample_manifold` takes; docs/tool.md has the defaults, under the flags of the same names.
/// A resume needs the same options, but keeps the run's move, walkers, warm-up, acceptance
/// and rank.
struct sample_options {
    std::filesystem::path folder{}; ///< Without one, nothing is written and the chain is in memory.
    std::filesystem::path
        model_path{}; ///< Where the model came from, so that it is never replaced.
    region_choice region{};
    std::optional<example_set>
        data{}; ///< To place on the manifold; their codes replace the model's.
    label_choice labels{};
    std::variant<matrix, std::filesystem::path>
        start{}; ///< Points, one a row, or an npy file of them.

    std::string move = "auto"; ///< Or guided, hamiltonian, pivot, stretch, de, snooker or walk.
    std::optional<Index> walkers{};
    std::optional<Index> temperatures{};
    std::optional<double> hottest{};
    bool adapt_ladder = false;
    bool volume = false; ///< Ends the ladder at beta 0, and measures the manifold's volume.
    std::optional<Index> warmup{};
    std::optional<Index> steps{};
    Index thin = 1;
    std::uint64_t seed = 0;
    std::optional<double> target_acceptance{};
    on_failure failures = on_failure::stop;
    /// 0 takes every core. By default a network or graph does, and any other decoder has one
    /// thread.
    std::optional<Index> threads{};

    double wall_time = infinity; ///< In seconds.
    double target_ess = infinity;
    double checkpoint_every = folder_options{}.checkpoint_interval.count();
    bool resume = false;
    bool overwrite = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM end the job, with a checkpoint.
    std::function<bool(const sampler_state&)> observer{}; ///< After each step; true stops the run.

    std::vector<std::string> parameter_names{};
    job_monitor monitor{};
    convergence_criteria criteria{};

    // As in `volume_options`. Without a rank, a network or graph gets its numerical one.
    std::optional<Index> rank{};
    double exponent = 1;
    noise_model noise = noise_model::gaussian;
};

/// The names that `move` takes.
inline constexpr std::array move_names{"auto", "hamiltonian", "pivot", "stretch",
                                       "de",   "snooker",     "walk",  "guided"};

} // namespace jeffreys
