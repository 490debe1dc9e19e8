#pragma once

#include <jeffreys/kernel/detail/forward_passes.hpp>
#include <jeffreys/kernel/detail/volume_passes.hpp>
#include <jeffreys/model/network.hpp>

#include <algorithm>
#include <mutex>

namespace jeffreys {

template <std::floating_point Scalar>
struct network<Scalar>::unpacked_layers {
    std::once_flag made;
    std::vector<dense_layer<Scalar>> layers;
};

template <std::floating_point Scalar>
network<Scalar>::network(std::vector<dense_layer<Scalar>> layers)
    : unpacked_(std::make_shared<unpacked_layers>()) {
    detail::check_layers(layers);
    std::vector<detail::packed_layer<Scalar>> packed;
    packed.reserve(layers.size());
    for (dense_layer<Scalar>& given : layers) {
        packed.emplace_back(std::exchange(given.weight, {}), given.bias, given.function);
    }
    packed_ = std::make_shared<detail::packed_network<Scalar>>(std::move(packed));
}

template <std::floating_point Scalar>
network<Scalar>::network(const network& whole, Index count, activation last)
    : unpacked_(std::make_shared<unpacked_layers>()) {
    const auto& all = whole.packed_->layers;
    std::vector packed(all.begin(), all.begin() + count);
    packed.back().function = last;
    packed_ = std::make_shared<detail::packed_network<Scalar>>(std::move(packed));
}

template <std::floating_point Scalar>
Index network<Scalar>::layer_count() const {
    return std::ssize(packed_->layers);
}

template <std::floating_point Scalar>
Index network<Scalar>::input_size() const {
    return packed_->dimension;
}

template <std::floating_point Scalar>
Index network<Scalar>::output_size() const {
    return packed_->outputs;
}

template <std::floating_point Scalar>
dense_layer<Scalar> network<Scalar>::layer(Index k) const {
    detail::require(k >= 0 && k < layer_count(), "layer ", k, " was asked for; give 0 to ",
                    layer_count() - 1);
    const auto& from = packed_->layers.begin()[k];
    dense_layer<Scalar> copy{matrix_of<Scalar>(from.units, from.inputs),
                             vector_of<Scalar>(from.units), from.function};
    detail::copy_block<Scalar, Scalar>(from.weight, from.units, from.inputs,
                                       {copy.weight.data(), from.inputs});
    std::copy_n(from.bias[0], from.units, copy.bias.data());
    return copy;
}

template <std::floating_point Scalar>
std::vector<dense_layer<Scalar>> network<Scalar>::unpack() const {
    std::vector<dense_layer<Scalar>> copies;
    while (std::ssize(copies) < layer_count()) {
        copies.push_back(layer(std::ssize(copies)));
    }
    return copies;
}

template <std::floating_point Scalar>
const std::vector<dense_layer<Scalar>>& network<Scalar>::layers() const {
    std::call_once(unpacked_->made, [this] { unpacked_->layers = unpack(); });
    return unpacked_->layers;
}

template <std::floating_point Scalar>
bool network<Scalar>::smooth() const {
    return std::ranges::all_of(packed_->layers,
                               [](const auto& one) { return is_smooth(one.function); });
}

template <std::floating_point Scalar>
network<Scalar> network<Scalar>::first_layers(Index count) const {
    detail::require(count >= 1 && count <= layer_count(), "the first ", count,
                    " layers were asked for; give 1 to ", layer_count());
    return {*this, count, packed_->layers.begin()[count - 1].function};
}

template <std::floating_point Scalar>
vector network<Scalar>::output(const vector_view& point) const {
    detail::require_point_size(point.size(), input_size());
    vector result(output_size());
    detail::decode_rows<double>(*packed_, {point.data(), 0}, 1, {result.data(), 0});
    return result;
}

template <std::floating_point Scalar>
matrix network<Scalar>::outputs(const matrix_view& points) const {
    detail::require_point_size(points.cols(), input_size());
    matrix result(points.rows(), output_size());
    detail::decode_rows<Scalar>(*packed_, {points.data(), points.outerStride()}, points.rows(),
                                detail::span_of(result));
    return result;
}

template <std::floating_point Scalar>
linearization network<Scalar>::linearize(const vector_view& point) const {
    detail::require_point_size(point.size(), input_size());
    return detail::linearize_layers(*packed_, point);
}

template <std::floating_point Scalar>
vector network<Scalar>::second_derivative(const vector_view& point,
                                          const vector_view& direction) const {
    detail::require_point_size(point.size(), input_size());
    detail::require_point_size(direction.size(), input_size());
    return detail::curve_layers(*packed_, point, direction);
}

template <std::floating_point Scalar>
detail::network_kernel network<Scalar>::volume_kernel(double skip_tolerance) const {
    detail::require_enough_outputs(input_size(), output_size());
    detail::require(skip_tolerance >= 0 && skip_tolerance <= 1,
                    "the tolerance for skipped outputs is ", skip_tolerance, "; give 0 to 1");
    return detail::network_kernel(detail::volume_passes<Scalar>(packed_, skip_tolerance));
}

} // namespace jeffreys
