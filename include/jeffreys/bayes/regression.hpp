#pragma once

#include <jeffreys/bayes/detail/standard_units.hpp>
#include <jeffreys/bayes/hyperpriors.hpp>
#include <jeffreys/bayes/posterior_samples.hpp>
#include <jeffreys/bayes/predictions.hpp>
#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executor_view.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/verdict.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {
namespace detail {

inline constexpr Index samples_per_worker = 8; // that predict at once

struct resumed_prediction;

} // namespace detail

/// How a regression was fitted.
struct regression_record {
    verdict convergence{};
    bool optimised = false; ///< The scales are at their posterior mode, and nothing was sampled.
    Index steps = 0;        ///< After warm-up.
    Index evaluations = 0;  ///< Gradients, warm-up included.
    Index divergences = 0;
    matrix trace{}; ///< The judged predictions in standard units, a row a sample, walkers in turn.
    std::vector<std::string> notes{}; ///< What it assumed, such as that a column is constant.
};

/// A fitted model, in the data's own units. Make one with `regress`.
template <regression_model Model>
class regression {
    using sample = detail::posterior_sample<Model>;

public:
    regression(const Model& model, detail::standard_units inputs, detail::standard_units targets,
               std::vector<sample> samples, regression_record record)
        : noise_freedom_(sample::noise_freedom(model)), inputs_(std::move(inputs)),
          targets_(std::move(targets)), samples_(std::move(samples)), record_(std::move(record)) {}

    const regression_record& record() const { return record_; }
    const verdict& convergence() const { return record_.convergence; }
    Index sample_count() const { return std::ssize(samples_); }

    /// Samples by inputs: the scale of each input's weights, per sd of that input. With ARD this is
    /// its relevance. A constant input has 0.
    matrix input_scales() const { return inputs_.in_place(stacked(&regression_scales::inputs)); }

    /// Samples by targets: the sd of Gaussian noise, or the scale of t noise.
    matrix noise_scales() const { return targets_.spreads(stacked(&regression_scales::noise)); }

    template <executor Executor = serial_executor, progress_callback Progress = no_progress>
    predictions predict(const matrix_view& inputs, const Executor& runner = {},
                        Progress&& progress = {}) const {
        return predict(inputs, matrix(0, targets_.columns()), runner, progress);
    }

    /// The same, with the log probability of these targets.
    template <executor Executor = serial_executor, progress_callback Progress = no_progress>
    predictions predict(const matrix_view& inputs, const matrix_view& targets,
                        const Executor& runner = {}, Progress&& progress = {}) const {
        detail::prediction_sums sums;
        return predict_from(sums, inputs, targets, runner, std::ref(progress));
    }

    /// Whole functions from the posterior, each as rows by targets.
    std::vector<matrix> draw_functions(const matrix_view& inputs, Index count,
                                       std::uint64_t seed = 0) const {
        const matrix points = inputs_.standardised(inputs);
        random_stream random(seed);
        std::vector<matrix> functions;
        while (std::ssize(functions) < count) {
            const sample& chosen = samples_[random.below(sample_count())];
            functions.push_back(targets_.values(chosen.draw(points, random)));
        }
        return functions;
    }

private:
    friend struct detail::resumed_prediction;

    /// Goes on from `sums`, which are whole whenever it reports progress, and however it is left.
    predictions predict_from(detail::prediction_sums& sums, const matrix_view& inputs,
                             const matrix_view& targets, const executor_view& runner,
                             const detail::progress_function& progress) const {
        detail::require(targets.rows() == inputs.rows() || targets.rows() == 0, "there are ",
                        inputs.rows(), " rows of inputs and ", targets.rows(),
                        " of targets; give one of each for every example");
        const matrix points = inputs_.standardised(inputs);
        detail::prediction_mixture mixture(sums, points.rows(), targets_.standardised(targets),
                                           noise_freedom_);
        std::vector<detail::sample_moments> batch(
            static_cast<std::size_t>(detail::samples_per_worker * runner.workers()));
        while (sums.count < sample_count()) {
            const Index first = sums.count;
            const Index count = std::min(std::ssize(batch), sample_count() - first);
            runner.run(count, [&](Index i, Index /*worker*/) {
                batch[i] = samples_[first + i].moments(points);
            });
            for (Index i = 0; i < count; ++i) {
                detail::interruption_point();
                mixture.add(batch[i], samples_[first + i].scales.noise);
            }
            progress(sums.count, sample_count());
        }
        return mixture.result(targets_);
    }

    matrix stacked(vector regression_scales::* part) const {
        matrix rows(sample_count(), (samples_[0].scales.*part).size());
        for (Index i = 0; i < rows.rows(); ++i) {
            rows.row(i) = samples_[i].scales.*part;
        }
        return rows;
    }

    double noise_freedom_;
    detail::standard_units inputs_;
    detail::standard_units targets_;
    std::vector<sample> samples_;
    regression_record record_;
};

/// Lets a job store the sums of a prediction, and go on from them.
struct detail::resumed_prediction {
    template <regression_model Model>
    static predictions of(const regression<Model>& fit, prediction_sums& sums,
                          const matrix_view& inputs, const matrix_view& targets,
                          const executor_view& runner, const progress_function& progress) {
        return fit.predict_from(sums, inputs, targets, runner, progress);
    }
};

} // namespace jeffreys
