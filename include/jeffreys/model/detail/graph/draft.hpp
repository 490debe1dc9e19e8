#pragma once

// A graph's steps before they are simplified and packed: plain lists, in double.

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/detail/linear_algebra.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/operations/connections.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>
#include <vector>

namespace jeffreys::detail {

struct dense_draft {
    matrix weight; ///< Units by inputs.

    void apply(const vector& x, const vector& /*y*/, vector& out) const {
        out = weight.lazyProduct(x);
    }
};

struct convolution_draft {
    Index inputs;   ///< Channels, for each matrix.
    matrix weights; ///< The matrices, inputs by outputs, one below the other.
    std::vector<tap> taps;

    void apply(const vector& x, const vector& /*y*/, vector& out) const {
        for (const auto& [to, from, number] : taps) {
            interruption_point();
            for (Index i = 0; i < inputs; ++i) {
                if (x[from + i] != 0) {
                    add_scaled(&out[to], x[from + i], &weights(number * inputs + i, 0),
                               weights.cols());
                }
            }
        }
    }
};

struct mixing_draft {
    std::array<std::vector<link>, 2> links; ///< From each input.

    void apply(const vector& x, const vector& y, vector& out) const {
        for (const int input : {0, 1}) {
            for (const auto& [to, from, weight] : links[input]) {
                out[to] += weight * (input == 0 ? x : y)[from];
            }
        }
    }
};

struct scaling_draft {
    vector scales;

    void apply(const vector& x, const vector& /*y*/, vector& out) const {
        out = scales.cwiseProduct(x);
    }
};

struct product_draft {
    static void apply(const vector& x, const vector& y, vector& out) { out = x.cwiseProduct(y); }
};

struct normalisation_draft {
    std::vector<unit_index> groups; ///< Of each unit; each is less than the number of units.
    double epsilon;
    vector scales;

    void apply(const vector& x, const vector& /*y*/, vector& out) const {
        const auto average = [&](const vector& values) {
            matrix sums = matrix::Zero(x.size(), 2);
            for (Index i = 0; i < x.size(); ++i) {
                sums(groups[i], 0) += values[i];
                ++sums(groups[i], 1);
            }
            vector means(x.size());
            for (Index i = 0; i < x.size(); ++i) {
                means[i] = sums(groups[i], 0) / sums(groups[i], 1);
            }
            return means;
        };
        const vector centred = x - average(x);
        out = scales.array() * centred.array() /
              (average(centred.cwiseAbs2()).array() + epsilon).sqrt();
    }
};

struct maximum_draft {
    std::vector<link> links;
    bool cancels = false; ///< From the output, which then has no kink, as in a softmax.

    void apply(const vector& x, const vector& /*y*/, vector& out) const {
        out.setConstant(-infinity);
        for (const link& one : links) {
            out[one.to] = std::max(out[one.to], x[one.from]);
        }
    }
};

using operation_draft = std::variant<dense_draft, convolution_draft, mixing_draft, scaling_draft,
                                     product_draft, normalisation_draft, maximum_draft>;

/// function(map(inputs) + bias)
struct step_draft {
    operation_draft map;
    std::vector<Index> inputs;
    vector bias;
    activation function{};

    Index units() const { return bias.size(); }

    /// The operation alone.
    vector apply(const vector& x, const vector& y) const {
        vector out = vector::Zero(units());
        std::visit([&](const auto& one) { one.apply(x, y, out); }, map);
        return out;
    }

    vector evaluate(const vector& x, const vector& y) const {
        return activate(function, vector(apply(x, y) + bias));
    }
};

} // namespace jeffreys::detail
