#pragma once

#include <jeffreys/core/types.hpp>
#include <jeffreys/model/simd.hpp>

#include <type_traits>

namespace jeffreys::detail {

/// The next size that is whole packs of either precision.
constexpr Index padded(Index size) { return divide_up(size, lanes<float>) * lanes<float>; }

/// Rows in memory: `rows[i]` points at row i.
template <class Element>
struct row_span {
    Element* data;
    Index stride;

    Element* operator[](Index row) const { return data + row * stride; }
    row_span from(Index row, Index column = 0) const { return {(*this)[row] + column, stride}; }
};

/// A matrix of zeros whose rows are padded to whole packs.
template <real Scalar>
class padded_rows {
public:
    padded_rows() = default;

    // Rows a large power of two apart would compete for the same sets of the cache.
    padded_rows(Index rows, Index columns)
        : values_(matrix_of<Scalar>::Zero(rows, padded(columns) +
                                                    (padded(columns) % 128 == 0 ? 16 : 0))) {}

    Scalar* operator[](Index row) { return write()[row]; }
    const Scalar* operator[](Index row) const { return read()[row]; }
    row_span<Scalar> write() { return {values_.data(), values_.cols()}; }
    row_span<const Scalar> read() const { return {values_.data(), values_.cols()}; }

    Eigen::Block<matrix_of<Scalar>> corner(Index rows, Index columns) {
        return values_.topLeftCorner(rows, columns);
    }

    Eigen::Map<const vector_of<Scalar>> head(Index row, Index size) const {
        return {(*this)[row], size};
    }

private:
    matrix_of<Scalar> values_;
};

/// Copies a padded row into another precision.
template <real From, real To>
void convert(const From* __restrict from, Index width, To* __restrict to) {
    for (Index i = 0; i < width; i += lanes<float>) {
        for (int lane = 0; lane < lanes<float>; ++lane) {
            to[i + lane] = static_cast<To>(from[i + lane]);
        }
    }
}

/// Multiplies column i of the first `count` rows by scales[i].
template <real Scalar>
void scale_columns(row_span<Scalar> rows, Index count, const Scalar* scales, Index width) {
    for (Index i = 0; i < width; i += lanes<Scalar>) {
        const pack<Scalar> scale = load(scales + i);
        for (Index c = 0; c < count; ++c) {
            store(rows[c] + i, scale * load(rows[c] + i));
        }
    }
}

/// to += share * from.
template <real Scalar>
void add_multiple(Scalar share, const Scalar* from, Index width, Scalar* to) {
    for (Index i = 0; i < width; i += lanes<Scalar>) {
        store(to + i, multiply_add<Scalar>(broadcast(share), load(from + i), load(to + i)));
    }
}

/// The sum of the squares of a block.
template <real Scalar>
double squared_norm(row_span<const Scalar> rows, Index count, Index width) {
    pack<Scalar> total{};
    for (Index c = 0; c < count; ++c) {
        pack<Scalar> sum{};
        for (Index i = 0; i < width; i += lanes<Scalar>) {
            const pack<Scalar> entry = load(rows[c] + i);
            sum = multiply_add<Scalar>(entry, entry, sum);
        }
        total += sum;
    }
    return sum_of_lanes<Scalar>(total);
}

/// Cuts `count` items into tiles of at most Largest, with no lone item at the end if it can be
/// helped, and calls visit(first item, size as a compile-time constant) for each.
template <int Largest, class Visit>
[[gnu::always_inline]] inline void for_each_tile(Index count, const Visit& visit, Index first = 0) {
    for (; count - first >= Largest && (Largest <= 2 || count - first != Largest + 1);
         first += Largest) {
        visit(first, std::integral_constant<int, Largest>{});
    }
    if constexpr (Largest > 1) {
        for_each_tile<Largest - 1>(count, visit, first);
    }
}

} // namespace jeffreys::detail
