#pragma once

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/run/detail/carry_out.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/job_control.hpp>
#include <jeffreys/run/detail/outputs.hpp>
#include <jeffreys/run/detail/place_data.hpp>
#include <jeffreys/run/detail/resume.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/detail/sampler_choice.hpp>
#include <jeffreys/run/detail/starting_points.hpp>
#include <jeffreys/run/sample_manifold.hpp>
#include <jeffreys/sampling/stop_at_ess.hpp>

#include <boost/crc.hpp>

namespace jeffreys::detail {

template <std::floating_point Scalar>
std::string fingerprint_of(const network<Scalar>& map) {
    boost::crc_32_type crc;
    std::string layers = std::to_string(map.input_size());
    for (Index k = 0; k < map.layer_count(); ++k) {
        const auto [weight, bias, function] = map.layer(k);
        crc.process_bytes(weight.data(), sizeof(Scalar) * weight.size());
        crc.process_bytes(bias.data(), sizeof(Scalar) * bias.size());
        layers += text('-', weight.rows(), ' ', to_string(function));
    }
    return text(layers, ", with weights of CRC ", std::setbase(16), crc.checksum());
}

/// As many log volumes as take about four billion multiplications.
template <std::floating_point Scalar>
Index cheap_draws(const network<Scalar>& map) {
    Index weights = 0;
    for (Index k = 0; k < map.layer_count(); ++k) {
        weights += map.layer(k).weight.size();
    }
    return std::max<Index>(256, (Index{1} << 32) / (weights * (map.input_size() + 1)));
}

/// The files that make a folder enough for `jeffreys report`. Their writers borrow the arguments.
inline std::map<std::string, file_writer> model_files(const known_model& known,
                                                      const std::optional<placed_data>& data) {
    std::map<std::string, file_writer> files;
    if (data) {
        files["data.npy"] = [&](const auto& path) { write_npy(path, data->originals); };
        files["data_codes.npy"] = [&](const auto& path) { write_npy(path, data->original_codes); };
    }
    if (const auto* net = known.decoder.target<network<float>>()) {
        files["model.safetensors"] = [&known, net](const auto& path) {
            save_model(path, {*net, known.encoder, known.codes, known.bounds, known.label});
        };
    }
    return files;
}

inline path_list inputs_of(const sample_options& options) {
    const auto* start = std::get_if<std::filesystem::path>(&options.start);
    path_list inputs = options.data ? options.data->files : path_list();
    inputs.insert(inputs.end(), {options.model_path, start != nullptr ? *start : ""});
    return inputs;
}

/// What is sampled. The model's codes are those of the data, if there are any.
struct sample_problem {
    sample_problem(known_model given, const sample_options& options, const executor_view& runner)
        : model(std::move(given)), start(options.start, model.decoder.input_size()) {
        const Index dimension = model.decoder.input_size();
        const auto chosen = [&] {
            return given_region(options.region, dimension, model.codes, "give --data");
        };
        require_enough_outputs(dimension, model.decoder.output_size());
        if (options.data) {
            data = place_data(model, *options.data, options.labels,
                              needs_codes(options.region) ? std::nullopt : chosen(),
                              options.monitor, runner);
            model.codes = data->codes;
            if (!data->warning.empty()) {
                model.warnings.push_back(data->warning);
            }
        }
        if (needs_codes(options.region) && model.codes.size() == 0) {
            model.codes = start.points;
        }
        const auto area = chosen();
        region = area ? *area : default_region(dimension, model.bounds, model.codes);
        if (!area && options.monitor.plans == nullptr) {
            say(options.monitor.notices, "No region is given, so it is ", region.description(),
                ".");
        }
    }

