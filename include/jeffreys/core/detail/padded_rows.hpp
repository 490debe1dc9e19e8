#pragma once

#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <type_traits>

namespace jeffreys::detail {

/// The next size that is whole packs of either precision.
constexpr Index padded(Index size) { return divide_up(size, lanes<float>) * lanes<float>; }

/// A matrix of zeros whose rows are padded to whole packs. The kernels work on it with plain loops,
/// for Eigen's expressions would double the time that they take to compile.
template <real Scalar>
class padded_rows {
public:
    // Rows a large power of two apart would compete for the same sets of the cache.
    [[gnu::noinline]] padded_rows(Index rows, Index columns)
        : stride_(padded(columns) + (padded(columns) % 128 == 0 ? 16 : 0)),
          values_(rows * stride_) {
        std::fill_n(values_.data(), values_.size(), Scalar{0});
    }

    [[gnu::noinline]] padded_rows(const padded_rows&) = default;
    padded_rows(padded_rows&&) noexcept = default;
    padded_rows& operator=(const padded_rows&) = default;
    padded_rows& operator=(padded_rows&&) noexcept = default;

    Scalar* operator[](Index row) { return write()[row]; }
    const Scalar* operator[](Index row) const { return read()[row]; }
    row_span<Scalar> write() { return {values_.data(), stride_}; }
    row_span<const Scalar> read() const { return {values_.data(), stride_}; }

private:
    Index stride_;
    vector_of<Scalar> values_;
};

template <real Scalar>
row_span<const Scalar> read_only(row_span<Scalar> rows) {
    return {rows.data, rows.stride};
}

/// Copies a block of any shape and precision.
template <real From, real To>
[[gnu::noinline]] void copy_block(row_span<const From> from, Index count, Index size,
                                  row_span<To> to) {
    for (Index c = 0; c < count; ++c) {
        std::transform(from[c], from[c] + size, to[c], [](From x) { return static_cast<To>(x); });
    }
}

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

template <real Scalar>
double dot(const Scalar* a, const Scalar* b, Index width) {
    pack<Scalar> sum{};
    for (Index i = 0; i < width; i += lanes<Scalar>) {
        sum = multiply_add<Scalar>(load(a + i), load(b + i), sum);
    }
    return sum_of_lanes<Scalar>(sum);
}

/// The size of each column's largest entry.
inline void column_sizes(row_span<const double> rows, Index count, Index width, double* sizes) {
    for (Index i = 0; i < width; i += lanes<double>) {
        pack<double> largest{};
        for (Index c = 0; c < count; ++c) {
            largest = larger<double>(largest, absolute<double>(load(rows[c] + i)));
        }
        store(sizes + i, largest);
    }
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
