#pragma once

// What every operation takes. A tensor is one flat row of units, padded to whole packs, and an
// operation works on several rows at once: the values at several points, or the tangents at one.

#include <jeffreys/core/detail/padded_rows.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/detail/operations/connections.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <vector>

namespace jeffreys::detail {

/// Every row has this much room past its padding, so that a pack may start at any unit.
inline constexpr Index spare_units = lanes<float>;

/// Scratch space that grows to what the operations ask for, and then stays.
template <real Scalar>
class workspace {
public:
    unit_index* indices(Index count) { return at_least(indices_, count); }
    Scalar* numbers(Index count) { return at_least(numbers_, count); }

private:
    template <std::regular Element>
    static Element* at_least(std::vector<Element>& items, Index count) {
        items.resize(std::max(items.size(), static_cast<std::size_t>(count)));
        return items.data();
    }

    std::vector<unit_index> indices_;
    std::vector<Scalar> numbers_;
};

template <real Scalar>
struct operands {
    std::array<row_span<const Scalar>, 2> rows{}; ///< Of each input.
    Index count = 0;
    std::array<const Scalar*, 2> values{}; ///< Of each input at the point, if rows are tangents.
    row_span<Scalar> memo{};               ///< What `values` leaves for the other calls, by point.
    workspace<Scalar>* work = nullptr;
};

/// Where the derivatives by an input go.
template <real Scalar>
struct sink {
    row_span<Scalar> rows{};
    bool add = false; ///< Another use of that input has written its part.
};

template <real Scalar>
using sinks = std::array<sink<Scalar>, 2>;

template <real Scalar>
void clear_columns(row_span<Scalar> rows, Index count, Index first, Index end) {
    for (Index c = 0; c < count; ++c) {
        std::fill(rows[c] + first, rows[c] + end, Scalar{0});
    }
}

/// `forward` takes tangents through the operation, and leaves zeros in their padding. `backward` is
/// its transpose, for `count` rows. Alone they are a linear map, and `forward` gives its values
/// too.
template <class Map>
concept operation = requires(const Map& map, const operands<double>& in, row_span<double> out,
                             row_span<const double> cotangents, const sinks<double>& to) {
    map.forward(in, out);
    map.backward(in, cotangents, to);
};

/// An operation whose Jacobian depends on the point.
template <class Map>
concept nonlinear_operation =
    operation<Map> && requires(const Map& map, const operands<double>& in, row_span<double> out) {
        map.values(in, out);
        { map.memo_size() } -> std::same_as<Index>;
    };

/// One with a second derivative. `add_curvature` adds that along the first tangent. In `backward`
/// the last row is the derivative by the values, and it takes on how the others' pairing with the
/// inputs' tangents changes with the point. `variance` is that which independent noise of these
/// variances in the inputs' tangents has afterwards.
template <class Map>
concept curved_operation =
    nonlinear_operation<Map> && requires(const Map& map, const operands<double>& in, double* out,
                                         std::array<double, 2> variances) {
        map.add_curvature(in, out);
        { map.variance(in, variances) } -> std::same_as<double>;
    };

} // namespace jeffreys::detail
