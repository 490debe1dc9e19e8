#pragma once

// Ranks hide how far a sample lies, and the mean and the sd do not. A few parts of a series may
// carry its variance only if the tails that all the other parts show explain how far those reach.

#include <jeffreys/statistics/detail/part_tallies.hpp>
#include <jeffreys/statistics/detail/quantiles.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// How far each part gets from a centre. Under a tail like x^(-1 / index), the logarithms of these
/// reaches have a Gumbel distribution whose scale is the index. Quartiles measure it, so that a
/// quarter of the parts may be wild.
class part_reaches {
public:
    part_reaches(const std::vector<tally>& parts, double centre) : reaches_(std::ssize(parts)) {
        for (Index i = 0; i < reaches_.size(); ++i) {
            reaches_[i] = std::max(parts[i].highest - centre, centre - parts[i].lowest);
        }
        const vector sorted = sorted_copy(reaches_);
        usual_ = sorted[3 * (sorted.size() - 1) / 4];
        index_ = std::log(usual_ / sorted[(sorted.size() - 1) / 4]) / 1.5725;
    }

    /// Whether the parts reach both further and less evenly than those of a normal distribution.
    bool show_heavy_tails(double median_distance) const {
        return usual_ > 5 * median_distance && index_ > 0.15;
    }

    /// The parts beyond twice the usual reach or, with heavy tails, beyond what such tails give
    /// with this chance. The index is as good as a mean of count / 2 exponential spacings.
    std::vector<Index> outliers(bool heavy, double chance) const {
        const auto count = static_cast<double>(reaches_.size());
        const double spacings = count / 2 * (std::pow(0.29 * count / chance, 2 / count) - 1);
        const double bound = usual_ * std::max(2.0, heavy ? std::exp(index_ * spacings) : 0);
        std::vector<Index> found;
        for (Index i = 0; i < reaches_.size(); ++i) {
            if (reaches_[i] > bound) {
                found.push_back(i);
            }
        }
        return found;
    }

    Index furthest() const {
        return std::max_element(reaches_.data(), reaches_.data() + reaches_.size()) -
               reaches_.data();
    }

private:
    vector reaches_;
    double usual_ = 0;
    double index_ = 0;
};

/// Whether the furthest values fall off like x^(-1 / index) with an index over a quarter, where the
/// fourth moment is infinite. Hill's estimate takes any skewed tail for a power; that of Dekkers,
/// Einmahl and de Haan does not, but is noisier.
inline bool has_power_tails(const vector& sorted, double median) {
    const Index count =
        std::min(sorted.size() / 5, static_cast<Index>(3 * std::sqrt(sorted.size())));
    vector logs(count + 1);
    for (Index k = 0, low = 0, high = sorted.size() - 1; k <= count; ++k) {
        logs[k] = std::log(median - sorted[low] > sorted[high] - median ? median - sorted[low++]
                                                                        : sorted[high--] - median);
    }
    const Eigen::ArrayXd excess = logs.head(count).array() - logs[count];
    const double hill = count >= 50 ? excess.mean() : 0;
    return hill > 0.2 && hill < infinity &&
           (hill > 0.33 || hill + 1 - 0.5 / (1 - hill * hill / excess.square().mean()) > 0.25);
}

/// A series with and without some of its parts.
struct influence {
    influence(const std::vector<tally>& parts, const std::vector<Index>& left_out) {
        for (Index i = 0; i < std::ssize(parts); ++i) {
            with.add(parts[i]);
            if (!std::ranges::binary_search(left_out, i)) {
                without.add(parts[i]);
            }
        }
    }

    double sd_ratio() const { return std::sqrt(with.variance() / without.variance()); }

    /// Outlying parts that move the mean by a tenth of an sd raise the sd by more than a tenth.
    bool matters() const { return sd_ratio() > 1.1; }

    tally with;
    tally without;
};

} // namespace jeffreys::detail
