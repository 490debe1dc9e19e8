#pragma once

// Gives examples their codes, and notices when the model does not fit them.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <iomanip>
#include <map>

namespace jeffreys::detail {

struct placed_data {
    std::vector<Index> rows; ///< where the originals are in their file
    matrix originals;        ///< up to 2,000 examples, for figures
    matrix original_codes;   ///< their codes
    matrix codes;            ///< of up to 20,000 examples, for regions and starts
    std::string warning{};   ///< if they reconstruct badly
};

/// At most `count` of the rows, in their order. They are drawn at random, from a fixed seed,
/// because even strides could fall in step with the classes.
inline std::vector<Index> draw_rows(std::vector<Index> rows, Index count) {
    random_stream(0).shuffle(rows);
    rows.resize(std::min(rows.size(), static_cast<std::size_t>(count)));
    std::ranges::sort(rows);
    return rows;
}

/// Fits a code to each example, from the nearest of some stored codes or random points.
inline matrix fit_examples(const known_model& model, const matrix& examples, const any_region& area,
                           const job_monitor& monitor, const executor_view& runner) {
    matrix starts(256, area.dimension());
    random_stream random(0);
    for (Index i = 0; i < starts.rows(); ++i) {
        starts.row(i) = model.codes.rows() > 0
                            ? vector(model.codes.row(random.below(model.codes.rows())))
                            : area.draw(random);
    }
    return fit_codes(model.decoder, examples, starts, area,
                     {.max_iterations = 30, .tolerance = 1e-3}, runner,
                     stage_of(monitor, "fitting codes"));
}

/// Where to fit codes when no region is known. Left free, they stray far along coordinates that the
/// decoder hardly uses. So they keep to the range of the stored codes, or to that of a standard
/// normal, unless a trial shows that this doubles the error.
inline any_region fitting_region(const known_model& model, const matrix& examples,
                                 const executor_view& runner) {
    if (model.bounds) {
        return *model.bounds;
    }
    const Index dimension = model.decoder.input_size();
    any_region near = ball(dimension, std::sqrt(static_cast<double>(dimension)) + 2);
    if (model.codes.rows() > 0) {
        const vector lowest = model.codes.colwise().minCoeff();
        const vector highest = model.codes.colwise().maxCoeff();
        if ((lowest.array() < highest.array()).all()) {
            near = box(lowest, highest);
        }
    }
    const any_region anywhere = unbounded(dimension);
    const matrix trial = examples.topRows(std::min<Index>(examples.rows(), 32));
    const auto error_in = [&](const any_region& region) {
        return (model.decoder.outputs(fit_examples(model, trial, region, {}, runner)) - trial)
            .squaredNorm();
    };
    return error_in(near) <= 2 * error_in(anywhere) ? near : anywhere;
}

/// The label whose examples reconstruct far better than those of every other, if there is one.
inline std::optional<double> favoured_label(const example_set& data, const placed_data& placed,
                                            const vector& errors) {
    const vector labels = data.labels();
    std::map<double, std::pair<double, double>> totals; // of errors, and of examples
    for (Index i = 0; const auto row : placed.rows) {
        totals[labels[row]].first += errors[i++];
        totals[labels[row]].second += 1;
    }
    std::multimap<double, double> by_error;
    for (const auto& [label, total] : totals) {
        by_error.emplace(total.first / total.second, label);
    }
    const auto best = by_error.begin();
    return by_error.size() > 1 && 4 * best->first < std::next(best)->first
               ? std::optional(best->second)
               : std::nullopt;
}

/// Empty unless the reconstructions miss more than half of the data's variance.
inline std::string reconstruction_warning(const known_model& model, const example_set& data,
                                          const placed_data& placed) {
    const matrix& originals = placed.originals;
    const matrix outputs = model.decoder.outputs(placed.original_codes);
    const vector errors = (outputs - originals).rowwise().squaredNorm();
    const Eigen::RowVectorXd mean = originals.colwise().mean();
    const double variance = (originals.rowwise() - mean).rowwise().squaredNorm().mean();
    if (errors.mean() <= (variance > 0 ? variance : mean.squaredNorm()) / 2) {
        return {};
    }
    const auto finding = text(std::setprecision(3),
                              "the data reconstruct badly: the squared error "
                              "is ",
                              errors.mean(), " per example, and their own variance ", variance);
    if (const auto label = data.has_labels ? favoured_label(data, placed, errors) : std::nullopt) {
        return text(finding, ". The model seems to know only the label ", *label, "; add --label ",
                    *label);
    }
    return text(std::setprecision(3), finding, ". The data run from ", originals.minCoeff(), " to ",
                originals.maxCoeff(), " and their reconstructions from ", outputs.minCoeff(),
                " to ", outputs.maxCoeff(),
                "; check that they are scaled as in training, and check the "
                "activations");
}

/// Where codes must be fitted, they stay in `area` if that is given.
inline placed_data place_data(const known_model& model, const example_set& data,
                              const label_choice& choice, const std::optional<any_region>& area,
                              const job_monitor& monitor, const executor_view& runner) {
    require(data.width == model.decoder.output_size(), data.name, " has examples of ", data.width,
            " values, but the decoder gives ", model.decoder.output_size(),
            "; give the model's own data, one example a row");
    const auto [label, rows] = chosen_rows(data, choice, model.label);
    if (label) {
        require(!rows.empty(), data.name, " has no example with label ", *label,
                "; give another --label, or --all-labels");
        say(monitor.notices, "Using the ", rows.size(), " examples with label ", *label,
            choice.only ? "." : ", as the model was trained on (--all-labels takes all).");
    }
    require(!rows.empty(), data.name, " has no examples; give at least one");
    placed_data placed;
    placed.rows = draw_rows(
        rows, model.encoder ? 2'000 : std::max<Index>(500, 4 * model.decoder.input_size()));
    placed.originals = data.read(placed.rows);
    if (model.encoder) {
        placed.original_codes = model.encoder->outputs(placed.originals);
        placed.codes = encode_rows(*model.encoder, data, draw_rows(rows, 20'000), runner);
    } else {
        const any_region within = area ? *area : fitting_region(model, placed.originals, runner);
        say(monitor.notices, "No encoder is given, so codes are fitted to ", placed.rows.size(),
            " examples (region: ", within.description(), ").");
        placed.original_codes = placed.codes =
            fit_examples(model, placed.originals, within, monitor, runner);
    }
    placed.warning = reconstruction_warning(model, data, placed);
    say(placed.warning.empty() ? nullptr : monitor.notices, "warning: ", data.name, ": ",
        placed.warning);
    return placed;
}

} // namespace jeffreys::detail
