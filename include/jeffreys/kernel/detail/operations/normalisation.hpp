#pragma once

// With <.> a mean over a group, r = (<(x - <x>)^2> + epsilon)^(-1/2) and u = r (x - <x>), the
// result is scales * u. A tangent t becomes scales * r P t, where P t = t - <t> - <u t> u.

#include <jeffreys/kernel/detail/operations/elementwise.hpp>
#include <jeffreys/kernel/detail/operations/group_layout.hpp>

#include <array>
#include <cmath>
#include <utility>

namespace jeffreys::detail {

/// Layer, instance and group normalisation. The memo is u, then r for each block and column.
template <real Stored>
class normalisation {
public:
    normalisation(std::vector<unit_index> groups, double epsilon, const vector& scales)
        : layout_(std::move(groups)), epsilon_(epsilon), scales_(row_of<Stored>(scales)),
          width_(padded(scales.size())) {}

    Index gain_count() const { return width_ / layout_.block * layout_.period; }
    Index memo_size() const { return width_ + gain_count(); }

    template <real Scalar>
    void values(const operands<Scalar>& in, row_span<Scalar> out) const {
        for (Index p = 0; p < in.count; ++p) {
            for (Index start = 0; start < width_; start += layout_.block) {
                const block<Scalar> at = block_at(in, p, start);
                const Scalar* const x = in.rows[0][p] + start;
                Scalar* const y = out[p] + start;
                const auto centred = [=](Index i, Index j) { return load(x + i) - at.mean(0, j); };
                layout_.average<1>([=](Index i, Index) { return std::array{load(x + i)}; },
                                   at.means, at.scratch);
                layout_.average<1>(
                    [=](Index i, Index j) { return std::array{centred(i, j) * centred(i, j)}; },
                    at.r, at.scratch);
                for (Index j = 0; j < at.period; ++j) {
                    at.r[j] = static_cast<Scalar>(
                        layout_.is_padding(j) ? 0 : 1 / std::sqrt(at.r[j] + epsilon_));
                }
                layout_.for_each_pack<Scalar>([=](Index i, Index j) {
                    const pack<Scalar> u = load(at.r + j) * centred(i, j);
                    store(at.u + i, u);
                    store(y + i, at.scale(i) * u);
                });
            }
        }
    }

    template <real Scalar>
    void forward(const operands<Scalar>& in, row_span<Scalar> out) const {
        for (Index start = 0; start < width_; start += layout_.block) {
            const block<Scalar> at = block_at(in, 0, start);
            for (Index c = 0; c < in.count; ++c) {
                const Scalar* const t = in.rows[0][c] + start;
                Scalar* const y = out[c] + start;
                layout_.average<2>(
                    [=](Index i, Index) {
                        return std::array{load(t + i), load(t + i) * load(at.u + i)};
                    },
                    at.means, at.scratch);
                layout_.for_each_pack<Scalar>([=](Index i, Index j) {
                    store(y + i, at.scale(i) * load(at.r + j) * at.project(load(t + i), 0, i, j));
                });
            }
        }
    }

    /// With c = scales * cotangent, a row becomes r P c. The values' row also takes the derivative
    /// of c . r P t by x, which is -r^2 (<c P t> u + <u c> P t + <u t> P c).
    template <real Scalar>
    void backward(const operands<Scalar>& in, row_span<const Scalar> cotangents,
                  const sinks<Scalar>& to) const {
        const Index last = in.count - 1;
        const bool add = to[0].add;
        for (Index start = 0; start < width_; start += layout_.block) {
            const block<Scalar> at = block_at(in, 0, start);
            Scalar* const by_value = to[0].rows[last] + start;
            for (Index row = last; row >= 0; --row) {
                const Scalar* const given = cotangents[row] + start;
                const Scalar* const t = row < last ? in.rows[0][row] + start : at.u;
                Scalar* const out = to[0].rows[row] + start;
                layout_.average<5>(
                    [=](Index i, Index) {
                        const pack<Scalar> c = at.scale(i) * load(given + i);
                        const pack<Scalar> u = load(at.u + i);
                        const pack<Scalar> tangent = load(t + i);
                        return std::array{c, c * u, tangent, tangent * u, c * tangent};
                    },
                    at.means, at.scratch);
                layout_.for_each_pack<Scalar>([=](Index i, Index j) {
                    const pack<Scalar> r = load(at.r + j);
                    const pack<Scalar> pc = at.project(at.scale(i) * load(given + i), 0, i, j);
                    store(out + i, r * pc + (add ? load(out + i) : pack<Scalar>{}));
                    if (row < last) {
                        const pack<Scalar> pairing = at.mean(4, j) - at.mean(0, j) * at.mean(2, j) -
                                                     at.mean(1, j) * at.mean(3, j);
                        const pack<Scalar> change =
                            pairing * load(at.u + i) +
                            at.mean(1, j) * at.project(load(t + i), 2, i, j) + at.mean(3, j) * pc;
                        store(by_value + i, load(by_value + i) - r * r * change);
                    }
                });
            }
        }
    }

