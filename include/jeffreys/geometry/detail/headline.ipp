#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/geometry/detail/detour.hpp>
#include <jeffreys/geometry/detail/local_widths.hpp>
#include <jeffreys/geometry/headline.hpp>
#include <jeffreys/geometry/shape.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/kernel/detail/jacobian_volume.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>

#include <iomanip>
#include <numbers>

namespace jeffreys::detail {

inline constexpr double curled_variance = 0.5;
inline constexpr double curled_detour = 1.5; // a whole circle has 1.23

/// The outputs' entropy is the codes' plus the mean log volume, and the codes' is at most that of a
/// Gaussian. This is that bound, two errors up, less the entropy of a Gaussian of these widths.
inline double log_fullness(const any_decoder& map, const samples_view& samples,
                           const manifold_widths& widths, const executor_view& runner) {
    const Index d = map.input_size();
    const matrix codes = thin_samples(samples, std::max<Index>(512, 16 * d));
    if (codes.rows() < 16 * d) {
        return not_a_number;
    }
    const matrix centred = (codes.rowwise() - codes.colwise().mean()).transpose();
    matrix factor = project_rows(centred, centred) / static_cast<double>(codes.rows() - 1);
    if (!factor_cholesky(factor)) {
        return not_a_number;
    }
    vector volumes(8);
    runner.run(volumes.size(), [&](Index i, Index /*worker*/) {
        const vector code = codes.row(i * (codes.rows() - 1) / (volumes.size() - 1));
        volumes[i] = log_volume_of_jacobian(map.linearize(code).jacobian);
    });
    if (volumes.maxCoeff() == -infinity) {
        return -infinity;
    }
    const double error = std::sqrt(covariance(volumes)(0, 0) / static_cast<double>(volumes.size()));
    return volumes.mean() + 2 * error + factor.diagonal().array().log().sum() -
           widths.widths.head(d).array().log().sum();
}

/// A tenth of what a box could have, whose entropy is 0.18 a dimension under a Gaussian's.
inline bool is_hollow(double fullness, Index dimension) {
    return fullness < -std::numbers::ln10 - 0.18 * static_cast<double>(dimension);
}

/// The share of the local variance, at three samples, that lies beyond the first `rank` tangents.
inline double thickness(const any_decoder& map, const samples_view& samples, Index rank) {
    const matrix widths = local_widths(map, samples, 3);
    return widths.rightCols(widths.cols() - rank).squaredNorm() / widths.squaredNorm();
}

/// The variance outside the axes and the detour, as a clause.
inline std::string bending_text(const manifold_headline& found, Index rank, bool shortest) {
    std::string words =
        text(std::lround(100 * found.variance_outside), "% of its variance lies outside its first ",
             rank > 1 ? text(rank, " axes") : "axis");
    if (!std::isnan(found.detour.value)) {
        words += text(std::setiosflags(std::ios::fixed), std::setprecision(1), ", and ",
                      shortest ? "the shortest paths found along it are "
                               : "distances along it are at most about ",
                      found.detour.value, " times as long as those through space");
    }
    return words;
}

/// Straight lines in the code bound the detour. Only if that bound is too high to call the manifold
/// flat are paths shortened. Returns whether most of them settled.
inline bool measure_detour(manifold_headline& found, const any_decoder& map, const any_region& area,
                           const samples_view& samples, const headline_options& options,
                           const executor_view& runner) {
    sample_pairs pairs(map, samples, options.pairs, runner);
    found.detour = pairs.detour(pairs.from.rows());
    if (!(found.detour.value >= curled_detour) || options.shortened <= 0) {
        return false;
    }
    const Index count = std::min(options.shortened, pairs.from.rows());
    const double before = pairs.detour(count).value;
    const std::vector<shortest_path> paths =
        shortest_paths(map, area, pairs.from.topRows(count), pairs.to.topRows(count),
                       {.tolerance = 2e-2, .starts = 1, .max_knots = options.max_knots}, runner);
    Index settled = 0;
    for (Index i = 0; i < count; ++i) {
        pairs.lengths[i] = std::fmin(pairs.lengths[i], paths.begin()[i].length());
        settled += paths.begin()[i].settled() ? 1 : 0;
    }
    // The other pairs lose the same part of their excess.
    if (before > 1.1) {
        const auto [after, error] = pairs.detour(count);
        const double kept = std::max(after - 1, 0.0) / (before - 1);
        // The cut adds an error of its own: in full that of these pairs, if it leaves no excess.
        found.detour = {1 + (found.detour.value - 1) * kept,
                        std::hypot(kept * found.detour.error, (1 - kept) * error)};
    }
    return before > 1.1 && 4 * settled >= 3 * count;
}

JEFFREYS_INLINE manifold_headline find_headline(const any_decoder& map, const any_region& area,
                                                const samples_view& samples,
                                                const manifold_widths& widths,
                                                const headline_options& options,
                                                const executor_view& runner) {
    require_inputs(map, samples.dimension);
    require_inputs(map, area.dimension());
    require(widths.mean.size() == map.output_size() && samples.steps * samples.walkers > 1,
            "a shape needs at least 2 samples, and their own widths");
    const Index wanted = options.rank > 0 ? options.rank : map.input_size();
    const Index rank = std::min(wanted, map.output_size());
    require(widths.widths.size() >= rank, "a shape of ", rank,
            " dimensions needs as many widths, not ", widths.widths.size());
    manifold_headline found;
    if (!(widths.radius > 0)) {
        found.sentence = "These samples have no shape: they all give one output.";
        return found;
    }
    found.variance_outside = variance_outside(widths, rank);
    if (rank < map.input_size() && found.variance_outside > 0.1) {
        if (const double share = thickness(map, samples, rank); share > 0.1) {
            found.sentence =
                text("No shape is given: this manifold has more dimensions than the rank of ", rank,
                     ", and its other tangents hold ", std::lround(100 * share),
                     "% of its local variance.");
            return found;
        }
    }
    const manifold_shape by_widths = classify_shape(widths, rank);
    if (by_widths != manifold_shape::hyper_ribbon && rank > 1 && rank == map.input_size()) {
        found.log_fullness = log_fullness(map, samples, widths, runner);
    }
    const bool hollow = is_hollow(found.log_fullness, rank);
    const bool decided = rank == 1 || hollow || found.variance_outside >= curled_variance;
    const bool shortest =
        options.pairs > 0 &&
        measure_detour(found, map, area, samples,
                       {rank, options.pairs, decided ? 0 : options.shortened, options.max_knots},
                       runner);
    const std::string bending = bending_text(found, rank, shortest);
    const std::string curled = text("This manifold is a curled sheet of ", rank, " dimensions: ");
    const auto say = [&](shape_kind kind, const auto&... words) {
        found.kind = kind;
        found.sentence = text(words...);
        return found;
    };

    const auto [detour, error] = found.detour;
    if (rank == 1) {
        return say(shape_kind::curve, "This manifold is a curve: ", bending, ".");
    }
    if (found.variance_outside >= curled_variance ||
        (shortest && detour - 2 * error >= curled_detour)) {
        return say(shape_kind::curled_sheet, curled, bending,
                   ". Its widths are those of the curl, and not of the sheet.");
    }
    if (hollow) {
        return say(shape_kind::curled_sheet, curled, "it has under ", std::setprecision(1),
                   std::max(1.5 * std::exp(found.log_fullness), 1e-99),
                   " of the volume that a flat one of its widths would have. So it is thin in some "
                   "directions, and those widths come from bending. Beyond that, ",
                   bending, ".");
    }
    if (found.variance_outside >= bent_variance || detour >= curled_detour) {
        return say(shape_kind::none, "This manifold has no simple shape: ", bending,
                   ". That shows it neither to be flat nor to be curled up.");
    }
    return say(by_widths == manifold_shape::hyperball      ? shape_kind::hyperball
               : by_widths == manifold_shape::hyper_ribbon ? shape_kind::hyper_ribbon
                                                           : shape_kind::none,
               describe_shape(widths, rank),
               std::isnan(detour) ? " That is by its widths alone: paths along it were not "
                                    "measured, so it may yet be curled, though only "
                                  : " It is not strongly curled: ",
               bending, ".");
}

} // namespace jeffreys::detail
