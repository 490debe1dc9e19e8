#pragma once

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/safetensors.hpp>

#include <nlohmann/json.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace jeffreys {
namespace detail {

JEFFREYS_INLINE tensor read_tensor(const safetensors_header& header, const std::string& name) {
    const std::string what = header.describe(name);
    const auto found = header.entries().find(name);
    require(found != header.entries().end(), what, " is missing; save the whole state dict");
    const tensor_entry& entry = found->second;
    if (!entry.type) {
        refuse(what, " has the unsupported type ", in_quotes(entry.dtype),
               "; save it as F64, F32, F16 or BF16");
    }
    const auto [rows, columns] = matrix_shape(entry.shape);
    tensor result{entry.shape, allocate_values(rows, columns, what), *entry.type};
    read_numbers(header.file(), header.data_offset() + entry.begin, result.values.size(),
                 result.type, std::endian::little, result.values.data());
    return result;
}

} // namespace detail

JEFFREYS_INLINE tensor_file read_safetensors(const std::filesystem::path& path) {
    const detail::safetensors_header header(path);
    Index total = 0;
    for (const auto& [name, entry] : header.entries()) {
        total += detail::product(entry.shape);
    }
    header.file().require(total <= detail::max_values_in_memory, "it has ", total,
                          " values, past the limit of 2^28 read at once; save fewer tensors");
    tensor_file file{{}, header.metadata()};
    for (const auto& [name, entry] : header.entries()) {
        file.tensors.emplace(name, detail::read_tensor(header, name));
    }
    return file;
}

JEFFREYS_INLINE void write_safetensors(const std::filesystem::path& path, const tensor_file& file) {
    auto header = nlohmann::json::object();
    if (!file.metadata.empty()) {
        header["__metadata__"] = file.metadata;
    }
    std::string data;
    for (const Index size : {8, 4, 2, 1}) { // widest first, so that every tensor is aligned
        for (const auto& [name, item] : file.tensors) {
            if (detail::bytes_per(item.type) != size) {
                continue;
            }
            const auto what = path.string() + ": the tensor " + detail::in_quotes(name);
            detail::require(name != "__metadata__", what, " has a reserved name; choose another");
            detail::check_shape(item.shape, what);
            detail::require(detail::product(item.shape) == item.values.size(), what, " has ",
                            item.values.size(), " values, which do not fill the shape ",
                            detail::shape_text(item.shape));
            auto& entry = header[name];
            entry["dtype"] = detail::dtype_names[static_cast<std::size_t>(item.type)];
            entry["shape"] = item.shape;
            entry["data_offsets"].push_back(data.size());
            data += detail::encode_numbers(item.values, item.type);
            entry["data_offsets"].push_back(data.size());
        }
    }
    std::string listed = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    listed.append(7 - (listed.size() + 7) % 8, ' ');
    detail::require(std::ssize(listed) <= detail::max_safetensors_header_bytes &&
                        std::ssize(file.tensors) <= detail::max_tensors,
                    "cannot write ", path.string(), ": it would pass the limit of ",
                    detail::max_tensors, " tensors or ", detail::max_safetensors_header_bytes,
                    " bytes of header; split it");
    const std::uint64_t length = listed.size();
    detail::replacement_file out(path);
    out.write({reinterpret_cast<const char*>(&length), sizeof length});
    out.write(listed);
    out.write(data);
    out.commit();
}

} // namespace jeffreys
