#pragma once

#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace jeffreys::detail {

/// Each unit is the largest of those that are linked to it, and at least one is. The memo is the
/// winner's number, which a float holds exactly.
class maximum {
public:
    maximum(std::vector<link> links, Index input_units, Index units)
        : links_(std::move(links)), input_units_(input_units), units_(units) {
        std::ranges::stable_sort(links_, {}, &link::to);
    }

    Index memo_size() const { return units_; }

    template <real Scalar>
    void values(const operands<Scalar>& in, row_span<Scalar> out) const {
        for (Index p = 0; p < in.count; ++p) {
            for (unit_index current = -1; const link& one : links_) {
                const Scalar x = in.rows[0][p][one.from];
                if (one.to != current || x > out[p][one.to] || std::isnan(x)) {
                    out[p][one.to] = x;
                    in.memo[p][one.to] = static_cast<Scalar>(one.from);
                }
                current = one.to;
            }
        }
    }

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        clear_columns(out, in.count, units_, padded(units_));
        for (Index c = 0; c < in.count; ++c) {
            for (Index i = 0; i < units_; ++i) {
                out[c][i] = in.rows[0][c][static_cast<Index>(in.memo[0][i])];
            }
        }
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        clear_columns(to[0].rows, to[0].add ? 0 : in.count, 0, padded(input_units_));
        for (Index c = 0; c < in.count; ++c) {
            for (Index i = 0; i < units_; ++i) {
                to[0].rows[c][static_cast<Index>(in.memo[0][i])] += cotangents[c][i];
            }
        }
    }

private:
    std::vector<link> links_;
    Index input_units_;
    Index units_;
};

} // namespace jeffreys::detail
