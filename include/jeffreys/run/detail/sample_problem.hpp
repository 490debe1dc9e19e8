#pragma once

#include <jeffreys/io/checkpoint.hpp>
#include <jeffreys/run/detail/code_range.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/place_data.hpp>
#include <jeffreys/run/detail/rank_survey.hpp>
#include <jeffreys/run/detail/run_marks.hpp>
#include <jeffreys/run/detail/starting_points.hpp>
#include <jeffreys/run/region_choice.hpp>
#include <jeffreys/run/sample_options.hpp>

namespace jeffreys::detail {

/// A run that began in the whole of this region, as those of release 0.1.0 did, resumes in it.
inline bool began_uncut(const sample_options& options, const any_region& area) {
    return options.resume && has_checkpoint(options.folder) &&
           load_checkpoint(options.folder / checkpoint_name).settings["region"] ==
               area.description();
}

/// What is sampled. The model's codes are those of the data, if there are any.
struct sample_problem {
    sample_problem(known_model given, const sample_options& options, const executor_view& runner)
        : model(std::move(given)), start(options.start, model.decoder.input_size()) {
        const Index dimension = model.decoder.input_size();
        const auto chosen = [&] {
            return given_region(options.region, dimension, model.codes, "give --data");
        };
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
        if ((!area || needs_codes(options.region)) && !began_uncut(options, region)) {
            region = within_code_range(region, model);
        }
        if (!area && options.monitor.plans == nullptr) {
            say(options.monitor.notices, "No region is given, so it is ", region.description(),
                ".");
        }
    }

    /// Points like those at which walkers will start.
    matrix likely_starts() const {
        return start.points.rows() > 0  ? start.points
               : model.codes.rows() > 0 ? model.codes
                                        : draw_start(region, rank_survey::points_per_group, 0);
    }

    /// A refusal says so if the rank is at fault.
    matrix starting_points(const any_decoder& sampled, Index rank, const sample_options& options,
                           Index walkers, Index rungs) const {
        const start_finder finder{sampled, region, options.seed, options.failures};
        try {
            return start.points.rows() > 0
                       ? finder.from_given(start, walkers, rungs, options.monitor)
                       : finder.from_codes(model.codes, walkers * rungs);
        } catch (const input_error& refusal) {
            refuse(refusal.what(), rank_survey(model.decoder, likely_starts(), rank).advice());
        }
    }

    known_model model;
    given_points start;
    std::optional<placed_data> data;
    any_region region = unbounded(1);
};

} // namespace jeffreys::detail
