#pragma once

// Gives examples their codes, and notices when the model does not fit them.

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/model/fit_code.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/run/example_set.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <iomanip>
#include <map>
#include <span>

namespace jeffreys::detail {

struct placed_data {
    matrix originals;      ///< up to 2,000 examples, or fewer if they are long, for figures
    matrix original_codes; ///< their codes
    vector classes{};      ///< their labels, if they have any
    matrix codes;          ///< of up to 20,000 examples, for regions and starts
    std::string warning{}; ///< if they reconstruct badly
};

/// At most `count` of the rows, in their order. They are drawn at random, from a fixed seed,
/// because even strides could fall in step with the classes.
inline std::vector<Index> draw_rows(std::vector<Index> rows, Index count) {
    random_stream(0).shuffle(rows);
    rows.resize(std::min(rows.size(), static_cast<std::size_t>(count)));
    std::ranges::sort(rows);
    return rows;
}

/// Where fits may start: some stored codes, or random points.
inline matrix fitting_starts(const known_model& model, const any_region& area) {
    matrix starts(256, area.dimension());
    random_stream random(0);
    for (Index i = 0; i < starts.rows(); ++i) {
        starts.row(i) = model.codes.rows() > 0
                            ? vector(model.codes.row(random.below(model.codes.rows())))
                            : area.draw(random);
    }
    return starts;
}

/// Fits a code to each of these examples, which are read a group at a time.
inline matrix fit_examples(const known_model& model, const example_set& data,
                           std::span<const Index> rows, const any_region& area,
                           const job_monitor& monitor, const executor_view& runner) {
    const matrix starts = fitting_starts(model, area);
    const progress_function progress = stage_of(monitor, "fitting codes");
    matrix codes(std::ssize(rows), area.dimension());
    const Index group = rows_that_fit(codes.rows(), data.width);
    for (Index first = 0; first < codes.rows(); first += group) {
        const Index count = std::min(group, codes.rows() - first);
        codes.middleRows(first, count) =
            fit_codes(model.decoder, data.read(rows.subspan(first, count)), starts, area,
                      {.max_iterations = 30, .tolerance = 1e-3}, runner,
                      [&](Index done, Index /*of*/) { progress(first + done, codes.rows()); });
    }
    return codes;
}

/// How some examples compare with the outputs at their codes.
struct reconstruction {
    vector errors;          ///< squared, one for each example
    double variance = 0;    ///< of the examples, summed over their values
    double mean_square = 0; ///< of their mean
    double explained =
        0; ///< the part of `variance` that the outputs give, at their best scale and offset
    Eigen::Array2d lowest{infinity, infinity}; ///< of the examples, and of the outputs
    Eigen::Array2d highest{-infinity, -infinity};