    known_model model;
    given_points start;
    std::optional<placed_data> data;
    any_region region = unbounded(1);
};

JEFFREYS_INLINE manifold_run sample_model(known_model model, sample_options options,
                                          const executor_view& runner) {
    using seconds = std::chrono::duration<double>;
    require(options.target_ess > 0, "--target-ess is ", options.target_ess,
            "; give a positive number");
    const std::filesystem::path& folder = options.folder;
    require(!options.resume || !folder.empty(), "a resume needs the run's folder; give it");
    const job_control control(options.stop_on_signal, options.wall_time, options.checkpoint_every);
    const sample_problem problem(std::move(model), options, runner);
    const any_decoder& map = problem.model.decoder;

    const bool resuming = options.resume && has_checkpoint(folder);
    if (resuming) {
        keep_choices(options, load_checkpoint(folder / checkpoint_name));
    }

    const sampler_choice choice(options, map, problem.region);
    const adaptive_ladder ladder = choice.rungs();
    const Index rungs = ladder.betas().size();
    const Index given = problem.start.points.rows();
    const Index walkers = options.walkers.value_or(
        given > 0 ? std::min(choice.usual_walkers(), given) : choice.usual_walkers());
    require(walkers > 0 && walkers <= 1'000'000 / rungs, walkers, " walkers on ", rungs,
            " rungs; give 1 or more, within the limit of a million in all");
    const start_finder finder{map, problem.region, options.seed, options.failures};
    matrix points = given > 0 ? finder.from_given(problem.start, walkers, rungs, options.monitor)
                              : finder.from_codes(problem.model.codes, walkers * rungs);
    const matrix_view start = points; // a view, so the job sees later changes
    auto walk = sampler(jeffreys_density(map, problem.region), choice.move(), ladder,
                        {.walkers = walkers,
                         .seed = options.seed,
                         .failures = options.failures,
                         .check_gradient = false},
                        runner);

    const progress_function sampling = stage_of(options.monitor, "sampling");
    const auto watch = [&](const sampler_state& state) {
        sampling(state.step, state.plan.warmup + state.plan.steps);
        const bool asked = options.observer && options.observer(state);
        return asked ? stop_reason::observer : stop_reason::none;
    };
    const auto limits = [&](const sampler_state& /*state*/) { return control.reason(); };
    const stop_at_ess enough(options.target_ess);
    run_job job =
        job_for(folder.empty() ? std::nullopt : std::optional(folder), walk, start, choice.plan(),
                {.resume = options.resume,
                 .overwrite = options.overwrite,
                 .parameter_names = options.parameter_names,
                 .checkpoint_interval = seconds(options.checkpoint_every),
                 .notices = options.monitor.notices,
                 .criteria = options.criteria},
                watch, enough, limits);
    job.heeds_signals = options.stop_on_signal;
    job.inputs = inputs_of(options);
    job.known.warnings = problem.model.warnings;
    job.manifold.emplace(manifold_of(walk, problem.model.codes));
    job.measuring = stage_of(options.monitor, "measuring");
    with_network(map, [&](const auto& net) {
        // This pins the model, so the density may differ by the kernel's own rounding.
        job.pinned["the model"] = fingerprint_of(net);
        job.options.density_tolerance = 4e-3;
    });
    if (const auto& draws = job.manifold->draws) {
        with_network(map, [&](const auto& net) { draws->least = cheap_draws(net); });
        job.pinned["start"] = start_text(start); // the choice of draws turns on rounding
        if (given == 0 && !resuming) {
            start_some_at_draws(points, walkers, *draws, options.seed);
        }
    }

    const auto files = model_files(problem.model, problem.data);
    for (const auto& file : files) {
        job.other_outputs.push_back(file.first);
    }
    job.before_steps = [&] {
        for (const auto& [name, save] : files) { // the model comes last, and a resume keeps them
            if (!folder.empty() && !exists(folder / "model.safetensors") &&
                !exists(folder / name)) {
                output_folder(folder, job.inputs).write(name, save);
            }
        }
        say(options.monitor.plans, "Region: ", problem.region.description(), "\nSampler: the ",
            choice.name, " move, ", walkers, " walkers, ", rungs,
            rungs == 1 ? " temperature"
                       : text(" temperatures up to ", 1 / ladder.betas()[rungs - 1]));
    };
    return carry_out(job);
}

} // namespace jeffreys::detail
