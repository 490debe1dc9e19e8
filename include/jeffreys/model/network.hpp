#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/activation.hpp>
#include <jeffreys/model/dense_layer.hpp>
#include <jeffreys/model/forward_passes.hpp>
#include <jeffreys/model/network_kernel.hpp>
#include <jeffreys/model/packed_network.hpp>

#include <algorithm>
#include <concepts>
#include <memory>
#include <utility>
#include <vector>

namespace jeffreys {

/// A chain of dense layers. It is immutable, and copies share the weights.
/// `outputs` and the volume kernel work in Scalar; the calls at a single point work in double.
template <std::floating_point Scalar = float>
class network {
    static_assert(detail::real<Scalar>, "a network holds float or double weights");

public:
    explicit network(std::vector<dense_layer<Scalar>> layers)
        : layers_(std::make_shared<std::vector<dense_layer<Scalar>>>(std::move(layers))) {
        detail::check_layers(*layers_);
        rounded_ = std::make_shared<detail::packed_network<Scalar>>(*layers_);
        if constexpr (std::same_as<Scalar, double>) {
            exact_ = rounded_;
        } else {
            exact_ = std::make_shared<detail::packed_network<double>>(*layers_);
        }
    }

    const std::vector<dense_layer<Scalar>>& layers() const { return *layers_; }
    Index layer_count() const { return std::ssize(layers()); }
    Index input_size() const { return layers().front().weight.cols(); }
    Index output_size() const { return layers().back().weight.rows(); }

    /// False when the log volume jumps, as it does at the kink of a ReLU.
    bool smooth() const {
        return std::ranges::all_of(layers(),
                                   [](const auto& layer) { return is_smooth(layer.function); });
    }

    template <std::floating_point Other>
    network<Other> cast() const {
        return network<Other>(detail::cast_layers<Other>(layers()));
    }

    network first_layers(Index count) const {
        detail::require(count >= 1 && count <= layer_count(), "the first ", count,
                        " layers were asked for; give 1 to ", layer_count());
        return count == layer_count()
                   ? *this
                   : network(std::vector(layers().begin(), layers().begin() + count));
    }

    vector output(const vector_view& point) const {
        detail::require_point_size(point.size(), input_size());
        vector result(output_size());
        detail::decode_rows(*exact_, {point.data(), 0}, 1, {result.data(), 0});
        return result;
    }

    /// One point, and one output, a row. No row depends on the others.
    matrix outputs(const matrix_view& points) const {
        detail::require_point_size(points.cols(), input_size());
        matrix result(points.rows(), output_size());
        detail::decode_rows(*rounded_, {points.data(), points.outerStride()}, points.rows(),
                            {result.data(), result.cols()});
        return result;
    }

    linearization linearize(const vector_view& point) const {
        detail::require_point_size(point.size(), input_size());
        return detail::linearize_layers(*exact_, point);
    }

    /// The second derivative of output(point + t * direction) by t, at t = 0.
    vector second_derivative(const vector_view& point, const vector_view& direction) const {
        detail::require_point_size(point.size(), input_size());
        detail::require_point_size(direction.size(), input_size());
        return detail::curve_layers(*exact_, point, direction);
    }

    /// The log volume and its gradient as a batch density, for one thread. It skips saturated
    /// outputs that provably add less than `skip_tolerance` to the log volume; 0 keeps them all.
    detail::network_kernel<Scalar>
    volume_kernel(double skip_tolerance = std::same_as<Scalar, float> ? 5e-4 : 1e-12) const {
        detail::require_enough_outputs(input_size(), output_size());
        detail::require(skip_tolerance >= 0 && skip_tolerance <= 1,
                        "the tolerance for skipped outputs is ", skip_tolerance, "; give 0 to 1");
        return {rounded_, exact_, skip_tolerance};
    }

private:
    std::shared_ptr<const std::vector<dense_layer<Scalar>>> layers_;
    std::shared_ptr<const detail::packed_network<Scalar>> rounded_;
    std::shared_ptr<const detail::packed_network<double>> exact_;
};

static_assert(batch_decoder<network<>> && layered_decoder<network<>> && curved_decoder<network<>>);
static_assert(kernel_decoder<network<>> && batch_gradient<detail::network_kernel<float>>);

} // namespace jeffreys
