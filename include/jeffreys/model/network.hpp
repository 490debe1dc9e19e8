#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/chord_kernel.hpp>
#include <jeffreys/kernel/detail/network_kernel.hpp>
#include <jeffreys/kernel/detail/slope_kernel.hpp>
#include <jeffreys/model/dense_layer.hpp>

#include <concepts>
#include <memory>
#include <vector>

namespace jeffreys {
namespace detail {

template <class Stored, class Map>
struct program;

template <class Stored>
class dense_map;

template <class Stored>
using packed_network = program<Stored, dense_map<Stored>>;

} // namespace detail

/// A chain of dense layers. It is immutable, and holds its weights once for all its copies.
/// `outputs` and the volume kernel work in Scalar; the calls at a single point work in double.
template <std::floating_point Scalar = float>
class network {
    static_assert(!std::same_as<Scalar, long double>, "a network holds float or double weights");

public:
    explicit network(std::vector<dense_layer<Scalar>> layers);

    Index layer_count() const;
    Index input_size() const;
    Index output_size() const;

    /// A copy of layer k, counted from 0.
    dense_layer<Scalar> layer(Index k) const;

    /// All layers. The first call makes a second copy of the weights, which the network keeps.
    const std::vector<dense_layer<Scalar>>& layers() const;

    /// False when the log volume jumps, as it does at the kink of a ReLU.
    bool smooth() const;

    template <std::floating_point Other>
    network<Other> cast() const {
        return network<Other>(detail::cast_layers<Other>(unpack()));
    }

    network first_layers(Index count) const;

    vector output(const vector_view& point) const;

    /// One point, and one output, a row. No row depends on the others.
    matrix outputs(const matrix_view& points) const;

    linearization linearize(const vector_view& point) const;

    /// What shortest paths ask of the kernel, for one thread.
    detail::chord_kernel path_kernel() const;

    /// The second derivative of output(point + t * direction) by t, at t = 0.
    vector second_derivative(const vector_view& point, const vector_view& direction) const;

    /// The log volume and its gradient as a batch density, for one thread. It skips saturated
    /// outputs that provably add less than `skip_tolerance` to the log volume; 0 keeps them all.
    detail::network_kernel
    volume_kernel(double skip_tolerance = std::same_as<Scalar, float> ? 5e-4 : 1e-12) const;

    /// The same for the product of the `rank` largest singular values.
    detail::network_kernel leading_volume_kernel(Index rank) const;

protected:
    /// The first `count` layers of `whole`, ending in another function.
    network(const network& whole, Index count, activation last);

private:
    friend class slope_guide;
    struct unpacked_layers;

    detail::slope_kernel slopes() const;
    std::vector<dense_layer<Scalar>> unpack() const;

    std::shared_ptr<const detail::packed_network<Scalar>> packed_;
    std::shared_ptr<unpacked_layers> unpacked_;
};

static_assert(batch_decoder<network<>> && layered_decoder<network<>> && curved_decoder<network<>>);
static_assert(kernel_decoder<network<>> && batch_gradient<detail::network_kernel>);

} // namespace jeffreys

#ifndef JEFFREYS_COMPILED
#include <jeffreys/model/detail/network.ipp>
#endif
