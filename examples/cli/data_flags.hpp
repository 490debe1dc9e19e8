#pragma once

#include "place_data.hpp"

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/io/model_file.hpp>

#include <CLI/CLI.hpp>

#include <iostream>
#include <optional>
#include <string>

namespace cli {

/// --data, and the flags that choose among its examples.
struct data_flags {
    std::string path;
    std::optional<int> label;
    bool all_labels = false;

    /// Returns the option --data.
    CLI::Option* add_to(CLI::App& command) {
        auto* data = command.add_option(
            "--data", path, "Examples to place on the manifold: an IDX or npy file, or its folder");
        auto* one = command.add_option("--label", label,
                                       "Use only this class (default: the one the model records)");
        one->needs(data);
        command.add_flag("--all-labels", all_labels, "Use every class")->needs(data)->excludes(one);
        return data;
    }

    /// Nothing without --data. Where codes must be fitted, they stay in `region`.
    std::optional<placed_data> load(const jeffreys::model& model,
                                    const jeffreys::openmp_executor& runner,
                                    const std::optional<jeffreys::any_region>& region = {}) const {
        using jeffreys::detail::require;
        if (path.empty()) {
            return std::nullopt;
        }
        const jeffreys::data_set data(path);
        const std::string name = data.path().string();
        require(data.width() == model.decoder.output_size(), name, " has examples of ",
                data.width(), " values, but the decoder gives ", model.decoder.output_size(),
                "; give the model's own data, one example a row");
        const auto chosen = label || all_labels || !data.has_labels() ? label : model.label;
        const auto rows = data.rows(chosen);
        if (chosen) {
            require(!rows.empty(), name, " has no example with label ", *chosen,
                    "; give another --label, or --all-labels");
            std::cerr << "Using the " << rows.size() << " examples with label " << *chosen
                      << (label ? ".\n"
                                : ", as the model was trained on (--all-labels takes all).\n");
        }
        placed_data placed = place_data(model, data, rows, region, runner);
        placed.warning = reconstruction_warning(model, data, placed);
        if (!placed.warning.empty()) {
            std::cerr << "warning: " << name << ": " << placed.warning << '\n';
        }
        return placed;
    }
};

} // namespace cli
