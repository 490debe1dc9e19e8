#pragma once

#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <map>
#include <vector>

namespace jeffreys::detail {

/// Units in groups, as blocks that share no group and within which the groups repeat with a period
/// of whole packs. Sums over groups are then sums of packs. At worst the period is the whole row.
class group_layout {
public:
    /// Any number for each unit's group.
    explicit group_layout(std::vector<unit_index> groups) {
        std::map<unit_index, unit_index> numbers; // in order of appearance
        for (unit_index& group : groups) {
            group = numbers.try_emplace(group, std::ssize(numbers)).first->second;
        }
        const Index units = std::ssize(groups);
        block = block_of(groups);
        groups.resize(block, static_cast<unit_index>(numbers.size())); // padding is a group apart
        period = lanes<float>;
        while (block % period != 0 ||
               !std::equal(groups.begin() + period, groups.end(), groups.begin())) {
            period += lanes<float>;
        }
        shares_.resize(*std::ranges::max_element(groups) + 1);
        for (Index i = 0; i < std::min(block, units); ++i) {
            ++shares_[groups[i]];
        }
        for (double& share : shares_) {
            share = share > 0 ? 1 / share : 0;
        }
        groups_.assign(groups.begin(), groups.begin() + period);
    }

    bool is_padding(Index column) const { return shares_[groups_[column]] == 0; }

    /// The room that `average` needs past its results.
    Index scratch_size() const { return std::ssize(shares_); }

    /// terms(i, j) gives Count packs at unit i of a block, which is in column j of the period.
    /// Writes the mean of each over every column's group, `period` apart.
    template <std::size_t Count, real Scalar, std::invocable<Index, Index> Terms>
    [[gnu::always_inline]] void average(const Terms& terms, Scalar* means, Scalar* scratch) const {
        for (Index j = 0; j < period; j += lanes<Scalar>) {
            std::array<pack<Scalar>, Count> sums{};
            for (Index i = j; i < block; i += period) {
                const std::array<pack<Scalar>, Count> found = terms(i, j);
#pragma GCC unroll 8
                for (std::size_t k = 0; k < Count; ++k) {
                    sums[k] += found[k];
                }
            }
#pragma GCC unroll 8
            for (std::size_t k = 0; k < Count; ++k) {
                store(means + k * period + j, sums[k]);
            }
        }
        for (std::size_t k = 0; k < Count; ++k) {
            share_out(means + k * period, scratch);
        }
    }

    /// visit(i, j), in the order of memory.
    template <real Scalar, std::invocable<Index, Index> Visit>
    [[gnu::always_inline]] void for_each_pack(const Visit& visit) const {
        const Index end = block;
        const Index columns = period;
        for (Index start = 0; start < end; start += columns) {
            for (Index j = 0; j < columns; j += lanes<Scalar>) {
                visit(start + j, j);
            }
        }
    }

    Index block = 0;
    Index period = 0;

private:
    static Index block_of(const std::vector<unit_index>& groups) {
        const Index units = std::ssize(groups);
        std::vector<Index> ends(groups.size());
        for (Index i = 0; i < units; ++i) {
            ends[groups[i]] = i + 1;
        }
        unit_index count = 0;
        for (Index size = 1, reach = 0; size < units; ++size) {
            reach = std::max(reach, ends[groups[size - 1]]);
            count = std::max(count, groups[size - 1] + 1);
            if (reach == size && size % lanes<float> == 0 && units % size == 0 &&
                std::equal(
                    groups.begin() + size, groups.end(), groups.begin(),
                    [&](unit_index later, unit_index one) { return later == one + count; })) {
                return size;
            }
        }
        return padded(units);
    }

    template <real Scalar>
    [[gnu::noinline]] void share_out(Scalar* columns, Scalar* totals) const {
        std::fill_n(totals, shares_.size(), Scalar{0});
        for (Index j = 0; j < period; ++j) {
            totals[groups_[j]] += columns[j];
        }
        for (Index j = 0; j < period; ++j) {
            columns[j] = static_cast<Scalar>(totals[groups_[j]] * shares_[groups_[j]]);
        }
    }

    std::vector<unit_index> groups_; // of each column
    std::vector<double> shares_;     // one over each group's size
};

} // namespace jeffreys::detail
