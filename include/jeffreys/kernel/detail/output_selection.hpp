#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/program.hpp>

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// Writes each unit's score, (slope * |row of weights|)^2 * max(1, |bend|), and returns their sum.
/// The last factor is for the gradient, which still needs a unit whose slope is crossing zero.
template <real Stored, class Map, real Scalar>
double score_units(const step<Stored, Map>& layer, const Scalar* slopes, const Scalar* bends,
                   Scalar* scores) {
    const Stored* const row_norms = layer.row_norms();
    pack<Scalar> sum{};
    for (Index i = 0, width = layer.width; i < width; i += lanes<Scalar>) {
        const pack<Scalar> size = load(slopes + i) * load_as<Scalar>(row_norms + i);
        const pack<Scalar> score =
            size * size * larger<Scalar>(broadcast<Scalar>(1), absolute<Scalar>(load(bends + i)));
        store(scores + i, score);
        sum += score;
    }
    return sum_of_lanes<Scalar>(sum);
}

/// The outputs that are not too saturated to matter, as a list padded to whole packs.
template <real Scalar>
class output_selection {
public:
    explicit output_selection(Index outputs)
        : outputs_(outputs), units_(outputs + Index{2} * lanes<float>), joins_(padded(outputs)) {}

    std::span<const Index> units() const { return std::span(units_).first(size_); }
    Index size() const { return size_; }

    /// The total score of the outputs that are left out.
    double skipped() const { return skipped_; }

    void clear() {
        size_ = 0;
        threshold_ = std::numeric_limits<Scalar>::infinity();
    }

    /// Appends outputs until `skipped()` is at most `allowance`. It may be called twice.
    void extend(const Scalar* scores, double allowance) {
        const Scalar listed = threshold_;
        threshold_ = std::min(static_cast<Scalar>(allowance / 24), listed);
        while ((skipped_ = total_below(scores)) > allowance) {
            threshold_ /= 2;
        }
        for (Index i = 0; i < outputs_; i += lanes<Scalar>) {
            const pack<Scalar> score = load(scores + i);
            const auto joins = -((score >= threshold_) & (score < listed));
            std::memcpy(&joins_[i], &joins, sizeof joins);
        }
        Index size = size_;
        const Index outputs = outputs_;
#pragma GCC unroll 4
        for (Index i = 0; i < outputs; ++i) { // free of branches, which could not be predicted
            units_[size] = i;
            size += static_cast<Index>(joins_[i]);
        }
        for (size_ = padded(size); size < size_; ++size) {
            units_[size] = outputs_;
        }
    }

    /// Copies the listed outputs' entries.
    void gather(const Scalar* from, Scalar* to) const {
        for (Index j = 0; j < size_; ++j) {
            to[j] = from[units_[j]];
        }
    }

private:
    double total_below(const Scalar* scores) const {
        pack<Scalar> sum{};
        for (Index i = 0; i < outputs_; i += lanes<Scalar>) {
            const pack<Scalar> score = load(scores + i);
            sum += score < threshold_ ? score : pack<Scalar>{};
        }
        return sum_of_lanes<Scalar>(sum);
    }

    Index outputs_;
    std::vector<Index> units_;
    std::vector<word<Scalar>> joins_;
    Index size_ = 0;
    Scalar threshold_ = 0;
    double skipped_ = 0;
};

} // namespace jeffreys::detail
