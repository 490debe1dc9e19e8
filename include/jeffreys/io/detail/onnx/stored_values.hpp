#pragma once

// The numbers of a stored tensor.

#include <jeffreys/io/detail/number_bytes.hpp>
#include <jeffreys/io/detail/onnx/source.hpp>

namespace jeffreys::detail::onnx {

inline number_type number_type_of(const stored_tensor& tensor) {
    using enum number_type;
    constexpr std::array<std::pair<Index, number_type>, 13> known{{{1, f32},
                                                                   {2, u8},
                                                                   {3, i8},
                                                                   {4, u16},
                                                                   {5, i16},
                                                                   {6, i32},
                                                                   {7, i64},
                                                                   {9, boolean},
                                                                   {10, f16},
                                                                   {11, f64},
                                                                   {12, u32},
                                                                   {13, u64},
                                                                   {16, bf16}}};
    for (const auto& [number, type] : known) {
        if (number == tensor.type) {
            return type;
        }
    }
    refuse("the tensor ", in_quotes(tensor.name), " holds ", type_name(tensor.type),
           ", which is not read; export the model in float32");
}

inline Index byte_count(const stored_tensor& tensor) {
    return entries_in(tensor.shape) * bytes_per(number_type_of(tensor));
}

/// Values in the typed fields, as raw data would hold them. Halves are stored as their bits.
inline std::string listed_bytes(const stored_tensor& tensor) {
    const auto width = static_cast<std::size_t>(bytes_per(number_type_of(tensor)));
    const auto most = static_cast<std::size_t>(byte_count(tensor));
    std::string bytes;
    try {
        for (field_reader field(tensor.message); field.next();) {
            if (field.tag == 4 || field.tag == 10) {
                bytes += field.bytes;
            } else if (field.tag == 5 || field.tag == 7 || field.tag == 11) {
                field.each_integer([&](std::int64_t number) {
                    bytes.append(reinterpret_cast<const char*>(&number),
                                 bytes.size() <= most ? width : 0);
                });
            }
        }
    } catch (const protozero::exception&) {
        refuse("the tensor ", in_quotes(tensor.name), " is damaged; export the model again");
    }
    return bytes;
}

inline traced stored_values(const source& file, const stored_tensor& tensor) {
    const Index length = byte_count(tensor);
    const std::string fetched = tensor.external ? file.external_bytes(tensor, length)
                                : tensor.raw    ? ""
                                                : listed_bytes(tensor);
    const std::string_view bytes = tensor.raw && !tensor.external ? *tensor.raw : fetched;
    require(std::ssize(bytes) == length && std::ssize(tensor.shape) <= most_axes, "the values of ",
            in_quotes(tensor.name), " do not fit its shape; export the model again");
    vector values(entries_in(tensor.shape));
    with_number_type(number_type_of(tensor), [&]<class Stored>(Stored number) {
        for (Index i = 0; i < values.size(); ++i) {
            std::memcpy(static_cast<void*>(&number), bytes.data() + i * sizeof number,
                        sizeof number);
            values[i] = static_cast<double>(number);
        }
    });
    return constant_tensor(tensor.shape, std::move(values));
}

} // namespace jeffreys::detail::onnx