    /// Adds the derivative of weights . log r by x: -r u times a group's weight over its size.
    template <real Scalar>
    void pull_log_gains(const operands<Scalar>& in, const float* weights, Scalar* out) const {
        const auto share = static_cast<Scalar>(layout_.period) / static_cast<Scalar>(layout_.block);
        for (Index start = 0; start < width_; start += layout_.block, weights += layout_.period) {
            const block<Scalar> at = block_at(in, 0, start);
            Scalar* const sum = out + start;
            layout_.average<1>(
                [=](Index, Index j) { return std::array{share * load_as<Scalar>(weights + j)}; },
                at.means, at.scratch);
            layout_.for_each_pack<Scalar>([=](Index i, Index j) {
                store(sum + i, load(sum + i) - at.mean(0, j) * load(at.r + j) * load(at.u + i));
            });
        }
    }

    /// u'' = -r^2 (2 <u t> P t + <t P t> u)
    void add_curvature(const operands<double>& in, double* out) const {
        for (Index start = 0; start < width_; start += layout_.block) {
            const block<double> at = block_at(in, 0, start);
            const double* const t = in.rows[0][0] + start;
            layout_.average<3>(
                [=](Index i, Index) {
                    return std::array{load(t + i), load(t + i) * load(at.u + i),
                                      load(t + i) * load(t + i)};
                },
                at.means, at.scratch);
            layout_.for_each_pack<double>([=](Index i, Index j) {
                const pack<double> pairing =
                    at.mean(2, j) - at.mean(0, j) * at.mean(0, j) - at.mean(1, j) * at.mean(1, j);
                const pack<double> change =
                    2 * at.mean(1, j) * at.project(load(t + i), 0, i, j) + pairing * load(at.u + i);
                store(out + start + i, load(out + start + i) -
                                           at.scale(i) * load(at.r + j) * load(at.r + j) * change);
            });
        }
    }

    template <real Scalar>
    double variance(const operands<Scalar>& in, std::array<double, 2> variances) const {
        const Scalar* const r = in.memo[0] + width_;
        const Index size = gain_count();
        return variances[0] * dot(r, r, size) / static_cast<double>(size);
    }

private:
    template <real Scalar>
    struct block {
        Scalar* u;
        Scalar* r;
        const Stored* scales;
        Scalar* means;
        Scalar* scratch;
        Index period;

        pack<Scalar> scale(Index i) const { return load_as<Scalar>(scales + i); }
        pack<Scalar> mean(Index which, Index j) const { return load(means + which * period + j); }

        /// P t, where means `first` and `first + 1` are <t> and <u t>.
        pack<Scalar> project(pack<Scalar> t, Index first, Index i, Index j) const {
            return t - mean(first, j) - mean(first + 1, j) * load(u + i);
        }
    };

    template <real Scalar>
    block<Scalar> block_at(const operands<Scalar>& in, Index p, Index start) const {
        const Index period = layout_.period;
        Scalar* const means = in.work->numbers(5 * period + layout_.scratch_size());
        return {in.memo[p] + start, in.memo[p] + width_ + start / layout_.block * period,
                scales_[0] + start, means,
                means + 5 * period, period};
    }

    group_layout layout_;
    double epsilon_;
    padded_rows<Stored> scales_;
    Index width_;
};

} // namespace jeffreys::detail
