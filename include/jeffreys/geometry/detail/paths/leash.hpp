#pragma once

#include <jeffreys/core/types.hpp>

namespace jeffreys::detail {

/// A chord can leap a ridge or a sharp fold, by growing long in the codes while its ends stay near
/// in the outputs. This penalty is zero until a piece has grown by a set share, so it leaves the
/// energy of a nearby shortest path as it is.
class leash {
public:
    /// Holds nothing.
    leash() = default;

    /// `reach` is the unit of each axis, and `tension` each piece's part of the energy.
    leash(const matrix& knots, const vector& reach, const vector& tension)
        : scales_(reach.cwiseInverse()), tension_(tension), sizes_(tension.size()) {
        for (Index i = 0; i < sizes_.size(); ++i) {
            sizes_[i] = piece(knots, i).norm();
        }
    }

    struct strain {
        double penalty = 0;
        double withheld =
            0; ///< The energy that taut pieces might shed by growing half as much again.
    };

    /// Adds the penalty's gradient.
    strain pull(const matrix& knots, matrix& gradient) const {
        constexpr double slack = 1.3;
        constexpr double stiffness = 5;
        strain total;
        for (Index i = 0; i < sizes_.size(); ++i) {
            const vector now = piece(knots, i);
            if (const double excess = now.norm() / sizes_[i] - slack; sizes_[i] > 0 && excess > 0) {
                const double force = stiffness * tension_[i] * excess;
                const vector slope =
                    2 * force / (sizes_[i] * now.norm()) * now.cwiseProduct(scales_);
                gradient.row(i + 1) += slope;
                gradient.row(i) -= slope;
                total.penalty += force * excess;
                total.withheld += force;
            }
        }
        return total;
    }

private:
    vector piece(const matrix& knots, Index i) const {
        return (knots.row(i + 1) - knots.row(i)).transpose().cwiseProduct(scales_);
    }

    vector scales_;
    vector tension_;
    vector sizes_;
};

} // namespace jeffreys::detail
