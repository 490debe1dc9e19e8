#pragma once

// From a convolution's strides and padding to its list of taps.

#include <jeffreys/model/detail/graph/draft.hpp>
#include <jeffreys/model/detail/graph/traced.hpp>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// Output o reads input o * stride - padding + k * dilation with weight k. If transposed, the
/// input and the output change places in that.
struct convolution_axis {
    Index outputs;
    Index stride = 1;
    Index dilation = 1;
    Index padding = 0; ///< Before the first entry.
};

/// The input is [batch, channels, axes...]. The weight is [outputs, channels / groups, axes...] or,
/// if transposed, [channels, outputs / groups, axes...].
struct convolution_form {
    std::vector<convolution_axis> axes;
    Index groups = 1;
    bool transposed = false;
};

/// The most taps or links in one step.
inline constexpr Index most_connections = Index{1} << 26;

/// For one image and one channel: the output pixel, the input pixel and the place in the kernel.
inline std::vector<tap> pixel_taps(const convolution_form& form, const tensor_shape& input,
                                   const tensor_shape& weight) {
    std::vector<tap> taps{{0, 0, 0}};
    for (std::size_t a = 0; a < form.axes.size(); ++a) {
        const auto [outputs, stride, dilation, padding] = form.axes[a];
        const Index inputs = input[a + 2];
        const Index size = weight[a + 2];
        const Index readers = form.transposed ? inputs : outputs;
        require(readers * size <= most_connections / std::max<Index>(std::ssize(taps), 1),
                "a convolution has more than the limit of ", most_connections, " taps");
        std::vector<tap> longer;
        for (const tap& one : taps) {
            for (Index reader = 0; reader < readers; ++reader) {
                for (Index k = 0; k < size; ++k) {
                    const Index read = reader * stride - padding + k * dilation;
                    const Index to = form.transposed ? read : reader;
                    const Index from = form.transposed ? reader : read;
                    if (to >= 0 && to < outputs && from >= 0 && from < inputs) {
                        longer.push_back({static_cast<unit_index>(one.to * outputs + to),
                                          static_cast<unit_index>(one.from * inputs + from),
                                          static_cast<unit_index>(one.matrix * size + k)});
                    }
                }
            }
        }
        taps = std::move(longer);
    }
    return taps;
}

/// Narrow groups are joined into block-diagonal matrices, to fill the vector lanes. Matrix
/// k * blocks + b is for place k of the kernel and block b of the channels.
inline convolution_draft tap_matrices(const traced& weight, const convolution_form& form) {
    const Index kernel = weight.size() / (weight.shape[0] * weight.shape[1]);
    const Index split = weight.shape[0] / form.groups;
    const Index inputs = form.transposed ? split : weight.shape[1]; // of a group
    const Index outputs = form.transposed ? weight.shape[1] : split;
    Index joined = std::max<Index>(8 / outputs, 1);
    while (form.groups % joined != 0) {
        --joined;
    }
    const Index channels = inputs * form.groups;
    convolution_draft map{joined * inputs, matrix::Zero(kernel * channels, joined * outputs), {}};
    const vector values = values_of(weight);
    for (Index entry = 0; entry < values.size(); ++entry) {
        const Index row = entry / kernel / weight.shape[1];
        const Index column = entry / kernel % weight.shape[1];
        const Index group = row / split;
        const Index input = form.transposed ? row % split : column;
        const Index output = form.transposed ? column : row % split;
        map.weights(entry % kernel * channels + group * inputs + input,
                    group % joined * outputs + output) = values[entry];
    }
    return map;
}

/// After nearest-neighbour upsampling, several taps of a pixel read the same input. They become one
/// with the sum of their matrices, if that saves a fifth of them and the sums are few.
inline void merge_taps(convolution_draft& map) {
    std::ranges::stable_sort(map.taps, {},
                             [](const tap& one) { return std::pair(one.to, one.from); });
    std::map<std::vector<unit_index>, unit_index> sums;
    std::vector<tap> merged;
    std::vector<unit_index> terms;
    for (std::size_t t = 0; t < map.taps.size(); ++t) {
        const tap& one = map.taps[t];
        terms.push_back(one.matrix);
        if (t + 1 == map.taps.size() || map.taps[t + 1].to != one.to ||
            map.taps[t + 1].from != one.from) {
            merged.push_back(
                {one.to, one.from, sums.try_emplace(terms, std::ssize(sums)).first->second});
            terms.clear();
        }
    }
    const Index size = std::ssize(sums) * map.inputs * map.weights.cols();
    if (merged.empty() || 5 * merged.size() > 4 * map.taps.size() ||
        size > std::max(2 * map.weights.size(), Index{1} << 22)) {
        return;
    }
    matrix weights = matrix::Zero(std::ssize(sums) * map.inputs, map.weights.cols());
    for (const auto& [parts, number] : sums) {
        for (const unit_index part : parts) {
            weights.middleRows(number * map.inputs, map.inputs) +=
                map.weights.middleRows(part * map.inputs, map.inputs);
        }
    }
    map.weights = std::move(weights);
    map.taps = std::move(merged);
}

/// Few output channels would leave most lanes empty. So each input pixel meets all the matrices
/// side by side, and the links add those products up.
struct widened_convolution {
    explicit widened_convolution(const convolution_draft& narrow) {
        const Index outputs = narrow.weights.cols();
        const Index matrices = narrow.weights.rows() / narrow.inputs;
        products = {narrow.inputs, matrix(narrow.inputs, matrices * outputs), {}};
        for (Index m = 0; m < matrices; ++m) {
            products.weights.middleCols(m * outputs, outputs) =
                narrow.weights.middleRows(m * narrow.inputs, narrow.inputs);
        }
        std::map<unit_index, unit_index> places; // of each input pixel's products
        for (const tap& one : narrow.taps) {
            places[one.from] = 0;
        }
        for (auto& [from, place] : places) {
            place = static_cast<unit_index>(units);
            products.taps.push_back({place, from, 0});
            units += matrices * outputs;
        }
        for (const auto& [to, from, number] : narrow.taps) {
            for (unit_index o = 0; o < outputs; ++o) {
                links.push_back(
                    {to + o, static_cast<unit_index>(places[from] + number * outputs + o)});
            }
        }
    }

    convolution_draft products;
    Index units = 0; ///< Of the products.
    std::vector<link> links;
};

} // namespace jeffreys::detail
