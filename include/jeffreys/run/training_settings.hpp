#pragma once

#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/run/job_monitor.hpp>
#include <jeffreys/sampling/observers.hpp>
#include <jeffreys/training/autoencoder.hpp>

namespace jeffreys {

struct training_job {
    std::filesystem::path out{}; ///< The model file. Its checkpoint is OUT.checkpoint.
    autoencoder_options options{};
    label_choice labels{};
    std::optional<int> expected_label{};
    double validation = 1.0 / 6; ///< The share that is held out, from the end: MNIST's last 10,000.
    double wall_time = infinity; ///< In seconds. Training stops at the end of an epoch.
    double checkpoint_every = folder_options{}.checkpoint_interval.count();
    bool resume = false;
    bool overwrite = false;
    bool stop_on_signal = false; ///< SIGINT and SIGTERM end the job, with a checkpoint.
    job_monitor monitor{};
};

struct training_summary {
    /// `steps` once the model is written; any other reason leaves a checkpoint to resume.
    stop_reason stopped_by = stop_reason::steps;
    std::optional<autoencoder> trained{}; ///< Empty unless this call finished the training.
};

/// The paper's network of ones.
inline training_job ones_job() { return {.expected_label = 1}; }

inline constexpr double default_sgd_rate = 0.01;

/// The same options, with SGD at its default rate in every stage that has another optimizer.
inline autoencoder_options with_sgd(autoencoder_options options) {
    for (stage_options* stage : {&options.pretraining, &options.fine_tuning}) {
        stage->rate = stage->method == optimizer::sgd ? stage->rate : default_sgd_rate;
        stage->method = optimizer::sgd;
    }
    return options;
}

} // namespace jeffreys
