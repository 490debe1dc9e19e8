#pragma once

// Convolution and pooling, over any number of axes after the batch and the channels.

#include <jeffreys/io/detail/onnx/call.hpp>

namespace jeffreys::detail::onnx {

struct window_axis : convolution_axis {
    Index padding_after;
};

inline std::vector<window_axis> window_axes(const call& c, const index_list& kernel,
                                            bool transposed) {
    const Index count = std::ssize(kernel);
    const index_list strides = c.sizes("strides", count, 1);
    const index_list dilations = c.sizes("dilations", count, 1);
    const index_list extra = c.sizes("output_padding", count, 0);
    const index_list pads = c.sizes("pads", 2 * count, 0);
    index_list wanted = c.integers("output_shape");
    require(wanted.empty() || std::ssize(wanted) >= count, "its output_shape lacks axes");
    const std::string_view rule =
        c.word("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
    const bool same = rule.starts_with("SAME");
    std::vector<window_axis> axes;
    for (Index k = 0; k < count; ++k) {
        const Index size = c[0].shape[k + 2];
        const Index stride = strides[k];
        const Index span = (kernel[k] - 1) * dilations[k] + 1;
        Index before = rule == "NOTSET" ? pads[k] : 0;
        Index total = rule == "NOTSET" ? before + pads[k + count] : 0;
        Index outputs = 0;
        if (transposed) {
            const Index full = (size - 1) * stride + span + extra[k];
            outputs = !wanted.empty() ? wanted[wanted.size() - count + k]
                      : same          ? size * stride
                                      : full - total;
            total = std::max<Index>(full - outputs, 0);
        } else if (same) {
            outputs = divide_up(size, stride);
            total = std::max<Index>((outputs - 1) * stride + span - size, 0);
        } else {
            const Index room = size + total - span;
            outputs = room < 0 ? 0 : room / stride + 1;
            if (c.integer("ceil_mode", 0) != 0 && rule == "NOTSET" && room > -stride &&
                room % stride != 0 && outputs * stride < size + before) {
                ++outputs; // a last window, which must start before the padding
            }
        }
        if (same || (transposed && !wanted.empty())) {
            before = rule == "SAME_UPPER" ? total / 2 : total - total / 2;
        }
        require(size >= 1 && kernel[k] >= 1 && outputs >= 1,
                "its window does not fit an axis of size ", size);
        axes.push_back({{entries_in({outputs}), stride, dilations[k], before}, total - before});
    }
    return axes;
}

template <bool Transposed>
traced convolve(call& c) {
    const traced& x = c.with_axes(0, 3);
    const traced& weight = c.constant(1);
    const Index groups = c.integer("group", 1);
    if (rank_of(weight) != rank_of(x) || groups < 1 || weight.shape[0] % groups != 0 ||
        x.shape[1] != (Transposed ? weight.shape[0] : weight.shape[1] * groups)) {
        refuse("its weight ", shape_text(weight.shape), " does not fit the input ",
               shape_text(x.shape));
    }
    convolution_form form{{}, groups, Transposed};
    tensor_shape shape{x.shape[0], Transposed ? weight.shape[1] * groups : weight.shape[0]};
    for (const convolution_axis& axis :
         window_axes(c, {weight.shape.begin() + 2, weight.shape.end()}, Transposed)) {
        form.axes.push_back(axis);
        shape.push_back(axis.outputs);
    }
    if (c.shapes_only) {
        return filled(shape, 0);
    }
    const traced y = c.build.convolve(x, weight, form);
    return c.has(2) ? c.add(y, along_axis(c[2], y, 1)) : y;
}

/// The weights are those of an average.
inline std::vector<link> window_links(const window_axis& axis, Index size, Index kernel,
                                      bool count_padding) {
    require_few_links(axis.outputs * kernel);
    std::vector<link> links;
    for (Index to = 0; to < axis.outputs; ++to) {
        const std::size_t first = links.size();
        double count = 0;
        for (Index k = 0; k < kernel; ++k) {
            const Index from = to * axis.stride - axis.padding + k * axis.dilation;
            if (from >= 0 && from < size) {
                links.push_back({static_cast<unit_index>(to), static_cast<unit_index>(from)});
                ++count;
            } else if (count_padding && from < size + axis.padding_after) {
                ++count;
            }
        }
        require(count > 0, "one of its windows holds only padding");
        for (std::size_t k = first; k < links.size(); ++k) {
            links[k].weight = 1 / count;
        }
    }
    return links;
}

/// One axis after another.
template <bool Largest>
traced pool(call& c) {
    traced x = c.with_axes(0, 3);
    const index_list kernel = c.sizes("kernel_shape", rank_of(x) - 2, 1);
    const std::vector<window_axis> axes = window_axes(c, kernel, false);
    const bool count_padding = !Largest && c.integer("count_include_pad", 0) != 0;
    for (Index axis = 2; axis < rank_of(x); ++axis) {
        const window_axis& window = axes[axis - 2];
        const tensor_shape shape = with_size(x.shape, axis, window.outputs);
        std::vector<link> links =
            spread_links(x, axis, window.outputs,
                         window_links(window, x.shape[axis], kernel[axis - 2], count_padding));
        x = Largest ? c.build.largest(x, shape, std::move(links))
                    : c.build.mix(x, shape, std::move(links));
    }
    return x;
}

inline operator_table window_operators() {
    return {
        {"AveragePool", pool<false>},
        {"Conv", convolve<false>},
        {"ConvTranspose", convolve<true>},
        {"MaxPool", pool<true>},
    };
}

} // namespace jeffreys::detail::onnx
