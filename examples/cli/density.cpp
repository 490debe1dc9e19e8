#include "commands.hpp"
#include "model_flags.hpp"
#include "output_flags.hpp"
#include "progress_bar.hpp"
#include "region_flags.hpp"

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/box.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/density/svd_log_volume.hpp>
#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace cli {
namespace {

namespace jf = jeffreys;

struct density_flags {
    model_flags model;
    region_flags region;
    std::string points;
    std::string out;
    std::string gradient;
    std::string method = "fast";
    jf::Index threads = 0;
    bool overwrite = false;
};

/// Points along the last axis. One axis alone is one point, or many of a single coordinate.
jf::npy_array read_density_points(const std::string& path, jf::Index dimension) {
    jf::npy_array points = jf::read_npy(path);
    const auto stored = jf::detail::shape_text(points.shape);
    if (points.shape.size() < 2) {
        points.shape = {points.values.size(), 1};
        if (dimension > 1) {
            std::ranges::reverse(points.shape);
            points.values.resize(1, points.shape[1]);
        }
    }
    jf::detail::require(points.values.cols() == dimension, path, " has the shape ", stored,
                        ", but the decoder takes ", dimension, " inputs; give one point a row");
    for (jf::Index i = 0; i < points.values.rows(); ++i) {
        jf::detail::require(points.values.row(i).allFinite(), path, ": row ", i,
                            " has a NaN or an infinity; remove it");
    }
    return points;
}

struct density_results {
    jf::vector values;
    jf::matrix gradients;
};

density_results evaluate_density(const density_flags& flags, const jf::network<float>& decoder,
                                 const jf::any_region& region, const jf::matrix& points) {
    constexpr jf::Index block = 32;
    const jf::openmp_executor runner(flags.threads);
    const bool with_gradient = !flags.gradient.empty();
    density_results results{jf::vector(points.rows()),
                            jf::matrix(with_gradient ? points.rows() : 0, points.cols())};
    std::vector kernels(static_cast<std::size_t>(runner.workers()), decoder.volume_kernel());
    const auto evaluate = [&](jf::Index first, auto& kernel) {
        const jf::Index count = std::min(block, points.rows() - first);
        const auto batch = points.middleRows(first, count);
        auto values = results.values.segment(first, count);
        if (with_gradient) {
            kernel.values_and_gradients(batch, values, results.gradients.middleRows(first, count));
        } else if (flags.method == "fast") {
            kernel.values(batch, values);
        }
        jf::vector slope(points.cols());
        for (jf::Index i = 0; i < count; ++i) {
            if (flags.method == "svd") {
                values[i] = jf::svd_log_volume(decoder, batch.row(i));
            }
            const double weight = region.value_and_gradient(batch.row(i), slope);
            values[i] = weight == -jf::infinity ? weight : values[i] + weight;
            if (with_gradient && values[i] == -jf::infinity) {
                results.gradients.row(first + i).setZero();
            } else if (with_gradient) {
                results.gradients.row(first + i) += slope;
            }
        }
    };
    progress_bar bar("density");
    const jf::Index round = 8 * block * runner.workers();
    for (jf::Index done = 0; done < points.rows(); done += round) {
        bar(done, points.rows());
        runner.run(jf::detail::divide_up(std::min(round, points.rows() - done), block),
                   [&](jf::Index i, jf::Index worker) {
                       evaluate(done + i * block, kernels[static_cast<std::size_t>(worker)]);
                   });
    }
    return results;
}

void run_density(const density_flags& flags) {
    const jf::model model = flags.model.load();
    const jf::Index dimension = model.decoder.input_size();
    jf::detail::require(model.decoder.output_size() >= dimension, flags.model.path,
                        ": the decoder has fewer outputs (", model.decoder.output_size(),
                        ") than inputs (", dimension,
                        "), so its volume is zero everywhere; check that it is not the encoder");
    const jf::any_region region = flags.region.given(model).value_or(jf::unbounded(dimension));
    const auto [shape, points] = read_density_points(flags.points, dimension);
    std::vector<std::string> taken{flags.model.path, flags.points};
    const auto claim = [&](const std::string& path) {
        for (const auto& other : taken) {
            require_distinct(path, other);
        }
        require_writable(taken.emplace_back(path), flags.overwrite);
    };
    claim(flags.out);
    if (!flags.gradient.empty()) {
        claim(flags.gradient);
    }

    const auto [values, gradients] = evaluate_density(flags, model.decoder, region, points);
    jf::write_npy(flags.out, values, {shape.begin(), shape.end() - 1});
    std::cout << "Region: " << region.description() << "\nWrote the log density of "
              << values.size() << (values.size() == 1 ? " point to " : " points to ") << flags.out
              << '\n';
    if (!flags.gradient.empty()) {
        jf::write_npy(flags.gradient, gradients, shape);
        std::cout << "Wrote its gradient to " << flags.gradient << '\n';
    }
    if (const auto zeros = (values.array() == -jf::infinity).count(); zeros > 0) {
        std::cout << "It is -inf at " << zeros
                  << " of them: outside the region, or where the Jacobian loses rank.\n";
    }
}

} // namespace

void add_density_command(CLI::App& app) {
    const auto flags = std::make_shared<density_flags>();
    auto& command = *app.add_subcommand(
        "density",
        "Evaluate the log Jeffreys density at points; unbounded unless a flag sets a region");
    flags->model.add_to(command);
    command.add_option("POINTS", flags->points, "An npy file with points along its last axis")
        ->required();
    command.add_option("--out", flags->out, "The npy file to write, with a value for each point")
        ->required();
    command.add_option("--gradient", flags->gradient, "An npy file to write the gradients to");
    command
        .add_option("--method", flags->method,
                    "For values: the vectorised kernel, or the SVD in double precision")
        ->check(CLI::IsMember({"fast", "svd"}));
    command.add_option("--threads", flags->threads, "0 uses every core");
    command.add_flag("--overwrite", flags->overwrite, "Replace files that exist");
    flags->region.add_to(command);
    command.callback([flags] { run_density(*flags); });
}

} // namespace cli
