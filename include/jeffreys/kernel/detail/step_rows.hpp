#pragma once

#include <jeffreys/kernel/detail/program.hpp>

#include <algorithm>
#include <vector>

namespace jeffreys::detail {

/// Rows for each step, in a few buffers that the steps share. The reverse pass has its cotangents
/// in the same ones, so the tangents that it reads get buffers of their own.
template <real Scalar>
class step_rows {
public:
    /// For the steps up to `end`.
    template <step_program Program>
    step_rows(const Program& net, Index rows, Index end)
        : roles_(&net.roles), rows_(rows), end_(end) {
        std::vector<Index> widths;
        for (Index k = 0; k <= end; ++k) {
            const Index slot = net.roles[k].slot;
            widths.resize(std::max(std::ssize(widths), slot + 1));
            widths[slot] = std::max(widths[slot], net.steps[k].width);
        }
        shared_.reserve(widths.size());
        for (const Index width : widths) {
            shared_.emplace_back(rows, width + spare_units);
        }
    }

    /// Says whether a reverse pass will follow. The first time that one will, it takes the room.
    template <step_program Program>
    void keep(const Program& net, bool wanted) {
        keeping_ = wanted;
        for (Index k = std::ssize(own_); wanted && k <= end_; ++k) {
            own_.emplace_back(net.roles[k].kept ? rows_ : 0, net.steps[k].width + spare_units);
        }
    }

    row_span<Scalar> shared(Index k) { return shared_[(*roles_)[k].slot].write(); }

    row_span<Scalar> operator[](Index k) {
        return keeping_ && (*roles_)[k].kept ? own_[k].write() : shared(k);
    }

    /// The rows of a step's inputs.
    std::array<row_span<const Scalar>, 2> of(const std::vector<Index>& inputs) {
        return {read_only((*this)[inputs.front()]), read_only((*this)[inputs.back()])};
    }

    /// Where the cotangents of step k go, from this row on.
    template <step_program Program>
    sinks<Scalar> sinks_of(const Program& net, Index k, Index first_row = 0) {
        const std::vector<Index>& inputs = net.steps[k].inputs;
        return {{{shared(inputs.front()).from(first_row), net.roles[k].shared[0]},
                 {shared(inputs.back()).from(first_row), net.roles[k].shared[1]}}};
    }

private:
    const std::vector<step_role>* roles_;
    Index rows_;
    Index end_;
    std::vector<padded_rows<Scalar>> shared_;
    std::vector<padded_rows<Scalar>> own_;
    bool keeping_ = false;
};

} // namespace jeffreys::detail
