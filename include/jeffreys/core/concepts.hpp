#pragma once

// What decoders, densities, regions and executors must offer; docs/concepts.md has the contracts.
// The concepts that speak of walkers are in sampling/concepts.hpp.

#include <jeffreys/core/random.hpp>
#include <jeffreys/core/types.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace jeffreys {

// Decoders

/// A decoder's output at a point, and its Jacobian there (outputs by inputs).
struct linearization {
    vector output;
    matrix jacobian;
};

/// An immutable map from parameters to outputs.
template <class Decoder>
concept decoder = requires(const Decoder& map, const vector_view& point) {
    { map.input_size() } -> std::convertible_to<Index>;
    { map.output_size() } -> std::convertible_to<Index>;
    { map.output(point) } -> std::convertible_to<vector>;
    { map.linearize(point) } -> std::convertible_to<linearization>;
};

/// Decodes many points at once, one a row.
template <class Decoder>
concept batch_decoder =
    decoder<Decoder> && requires(const Decoder& map, const matrix_view& points) {
        { map.outputs(points) } -> std::convertible_to<matrix>;
    };

/// `first_layers(k)` is the decoder made of the first k layers, 1 <= k <= layer_count().
template <class Decoder>
concept layered_decoder = decoder<Decoder> && requires(const Decoder& map, Index count) {
    { map.layer_count() } -> std::convertible_to<Index>;
    { map.first_layers(count) } -> decoder;
};

/// `second_derivative(x, v)` is the second derivative of output(x + t v) by t, at t = 0.
template <class Decoder>
concept curved_decoder =
    decoder<Decoder> && requires(const Decoder& map, const vector_view& point) {
        { map.second_derivative(point, point) } -> std::convertible_to<vector>;
    };

/// `jacobian_pullback(x, C)` is the gradient by x of the sum of C .* J(x), with C held fixed.
template <class Decoder>
concept pullback_decoder =
    decoder<Decoder> &&
    requires(const Decoder& map, const vector_view& point, const matrix& cotangent) {
        { map.jacobian_pullback(point, cotangent) } -> std::convertible_to<vector>;
    };

/// `jacobian_accuracy()` is the error of the Jacobian, relative to its largest singular value.
template <class Decoder>
concept inexact_decoder = decoder<Decoder> && requires(const Decoder& map) {
    { map.jacobian_accuracy() } -> std::convertible_to<double>;
};

/// Turns points into longer or shorter rows, one for each. It may be called from several threads.
template <class Map>
concept row_map = requires(const Map& map, const matrix_view& points) {
    { map(points) } -> std::convertible_to<matrix>;
};

// Densities

/// A log density with derived quantities, which follow their walker through swaps.
template <std::size_t Size>
struct with_blob {
    static constexpr Index blob_size = Size;
    double log_density;
    std::array<double, Size> blob;
};

namespace detail {

template <class Result>
concept blob_result = std::same_as<Result, with_blob<Result::blob_size>>;

template <class Result>
concept density_result =
    std::floating_point<Result> || std::integral<Result> || blob_result<Result>;

/// False when the log volume jumps, as an optional member `smooth()` may say.
template <decoder Decoder>
bool has_smooth_metric(const Decoder& map) {
    if constexpr (requires { map.smooth(); }) {
        return map.smooth();
    } else {
        return true;
    }
}

/// What an optional member `parameter_names()` gives: one for each parameter, or none.
template <class Named>
std::vector<std::string> given_names([[maybe_unused]] const Named& some) {
    if constexpr (requires { std::vector<std::string>(some.parameter_names()); }) {
        return some.parameter_names();
    } else {
        return {};
    }
}

/// True when one output is worth keeping, as an optional member `costly()` may say.
template <decoder Decoder>
bool is_costly([[maybe_unused]] const Decoder& map) {
    if constexpr (requires { map.costly(); }) {
        return map.costly();
    }
    return false;
}

/// What an optional member `finer_linearization(point)` gives; empty without one.
template <decoder Decoder>
linearization finer_or_empty([[maybe_unused]] const Decoder& map,
                             [[maybe_unused]] const vector_view& point) {
    if constexpr (requires { map.finer_linearization(point); }) {
        return map.finer_linearization(point);
    }
    return {};
}

} // namespace detail

template <class Density>
concept pointwise_density = requires(Density& density, const vector& point) {
    { density(point) } -> detail::density_result;
};

/// A point's value must not depend on the rest of its batch.
template <class Density>
concept batch_density = requires(Density& density, const matrix_view& points, vector_ref values) {
    density.values(points, values);
};

