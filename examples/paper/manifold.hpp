#pragma once

// A finished run, and the clouds of points that it gives.

#include "cloud.hpp"

#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/report/detail/geometry_folder.hpp>
#include <jeffreys/run/stored_chain.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <string>

namespace paper {

inline nlohmann::json read_json(const std::filesystem::path& path) {
    return nlohmann::json::parse(jf::detail::read_file(path, jf::Index{1} << 24));
}

/// The value under `key`, with its error under `key_error`.
inline jf::estimate estimate_in(const nlohmann::json& record, const std::string& key) {
    const auto& error = record.at(key + "_error");
    return {record.at(key), error.is_null() ? jf::infinity : error.get<double>()};
}

/// A run folder, with about 10,000 of its samples in memory.
struct manifold {
    explicit manifold(const std::filesystem::path& run)
        : folder(run), summary(read_json(run / "summary.json")),
          model(jf::load_model(run / "model.safetensors")), widths(jf::read_widths(run)) {
        const jf::stored_chain chain(run);
        const jf::Index stride = jf::detail::divide_up(chain.steps() * chain.walkers(), 10'000);
        codes = {jf::detail::thinned(chain, stride).points(), chain.walkers()};
        samples = decoded(codes);
    }

    cloud decoded(const cloud& some) const {
        return {model.decoder.outputs(some.rows), some.walkers};
    }
    cloud data_codes() const { return {jf::detail::some_rows(model.codes, 10'000)}; }
    cloud data() const { return decoded(data_codes()); }
    cloud on_principal_axes(const cloud& some) const {
        return {widths.project(some.rows), some.walkers};
    }

    /// The reconstructions of the data's five leading eigen-images.
    cloud eigen_images() const {
        if (!model.encoder) {
            jf::detail::refuse(folder.string(), " has a model with no encoder");
        }
        return decoded(
            {model.encoder->outputs(jf::eigen_images(jf::read_npy(folder / "data.npy").values))});
    }

    /// The percentage of up to 1,000 of these points that no sample of the first eight tenths
    /// passes in the point's own direction.
    jf::estimate percent_outermost(const cloud& some) const {
        const jf::matrix points = jf::detail::some_rows(some.rows, 1000);
        const jf::point_set reference(codes.rows.topRows(codes.rows.rows() * 8 / 10));
        const jf::vector found =
            jf::depths(model.decoder, reference, widths, points, jf::openmp_executor());
        const double share = (found.array() == 0).cast<double>().mean();
        return {100 * share,
                100 * std::sqrt(share * (1 - share) / static_cast<double>(points.rows()))};
    }

    /// The same for the last tenth of the samples.
    jf::estimate control_percent() const {
        return percent_outermost({samples.rows.bottomRows(samples.rows.rows() / 10)});
    }

    std::filesystem::path folder;
    nlohmann::json summary;
    jf::model model;
    jf::manifold_widths widths;
    cloud codes;
    cloud samples;
};

} // namespace paper
