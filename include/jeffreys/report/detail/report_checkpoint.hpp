#pragma once

#include <jeffreys/geometry/slices.hpp>
#include <jeffreys/io/safetensors.hpp>
#include <jeffreys/run/detail/outputs.hpp>

#include <string>

namespace jeffreys::detail {

/// The analyses that a report has finished, each with its settings, and the slices so far. Like the
/// report, it is removed when the chain changes.
class report_checkpoint {
public:
    report_checkpoint(const output_folder& folder, bool resume) : folder_(folder) {
        folder.require_free(name);
        if (!resume) {
            folder.remove(name);
        } else if (exists(folder.path() / name)) {
            file_ = read_safetensors(folder.path() / name);
            require(file_.metadata[version_key] == "1", (folder.path() / name).string(),
                    " is of a later format than version 1; leave out --resume");
        }
        file_.metadata[version_key] = "1";
    }

    bool has_finished(const std::string& analysis, const std::string& settings) {
        return file_.metadata[analysis] == settings &&
               folder_.written().contains("geometry/" + analysis + ".json");
    }

    void finish(const std::string& analysis, const std::string& settings) {
        file_.metadata[analysis] = settings;
        if (analysis == "slices") {
            file_.tensors.clear();
        }
        save();
    }

    /// Empty unless slicing with these settings was cut short.
    slicing_state slicing(const std::string& settings) {
        slicing_state state;
        for (Index k = 0;
             file_.metadata["slicing"] == settings && file_.tensors.contains(text(k, ".points"));
             ++k) {
            const matrix& direction = file_.tensors.at(text(k, ".direction")).values;
            const matrix& numbers = file_.tensors.at(text(k, ".numbers")).values;
            state.slices.push_back({file_.tensors.at(text(k, ".points")).values, direction.col(0),
                                    numbers(0), numbers(1)});
            state.samplers = static_cast<std::uint64_t>(numbers(2));
        }
        return state;
    }

    void keep(const slicing_state& state, const std::string& settings) {
        file_.metadata["slicing"] = settings;
        file_.tensors.clear();
        for (Index k = 0; const auto& [points, direction, width, cut] : state.slices) {
            file_.tensors[text(k, ".points")] = {{points.rows(), points.cols()}, points};
            file_.tensors[text(k, ".direction")] = {{direction.size()}, direction};
            file_.tensors[text(k++, ".numbers")] = {
                {3}, vector{{width, cut, static_cast<double>(state.samplers)}}};
        }
        save();
    }

private:
    static constexpr const char* name = "geometry/checkpoint.safetensors";
    static constexpr const char* version_key = "jeffreys.report_version";

    void save() const {
        folder_.write(name,
                      [&](const std::filesystem::path& path) { write_safetensors(path, file_); });
    }

    const output_folder& folder_;
    tensor_file file_;
};

} // namespace jeffreys::detail
