#pragma once

// Measurements on clouds of points, each with its standard error.

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/detail/jackknife.hpp>
#include <jeffreys/statistics/principal_axes.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>

namespace paper {

namespace jf = jeffreys;

/// Points, one a row. Those of a chain come walker by walker within each step.
struct cloud {
    jf::matrix rows;
    jf::Index walkers = 1;

    jf::Index steps() const { return rows.rows() / walkers; }
    Eigen::RowVectorXd centre() const { return rows.colwise().mean(); }

    jf::estimate mean_of(const jf::vector& values) const {
        return jf::mean_estimate(jf::matrix::Map(values.data(), values.size() / walkers, walkers));
    }

    jf::estimate radius_about(const Eigen::RowVectorXd& point) const {
        const jf::estimate square = mean_of((rows.rowwise() - point).rowwise().squaredNorm());
        const double radius = std::sqrt(square.value);
        return {radius, square.error / (2 * radius)};
    }

    cloud without_steps(jf::Index first, jf::Index end) const {
        cloud kept{jf::matrix(rows.rows() - (end - first) * walkers, rows.cols()), walkers};
        kept.rows.topRows(first * walkers) = rows.topRows(first * walkers);
        kept.rows.bottomRows((steps() - end) * walkers) =
            rows.bottomRows((steps() - end) * walkers);
        return kept;
    }

    jf::principal_axes first_two_axes() const {
        const auto same = [](const jf::matrix_view& some) { return jf::matrix(some); };
        return jf::find_principal_axes(jf::point_set(rows), same, {.count = 2});
    }
};

/// The mean of some values, with their standard deviation in place of an error.
inline jf::estimate spread_of(const jf::vector& values) {
    return {values.mean(), std::sqrt((values.array() - values.mean()).square().sum() /
                                     static_cast<double>(values.size() - 1))};
}

/// The quotient of independent estimates.
inline jf::estimate quotient(const jf::estimate& above, const jf::estimate& below) {
    const double value = above.value / below.value;
    return {value, value * std::hypot(above.error / above.value, below.error / below.value)};
}

/// A measurement that rests on a chain. To the error that `measure` gives from its other inputs
/// comes the chain's, by a jackknife over 16 stretches of steps.
template <std::invocable<const cloud&> Measure>
jf::estimate with_chain_error(const cloud& chain, Measure measure) {
    const jf::Index parts = std::min<jf::Index>(16, chain.steps());
    const jf::estimate whole = measure(chain);
    const jf::vector pulls = jf::detail::jackknife(whole.value, parts, [&](jf::Index i) {
        return measure(
                   chain.without_steps(i * chain.steps() / parts, (i + 1) * chain.steps() / parts))
            .value;
    });
    return {whole.value, std::hypot(whole.error, spread_of(pulls).error /
                                                     std::sqrt(static_cast<double>(parts)))};
}

/// The radius of a chain over that of other points, both about the chain's mean. Its error is that
/// of the points alone.
inline jf::estimate radius_ratio_given(const cloud& samples, const cloud& points) {
    const Eigen::RowVectorXd centre = samples.centre();
    return quotient({samples.radius_about(centre).value, 0}, points.radius_about(centre));
}

/// The same with its whole error. Where the points lie to one side, the mean's is most of it.
inline jf::estimate radius_ratio(const cloud& samples, const cloud& points) {
    return with_chain_error(samples,
                            [&](const cloud& kept) { return radius_ratio_given(kept, points); });
}

/// The radius of `inner` over that of `outer`, both about the mean of `samples`.
inline jf::estimate radius_ratio(const cloud& inner, const cloud& outer, const cloud& samples) {
    return with_chain_error(samples, [&](const cloud& kept) {
        const Eigen::RowVectorXd centre = kept.centre();
        return quotient(inner.radius_about(centre), outer.radius_about(centre));
    });
}

/// The radius ratio in the samples' first two principal axes, which are ill fixed in a ball.
inline jf::estimate radius_ratio_in_two_axes(const cloud& samples, const cloud& points) {
    return with_chain_error(samples, [&](const cloud& kept) {
        const jf::principal_axes plane = kept.first_two_axes();
        return radius_ratio_given({plane.project(kept.rows), kept.walkers},
                                  {plane.project(points.rows), points.walkers});
    });
}

/// The share of the variance along a cloud's second principal axis that a parabola in the first
/// explains: 1 for an arc, and 0 for a blob. The error comes from ten parts of the cloud.
inline jf::estimate arc_share(const cloud& points) {
    const jf::matrix plane = points.first_two_axes().project(points.rows);
    const jf::Index size = plane.rows() / 10;
    jf::vector shares(10);
    for (jf::Index part = 0; part < shares.size(); ++part) {
        const jf::vector x = plane.col(0).segment(part * size, size);
        jf::matrix terms(4, size); // made orthonormal, the first three span the parabolas
        terms << Eigen::RowVectorXd::Ones(size), x.transpose(), x.cwiseAbs2().transpose(),
            plane.col(1).segment(part * size, size).transpose();
        const jf::vector y = terms.row(3).array() - terms.row(3).mean();
        jf::random_stream unused(0);
        jf::detail::orthonormalise_rows(terms, unused);
        shares[part] = 1 - std::pow(terms.row(3).dot(y), 2) / y.squaredNorm();
    }
    const jf::estimate spread = spread_of(shares);
    return {spread.value, spread.error / std::sqrt(10)};
}

} // namespace paper
