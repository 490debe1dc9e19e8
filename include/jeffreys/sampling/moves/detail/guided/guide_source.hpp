#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/core/guide.hpp>

#include <functional>

namespace jeffreys::detail {

struct priced_guide {
    any_density density;
    double cost;
};

/// Any family of guides.
struct guide_source {
    std::function<priced_guide(const vector_view&)> with;
    std::function<vector(const guide_data&, const executor_view&)> fit;
};

} // namespace jeffreys::detail
