#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// Whether a column's values differ by no more than rounding, which standardising would blow up:
/// - by 1e-12 of their size, as long sums in double precision do; or
/// - by two steps of single precision, taking five values at most, and those not all once only.
/// Values that differ by whole numbers are counts or times with a large offset, and are exact.
inline bool constant_up_to_rounding(const vector& column) {
    const double size = column.cwiseAbs().maxCoeff();
    const double range = column.maxCoeff() - column.minCoeff();
    if (range <= 1e-15 * size) {
        return true;
    }
    const auto offsets = column.array() - column[0];
    const double whole_up_to = 0x1p53; // beyond it every double is a whole number
    if (range > 0x1p-22 * size || (size < whole_up_to && (offsets == offsets.round()).all())) {
        return false;
    }
    std::vector<double> seen;
    for (Index i = 0; i < column.size() && seen.size() <= 5; ++i) {
        if (std::ranges::find(seen, column[i]) == seen.end()) {
            seen.push_back(column[i]);
        }
    }
    return range <= 1e-12 * size || (seen.size() <= 5 && std::ssize(seen) < column.size());
}

/// Shifts and scales columns to mean 0 and sd 1, and leaves the constant ones out. If all are
/// constant, one column of zeros stands in for them.
class standard_units {
public:
    standard_units(const matrix_view& data, bool standardise)
        : centres_(vector::Zero(data.cols())), sds_(vector::Ones(data.cols())),
          rounded_(static_cast<std::size_t>(data.cols())) {
        for (Index j = 0; j < data.cols(); ++j) {
            if (standardise) {
                measure(data.col(j), j);
            }
            if (sds_[j] > 0) {
                varying_.push_back(j);
            }
        }
    }

    Index columns() const { return centres_.size(); }

    /// The column behind each standard one.
    const std::vector<Index>& varying() const { return varying_; }
    const vector& sds() const { return sds_; }

    /// Whether a column counts as constant though its values differ.
    bool rounded(Index j) const { return rounded_[j]; }

    matrix standardised(const matrix_view& data) const {
        require(data.cols() == columns(), "rows of ", data.cols(),
                " numbers were given, but the fit has ", columns(), "; give one example a row");
        matrix result = matrix::Zero(data.rows(), std::max<Index>(std::ssize(varying_), 1));
        for (Index k = 0; const Index j : varying_) {
            result.col(k++) = (data.col(j).array() - centres_[j]) / sds_[j];
        }
        require(result.allFinite(), "the data hold a NaN or an infinity; leave those rows out");
        return result;
    }

    /// Standard columns in their original places, with zeros for the constant ones.
    matrix in_place(const matrix& standard) const {
        matrix result = matrix::Zero(standard.rows(), columns());
        for (Index k = 0; const Index j : varying_) {
            result.col(j) = standard.col(k++);
        }
        return result;
    }

    matrix spreads(const matrix& standard) const { return in_place(standard) * sds_.asDiagonal(); }
    matrix values(const matrix& standard) const {
        return spreads(standard).rowwise() + centres_.transpose();
    }

private:
    void measure(const vector& column, Index j) {
        const double size = column.cwiseAbs().maxCoeff(); // so that no square overflows
        if (constant_up_to_rounding(column)) {
            rounded_[j] = column.minCoeff() < column.maxCoeff();
            centres_[j] = column[0];
            sds_[j] = 0;
            return;
        }
        const vector scaled = column / size;
        const double mean = scaled.mean();
        centres_[j] = size * mean;
        sds_[j] = size * std::sqrt((scaled.array() - mean).square().mean());
    }

    vector centres_;
    vector sds_;
    std::vector<bool> rounded_;
    std::vector<Index> varying_;
};

} // namespace jeffreys::detail
