#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/sampling/concepts.hpp>

#include <cmath>
#include <string>

namespace jeffreys {

/// The affine-invariant stretch move (Goodman and Weare 2010): y = c + z (x - c) for a partner c,
/// where z has density 1 / sqrt(z) on [1 / scale, scale].
struct stretch_move {
    double scale = 2;

    double propose(const vector_view& point, const partners& others, random_stream& random,
                   vector_ref proposal) const {
        const auto centre = others[random.below(others.size())];
        const double root = (scale - 1) * random.uniform() + 1;
        const double stretch = root * root / scale;
        others.difference(point, centre, proposal);
        proposal *= stretch;
        if (!others.is_nearest_image(proposal)) {
            return -infinity;
        }
        proposal += centre;
        return static_cast<double>(point.size() - 1) * std::log(stretch);
    }

    move_needs needs(Index /*dimension*/) const {
        detail::require(scale > 1 && scale < infinity, "the stretch move's scale is ", scale,
                        "; give a number above 1");
        return {.allows_periods = true, .continuous = true};
    }

    std::string description() const {
        return scale == 2 ? "stretch" : detail::text("stretch(scale ", scale, ")");
    }
};

static_assert(ensemble_proposal<stretch_move>);

} // namespace jeffreys
