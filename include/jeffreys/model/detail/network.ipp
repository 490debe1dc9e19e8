#pragma once

#include <jeffreys/kernel/detail/chord_passes.hpp>
#include <jeffreys/kernel/detail/forward_passes.hpp>
#include <jeffreys/kernel/detail/slope_passes.hpp>
#include <jeffreys/kernel/detail/volume_passes.hpp>
#include <jeffreys/model/network.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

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
    std::vector<detail::step<Scalar, detail::dense_map<Scalar>>> packed;
    packed.reserve(layers.size());
    for (dense_layer<Scalar>& given : layers) {
        const matrix_of<Scalar> weight = std::exchange(given.weight, {});
        vector biases(weight.rows());
        vector norms(weight.rows());
        for (Index i = 0; i < weight.rows(); ++i) {
            const auto add_square = [](double sum, double x) { return sum + x * x; };
            const Scalar* const row = &weight(i, 0);
            biases[i] = given.bias[i];
            norms[i] = std::sqrt(std::accumulate(row, row + weight.cols(), 0.0, add_square));
        }
        packed.emplace_back(detail::dense_map<Scalar>(weight),
                            std::vector<Index>(packed.empty() ? 0 : 1, std::ssize(packed) - 1),
                            biases, norms, given.function);
    }
    packed_ = std::make_shared<detail::packed_network<Scalar>>(std::move(packed));
}

template <std::floating_point Scalar>
network<Scalar>::network(const network& whole, Index count, activation last)
    : packed_(whole.packed_->up_to(count - 1, last)),
      unpacked_(std::make_shared<unpacked_layers>()) {}

template <std::floating_point Scalar>
Index network<Scalar>::layer_count() const {
    return std::ssize(packed_->steps);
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
    const auto& from = packed_->steps[k];
    const Index inputs = from.map->inputs;
    dense_layer<Scalar> copy{matrix_of<Scalar>(from.units, inputs), vector_of<Scalar>(from.units),
                             from.function};
    detail::copy_block<Scalar, Scalar>(from.map->weight(), from.units, inputs,
                                       {copy.weight.data(), inputs});
    std::copy_n(from.bias(), from.units, copy.bias.data());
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
    return std::ranges::all_of(packed_->steps,
                               [](const auto& one) { return is_smooth(one.function); });
}

template <std::floating_point Scalar>
network<Scalar> network<Scalar>::first_layers(Index count) const {
    detail::require(count >= 1 && count <= layer_count(), "the first ", count,
                    " layers were asked for; give 1 to ", layer_count());
    return {*this, count, packed_->steps[count - 1].function};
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
    return detail::linearize_steps(*packed_, point);
}

template <std::floating_point Scalar>
detail::chord_kernel network<Scalar>::path_kernel() const {
    return detail::chord_kernel_of(packed_);
}

template <std::floating_point Scalar>
vector network<Scalar>::second_derivative(const vector_view& point,
                                          const vector_view& direction) const {
    detail::require_point_size(point.size(), input_size());
    detail::require_point_size(direction.size(), input_size());
    return detail::curve_steps(*packed_, point, direction);
}

template <std::floating_point Scalar>
detail::network_kernel network<Scalar>::volume_kernel(double skip_tolerance) const {
    return detail::network_kernel(detail::volume_passes(packed_, input_size(), skip_tolerance));
}

template <std::floating_point Scalar>
detail::network_kernel network<Scalar>::leading_volume_kernel(Index rank) const {
    return detail::network_kernel(detail::volume_passes(packed_, rank, 0));
}

template <std::floating_point Scalar>
detail::slope_kernel network<Scalar>::slopes() const {
    std::vector<double> costs;
    for (const auto& layer : packed_->steps) {
        costs.push_back(static_cast<double>(layer.units * layer.map->inputs));
    }
    return detail::slope_kernel_of(packed_, costs);
}

} // namespace jeffreys
