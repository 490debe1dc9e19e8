#pragma once

// A copy of a model that needs no other file and no options.

#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/io/detail/onnx/stored_values.hpp>
#include <jeffreys/io/graph_options.hpp>

#include <protozero/pbf_writer.hpp>

#include <charconv>

namespace jeffreys::detail::onnx {

inline constexpr std::string_view cut_key = "jeffreys.cut.";
inline constexpr std::string_view fixed_key = "jeffreys.cut.fixed.";

/// What the metadata holds stands in for what is not given.
inline graph_options with_saved_cut(const model& whole, graph_options cut) {
    for (const auto& [key, words] : whole.metadata) {
        if (key == text(cut_key, "version")) {
            require(words == "1", "its cut has format ", in_quotes(words),
                    ", and this version reads 1; update jeffreys");
        } else if (key == text(cut_key, "input") && cut.input.empty()) {
            cut.input = words;
        } else if (key == text(cut_key, "output") && cut.output.empty()) {
            cut.output = words;
        } else if (key.starts_with(fixed_key) && key.substr(fixed_key.size()) != cut.input) {
            vector values(entries_in({std::ranges::count(words, ',') + 1}));
            std::istringstream cells(words);
            std::string cell;
            for (double& number : values) {
                std::getline(cells, cell, ',');
                number = parse_number<double>(cell).value_or(not_a_number);
            }
            cut.fixed.emplace(key.substr(fixed_key.size()), std::move(values));
        }
    }
    return cut;
}

inline void append_field(std::string& message, std::uint32_t tag, std::string_view bytes) {
    require(std::ssize(message) + std::ssize(bytes) < most_bytes - 16,
            "as one file it passes the limit of ", most_bytes, " bytes; export the decoder alone");
    protozero::pbf_writer(message).add_bytes(tag, bytes.data(), bytes.size());
}

/// Rewrites the fields that enclose an external tensor, and copies the rest.
class weight_embedder {
public:
    explicit weight_embedder(const source& file) : file_(file) {
        for (const auto& tensor : file.parsed.tensors) {
            if (tensor->external) {
                external_[tensor->message.data()] = tensor.get();
            }
        }
    }

    void append(std::string& copy, const field_reader& field) const {
        const auto first = external_.lower_bound(field.bytes.data());
        if (field.bytes.empty() || first == external_.end() ||
            first->first >= field.bytes.data() + field.bytes.size()) {
            copy += field.whole;
            return;
        }
        const bool is_tensor = first->first == field.bytes.data();
        std::string inner;
        for (field_reader part(field.bytes); part.next();) {
            if (!is_tensor || (part.tag != 13 && part.tag != 14)) {
                append(inner, part);
            }
        }
        if (is_tensor) {
            append_field(inner, 9,
                         file_.external_bytes(*first->second, byte_count(*first->second)));
        }
        append_field(copy, field.tag, inner);
    }

private:
    const source& file_;
    std::map<const char*, const stored_tensor*> external_;
};

inline std::string whole_file(const source& file, const graph_options& cut) {
    const weight_embedder embedder(file);
    std::string copy;
    for (field_reader field(file.bytes); field.next();) {
        if (field.tag != 14 || !field_of(field.bytes, 1).starts_with(cut_key)) {
            embedder.append(copy, field);
        }
    }
    const auto note = [&](const std::string& key, const std::string& words) {
        std::string pair;
        append_field(pair, 1, key);
        append_field(pair, 2, words);
        append_field(copy, 14, pair);
    };
    note(text(cut_key, "input"), cut.input);
    note(text(cut_key, "output"), cut.output);
    for (const auto& [name, values] : cut.fixed) {
        std::string words;
        for (Index i = 0; i < values.size(); ++i) {
            std::array<char, 32> digits{};
            words.append(i > 0 ? 1 : 0, ',')
                .append(digits.data(),
                        std::to_chars(digits.data(), digits.data() + digits.size(), values[i]).ptr);
        }
        note(text(fixed_key, name), words);
    }
    note(text(cut_key, "version"), "1"); // last, where a folder's guard looks for it
    return copy;
}

} // namespace jeffreys::detail::onnx
