#pragma once

// Release 0.1.0 kept no record of what it wrote, and a copy of a folder may have lost its record.
// There, a job's files are told by their names, once its marks are found.

#include <jeffreys/run/detail/run_marks.hpp>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

namespace jeffreys::detail {

/// Some of these files may not exist.
struct unrecorded_folder {
    explicit unrecorded_folder(const std::filesystem::path& folder) {
        if (holds_run(folder)) {
            kind = "run";
            add_run(folder);
        } else if (exists(folder / "predictive_sd.npy") &&
                   has_json_key(folder / summary_name, "noise_scales")) {
            kind = "regression";
            add_regression(folder);
        }
        const auto described = [&](const char* name) {
            return has_json_key(folder / "geometry" / name, "format_version");
        };
        if (kind == "run" || described("geometry.json") || described("slices.json") ||
            described("geodesics.json")) {
            add_geometry(folder);
        }
    }

    std::string kind;
    std::vector<std::string> names;

private:
    using words = std::initializer_list<const char*>;

    void add(const std::string& start, words stems, words endings) {
        for (const char* stem : stems) {
            for (const char* ending : endings) {
                names.push_back(start + stem + ending);
            }
        }
    }

    void add_run(const std::filesystem::path& folder) {
        if (has_blobs(folder)) {
            names.emplace_back("blobs.npy");
        }
        if (has_metadata(folder / network_name, model_mark)) {
            names.emplace_back(network_name);
        }
        if (is_saved_graph(folder / graph_name)) {
            names.emplace_back(graph_name);
        }
        if (exists(folder / "overview/overview.json")) { // a report begins with this
            add("", {"report.html", "overview/overview.json"}, {""});
        }
        if (exists(folder / "data.npy") && exists(folder / "data_codes.npy")) {
            add("", {"data", "data_codes"}, {".npy"});
            if (has_json_key(folder / summary_name, "overlap_share")) {
                names.emplace_back("data_classes.npy");
            }
        }
        add("overview/",
            {"traces", "trace_steps", "edges", "marginals", "pairs", "levels", "quantiles"},
            {".npy"});
        add_figures(folder, {"widths", "projections", "examples", "sheet", "layers", "depth",
                             "other_manifold", "coordinates", "spectrum", "slices", "geodesics",
                             "corner", "traces", "autocorrelation", "rates"});
    }

    void add_figures(const std::filesystem::path& folder, words figures) {
        for (const char* figure : figures) {
            if (exists(folder / "figures" / text(figure, ".npz"))) { // each has its numbers
                add("figures/", {figure}, {".png", ".pdf", ".npz"});
            }
        }
    }

    void add_regression(const std::filesystem::path& folder) {
        names.emplace_back(summary_name);
        if (exists(folder / "overview/grid.npy")) {
            names.emplace_back("report.html");
        }
        add("", {"mean", "sd", "predictive_sd", "trace"}, {".npy"});
        add("overview/", {"grid", "curves", "inputs", "targets", "test_targets"}, {".npy"});
        add("figures/", {"fit", "relevance", "errors", "traces"}, {".png"});
    }

    // Release 0.1.0 wrote none of these, so beside its files they are the user's.
    void add_sampled_views(const std::filesystem::path& folder) {
        add_figures(folder, {"gallery", "latent_map", "boundary", "curvature"});
        names.emplace_back("geometry/folds.json");
        add("geometry/gallery_", {"samples", "prior", "most", "least"}, {".npy"});
        add("geometry/log_volumes_", {"samples", "prior"}, {".npy"});
        add("geometry/map_",
            {"frame", "axes", "origin", "log_volume", "ellipses", "paths", "samples", "codes",
             "classes", "class_outputs"},
            {".npy"});
        for (const char* instrument : {"geometry/boundary_", "geometry/curvature_"}) {
            add(instrument, {"samples", "data"}, {".npy"});
        }
    }

    void add_geometry(const std::filesystem::path& folder) {
        if (has_json_key(folder / "geometry/geometry.json", "gallery")) {
            add_sampled_views(folder);
        }
        add("geometry/", {"geometry", "slices", "geodesics"}, {".json"});
        add("geometry/",
            {"originals", "reconstructions", "snapshots", "last_walkers", "eigen_images",
             "eigen_image_reconstructions", "example_positions", "other", "spectrum",
             "coordinate_spread", "coordinate_effect", "slice_widths", "geodesic_fan",
             "geodesic_fan_widths", "geodesic_widths"},
            {".npy"});
        add("geometry/depth_",
            {"fresh_samples", "data", "originals", "eigen_images", "corners", "other"}, {".npy"});
        for (int k = 0; exists(folder / text("geometry/layer_", k, "_samples.npy")); ++k) {
            add(text("geometry/layer_", k, '_'),
                {"samples", "data", "corners", "eigen_images", "widths"}, {".npy"});
        }
        for (int k = 0; exists(folder / text("geometry/slice_", k, ".npy")); ++k) {
            names.push_back(text("geometry/slice_", k, ".npy"));
        }
    }
};

} // namespace jeffreys::detail
