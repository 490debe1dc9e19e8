#pragma once

#include <jeffreys/density/noise_floor.hpp>
#include <jeffreys/geometry/detail/region_draws.hpp>
#include <jeffreys/run/detail/kept_outputs.hpp>
#include <jeffreys/run/folder_options.hpp>
#include <jeffreys/run/sample_summary.hpp>
#include <jeffreys/sampling/sampler.hpp>
#include <jeffreys/sampling/stop_on_signal.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

namespace jeffreys::detail {

using setting_list = std::map<std::string, std::string>;

/// The chain so far, as the observers of a job see it. The sampler advances its state.
class growing_chain : public any_chain {
public:
    using any_chain::any_chain;

    void count_steps() { steps_ = state.kept_steps(); }

    /// The summary's verdict, unless a part of it already falls short of the target.
    std::function<verdict(double target_ess)> judge;
};

/// What a job needs of a Jeffreys density to measure its manifold.
struct manifold_view {
    any_decoder map;
    row_function decode;
    double region_log_volume;
    const matrix& codes;
    std::function<double(const any_chain&)> noise_floor; // may be empty
    std::shared_ptr<region_draws> draws{};               // of a proper region
    std::function<resolution(const any_chain&, const manifold_widths&)> resolve{};
    Index rank = 0;            // how many widths it has; 0 for as many as coordinates
    double exponent = 1;       // the tempered term over the log volume
    std::string fault{};       // a reason that any chain has for not being converged
    Index cheap_jacobians = 0; // how many take a moment; 0 unless the decoder has a kernel
    shared_outputs kept{};     // of a costly decoder
};

/// A manifold's widths and its verdict, after so many steps.
struct judged_manifold {
    Index steps = -1;
    std::optional<manifold_widths> widths{};
    jeffreys::verdict verdict{};
};

/// One run of a sampler, from its start or its checkpoint to its summary.
struct run_job {
    sampler_engine& sampler;
    executor_view runner;
    const matrix_view& start;
    run_plan plan;
    folder_options options;
    std::optional<std::filesystem::path> folder; // without one, the chain stays in memory
    sample_summary known{}; // the move, the ladder, the region and any warnings
    setting_list pinned{};  // settings that a resume compares, beside or in place of the sampler's
    std::optional<manifold_view> manifold{};
    std::vector<std::filesystem::path> inputs{};
    std::vector<std::string> other_outputs{}; // the names that `before_steps` writes
    bool heeds_signals = false;               // so a signal also cuts the measuring short

    std::function<stop_reason(const growing_chain&)> watch{}; // after each step
    std::function<bool(const growing_chain&)> is_met{};       // before the first
    std::function<void()> before_steps = [] {};               // once the folder is the run's
    std::function<void(const manifold_run&)> before_summary = [](const manifold_run&) {};
    progress_function measuring = no_progress{};
    std::function<std::optional<resolution>(const any_chain&)> resolve_posterior{};
    mutable judged_manifold latest{}; // so that a stop at a target is not measured twice
};

template <class Sampler>
concept any_sampler = requires(Sampler& some) { engine_of(some); };

template <class Sampler>
concept manifold_sampler = any_sampler<Sampler> && requires(const Sampler& some) {
    requires decoder<std::remove_cvref_t<decltype(some.target().decoder())>>;
};

/// A run that stopped at its effective sample size stays stopped when its job is run again.
template <observer_of<growing_chain> Observer>
bool has_met_target([[maybe_unused]] Observer& watcher,
                    [[maybe_unused]] const growing_chain& so_far) {
    if constexpr (requires { watcher.is_met(so_far.state, so_far); }) {
        return watcher.is_met(so_far.state, so_far);
    }
    return false;
}

/// The job borrows the sampler, the start and the observers.
template <any_sampler Sampler, observer_of<growing_chain>... Observers>
run_job job_for(std::optional<std::filesystem::path> folder, Sampler& some,
                const matrix_view& start, const run_plan& plan, const folder_options& options,
                Observers&... observers) {
    run_job job{engine_of(some), some.runner(), start, plan, options, std::move(folder)};
    job.heeds_signals = (std::same_as<std::remove_const_t<Observers>, stop_on_signal> || ...);
    if (options.parameter_names.empty()) {
        job.options.parameter_names = job.sampler.options().constraints.names();
    }
    // A Jeffreys density has its decoder's names.
    for (const auto& names : {given_names(some.target()), given_names(some.target().reference())}) {
        if (job.options.parameter_names.empty() && std::ssize(names) == start.cols()) {
            job.options.parameter_names = names;
        }
    }
    if constexpr (requires(const any_chain& all) { some.target().resolved_directions(all); }) {
        job.resolve_posterior = [&some](const any_chain& samples) {
            return some.target().resolved_directions(samples);
        };
    }
    job.known.move = description_of(some.move());
    job.known.ladder = description_of(some.temperatures());
    const auto& reference = some.target().reference();
    if constexpr (requires { reference.description(); }) {
        job.known.region_description = reference.description();
    }
    if constexpr (std::convertible_to<decltype(reference), any_region>) {
        job.known.region = reference;
    } else if constexpr (requires { job.known.region = reference.area; }) { // of an any_target
        job.known.region = reference.area;
    }
    job.watch = [&](const growing_chain& so_far) {
        return notify_all(so_far.state, watching(so_far, observers)...);
    };
    job.is_met = [&]([[maybe_unused]] const growing_chain& so_far) {
        return (has_met_target(observers, so_far) || ...);
    };
    return job;
}

template <manifold_sampler Sampler>
manifold_view manifold_of(const Sampler& some, const matrix& codes) {
    const auto& map = some.target().decoder();
    manifold_view view{map,
                       [&map](const matrix_view& points) { return decode(map, points); },
                       some.target().reference().log_volume(),
                       codes,
                       {}};
    if constexpr (requires { kept_outputs_of(some.target()); }) {
        view.kept = kept_outputs_of(some.target());
    }
    if (view.kept) {
        view.decode = sample_outputs(view.map, view.kept);
        view.map = recalling_decoder(view.map, view.kept);
    }
    if (std::isfinite(view.region_log_volume)) {
        view.draws =
            std::make_shared<region_draws>(some.target().reference(), some.target().tempered(),
                                           some.options().seed, some.runner());
    }
    if constexpr (inexact_decoder<std::remove_cvref_t<decltype(map)>>) {
        view.noise_floor = [&map](const any_chain& samples) {
            return map.jacobian_accuracy() > 0 ? noise_floor_share(map, samples) : not_a_number;
        };
    }
    view.resolve = [&map](const any_chain& samples, const manifold_widths& widths) {
        const bool fits = map.output_size() * map.input_size() <= 4'000'000; // a Jacobian of 32 MB
        const Index points = std::clamp<Index>(samples.state.evaluations / 2000, 1, 15);
        return resolved_directions(map, samples, widths, fits ? points : 0);
    };
    return view;
}

} // namespace jeffreys::detail
