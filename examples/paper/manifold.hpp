#pragma once

// Measurements on a finished run, each with its standard error.

#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/point_set.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/depth.hpp>
#include <jeffreys/geometry/eigen_images.hpp>
#include <jeffreys/io/file.hpp>
#include <jeffreys/io/geometry_folder.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/stored_chain.hpp>
#include <jeffreys/io/widths_file.hpp>
#include <jeffreys/statistics/autocorrelation.hpp>
#include <jeffreys/statistics/diagnose.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <string>

namespace paper {

namespace jf = jeffreys;

inline nlohmann::json read_json(const std::filesystem::path& path) {
    return nlohmann::json::parse(jf::detail::read_file(path, jf::Index{1} << 24));
}

/// The value under `key`, with its error under `key_error`.
inline jf::estimate estimate_in(const nlohmann::json& record, const std::string& key) {
    const auto& error = record.at(key + "_error");
    return {record.at(key), error.is_null() ? jf::infinity : error.get<double>()};
}

/// Points, one a row. Those of a chain come walker by walker within each step.
struct cloud {
    jf::matrix rows;
    jf::Index walkers = 1;

    jf::estimate mean_of(const jf::vector& values) const {
        return jf::mean_estimate(jf::matrix::Map(values.data(), values.size() / walkers, walkers));
    }

    jf::estimate mean_square_about(const Eigen::RowVectorXd& centre) const {
        return mean_of((rows.rowwise() - centre).rowwise().squaredNorm());
    }
};

/// The root-mean-square distance from the mean of `samples`: that of `inner` over that of `outer`.
inline jf::estimate radius_ratio(const cloud& inner, const cloud& outer, const cloud& samples) {
    const Eigen::RowVectorXd centre = samples.rows.colwise().mean();
    const jf::estimate above = inner.mean_square_about(centre);
    const jf::estimate below = outer.mean_square_about(centre);
    const double ratio = std::sqrt(above.value / below.value);
    return {ratio, ratio / 2 * std::hypot(above.error / above.value, below.error / below.value)};
}

/// The mean of some values, with their standard deviation in place of an error.
inline jf::estimate spread_of(const jf::vector& values) {
    return {values.mean(), std::sqrt((values.array() - values.mean()).square().sum() /
                                     static_cast<double>(values.size() - 1))};
}

/// The share of the variance along a cloud's second principal axis that a parabola in the first
/// explains: 1 for an arc, and 0 for a blob. The error comes from ten parts of the cloud.
inline jf::estimate arc_share(const cloud& points) {
    const auto same = [](const jf::matrix_view& rows) { return jf::matrix(rows); };
    const jf::matrix plane = jf::find_principal_axes(jf::point_set(points.rows), same, {.count = 2})
                                 .project(points.rows);
    const jf::Index size = plane.rows() / 10;
    jf::vector shares(10);
    for (jf::Index part = 0; part < shares.size(); ++part) {
        const jf::vector x = plane.col(0).segment(part * size, size);
        jf::matrix terms(4, size); // made orthonormal, the first three span the parabolas
        terms << Eigen::RowVectorXd::Ones(size), x.transpose(), x.cwiseAbs2().transpose(),
            plane.col(1).segment(part * size, size).transpose();
        const jf::vector y = terms.row(3).array() - terms.row(3).mean();
        jf::random_stream unused(0);
        jf::detail::orthonormalise_rows(terms, unused);
        shares[part] = 1 - std::pow(terms.row(3).dot(y), 2) / y.squaredNorm();
    }
    const jf::estimate spread = spread_of(shares);
    return {spread.value, spread.error / std::sqrt(10)};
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
    cloud on_first_two_axes(const cloud& some) const {
        return {widths.project(some.rows).leftCols(2), some.walkers};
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
