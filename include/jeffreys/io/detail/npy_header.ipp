#pragma once

#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/io/detail/conversions.hpp>
#include <jeffreys/io/detail/npy_header.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace jeffreys::detail {

JEFFREYS_INLINE std::string npy_header(const std::vector<Index>& shape) {
    constexpr std::size_t prefix = 10;
    constexpr std::size_t most_digits = 20;
    std::string fields =
        "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape_text(shape) + ", }";
    fields.append(most_digits - (shape.empty() ? 0 : std::to_string(shape[0]).size()), ' ');
    fields.append(63 - (prefix + fields.size()) % 64, ' ') += '\n';
    return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(fields.size() % 256) +
           static_cast<char>(fields.size() / 256) + fields;
}

/// What follows `key` in a dictionary without spaces, from `opening` up to one of `closing`.
inline std::string_view npy_field(const input_file& file, std::string_view fields,
                                  const std::string& key, const std::string& opening,
                                  std::string_view closing) {
    const std::string before = '\'' + key + "':" + opening;
    const auto start = fields.find(before);
    const auto end =
        start == fields.npos ? start : fields.find_first_of(closing, start + before.size());
    file.require(end != fields.npos, "its header has no readable '", key,
                 "'; save a plain array of numbers with numpy.save");
    return fields.substr(start + before.size(), end - start - before.size());
}

inline number_type npy_number_type(const input_file& file, std::string_view descr) {
    using enum number_type;
    constexpr std::array<std::string_view, 12> names{"b1", "u1", "i1", "u2", "i2", "u4",
                                                     "i4", "u8", "i8", "f2", "f4", "f8"};
    constexpr std::array types{boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64};
    const auto* found = std::ranges::find(names, descr.substr(descr.find_first_of("<>|=") + 1));
    if (found == names.end()) {
        const bool complex = descr.find('c') != descr.npos;
        file.refuse("it holds the type ", in_quotes(descr), ", not real numbers of up to 64 bits",
                    complex ? "; save its real and imaginary parts side by side"
                            : '.' + python_for(file, array_from_objects));
    }
    return types[static_cast<std::size_t>(found - names.begin())];
}

inline std::vector<Index> npy_shape(const input_file& file, const std::string_view tuple) {
    std::vector<Index> shape;
    for (auto rest = tuple; !rest.empty();) {
        auto item = rest.substr(0, rest.find(','));
        rest.remove_prefix(std::min(item.size() + 1, rest.size()));
        item.remove_suffix(item.ends_with('L') ? 1 : 0); // Python 2 wrote long integers so
        const auto length = parse_number<Index>(item);
        if (!length) {
            file.refuse("its shape (", escaped(tuple), ") is damaged; save it again");
        }
        shape.push_back(*length);
    }
    check_shape(shape, file.name());
    return shape;
}

JEFFREYS_INLINE npy_layout read_npy_layout(const input_file& file) {
    const std::string start = file.start(12);
    if (!start.starts_with(npy_magic)) {
        refuse_if_gzipped(file);
        file.require(!file.name().ends_with(".pt") && !file.name().ends_with(".pth"),
                     "it is a PyTorch pickle, and no npy file.",
                     python_for(file, array_from_pytorch));
        file.require(!file.name().ends_with(".zip"), "it is a zip archive; unpack it");
        file.require(!start.starts_with("PK"),
                     "it is a zip archive such as .npz; give one of its arrays.",
                     python_for(file, arrays_from_npz));
        file.require(!start.starts_with('\x80'), "it is a pickle, and no npy file.",
                     python_for(file, array_from_objects));
        file.refuse("it is not an npy file; write it with numpy.save");
    }
    file.require(start.size() == 12, "the file is truncated; copy or write it again");
    const int version = static_cast<unsigned char>(start[6]);
    file.require(version >= 1 && version <= 3, "it has npy version ", version,
                 ", and only 1 to 3 are known; write it with numpy.save");
    const auto length_type = version == 1 ? number_type::u16 : number_type::u32;
    const auto length =
        static_cast<Index>(decode_number(start.substr(8), length_type, std::endian::little));
    file.require(length <= max_npy_header_bytes, "its header claims ", length,
                 " bytes, past the limit of ", max_npy_header_bytes, "; save it again");

    std::string fields = file.read(8 + bytes_per(length_type), length);
    std::erase_if(fields, [](char letter) { return letter == ' ' || letter == '\n'; });
    std::ranges::replace(fields, '"', '\'');
    if (fields.find("'descr':[") != fields.npos) {
        file.refuse("its 'descr' lists fields: it holds records, and no plain array.",
                    python_for(file, array_from_objects));
    }
    const auto descr = npy_field(file, fields, "descr", "'", "'");
    const auto fortran = npy_field(file, fields, "fortran_order", "", ",}");
    file.require(fortran == "True" || fortran == "False",
                 "its 'fortran_order' is neither True nor False; save it again");
    return {.shape = npy_shape(file, npy_field(file, fields, "shape", "(", ")")),
            .type = npy_number_type(file, descr),
            .order = descr.starts_with('>') ? std::endian::big : std::endian::little,
            .fortran_order = fortran == "True",
            .offset = 8 + bytes_per(length_type) + length};
}

} // namespace jeffreys::detail
