#pragma once

// Decoders whose geometry is known in closed form.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/types.hpp>

#include <cmath>

namespace testing {

struct linear_map {
    jeffreys::matrix weight;

    jeffreys::Index input_size() const { return weight.cols(); }
    jeffreys::Index output_size() const { return weight.rows(); }
    jeffreys::vector output(const jeffreys::vector_view& point) const {
        return weight.lazyProduct(point);
    }
    jeffreys::linearization linearize(const jeffreys::vector_view& point) const {
        return {output(point), weight};
    }
};

} // namespace testing
