#pragma once

#include <jeffreys/bayes/network_posterior.hpp>
#include <jeffreys/bayes/process_posterior.hpp>
#include <jeffreys/bayes/regression_options.hpp>
#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/sampling/observers.hpp>

#include <filesystem>

namespace jeffreys {

/// docs/regression.md has the meanings, under the flags of the same names.
struct regression_job {
    std::filesystem::path train{};
    std::filesystem::path test{};
    std::filesystem::path folder{};
    Index targets = 1;
    std::optional<bool> header{};
    std::string hidden = std::to_string(finite_model{}.hidden); ///< A number, or "inf".
    std::string activation = "tanh";
    Index depth = 1;
    bool ard = false;
    std::string noise = "gaussian"; ///< Or "t".
    double degrees_of_freedom = 4;
    Index optimise_above = infinite_model{}.optimise_above;
    regression_options options{};
    bool overwrite = false;
    bool overview = true; ///< Also writes the numbers that the report draws.
    /// Draws report.html and figures/ into the empty folder that it is given; they are then moved.
    std::function<void(const std::filesystem::path&)> draw{};
    job_monitor monitor{};
    double wall_time = infinity; ///< In seconds. The job stops at the end of a step.
    double checkpoint_every = folder_options{}.checkpoint_interval.count();
    bool resume = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM end the job, with a checkpoint.
};

/// Medians over the posterior, and scores on the test table; those are NaN without its targets.
struct regression_summary {
    jeffreys::verdict verdict;
    std::vector<std::string> input_names;
    std::vector<std::string> target_names;
    std::vector<double> relevance; ///< Only with ARD.
    std::vector<double> noise_scales;
    double test_mse = detail::not_a_number;
    double test_log_prob = detail::not_a_number;
    std::vector<std::string> notes; ///< What it assumed, such as that a column is constant.
    bool optimised = false;         ///< The scales were not sampled.
    bool drawn = false;
    /// `steps` once the folder is whole. After any other reason, resume the job.
    stop_reason stopped_by = stop_reason::steps;
};

} // namespace jeffreys