/// A batch density with blobs whose size is known only at run time. It writes one row of them a
/// point.
template <class Density>
concept batch_blob_density =
    batch_density<Density> &&
    requires(Density& density, const matrix_view& points, vector_ref values, matrix_ref blobs) {
        { density.blob_size() } -> std::convertible_to<Index>;
        density.values_and_blobs(points, values, blobs);
    };

/// -inf rejects a point; NaN and +inf are errors. Each worker calls its own copy, so a density may
/// keep scratch space in its members.
template <class Density>
concept log_density =
    std::copy_constructible<Density> && (pointwise_density<Density> || batch_density<Density>);

/// Returns the value and writes the gradient.
template <class Density>
concept pointwise_gradient = requires(Density& density, const vector& point, vector& gradient) {
    { density.value_and_gradient(point, gradient) } -> detail::density_result;
};

template <class Density>
concept batch_gradient =
    requires(Density& density, const matrix_view& points, vector_ref values, matrix_ref gradients) {
        density.values_and_gradients(points, values, gradients);
    };

template <class Density>
concept differentiable_density =
    log_density<Density> && (pointwise_gradient<Density> || batch_gradient<Density>);

/// A decoder with its own fast log volume. The kernel is a density that owns its scratch space and
/// shares the weights, so it is cheap to copy and outlives the decoder.
template <class Decoder>
concept kernel_decoder = decoder<Decoder> && requires(const Decoder& map) {
    { map.volume_kernel() } -> batch_density;
};

/// Rung k of a ladder samples reference + beta_k * tempered.
template <class Target>
concept tempered_target = requires(const Target& target) {
    requires log_density<std::remove_cvref_t<decltype(target.reference())>>;
    requires log_density<std::remove_cvref_t<decltype(target.tempered())>>;
};

/// A density whose support is convex. `next_wall(x, v, normal)` returns the time at which x + t v
/// leaves the support (infinity if never) and writes a vector perpendicular to the wall there.
template <class Density>
concept bounded_density =
    requires(const Density& density, const vector_view& point, vector_ref out) {
        { density.next_wall(point, point, out) } -> std::convertible_to<double>;
    };

/// Where parameters may lie, as a log weight: 0 inside a hard region and -inf outside.
/// `log_volume()` is the log of the weight's integral, infinite for an improper region.
template <class Region>
concept region = differentiable_density<const Region> && bounded_density<Region> &&
                 requires(const Region& area, random_stream& random) {
                     { area.dimension() } -> std::convertible_to<Index>;
                     { area.log_volume() } -> std::convertible_to<double>;
                     { area.draw(random) } -> std::convertible_to<vector>;
                     { area.description() } -> std::convertible_to<std::string>;
                 };

// Running and reading

/// `run(count, task)` calls task(i, worker) once for each i < count, with worker < workers(). No
/// two calls run at once with the same worker. The exception of the lowest i reaches the caller.
template <class Executor>
concept executor = requires(const Executor& runner, Index count, void (*task)(Index, Index)) {
    { runner.workers() } -> std::convertible_to<Index>;
    runner.run(count, task);
};

namespace detail {

struct row_failure {
    Index row;
    std::string message;
    bool machine_fault = false;
};

/// An executor that spans processes, such as mpi_executor.
template <class Executor>
concept distributed_executor =
    executor<Executor> && requires(const Executor& runner, const matrix& inputs, matrix& outputs,
                                   std::optional<row_failure> (*compute)(const matrix&, matrix&)) {
        { runner.map_rows(inputs, outputs, compute) } -> std::same_as<std::optional<row_failure>>;
        runner.serve(compute);
    };

} // namespace detail

/// Samples, in memory or on disk. `read_steps(first, count)` gives count * walkers() rows, the
/// walkers of each step together. Rows of one step, and nearby steps, may be correlated.
template <class Source>
concept sample_source = requires(const Source& source, Index step) {
    { source.steps() } -> std::convertible_to<Index>;
    { source.walkers() } -> std::convertible_to<Index>;
    { source.dimension() } -> std::convertible_to<Index>;
    { source.read_steps(step, step) } -> std::convertible_to<matrix>;
};

/// A sampler's chain. `read_log_prob` gives steps by walkers, and `read_log_likelihood` the
/// tempered term on every rung, steps by (rungs * walkers).
template <class Source>
concept chain_source = sample_source<Source> && requires(const Source& source, Index step) {
    { source.betas() } -> std::convertible_to<vector>;
    { source.read_log_prob(step, step) } -> std::convertible_to<matrix>;
    { source.read_log_likelihood(step, step) } -> std::convertible_to<matrix>;
};

/// Told how much of a long job is done, on the caller's thread.
template <class Callback>
concept progress_callback = std::invocable<Callback&, Index /*done*/, Index /*total*/>;

struct no_progress {
    void operator()(Index /*done*/, Index /*total*/) const {}
};

} // namespace jeffreys
