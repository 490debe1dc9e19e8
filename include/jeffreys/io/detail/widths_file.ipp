#pragma once

#include <jeffreys/io/widths_file.hpp>

#include <string>

namespace jeffreys {

JEFFREYS_INLINE void write_widths(const std::filesystem::path& folder,
                                  const manifold_widths& widths) {
    tensor_file file;
    file.metadata["format_version"] = "1";
    const auto put = [&](const std::string& name, const vector& values) {
        file.tensors[name] = {{values.size()}, values};
    };
    put("mean", widths.mean);
    put("widths", widths.widths);
    put("width_errors", widths.width_errors);
    put("ranges", widths.ranges);
    put("ratio", widths.ratio ? vector{{widths.ratio->value, widths.ratio->error}} : vector());
    put("radius", vector::Constant(1, widths.radius));
    file.tensors["axes"] = {{widths.axes.rows(), widths.axes.cols()}, widths.axes};
    write_safetensors(folder / "widths.safetensors", file);
}

JEFFREYS_INLINE manifold_widths read_widths(const std::filesystem::path& folder) {
    const auto path = folder / "widths.safetensors";
    tensor_file file = read_safetensors(path);
    const auto check = [&](bool condition) {
        detail::require(
            condition, path.string(),
            " is not a widths file of format version 1; resume the run to write it anew");
    };
    const auto get = [&](const std::string& name, Index size) -> vector {
        check(file.tensors[name].values.size() == size);
        return vector::Map(file.tensors[name].values.data(), size);
    };
    const matrix& axes = file.tensors["axes"].values;
    check(file.metadata["format_version"] == "1" && axes.size() > 0);
    manifold_widths widths{get("mean", axes.cols()),   axes,
                           get("widths", axes.rows()), get("width_errors", axes.rows()),
                           get("ranges", axes.rows()), {},
                           get("radius", 1)[0]};
    if (file.tensors["ratio"].values.size() > 0) {
        const vector ratio = get("ratio", 2);
        widths.ratio = {ratio[0], ratio[1]};
    }
    return widths;
}

} // namespace jeffreys
