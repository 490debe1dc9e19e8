#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// Shifts and scales columns to mean 0 and sd 1, and leaves the constant ones out. If all are
/// constant, one column of zeros stands in for them.
class standard_units {
public:
    standard_units(const matrix_view& data, bool standardise)
        : centres_(vector::Zero(data.cols())), sds_(vector::Ones(data.cols())) {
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
        if (column.maxCoeff() - column.minCoeff() <= 1e-15 * size) {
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
    std::vector<Index> varying_;
};

} // namespace jeffreys::detail
