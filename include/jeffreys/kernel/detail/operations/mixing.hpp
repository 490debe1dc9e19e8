#pragma once

#include <jeffreys/kernel/detail/operations/operands.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

namespace jeffreys::detail {

/// A sparse linear map of one or two inputs: a sum, a copy in another order, an interpolation or an
/// average. Links that lie side by side, as a pixel's channels do, are joined into runs.
template <real Stored>
class mixing {
public:
    /// An input that is absent has 0 units.
    mixing(std::array<std::vector<link>, 2> links, std::array<Index, 2> input_units, Index units)
        : runs_{runs_of(std::move(links[0])), runs_of(std::move(links[1]))},
          input_units_(input_units), units_(units) {}

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        clear_columns(out, in.count, 0, padded(units_));
        for (const int input : {0, 1}) {
            for (const run& one : runs_[input]) {
                add_run(one, in.rows[input].from(0, one.from), in.count, out.from(0, one.to));
            }
        }
    }

    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        for (const int input : {0, 1}) {
            if (input_units_[input] > 0 && !to[input].add) {
                clear_columns(to[input].rows, in.count, 0, padded(input_units_[input]));
            }
            for (const run& one : runs_[input]) {
                add_run(one, cotangents.from(0, one.to), in.count,
                        to[input].rows.from(0, one.from));
            }
        }
    }

private:
    struct run {
        unit_index to;
        unit_index from;
        unit_index length;
        Stored weight;
    };

    static std::vector<run> runs_of(std::vector<link> links) {
        std::ranges::sort(links, {}, [](const link& one) {
            return std::tuple(one.from - one.to, one.weight, one.to);
        });
        std::vector<run> runs;
        for (const auto& [to, from, exact] : links) {
            const auto weight = static_cast<Stored>(exact);
            if (run* last = runs.empty() ? nullptr : &runs.back();
                last != nullptr && last->to + last->length == to &&
                last->from + last->length == from && last->weight == weight) {
                ++last->length;
            } else {
                runs.push_back({to, from, 1, weight});
            }
        }
        std::ranges::stable_sort(runs, {}, &run::to);
        return runs;
    }

    template <real Scalar>
    [[gnu::always_inline]] static void add_run(const run& one, row_span<const Scalar> from,
                                               Index count, row_span<Scalar> to) {
        const Scalar weight = one.weight;
        const Index length = one.length;
        const Index packed = length - length % lanes<Scalar>;
        for (Index c = 0; packed > 0 && c < count; ++c) {
            add_multiple(weight, from[c], packed, to[c]);
        }
        Index i = packed;
        for (; i + 4 <= length; i += 4) {
            for (Index c = 0; c < count; ++c) {
                std::array<Scalar, 4> sums; // which the compiler makes one short pack
#pragma GCC unroll 4
                for (int lane = 0; lane < 4; ++lane) {
                    sums[lane] = multiply_add_one(weight, from[c][i + lane], to[c][i + lane]);
                }
                std::copy_n(sums.data(), 4, to[c] + i);
            }
        }
        for (; i < length; ++i) {
            for (Index c = 0; c < count; ++c) {
                to[c][i] = multiply_add_one(weight, from[c][i], to[c][i]);
            }
        }
    }

    std::array<std::vector<run>, 2> runs_;
    std::array<Index, 2> input_units_;
    Index units_;
};

} // namespace jeffreys::detail
