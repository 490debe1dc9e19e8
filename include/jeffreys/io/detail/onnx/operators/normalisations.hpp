#pragma once

#include <jeffreys/io/detail/onnx/operators/reductions.hpp>

namespace jeffreys::detail::onnx {

inline double epsilon_of(const call& c) {
    const double epsilon = c.number("epsilon", 1e-5);
    require(epsilon >= 0 && epsilon < 1e30, "its epsilon is ", epsilon);
    return epsilon;
}

/// Over the axes on which the shape has size 1.
inline traced standardised(const call& c, const traced& x, const tensor_shape& shape,
                           double epsilon) {
    return c.build.normalise(x, broadcast_entries(shape, x.shape), epsilon);
}

inline traced with_channel_scales(const call& c, const traced& y) {
    return c.add(c.multiply(y, along_axis(c[1], y, 1)), along_axis(c[2], y, 1));
}

inline traced batch_normalisation(call& c) {
    const bool training = c.integer("training_mode", 0) != 0 ||
                          std::ranges::count(c.site.outputs, "") + 1 < std::ssize(c.site.outputs);
    require(c.shapes_only || !training,
            "it is in training mode, in which a point's output depends on its batch; export the "
            "model after model.eval(), or with training=False");
    const traced& x = c.with_axes(0, 2);
    const traced scales = c.multiply(c[1], c.power(c.scaled(c[4], 1, epsilon_of(c)), -0.5));
    const traced shifts = c.subtract(c[2], c.multiply(scales, c[3]));
    return c.add(c.multiply(x, along_axis(scales, x, 1)), along_axis(shifts, x, 1));
}

inline traced instance_normalisation(call& c) {
    const traced& x = c.with_axes(0, 3);
    return with_channel_scales(
        c, standardised(c, x, with_ones(x.shape, counting(2, rank_of(x))), epsilon_of(c)));
}

/// Opset 18 has a scale for each group, and opset 21 one for each channel.
inline traced group_normalisation(call& c) {
    const traced& x = c.with_axes(0, 2);
    const Index groups = c.integer("num_groups", 0);
    require(groups >= 1 && x.size() > 0 && x.shape[1] % groups == 0,
            "its groups do not divide its channels");
    const traced y =
        standardised(c, reshaped(x, {x.shape[0], groups, x.size() / x.shape[0] / groups}),
                     {x.shape[0], groups, 1}, epsilon_of(c));
    return reshaped(with_channel_scales(c, c[1].size() == groups ? y : reshaped(y, x.shape)),
                    x.shape);
}

inline tensor_shape without_last_axes(const call& c) {
    return with_ones(c[0].shape, counting(c.axis(-1), rank_of(c[0])));
}

inline traced inverse_root_mean_square(const call& c, const traced& x, const tensor_shape& shape) {
    return c.power(c.scaled(c.mean_to(c.power(x, 2), shape), 1, epsilon_of(c)), -0.5);
}

inline traced layer_normalisation(call& c) {
    const tensor_shape shape = without_last_axes(c);
    if (c.site.outputs.size() > 1) {
        const traced centre = mean(c, shape);
        c.further = {centre, inverse_root_mean_square(c, c.subtract(c[0], centre), shape)};
    }
    const traced y = c.multiply(standardised(c, c[0], shape, epsilon_of(c)), c[1]);
    return c.has(2) ? c.add(y, c[2]) : y;
}

inline traced rms_normalisation(call& c) {
    return c.multiply(c.multiply(c[0], inverse_root_mean_square(c, c[0], without_last_axes(c))),
                      c[1]);
}

/// The tiny shift makes zero of a zero.
inline traced lp_normalisation(call& c) {
    const Index order = c.integer("p", 2);
    require(order == 1 || order == 2, "its p is neither 1 nor 2");
    const tensor_shape shape = with_ones(c[0].shape, {c.axis(-1)});
    const traced sum = order == 1 ? l1_norm(c, shape) : sum_of_squares(c, shape);
    return c.multiply(c[0], c.power(c.scaled(sum, 1, 1e-30), order == 1 ? -1 : -0.5));
}

inline traced mean_variance_normalisation(call& c) {
    const index_list axes = c.has("axes") ? c.axes(-1, rank_of(c[0])) : index_list{0, 2, 3};
    const traced& x = c.with_axes(0, c.has("axes") ? 0 : 4);
    return standardised(c, x, with_ones(x.shape, axes), 1e-18);
}

inline operator_table normalisation_operators() {
    return {
        {"BatchNormalization", batch_normalisation},
        {"GroupNormalization", group_normalisation},
        {"InstanceNormalization", instance_normalisation},
        {"LayerNormalization", layer_normalisation},
        {"LpNormalization", lp_normalisation},
        {"MeanVarianceNormalization", mean_variance_normalisation},
        {"RMSNormalization", rms_normalisation},
    };
}

} // namespace jeffreys::detail::onnx
