#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/decode.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace jeffreys::detail {

/// The outputs y with |direction . y - centre| <= thickness / 2.
struct slab {
    vector direction;
    double centre = 0;
    double thickness = 0;

    double distance(const vector& output) const { return std::abs(direction.dot(output) - centre); }
};

/// A decoder's log volume where its output lies in every slab, and -inf elsewhere.
template <decoder Decoder>
class slab_volume {
public:
    slab_volume(const Decoder& map, std::vector<slab> slabs)
        : map_(map), volume_(volume_of(map)), slabs_(std::move(slabs)) {}

    void values(const matrix_view& points, vector_ref out) {
        out.setConstant(-infinity);
        std::vector<Index> inside;
        for (Index i = 0; i < points.rows(); ++i) {
            const vector output = output_or_nan(map_, points.row(i).transpose());
            if (std::ranges::all_of(slabs_, [&](const slab& one) {
                    return one.distance(output) <= one.thickness / 2;
                })) {
                inside.push_back(i);
            }
        }
        const matrix kept = points(inside, Eigen::seqN(0, points.cols()));
        vector found(kept.rows());
        if constexpr (batch_density<decltype(volume_)>) {
            volume_.values(kept, found);
        } else {
            for (Index i = 0; i < kept.rows(); ++i) {
                found[i] = volume_(kept.row(i).transpose());
            }
        }
        out(inside) = found;
    }

private:
    Decoder map_;
    decltype(volume_of(std::declval<const Decoder&>())) volume_;
    std::vector<slab> slabs_;
};

} // namespace jeffreys::detail
