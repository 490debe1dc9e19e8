#pragma once

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/detail/product.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/dot_rows.hpp>
#include <jeffreys/kernel/detail/response.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

namespace jeffreys::detail {

/// A dense layer as the products read it. Copies share the weights, and passes in either precision
/// read the same ones.
template <real Stored>
struct packed_layer {
    packed_layer(const matrix_of<Stored>& given, const vector_of<Stored>& biases, activation unit)
        : units(given.rows()), inputs(given.cols()), width(padded(units)), bias(1, units),
          row_norms(1, units), function(unit), counting(width) {
        padded_rows<Stored> rows(width + 1, inputs);
        copy_block<Stored>({given.data(), inputs}, units, inputs, rows.write());
        std::copy_n(biases.data(), units, bias[0]);
        for (Index i = 0; i < units; ++i) {
            const auto add_square = [](double sum, double x) { return sum + x * x; };
            row_norms[0][i] = static_cast<Stored>(
                std::sqrt(std::accumulate(rows[i], rows[i] + inputs, 0.0, add_square)));
        }
        std::iota(counting.begin(), counting.end(), Index{0});
        weight = rows.read();
        storage = std::make_shared<const padded_rows<Stored>>(std::move(rows));
    }

    /// Row c of `out` is the weight times row c of `rows`.
    template <real Scalar>
    void multiply(row_span<const Scalar> rows, Index count, row_span<Scalar> out) const {
        dot_rows(weight, counting, rows, count, padded(inputs), out);
    }

    /// Adds the bias to such a product and writes one part of the units' response to it.
    template <real Scalar>
    void respond_to(const Scalar* product, pack<Scalar> response<Scalar>::* part,
                    Scalar* out) const {
        for (Index i = 0; i < width; i += lanes<Scalar>) {
            store(out + i, load(product + i) + load_as<Scalar>(bias[0] + i));
        }
        replace_by_response(function, part, out, width);
    }

    Index units;
    Index inputs;
    Index width;                     ///< units, padded
    row_span<const Stored> weight{}; ///< One unit a row. Row `units` is zero, to pad lists with.
    std::shared_ptr<const padded_rows<Stored>> storage;
    padded_rows<Stored> bias;
    padded_rows<Stored> row_norms;
    activation function;
    std::vector<Index> counting; ///< 0, ..., width - 1
};

/// A chain of such layers. Passes take the first in double, for its sums cancel far from the
/// origin.
template <class Stored>
struct packed_network {
    explicit packed_network(std::vector<packed_layer<Stored>> all)
        : layers(std::move(all)), first(layers.front()), later(std::span(layers).subspan(1)),
          dimension(first.inputs), outputs(layers.back().units),
          widest(std::ranges::max_element(layers, {}, &packed_layer<Stored>::width)->width) {}
    packed_network(const packed_network&) = delete;

    std::vector<packed_layer<Stored>> layers;
    const packed_layer<Stored>& first;
    std::span<const packed_layer<Stored>> later;
    Index dimension;
    Index outputs;

    Index widest;
};

} // namespace jeffreys::detail
