#pragma once

#include <jeffreys/geometry/detail/twin_search.hpp>
#include <jeffreys/geometry/folds.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>

#include <iomanip>

namespace jeffreys {
namespace detail {

/// Fits the samples that have the nearest outputs to far codes, each from that code.
inline manifold_folds screen_for_folds(const twin_search& search, Index fits,
                                       const executor_view& runner) {
    const matrix suspicion = search.suspicion();
    const std::vector<Index> order = descending_order(suspicion.rowwise().maxCoeff());
    std::vector<twin_set> sets(static_cast<std::size_t>(std::min(fits, suspicion.rows())));
    runner.run(std::ssize(sets), [&](Index i, Index /*worker*/) {
        const Index sample = order.begin()[i];
        Index start = 0;
        suspicion.row(sample).maxCoeff(&start);
        sets.begin()[i] = search.only(search.pool().row(sample));
        search.fit_from(search.pool().row(start), sets.begin()[i]);
    });
    manifold_folds folds{.samples = std::ssize(sets)};
    const auto folded =
        std::ranges::find_if(sets, [](const twin_set& one) { return one.codes.size() > 1; });
    if (folded != sets.end()) {
        folds.example.resize(2, search.pool().cols());
        folds.example << folded->codes[0].transpose(), folded->codes[1].transpose();
    }
    return folds;
}

/// Each code's part in the region's weight of all codes with its output: 1 / m in a hard region.
/// Returns the Jacobians that this took.
inline Index weigh_repeats(const twin_search& search, const any_region& area, const matrix& codes,
                           vector& weights, const executor_view& runner,
                           const progress_function& progress) {
    weights.resize(codes.rows());
    vector costs(codes.rows());
    const Index block = 8 * runner.workers();
    for (Index first = 0; first < codes.rows(); first += block) {
        runner.run(std::min(block, codes.rows() - first), [&](Index k, Index /*worker*/) {
            const Index i = first + k;
            random_stream random(0, static_cast<std::uint64_t>(i));
            const twin_set found = search.all_twins(codes.row(i), random);
            double total = 1;
            for (const vector& twin : std::span(found.codes).subspan(1)) {
                const double gain = area(twin) - area(found.codes[0]);
                total += std::isfinite(gain) ? std::exp(gain) : 1; // on a wall, but for rounding
            }
            weights[i] = 1 / total;
            costs[i] = static_cast<double>(found.jacobians);
        });
        progress(std::min(first + block, codes.rows()), codes.rows());
    }
    return static_cast<Index>(costs.sum());
}

/// The weights change the covariance of a few samples from L L' to M M'. All samples have W W, so
/// the widths become the singular values of W L^-1 M, which are W itself if the weights are equal.
/// NaN if the samples do not span the axes.
inline vector reweighted_widths(const vector& widths, const matrix& positions, const vector& used,
                                const vector& weights) {
    const auto factor_of = [&](const vector& shares) {
        const Eigen::RowVectorXd mean = shares.transpose().lazyProduct(positions) / shares.sum();
        const matrix centred = positions.rowwise() - mean;
        matrix factor = multiply(centred.transpose(), shares.asDiagonal() * centred / shares.sum());
        if (!factor_cholesky(factor)) {
            factor.setConstant(not_a_number);
        }
        return factor;
    };
    matrix rows = factor_of(used.cwiseProduct(weights));
    solve_lower(factor_of(used), rows);
    if (!rows.allFinite()) {
        return vector::Constant(widths.size(), not_a_number);
    }
    rows = widths.asDiagonal() * rows;
    rotate_to_singular_vectors(rows);
    return rows.rowwise().norm();
}

inline Index samples_for_widths(const manifold_widths& widths) {
    return std::max<Index>(16, 3 * widths.widths.size());
}

/// Errors come from leaving out each sixteenth of the samples in turn.
inline void weigh_widths(manifold_folds& folds, const manifold_widths& widths,
                         const matrix& positions, const vector& weights) {
    constexpr Index parts = 16;
    const Index count = weights.size();
    if (weights.minCoeff() == weights.maxCoeff()) {
        folds.widths = widths.widths;
        folds.width_errors = widths.width_errors;
        return;
    }
    if (count < samples_for_widths(widths)) {
        return;
    }
    const vector whole = reweighted_widths(widths.widths, positions, vector::Ones(count), weights);
    vector variances = widths.width_errors.cwiseAbs2();
    for (Index part = 0; part < parts; ++part) {
        vector used = vector::Ones(count);
        const Index first = part * count / parts;
        used.segment(first, (part + 1) * count / parts - first).setZero();
        variances +=
            (reweighted_widths(widths.widths, positions, used, weights) - whole).cwiseAbs2() *
            (parts - 1.0) / parts;
    }
    if (whole.allFinite()) {
        folds.widths = whole;
        folds.width_errors = variances.cwiseSqrt();
    }
}

/// Equal values do not show that there are no others, so the error is at least `least`.
inline estimate share_estimate(const vector& values, double least) {
    const bool varies = values.maxCoeff() > values.minCoeff();
    return {values.mean(), std::fmax(varies ? mean_estimate(values).error : 0, least)};
}

JEFFREYS_INLINE manifold_folds search_folds(const any_decoder& map, const any_region& area,
                                            const samples_view& samples,
                                            const manifold_widths& widths,
                                            const fold_options& options,
                                            const executor_view& runner,
                                            const progress_function& progress) {
    require_inputs(map, samples.dimension);
    require_inputs(map, area.dimension());
    require(widths.mean.size() == map.output_size() && widths.widths.size() > 0 &&
                samples.steps * samples.walkers > 1,
            "folds need at least 2 samples, and their own widths");
    require(options.screening > 0 && options.counting > 0,
            "each stage of the search for folds needs some Jacobians; give positive numbers");
    const auto search_with = [&](Index pool) {
        const Index size = rows_that_fit(std::clamp<Index>(pool, 64, 1024), map.output_size());
        return twin_search(map, area, widths, thin_samples(samples, size), runner);
    };
    manifold_folds folds =
        screen_for_folds(search_with(options.screening), divide_up(options.screening, 8), runner);
    if (folds.example.size() == 0) {
        return folds;
    }

    // Those samples were picked for being likely. These are evenly spaced, and so are fair.
    const twin_search search = search_with(options.counting / 8);
    vector weights;
    matrix codes = thin_samples(samples, 8);
    const Index cost = weigh_repeats(search, area, codes, weights, runner, no_progress{});
    Index count = options.counting / std::max<Index>(cost / 8, 1);
    if (4 * count >= samples_for_widths(widths)) { // they are worth some more
        count = std::max(count, samples_for_widths(widths));
    }
    if (count >= 16) {
        codes = thin_samples(samples, std::min<Index>(count, 2048));
        weigh_repeats(search, area, codes, weights, runner, progress);
    }
    folds.samples = codes.rows();
    const double one = 1 / static_cast<double>(folds.samples);
    folds.overlap_share = share_estimate((weights.array() < 0.99).cast<double>(), one);
    folds.distinct_share = share_estimate(weights, one * weights.mean());
    if (folds.overlap_share.value > 0) {
        matrix positions(codes.rows(), widths.axes.rows());
        for_row_blocks(runner, codes.rows(), map.output_size(), [&](Index first, Index rows) {
            positions.middleRows(first, rows) =
                widths.project(decode(map, codes.middleRows(first, rows)));
        });
        weigh_widths(folds, widths, positions, weights);
    }
    return folds;
}

} // namespace detail

JEFFREYS_INLINE std::string describe_folds(const manifold_folds& folds) {
    if (!(folds.overlap_share.value > 0)) {
        return folds.example.size() == 0
                   ? ""
                   : detail::text("the manifold is folded in places: two distant codes give one "
                                  "output, though none of ",
                                  folds.samples, " evenly chosen samples has such a twin");
    }
    const auto percent = [](double share) {
        return detail::text(std::setprecision(3), 100 * share);
    };
    const double distinct = folds.distinct_share.value;
    return detail::text(
        "the manifold is folded: for ", percent(folds.overlap_share.value), "% of ", folds.samples,
        " samples a distant code in the region gives the same output, and the density counts it "
        "once for each code. ",
        std::isnan(distinct)
            ? ""
            : "Without repeats the volume is " + percent(distinct) + "% as large. ",
        "To sample each output once, give a region that holds one of its codes");
}

} // namespace jeffreys
