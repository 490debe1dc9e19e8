#pragma once

// Notices a decoder whose Jacobian has fewer independent directions than its code has coordinates.

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/run/detail/known_model.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// The Jacobian's numerical rank at a few points. It stops looking once `wanted` is shown.
class rank_survey {
public:
    static constexpr Index points_per_group = 9;

    /// Saturation makes singular values tiny, yet true. So weights, which take any point, are also
    /// tried near the origin, and the better group of points counts.
    rank_survey(const any_decoder& map, const matrix& points, Index wanted,
                Index enough = points_per_group / 2 + 1)
        : dimension_(map.input_size()), wanted_(wanted), tolerance_(rounding_of(map)) {
        look_at(map, points, enough);
        if (median < wanted && is_made_of_weights(map)) {
            look_at(map, random_stream(0).normals(points_per_group, dimension_), enough);
        }
    }

    Index median = 0;
    Index highest = 0;

    /// Whether no point has the wanted rank, so that a volume of that rank is zero or rounding.
    bool falls_short() const { return spectra_.rows() > 0 && highest < wanted_; }
    bool mostly_falls_short() const { return spectra_.rows() > 0 && median < wanted_; }

    /// The rank and the spectrum, as the start of a sentence.
    std::string finding() const {
        const matrix typical = column_quantiles(spectra_, {0.5});
        std::string values;
        for (Index i = 0; i < dimension_; ++i) {
            const bool shown =
                dimension_ <= 64 || i < 8 || std::abs(i - median) < 8 || i >= dimension_ - 4;
            values += i == median ? " |" : "";
            values += shown                     ? text(std::setprecision(2), ' ', typical(0, i))
                      : values.ends_with("...") ? ""
                                                : " ...";
        }
        return text(std::setprecision(1), "the Jacobian has a median rank of ", median, " of ",
                    dimension_, ". Its spectrum, the median singular values at ", spectra_.rows(),
                    " points, is", values, ", and those under ", tolerance_,
                    " of the largest are dead or rounding noise");
    }

    /// What to add to a refusal; empty if the rank is not at fault.
    std::string advice() const {
        return mostly_falls_short() && median > 0
                   ? text(". Here ", finding(), "; --rank ", median, " takes the others' volume")
                   : "";
    }

private:
    /// What rounding may make of a singular value of 0, as a share of the largest.
    static double rounding_of(const any_decoder& map) {
        const auto size = static_cast<double>(map.input_size());
        if (const auto* steps = map.target<graph>();
            steps != nullptr || network_in<float>(map) != nullptr) {
            return std::max(2e-7 * std::max(10.0, std::sqrt(size)),
                            steps != nullptr ? passes_of(*steps).facts.weight_rounding : 0);
        }
        return std::max(16 * size * std::numeric_limits<double>::epsilon(),
                        10 * map.jacobian_accuracy());
    }

    /// Of the Jacobian times diag(units), from a square factor whose rows are the tangents.
    static vector singular_values(matrix factor, const vector& units) {
        for (Index i = 0; i < units.size(); ++i) {
            factor.row(i) *= units[i];
        }
        rotate_to_singular_vectors(factor);
        return factor.rowwise().norm();
    }

    /// Empty where the model fails.
    static matrix tangents_at(const any_decoder& map, const vector& point) {
        matrix tangents;
        try {
            tangents = map.linearize(point).jacobian.transpose();
        } catch (const std::exception& failure) {
            rethrow_unless_model_failed(failure);
        }
        if (!std::isfinite(tangents.squaredNorm())) {
            return {};
        }
        random_stream random(0);
        return tangents.cols() > 4 * tangents.rows() ? orthonormalise_rows(tangents, random)
                                                     : tangents;
    }

    Index rank_of(const vector& values) const {
        return (values.array() > tolerance_ * values[0]).count();
    }

    void look_at(const any_decoder& map, const matrix& candidates, Index enough) {
        if (candidates.rows() == 0) {
            return;
        }
        const matrix_view view = candidates;
        const matrix points = thin_samples(borrowed_rows{view}, points_per_group);
        // A coordinate with a small slope over a wide range is alive.
        const vector ranges = candidates.colwise().maxCoeff() - candidates.colwise().minCoeff();
        matrix spectra(points.rows(), dimension_);
        std::vector<Index> ranks;
        for (Index i = 0; i < points.rows() && enough > 0; ++i) {
            interruption_point();
            if (const matrix tangents = tangents_at(map, points.row(i)); tangents.size() > 0) {
                const vector values = singular_values(tangents, vector::Ones(dimension_));
                spectra.row(std::ssize(ranks)) = values;
                ranks.push_back(
                    std::max(rank_of(values), rank_of(singular_values(tangents, ranges))));
                enough -= ranks.back() >= wanted_ ? 1 : 0;
            }
        }
        std::ranges::sort(ranks);
        if (!ranks.empty()) {
            const Index middle = enough == 0 ? wanted_ : ranks[ranks.size() / 2];
            highest = std::max(highest, ranks.back());
            if (middle > median || spectra_.rows() == 0) {
                median = middle;
                spectra_ = spectra.topRows(std::ssize(ranks));
            }
        }
    }

    Index dimension_;
    Index wanted_;
    double tolerance_;
    matrix spectra_;
};

} // namespace jeffreys::detail
