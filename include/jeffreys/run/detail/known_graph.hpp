#pragma once

#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/io/npy.hpp>
#include <jeffreys/io/onnx_file.hpp>
#include <jeffreys/run/detail/folder_layout.hpp>
#include <jeffreys/run/detail/known_model.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// A file that it reads is added to `files`.
inline vector fixed_values(const std::string& words, std::vector<std::filesystem::path>& files) {
    if (words.ends_with(".npy")) {
        const matrix values = read_npy(files.emplace_back(words)).values;
        return vector::Map(values.data(), values.size());
    }
    const std::vector<std::string> items = split_list(words);
    vector values(std::ssize(items));
    std::ranges::transform(items, values.data(), parse_real);
    return values;
}

inline known_model load_known_graph(const std::filesystem::path& path, graph_options cut,
                                    const std::vector<std::string>& fix) {
    std::vector<std::filesystem::path> files;
    for (const std::string& words : fix) {
        try {
            const std::size_t sign = words.find('=');
            require(sign > 0 && sign != words.npos, "it has no name before an =");
            const vector values = fixed_values(words.substr(sign + 1), files);
            require(values.size() > 0 && values.allFinite(),
                    "it has no values, or a NaN or an infinity");
            require(cut.fixed.emplace(words.substr(0, sign), values).second,
                    "that tensor is fixed twice");
        } catch (const input_error& failure) {
            refuse(path.string(), ": --fix ", in_quotes(words), ": ", failure.what(),
                   "; give NAME=V,V,... or NAME=FILE.npy");
        }
    }
    const graph_model loaded = load_graph(path, cut);
    files.insert(files.begin(), loaded.files.begin(), loaded.files.end());
    return {.decoder = loaded.decoder,
            .warnings = loaded.warnings,
            .files = files,
            .record = {graph_name, "a graph of checksum " + loaded.checksum, loaded.options.input,
                       loaded.options.output, loaded.options.fixed},
            .save_graph = [loaded](const std::filesystem::path& copy) {
                save_whole_graph(copy, loaded);
            }};
}

} // namespace jeffreys::detail
