#pragma once

// What the array formats share: conversions, shapes and limits.

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/stored_numbers.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace jeffreys::detail {

static_assert(std::endian::native == std::endian::little, "files are written as memory holds them");

inline constexpr Index max_axes = 8;
inline constexpr Index max_values_in_file = Index{1} << 48;
inline constexpr Index max_values_in_memory = Index{1} << 28;

/// Calls `action` with a zero of the C++ type that stands for `type`.
template <std::invocable<double> Action>
auto with_number_type(number_type type, const Action& action) {
    switch (type) {
    case number_type::boolean:
    case number_type::u8:
        return action(std::uint8_t{});
    case number_type::i8:
        return action(std::int8_t{});
    case number_type::u16:
        return action(std::uint16_t{});
    case number_type::i16:
        return action(std::int16_t{});
    case number_type::u32:
        return action(std::uint32_t{});
    case number_type::i32:
        return action(std::int32_t{});
    case number_type::u64:
        return action(std::uint64_t{});
    case number_type::i64:
        return action(std::int64_t{});
    case number_type::f16:
        return action(Eigen::half{});
    case number_type::bf16:
        return action(Eigen::bfloat16{});
    case number_type::f32:
        return action(float{});
    case number_type::f64:
        break;
    }
    return action(double{});
}

inline Index bytes_per(number_type type) {
    return with_number_type(type, [](auto zero) { return Index{sizeof zero}; });
}

/// Converts the numbers in `bytes`, and writes them `stride` apart.
void decode_numbers(std::string_view bytes, number_type type, std::endian order, double* out,
                    Index stride = 1);

inline double decode_number(std::string_view bytes, number_type type, std::endian order) {
    double value = 0;
    decode_numbers(bytes.substr(0, static_cast<std::size_t>(bytes_per(type))), type, order, &value);
    return value;
}

inline std::string shape_text(std::span<const Index> shape) {
    std::string listed;
    for (const Index length : shape) {
        listed += (listed.empty() ? "" : ", ") + std::to_string(length);
    }
    return '(' + listed + (shape.size() == 1 ? ",)" : ")");
}

inline Index product(std::span<const Index> shape) {
    Index count = 1;
    for (const Index length : shape) {
        count *= length;
    }
    return count;
}

/// Refuses a shape past the limits. After this, no product of its axes overflows.
inline void check_shape(std::span<const Index> shape, const std::string& what) {
    require(std::ssize(shape) <= max_axes, what, " has ", shape.size(), " axes, past the limit of ",
            max_axes, "; flatten it");
    Index room = max_values_in_file;
    for (const Index length : shape) {
        room = length < 0 ? 0 : room / std::max<Index>(length, 1);
    }
    if (room == 0) {
        refuse(what, " claims the shape ", shape_text(shape),
               ", past the limit of 2^48 values; the file is damaged, so write it again");
    }
}

/// Room for numbers from a file.
inline matrix allocate_values(Index rows, Index columns, const std::string& what) {
    require(std::max<Index>(rows, 1) <= max_values_in_memory / std::max<Index>(columns, 1), what,
            " has ", rows, " by ", columns,
            " values, past the limit of 2^28 read at once; split it into smaller parts");
    try {
        matrix values(rows, columns);
        return values;
    } catch (const std::bad_alloc&) {
        refuse(what, " has ", rows, " by ", columns,
               " values, which do not fit in memory; split it into smaller parts");
    }
}

/// Reads `count` numbers from `offset` on, a block at a time.
inline void read_numbers(const input_file& file, Index offset, Index count, number_type type,
                         std::endian order, double* out, Index stride = 1) {
    constexpr Index block = Index{1} << 16;
    const Index size = bytes_per(type);
    for (Index done = 0; done < count; done += block) {
        decode_numbers(file.read(offset + done * size, std::min(block, count - done) * size), type,
                       order, out + done * stride, stride);
    }
}

/// The last axis gives the columns and the others the rows; one axis alone is a column.
inline std::array<Index, 2> matrix_shape(std::span<const Index> shape) {
    if (shape.size() < 2) {
        return {product(shape), 1};
    }
    return {product(shape.first(shape.size() - 1)), shape.back()};
}

/// The bytes of `values` in row-major order, rounded to a floating-point type.
std::string encode_numbers(const matrix_view& values, number_type type);

} // namespace jeffreys::detail

#ifndef JEFFREYS_COMPILED
#include <jeffreys/io/detail/number_bytes.ipp>
#endif
