#pragma once

#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/kernel/detail/slope_kernel.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// Turns a kernel's features into as many columns as a regression can afford. Column 0 is constant,
/// and each block's columns follow in order, centred, with a total variance of 1. Units that hardly
/// vary are left out. A block with too many others keeps its liveliest, and sums the rest twice: by
/// their place in a period, which is their channel, and in stretches, which are parts of a picture.
class feature_pool {
public:
    /// `sample` has some points' features, one a row.
    feature_pool(std::span<const feature_block> blocks, const matrix_of<float>& sample,
                 Index most_columns) {
        const Eigen::ArrayXd variances = column_variances(sample);
        std::vector<std::vector<Index>> lively;
        vector counts(std::ssize(blocks));
        for (const feature_block& block : blocks) {
            lively.push_back(lively_units(variances.segment(block.first, block.size), block.first));
            counts[std::ssize(lively) - 1] = -static_cast<double>(lively.back().size());
        }
        std::vector<Index> rooms(blocks.size()); // equal, but for what the smaller ones leave over
        for (Index left = counts.size(); const Index b : descending_order(counts)) {
            rooms[b] = std::min(std::ssize(lively[b]), std::max<Index>(most_columns / left--, 4));
            most_columns -= rooms[b];
        }
        for (std::size_t b = 0; b < blocks.size(); ++b) {
            add_block(blocks[b], lively[b], rooms[b]);
        }
        standardise(sample);
    }

    Index columns() const { return ends_.back(); }

    /// How many columns the first `depth` blocks have, with the constant.
    Index columns_up_to(Index depth) const { return ends_[depth]; }

    void pool(const float* features, float* row) const {
        std::copy(offsets_.begin(), offsets_.end(), row);
        for (const link& one : links_) {
            row[one.column] += one.scale * features[one.unit];
        }
    }

    /// Adds to the units' weights those that give the same sum as these of the first columns.
    void spread(const vector& by_column, vector_ref by_unit) const {
        for (const link& one : links_) {
            if (one.column < by_column.size()) {
                by_unit[one.unit] += one.scale * by_column[one.column];
            }
        }
    }

    static Eigen::ArrayXd column_variances(const matrix_of<float>& rows) {
        Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(rows.cols());
        Eigen::ArrayXd squares = mean;
        for (Index i = 0; i < rows.rows(); ++i) {
            for (Index j = 0; j < rows.cols(); ++j) {
                const double change = rows(i, j) - mean[j];
                mean[j] += change / static_cast<double>(i + 1);
                squares[j] += change * (rows(i, j) - mean[j]);
            }
        }
        return squares / static_cast<double>(rows.rows());
    }

private:
    struct link {
        Index unit;
        Index column;
        float scale = 1;
    };

    /// From the liveliest down.
    static std::vector<Index> lively_units(vector variances, Index first) {
        variances = (variances.array() < infinity).select(variances, 0);
        const double least = std::max(1e-3 * variances.mean(), 1e-30);
        std::vector<Index> units = descending_order(variances);
        std::erase_if(units, [&](Index unit) { return variances[unit] < least; });
        for (Index& unit : units) {
            unit += first;
        }
        return units;
    }

    void add_block(const feature_block& block, const std::vector<Index>& units, Index room) {
        const Index start = ends_.back();
        const auto period = static_cast<Index>(
            std::ssize(units) > room ? std::bit_floor(static_cast<std::size_t>(room) / 4) : 0);
        const Index own = room - 2 * period;
        for (Index i = 0; i < std::ssize(units); ++i) {
            const Index place = units[i] - block.first;
            if (i < own) {
                links_.push_back({units[i], start + i});
            } else {
                links_.push_back({units[i], start + own + place % period});
                links_.push_back({units[i], start + own + period + place * period / block.size});
            }
        }
        ends_.push_back(start + room);
    }

    /// A sum is scaled as if its terms were independent, with the weights of single units.
    void standardise(const matrix_of<float>& sample) {
        std::ranges::stable_sort(links_, {}, &link::unit);
        std::vector<float> terms(columns());
        for (const link& one : links_) {
            ++terms[one.column];
        }
        for (link& one : links_) {
            one.scale = 1 / std::sqrt(terms[one.column]);
        }
        offsets_.assign(columns(), 0);
        matrix_of<float> pooled(sample.rows(), columns());
        for (Index i = 0; i < sample.rows(); ++i) {
            pool(&sample(i, 0), &pooled(i, 0));
        }
        const Eigen::ArrayXd variances = column_variances(pooled);
        std::vector<float> scales(columns());
        for (std::size_t b = 1; b < ends_.size(); ++b) {
            const double total = variances.segment(ends_[b - 1], ends_[b] - ends_[b - 1]).sum();
            for (Index j = ends_[b - 1]; j < ends_[b] && total > 0; ++j) {
                scales[j] = static_cast<float>(1 / std::sqrt(total));
                offsets_[j] = -scales[j] * pooled.col(j).mean();
            }
        }
        offsets_[0] = 1;
        for (link& one : links_) {
            one.scale *= scales[one.column];
        }
    }

    std::vector<link> links_;
    std::vector<Index> ends_{1};
    std::vector<float> offsets_;
};

} // namespace jeffreys::detail
