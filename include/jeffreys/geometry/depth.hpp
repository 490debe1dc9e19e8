#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/executors.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/geometry/widths.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/statistics/detail/sample_blocks.hpp>
#include <jeffreys/statistics/detail/wide_rows.hpp>

namespace jeffreys {

/// For each row y of `outputs`, the share of decoded samples s that lie further out in its
/// direction: (s - mean).(y - mean) > |y - mean|^2. It is near 1/2 at the centre and 0 on the
/// boundary. In many dimensions most samples are shallow too, so compare with fresh ones.
template <decoder Decoder, sample_source Source, executor Executor = serial_executor>
vector depths(const Decoder& map, const Source& samples, const manifold_widths& widths,
              const matrix_view& outputs, const Executor& runner = {}) {
    detail::require(outputs.cols() == map.output_size() && widths.mean.size() == map.output_size(),
                    "depths need points and widths with the decoder's ", map.output_size(),
                    " outputs, not ", outputs.cols(), " and ", widths.mean.size());
    detail::require(detail::sample_count(samples) > 0 && outputs.allFinite(),
                    "depths need at least one sample, and finite points");
    const matrix directions = outputs.rowwise() - widths.mean.transpose();
    const Eigen::RowVectorXd reach = directions.rowwise().squaredNorm().transpose();
    matrix further = matrix::Zero(detail::sample_lanes(runner), outputs.rows());
    const auto count = [&](const matrix_view& points, Index /*first*/, Index lane) {
        const matrix along = detail::project_rows(directions, decode(map, points), widths.mean);
        for (Index i = 0; i < along.rows(); ++i) {
            further(lane, i) += static_cast<double>((along.row(i).array() > reach[i]).count());
        }
    };
    detail::for_each_block(samples, map.output_size(), runner, count,
                           [](Index /*lanes*/, Index /*done*/) {});
    const auto total = static_cast<double>(detail::sample_count(samples));
    return (reach.array() > 0).select(further.colwise().sum() / total, 0.5).transpose();
}

} // namespace jeffreys
