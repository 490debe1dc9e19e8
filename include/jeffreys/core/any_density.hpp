#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/detail/density_worker.hpp>
#include <jeffreys/core/types.hpp>

#include <memory>

namespace jeffreys {

/// Holds any log density, at the cost of one indirect call per batch.
class any_density {
public:
    template <class Density>
        requires(!std::derived_from<Density, any_density>) && log_density<Density>
    any_density(Density density)
        : worker_(std::make_unique<detail::worker_for<Density>>(std::move(density))) {}

    any_density(const any_density& other) : worker_(other.worker_->clone()) {}
    any_density(any_density&&) noexcept = default;
    any_density& operator=(any_density other) noexcept {
        worker_ = std::move(other.worker_);
        return *this;
    }

    bool differentiable() const { return worker_->differentiable; }
    Index blob_size() const { return worker_->blob_size; }

    void values(const matrix_view& points, vector_ref values) {
        worker_->fill(points, values, nullptr);
    }

    /// Refuses unless `differentiable()`.
    void values_and_gradients(const matrix_view& points, vector_ref values, matrix_ref gradients) {
        worker_->fill(points, values, &gradients);
    }

private:
    friend detail::density_worker& detail::worker_of(any_density& density);

    std::unique_ptr<detail::density_worker> worker_;
};

static_assert(differentiable_density<any_density>);

inline detail::density_worker& detail::worker_of(any_density& density) { return *density.worker_; }

} // namespace jeffreys