    reconstruction(const known_model& model, const example_set& data, std::span<const Index> rows,
                   const matrix& codes)
        : errors(codes.rows()) {
        Eigen::RowVectorXd mean = Eigen::RowVectorXd::Zero(data.width);
        Eigen::RowVectorXd output_mean = mean;
        double output_variance = 0;
        double shared = 0;
        const Index block = block_rows(data.width);
        for (Index first = 0; first < codes.rows(); first += block) {
            interruption_point();
            const Index count = std::min(block, codes.rows() - first);
            const matrix examples = data.read(rows.subspan(first, count));
            const matrix outputs = model.decoder.outputs(codes.middleRows(first, count));
            lowest = lowest.min(Eigen::Array2d(examples.minCoeff(), outputs.minCoeff()));
            highest = highest.max(Eigen::Array2d(examples.maxCoeff(), outputs.maxCoeff()));
            for (Index i = 0; i < count; ++i) { // Welford's update
                const auto seen = static_cast<double>(first + i + 1);
                errors[first + i] = (outputs.row(i) - examples.row(i)).squaredNorm();
                const auto x = examples.row(i) - mean;
                const auto y = outputs.row(i) - output_mean;
                variance += x.squaredNorm() * (seen - 1) / seen;
                output_variance += y.squaredNorm() * (seen - 1) / seen;
                shared += x.dot(y) * (seen - 1) / seen;
                mean += x / seen;
                output_mean += y / seen;
            }
        }
        variance /= static_cast<double>(codes.rows());
        mean_square = mean.squaredNorm();
        if (shared > 0) {
            explained = shared / output_variance * shared / static_cast<double>(codes.rows());
        }
    }
};

/// Where to fit codes when no region is known. Left free, they stray far along coordinates that the
/// decoder hardly uses. So they keep to the range of the stored codes, or to that of a standard
/// normal, unless a trial shows that this doubles the error.
inline any_region fitting_region(const known_model& model, const example_set& data,
                                 std::span<const Index> rows, const executor_view& runner) {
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
    const auto trial = rows.first(std::min<std::size_t>(rows.size(), 32));
    const auto error_in = [&](const any_region& region) {
        const matrix codes = fit_examples(model, data, trial, region, {}, runner);
        return reconstruction(model, data, trial, codes).errors.sum();
    };
    return error_in(near) <= 2 * error_in(anywhere) ? near : anywhere;
}

/// The label whose examples reconstruct far better than those of every other, if there is one.
inline std::optional<double> favoured_label(const example_set& data, std::span<const Index> rows,
                                            const vector& errors) {
    const vector labels = data.labels();
    std::map<double, std::pair<double, double>> totals; // of errors, and of examples
    for (Index i = 0; const auto row : rows) {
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

/// A small code misses much of the data's variance, however well it is trained. But its outputs
/// then beat the data's mean, and no other scale or offset fits much better. So a warning needs
/// more than half of the variance missed, and one of those to fail, or a single label to be known.
inline std::string reconstruction_warning(const example_set& data, std::span<const Index> rows,
                                          const reconstruction& found) {
    const auto& [errors, variance, mean_square, explained, lowest, highest] = found;
    if (errors.mean() <= (variance > 0 ? variance : mean_square) / 2) {
        return {};
    }
    const auto finding = text(std::setprecision(3),
                              "the data reconstruct badly: the squared error "
                              "is ",
                              errors.mean(), " per example, and their own variance ", variance);
    if (const auto label = data.has_labels ? favoured_label(data, rows, errors) : std::nullopt) {
        return text(finding, ". The model seems to know only the label ", *label, "; add --label ",
                    *label);
    }
    if (errors.mean() < std::min(0.95 * variance, 1.25 * (variance - explained))) {
        return {};
    }
    return text(std::setprecision(3), finding, ". The data run from ", lowest[0], " to ",
                highest[0], " and their reconstructions from ", lowest[1], " to ", highest[1],
                "; check that they are scaled as in training, and check the "
                "activations");
}

/// The labels of these rows. They only colour a figure, so a file that cannot be read gives none.
inline vector classes_of(const example_set& data, const std::vector<Index>& rows) {
    try {
        return data.has_labels ? vector(data.labels()(rows)) : vector();
    } catch (const input_error&) {
        return {};
    }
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
    const std::vector<Index> tried = draw_rows(
        rows, model.encoder ? 2'000 : std::max<Index>(500, 4 * model.decoder.input_size()));
    matrix tried_codes;
    if (model.encoder) {
        tried_codes = encode_rows(*model.encoder, data, tried, runner);
        placed.codes = encode_rows(*model.encoder, data, draw_rows(rows, 20'000), runner);
    } else {
        const any_region within = area ? *area : fitting_region(model, data, tried, runner);
        say(monitor.notices, "No encoder is given, so codes are fitted to ", tried.size(),
            " examples (region: ", within.description(), ").");
        tried_codes = placed.codes = fit_examples(model, data, tried, within, monitor, runner);
    }
    // With one seed, a smaller draw is a part of a larger.
    const std::vector<Index> kept = draw_rows(rows, rows_that_fit(std::ssize(tried), data.width));
    placed.originals = data.read(kept);
    placed.original_codes.resize(std::ssize(kept), tried_codes.cols());
    for (Index i = 0; const Index row : kept) {
        placed.original_codes.row(i++) =
            tried_codes.row(std::ranges::lower_bound(tried, row) - tried.begin());
    }
    placed.classes = classes_of(data, kept);
    placed.warning = reconstruction_warning(data, tried, {model, data, tried, tried_codes});
    say(placed.warning.empty() ? nullptr : monitor.notices, "warning: ", data.name, ": ",
        placed.warning);
    return placed;
}

} // namespace jeffreys::detail
