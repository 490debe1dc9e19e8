#pragma once

#include <jeffreys/io/detail/number_bytes.hpp>

namespace jeffreys::detail {

JEFFREYS_INLINE void decode_numbers(std::string_view bytes, number_type type, std::endian order,
                                    double* out, Index stride) {
    with_number_type(type, [&]<class Stored>(Stored /*zero*/) {
        std::array<char, sizeof(Stored)> raw{};
        for (Index i = 0; !bytes.empty(); ++i, bytes.remove_prefix(raw.size())) {
            std::copy_n(bytes.begin(), raw.size(), raw.begin());
            if (order != std::endian::native) {
                std::ranges::reverse(raw);
            }
            out[i * stride] = static_cast<double>(Eigen::numext::bit_cast<Stored>(raw));
        }
    });
}

JEFFREYS_INLINE std::string encode_numbers(const matrix_view& values, number_type type) {
    std::string bytes;
    bytes.reserve(static_cast<std::size_t>(values.size() * bytes_per(type)));
    with_number_type(type, [&]<class Stored>(Stored /*zero*/) {
        require(!std::is_integral_v<Stored>, "only floating-point numbers can be written");
        for (const double value : values.reshaped<Eigen::RowMajor>()) {
            const auto stored = static_cast<Stored>(value);
            bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
        }
    });
    return bytes;
}

} // namespace jeffreys::detail
