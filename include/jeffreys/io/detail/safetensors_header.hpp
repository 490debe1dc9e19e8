#pragma once

// The safetensors format (github.com/huggingface/safetensors): a little-endian 64-bit length, a
// JSON header of that length, then the tensors' bytes in C order, with no gaps and no overlaps.

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/detail/number_bytes.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jeffreys::detail {

inline constexpr Index max_safetensors_header_bytes = Index{1} << 22;
inline constexpr Index max_tensors = 10'000;

/// In the order of number_type.
inline constexpr std::array<std::string_view, 13> dtype_names{
    "BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F16", "BF16", "F32", "F64"};

struct tensor_entry {
    std::string dtype;
    std::optional<number_type> type; // none for 8-bit floats and the like: listed, but not read
    std::vector<Index> shape;
    Index begin = 0; // offsets after the header
    Index end = 0;
};

/// A safetensors file whose header has been read and checked. No tensor is in memory.
class safetensors_header {
public:
    explicit safetensors_header(const std::filesystem::path& path) : file_(path) {
        const nlohmann::json header = parse(read_text());
        for (const auto& [name, fields] : header.get_ref<const nlohmann::json::object_t&>()) {
            if (name == "__metadata__") {
                read_metadata(fields);
            } else {
                entries_.emplace(name, read_entry(name, fields));
            }
        }
        check_offsets();
    }

    const input_file& file() const { return file_; }
    const std::map<std::string, tensor_entry>& entries() const { return entries_; }
    const std::map<std::string, std::string>& metadata() const { return metadata_; }
    Index data_offset() const { return data_offset_; }

    std::string describe(const std::string& name) const {
        return file_.name() + ": the tensor " + in_quotes(name);
    }

private:
    std::string read_text() {
        const std::string start = file_.start(9);
        file_.require(start.size() == 9, "the file is truncated: it has only ", start.size(),
                      " bytes; copy or write it again");
        file_.require(start[8] == '{', "it is not a safetensors file; write it with "
                                       "safetensors.torch.save_file");
        const double claimed = decode_number(start, number_type::u64, std::endian::little);
        file_.require(claimed <= max_safetensors_header_bytes, "its header claims ", claimed,
                      " bytes, past the limit of ", max_safetensors_header_bytes,
                      "; save only the tensors that are needed");
        data_offset_ = 8 + static_cast<Index>(claimed);
        return file_.read(8, data_offset_ - 8);
    }

    /// Counts the header's own keys, and bounds its depth, before any of it is built.
    Index count_keys(const std::string& source) const {
        Index keys = 0;
        Index depth = 0;
        bool in_string = false;
        for (std::size_t i = 0; i < source.size(); ++i) {
            const char letter = source[i];
            if (letter == '"') {
                in_string = !in_string;
            } else if (in_string) {
                i += letter == '\\' ? 1 : 0;
            } else if (letter == '{' || letter == '[') {
                file_.require(++depth <= 3, "its header is nested too deeply; write it again");
            } else if (letter == '}' || letter == ']') {
                --depth;
            } else if (letter == ':' && depth == 1) {
                ++keys;
            }
        }
        return keys;
    }

    nlohmann::json parse(const std::string& source) const {
        const Index keys = count_keys(source);
        auto header = nlohmann::json::parse(source, nullptr, /*allow_exceptions=*/false);
        file_.require(header.is_object(), "its header is not valid JSON; copy or write it again");
        file_.require(std::ssize(header) == keys, "its header has a name twice; write it again");
        const Index tensors = keys - (header.contains("__metadata__") ? 1 : 0);
        file_.require(tensors <= max_tensors, "it has ", tensors, " tensors, past the limit of ",
                      max_tensors, "; save only those that are needed");
        return header;
    }

    void read_metadata(const nlohmann::json& fields) {
        const auto is_text = [](const nlohmann::json& item) { return item.is_string(); };
        file_.require(fields.is_null() || (fields.is_object() &&
                                           std::all_of(fields.begin(), fields.end(), is_text)),
                      "its metadata must map names to strings; write it again");
        for (auto item = fields.begin(); item != fields.end(); ++item) {
            metadata_.emplace(item.key(), item->get_ref<const std::string&>());
        }
    }

    tensor_entry read_entry(const std::string& name, const nlohmann::json& fields) const {
        const std::string what = describe(name);
        const auto counts = [&](const char* key) {
            require(fields.contains(key) && fields[key].is_array(), what, " has no ", key,
                    "; write the file again");
            std::vector<Index> list;
            for (const auto& item : fields[key]) {
                require(item.is_number_unsigned() && item.get<std::uint64_t>() >> 62U == 0, what,
                        " has something other than counts as its ", key, "; write the file again");
                list.push_back(item.get<Index>());
            }
            return list;
        };
        const auto offsets = counts("data_offsets");
        require(offsets.size() == 2 && offsets[0] <= offsets[1], what,
                " needs two data_offsets in rising order; write the file again");
        require(fields.contains("dtype") && fields["dtype"].is_string(), what,
                " has no dtype; write the file again");
        tensor_entry entry{fields["dtype"].get<std::string>(), std::nullopt, counts("shape"),
                           offsets[0], offsets[1]};
        check_shape(entry.shape, what);
        if (const auto* known = std::ranges::find(dtype_names, entry.dtype);
            known != dtype_names.end()) {
            entry.type = static_cast<number_type>(known - dtype_names.begin());
            const Index needed = product(entry.shape) * bytes_per(*entry.type);
            require(needed == entry.end - entry.begin, what, " of shape ", shape_text(entry.shape),
                    " needs ", needed, " bytes, but has ", entry.end - entry.begin,
                    "; write the file again");
        }
        return entry;
    }

    void check_offsets() const {
        const Index held = file_.size() - data_offset_;
        std::vector<std::pair<Index, Index>> spans;
        for (const auto& [name, entry] : entries_) {
            file_.require(entry.end <= held, "the file is truncated: the tensor ", in_quotes(name),
                          " ends ", entry.end - held,
                          " bytes past its end; copy or write it again");
            spans.emplace_back(entry.begin, entry.end);
        }
        std::ranges::sort(spans);
        spans.emplace_back(held, held);
        Index reached = 0;
        for (const auto& [begin, end] : spans) {
            file_.require(begin == reached, "its tensors ",
                          begin < reached ? "overlap" : "leave bytes unused", " at offset ",
                          std::min(begin, reached), "; copy or write it again");
            reached = end;
        }
    }

    input_file file_;
    Index data_offset_ = 0;
    std::map<std::string, tensor_entry> entries_;
    std::map<std::string, std::string> metadata_;
};

} // namespace jeffreys::detail
