#pragma once

#include <jeffreys/geometry/folds.hpp>
#include <jeffreys/io/detail/region_json.hpp>

#include <cmath>

namespace jeffreys::detail {

/// The keys that summary.json and the report's folds.json share.
inline json folds_json(const manifold_folds& folds, const estimate& log_total_volume) {
    json out{{"overlap_share", folds.overlap_share.value}, {"overlap_samples", folds.samples}};
    if (folds.example.size() == 0) {
        return out;
    }
    out["overlap_share_error"] = folds.overlap_share.error;
    out["overlap_example"] = {json_list(folds.example.row(0)), json_list(folds.example.row(1))};
    if (!std::isnan(folds.distinct_share.value)) {
        out["distinct_share"] = folds.distinct_share.value;
        out["distinct_share_error"] = folds.distinct_share.error;
    }
    if (folds.widths.size() > 0) {
        out["distinct_widths"] = json_list(folds.widths);
        out["distinct_width_errors"] = json_list(folds.width_errors);
    }
    if (const estimate volume = log_distinct_volume(folds, log_total_volume);
        !std::isnan(volume.value)) {
        out["log_distinct_volume"] = volume.value;
        out["log_distinct_volume_error"] = volume.error;
    }
    return out;
}

} // namespace jeffreys::detail
