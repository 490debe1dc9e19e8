#pragma once

#include "progress_bar.hpp"

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/box.hpp>
#include <jeffreys/core/ellipsoid.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/model/fit_code.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cli {

struct placed_data {
    std::vector<jeffreys::Index> rows; ///< where the originals are in their file
    jeffreys::matrix originals;        ///< up to 2,000 examples, for figures
    jeffreys::matrix original_codes;   ///< their codes
    jeffreys::matrix codes;            ///< of up to 20,000 examples, for regions and starts
    std::string warning{};             ///< if they reconstruct badly
};

/// At most `count` of the rows, in their order. They are drawn at random, from a fixed seed,
/// because even strides could fall in step with the classes.
inline std::vector<jeffreys::Index> some_rows(std::vector<jeffreys::Index> rows,
                                              jeffreys::Index count) {
    jeffreys::random_stream(0).shuffle(rows);
    rows.resize(std::min(rows.size(), static_cast<std::size_t>(count)));
    std::ranges::sort(rows);
    return rows;
}

/// Fits a code to each example, from the nearest of some stored codes or random points.
inline jeffreys::matrix fit_codes(const jeffreys::model& model, const jeffreys::matrix& examples,
                                  const jeffreys::any_region& region,
                                  const jeffreys::openmp_executor& runner) {
    using jeffreys::Index;
    jeffreys::matrix starts(256, region.dimension());
    jeffreys::random_stream random(0);
    for (auto start : starts.rowwise()) {
        start = model.codes.rows() > 0
                    ? jeffreys::vector(model.codes.row(random.below(model.codes.rows())))
                    : region.draw(random);
    }
    const jeffreys::matrix outputs = model.decoder.outputs(starts);
    const jeffreys::fit_options options{.max_iterations = 30, .tolerance = 1e-3};
    jeffreys::matrix codes(examples.rows(), starts.cols());
    progress_bar bar("fitting codes");
    const Index block = 8 * runner.workers();
    for (Index first = 0; first < codes.rows(); first += block) {
        bar(first, codes.rows());
        runner.run(std::min(block, codes.rows() - first), [&](Index i, Index /*worker*/) {
            const auto example = examples.row(first + i);
            Index nearest = 0;
            (outputs.rowwise() - example).rowwise().squaredNorm().minCoeff(&nearest);
            codes.row(first + i) =
                fit_code(model.decoder, example, starts.row(nearest), region, options).code;
        });
    }
    return codes;
}

/// Where to fit codes when no region is known. Left free, they stray far along coordinates that the
/// decoder hardly uses. So they keep to the range of the stored codes, or to that of a standard
/// normal, unless a trial shows that this doubles the error.
inline jeffreys::any_region fitting_region(const jeffreys::model& model,
                                           const jeffreys::matrix& examples,
                                           const jeffreys::openmp_executor& runner) {
    if (model.bounds) {
        return *model.bounds;
    }
    const jeffreys::Index dimension = model.decoder.input_size();
    jeffreys::any_region near =
        jeffreys::ball(dimension, std::sqrt(static_cast<double>(dimension)) + 2);
    if (model.codes.rows() > 0) {
        const jeffreys::vector lowest = model.codes.colwise().minCoeff();
        const jeffreys::vector highest = model.codes.colwise().maxCoeff();
        if ((lowest.array() < highest.array()).all()) {
            near = jeffreys::box(lowest, highest);
        }
    }
    const jeffreys::any_region anywhere = jeffreys::unbounded(dimension);
    const jeffreys::matrix trial = examples.topRows(std::min<jeffreys::Index>(examples.rows(), 32));
    const auto error_in = [&](const jeffreys::any_region& region) {
        return (model.decoder.outputs(fit_codes(model, trial, region, runner)) - trial)
            .squaredNorm();
    };
    return error_in(near) <= 2 * error_in(anywhere) ? near : anywhere;
}

inline placed_data place_data(const jeffreys::model& model, const jeffreys::data_set& data,
                              const std::vector<jeffreys::Index>& rows,
                              const std::optional<jeffreys::any_region>& region,
                              const jeffreys::openmp_executor& runner) {
    using jeffreys::Index;
    const Index dimension = model.decoder.input_size();
    placed_data placed;
    placed.rows = some_rows(rows, model.encoder ? 2'000 : std::max<Index>(500, 4 * dimension));
    placed.originals = data.read(placed.rows);
    if (!model.encoder) {
        const auto area = region ? *region : fitting_region(model, placed.originals, runner);
        std::cerr << "No encoder is given, so codes are fitted to " << placed.rows.size()
                  << " examples (region: " << area.description() << ").\n";
        placed.codes = fit_codes(model, placed.originals, area, runner);
        placed.original_codes = placed.codes;
        return placed;
    }
    placed.original_codes = model.encoder->outputs(placed.originals);
    const auto encoded = some_rows(rows, 20'000);
    placed.codes.resize(std::ssize(encoded), dimension);
    constexpr Index block = 256;
    runner.run(jeffreys::detail::divide_up(placed.codes.rows(), block), [&](Index i, Index) {
        const Index count = std::min(block, placed.codes.rows() - i * block);
        placed.codes.middleRows(i * block, count) = model.encoder->outputs(
            data.read({encoded.data() + i * block, static_cast<std::size_t>(count)}));
    });
    jeffreys::detail::require(placed.codes.allFinite(), data.path().string(),
                              " has values so large that the encoder overflows; rescale them");
    return placed;
}

/// The label whose examples reconstruct far better than those of every other, if there is one.
inline std::optional<double> favoured_label(const jeffreys::data_set& data,
                                            const placed_data& placed,
                                            const jeffreys::vector& errors) {
    const jeffreys::vector labels = data.labels();
    std::map<double, std::pair<double, double>> totals; // of errors, and of examples
    for (jeffreys::Index i = 0; const auto row : placed.rows) {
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
inline std::string reconstruction_warning(const jeffreys::model& model,
                                          const jeffreys::data_set& data,
                                          const placed_data& placed) {
    using jeffreys::detail::text;
    const jeffreys::matrix& originals = placed.originals;
    const jeffreys::matrix outputs = model.decoder.outputs(placed.original_codes);
    const jeffreys::vector errors = (outputs - originals).rowwise().squaredNorm();
    const Eigen::RowVectorXd mean = originals.colwise().mean();
    const double variance = (originals.rowwise() - mean).rowwise().squaredNorm().mean();
    if (errors.mean() <= (variance > 0 ? variance : mean.squaredNorm()) / 2) {
        return {};
    }
    const auto finding = text(std::setprecision(3),
                              "the data reconstruct badly: the squared error "
                              "is ",
                              errors.mean(), " per example, and their own variance ", variance);
    if (const auto label =
            data.has_labels() ? favoured_label(data, placed, errors) : std::nullopt) {
        return text(finding, ". The model seems to know only the label ", *label, "; add --label ",
                    *label);
    }
    return text(std::setprecision(3), finding, ". The data run from ", originals.minCoeff(), " to ",
                originals.maxCoeff(), " and their reconstructions from ", outputs.minCoeff(),
                " to ", outputs.maxCoeff(),
                "; check that they are scaled as in training, and check the "
                "activations");
}

} // namespace cli
