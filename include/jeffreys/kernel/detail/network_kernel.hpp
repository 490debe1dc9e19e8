#pragma once

#include <jeffreys/core/types.hpp>

#include <functional>
#include <utility>

namespace jeffreys::detail {

/// A network's log volume and its gradient, as a batch density. Copies share the weights and own
/// their scratch space. No call allocates, but for the first use of each pass in a very wide
/// network. A point's result depends on that point alone.
class network_kernel {
public:
    /// Fills in values, and gradients unless they are null. Returns how many points took care.
    using passes = std::function<Index(const matrix_view&, vector_ref&, matrix_ref*)>;

    explicit network_kernel(passes evaluate) : evaluate_(std::move(evaluate)) {}

    void values(const matrix_view& points, vector_ref values) {
        careful_count_ += evaluate_(points, values, nullptr);
    }

    /// Where the log volume is -inf, the gradient is zero.
    void values_and_gradients(const matrix_view& points, vector_ref values, matrix_ref gradients) {
        careful_count_ += evaluate_(points, values, &gradients);
    }

    /// How many points have needed the slower pass in double.
    Index careful_count() const { return careful_count_; }

private:
    passes evaluate_;
    Index careful_count_ = 0;
};

} // namespace jeffreys::detail
