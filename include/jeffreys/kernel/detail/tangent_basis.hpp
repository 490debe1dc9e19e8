#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/simd_math.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <vector>

namespace jeffreys::detail {

/// Replaces tangents whose units differ wildly in scale by a well-conditioned basis of their span.
///
/// A Jacobian formed as a plain product loses every direction that only saturated units see. So
/// the scales stay apart, as logarithms, and only choose the pivots of a Gaussian elimination on
/// the unscaled tangents: the rank-revealing decomposition of a graded matrix.
class tangent_basis {
public:
    tangent_basis(Index dimension, Index units)
        : dimension_(dimension), units_(units), ratios_(dimension, units), scales_(ratios_),
          mixing_(dimension, dimension), decay_(1, units), noise_(decay_), log_sizes_(decay_),
          pivots_(dimension) {}

    /// `tangents` has one tangent a row, and column i stands for exp(-decay[i]) times itself. It
    /// was summed from terms of total size magnitude[i], which sets its rounding noise.
    /// On return the scales are multiplied in and no entry is much above 1. The result is the log
    /// volume that was taken out, or -inf if the tangents are dependent to within their noise.
    double rebase(row_span<double> tangents, const double* decay, const double* magnitude) {
        const double rounding =
            16 * static_cast<double>(dimension_) * std::numeric_limits<double>::epsilon();
        for (Index k = 0; k < dimension_; ++k) {
            std::copy_n(tangents[k], units_, ratios_[k]);
            std::fill_n(mixing_[k], dimension_, 0.0);
            mixing_[k][k] = 1;
        }
        std::copy_n(decay, units_, decay_[0]);
        std::transform(magnitude, magnitude + units_, noise_[0],
                       [&](double size) { return rounding * size; });
        double log_volume = 0;
        for (Index k = 0; k < dimension_; ++k) {
            const Index unit = pivots_[k] = choose_unit(k);
            if (unit < 0) {
                return -infinity;
            }
            log_volume += std::log(std::abs(eliminate(k, unit))) - decay[unit];
            record_scales(k, unit);
        }
        for (Index k = 0; k < dimension_; ++k) {
            std::transform(ratios_[k], ratios_[k] + units_, scales_[k], tangents[k],
                           std::multiplies{});
        }
        return log_volume;
    }

    /// Turns a log volume's derivative by the tangents that `rebase` gave into that by the tangents
    /// it took. `scratch` has as many rows.
    void pull_back(row_span<double> cotangents, row_span<double> scratch) const {
        const Index width = padded(units_);
        for (Index k = 0; k < dimension_; ++k) {
            std::copy_n(cotangents[k], width, scratch[k]);
            std::fill_n(cotangents[k], width, 0.0);
            scale_columns(scratch.from(k), 1, scales_[k], width);
        }
        for (Index k = 0; k < dimension_; ++k) {
            // At an earlier pivot this would be noise times a huge scale. But adding one tangent to
            // another changes no volume, and that fixes the entry.
            for (Index j = k - 1; j >= 0; --j) {
                scratch[k][pivots_[j]] = -dot(ratios_[j], scratch[k], width);
            }
            for (Index j = 0; j < dimension_; ++j) {
                add_multiple(mixing_[k][j], scratch[k], width, cotangents[j]);
            }
        }
    }

private:
    // The unit with the largest scaled entry from row k on, or -1. Clears the units that hold only
    // noise, for that noise may outweigh the true entries of a more saturated one.
    Index choose_unit(Index k) {
        const auto rows = ratios_.write();
        const pack<double> none = broadcast(-infinity);
        pack<double> best = none;
        for (Index i = 0; i < units_; i += lanes<double>) {
            pack<double> largest{};
            for (Index j = k; j < dimension_; ++j) {
                largest = larger<double>(largest, absolute<double>(load(rows[j] + i)));
            }
            const auto resolved = largest > load(noise_[0] + i);
            if (largest_lane<double>(resolved ? pack<double>{} : largest) > 0) {
                for (Index j = k; j < dimension_; ++j) {
                    store(rows[j] + i, resolved ? load(rows[j] + i) : pack<double>{});
                }
            }
            const pack<double> log_size =
                resolved ? rough_log(largest) - load(decay_[0] + i) : none;
            store(log_sizes_[0] + i, log_size);
            best = larger<double>(best, log_size);
        }
        const double top = largest_lane<double>(best);
        return top > -infinity
                   ? std::find(log_sizes_[0], log_sizes_[0] + units_, top) - log_sizes_[0]
                   : -1;
    }

    // Leaves 1 in row k of the unit's column and zeros below it. Returns the pivot.
    double eliminate(Index k, Index unit) {
        Index row = k;
        for (Index j = k + 1; j < dimension_; ++j) {
            row = std::abs(ratios_[j][unit]) > std::abs(ratios_[row][unit]) ? j : row;
        }
        const double pivot = ratios_[row][unit];
        const auto raise = [&](padded_rows<double>& rows, Index width) {
            for (Index i = 0; i < width; i += lanes<double>) {
                const pack<double> chosen = load(rows[row] + i);
                store(rows[row] + i, load(rows[k] + i));
                store(rows[k] + i, chosen / pivot);
            }
        };
        raise(mixing_, dimension_);
        raise(ratios_, units_);
        for (Index j = k + 1; j < dimension_; ++j) {
            const double share = ratios_[j][unit];
            add_multiple(-share, mixing_[k], dimension_, mixing_[j]);
            add_multiple(-share, ratios_[k], units_, ratios_[j]);
        }
        return pivot;
    }

    // Each unit's scale relative to the pivot's, and the share of the pivot's noise that it took
    // on.
    void record_scales(Index k, Index unit) {
        const double pivot_decay = decay_[0][unit];
        const double pivot_noise = noise_[0][unit];
        for (Index i = 0; i < units_; i += lanes<double>) {
            const pack<double> excess = pivot_decay - load(decay_[0] + i);
            const pack<double> scale =
                exponential_of<double>(excess > 700 ? broadcast(700.0) : excess).value;
            store(scales_[k] + i, load(log_sizes_[0] + i) > -infinity ? scale : pack<double>{});
            store(noise_[0] + i,
                  larger<double>(load(noise_[0] + i),
                                 pivot_noise * absolute<double>(load(ratios_[k] + i))));
        }
    }

    Index dimension_;
    Index units_;
    padded_rows<double> ratios_; // mixing_ times the given tangents
    padded_rows<double> scales_; // the new tangents are ratios_ .* scales_
    padded_rows<double> mixing_;
    padded_rows<double> decay_;
    padded_rows<double> noise_;
    padded_rows<double> log_sizes_;
    std::vector<Index> pivots_;
};

/// Scales each tangent by a power of two to a largest entry of about 1, so that none looks like
/// another's rounding noise. Returns the log volume that was taken out.
inline double equilibrate(row_span<double> tangents, Index count, Index size) {
    double exponents = 0;
    for (Index c = 0; c < count; ++c) {
        double largest = 0;
        for (Index i = 0; i < size; ++i) {
            largest = std::max(largest, std::abs(tangents[c][i]));
        }
        const int exponent = std::isnormal(largest) ? std::ilogb(largest) : 0;
        const double scale = std::ldexp(1.0, -exponent);
        for (Index i = 0; i < size; ++i) {
            tangents[c][i] *= scale;
        }
        exponents += exponent;
    }
    return exponents * std::numbers::ln2;
}

} // namespace jeffreys::detail
