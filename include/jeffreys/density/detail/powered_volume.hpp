#pragma once

#include <jeffreys/core/any_density.hpp>
#include <jeffreys/model/detail/forwarding_decoder.hpp>

#include <utility>

namespace jeffreys::detail {

/// The log of a volume's power. No volume stays no volume, unless the exponent is 0.
inline double log_power(double log_volume, double exponent) {
    return exponent == 0 ? 0 : log_volume == -infinity ? log_volume : exponent * log_volume;
}

template <bool Differentiable>
struct powered_volume {
    any_density volume;
    double exponent;

    void values(const matrix_view& points, vector_ref found) {
        volume.values(points, found);
        raise(found);
    }

    void values_and_gradients(const matrix_view& points, vector_ref found, matrix_ref gradients)
        requires Differentiable
    {
        volume.values_and_gradients(points, found, gradients);
        raise(found);
        gradients *= exponent;
    }

    void raise(vector_ref& found) const {
        for (double& value : found) {
            value = log_power(value, exponent);
        }
    }
};

/// The power 0, which needs no volume.
struct level_volume {
    static void values(const matrix_view& /*points*/, vector_ref found) { found.setZero(); }

    static void values_and_gradients(const matrix_view& /*points*/, vector_ref found,
                                     matrix_ref gradients) {
        found.setZero();
        gradients.setZero();
    }
};

/// A decoder that differs from another in its kernel alone.
class revalued_decoder : public forwarding_decoder {
public:
    revalued_decoder(any_decoder map, Index rank, double exponent)
        : forwarding_decoder(std::move(map)), rank_(rank), exponent_(exponent) {}

    vector output(const vector_view& point) const { return inner().output(point); }
    matrix outputs(const matrix_view& points) const { return inner().outputs(points); }

    any_density volume_kernel(const shared_outputs& kept = {}) const {
        if (exponent_ == 0) {
            return level_volume{};
        }
        any_density volume = rank_ < input_size() ? inner().leading_volume_kernel(rank_, kept)
                                                  : inner().volume_kernel(kept);
        if (exponent_ == 1) {
            return volume;
        }
        if (volume.differentiable()) {
            return powered_volume<true>{std::move(volume), exponent_};
        }
        return powered_volume<false>{std::move(volume), exponent_};
    }

private:
    Index rank_;
    double exponent_;
};

static_assert(batch_decoder<revalued_decoder> && kernel_decoder<revalued_decoder> &&
              layered_decoder<revalued_decoder> && curved_decoder<revalued_decoder> &&
              inexact_decoder<revalued_decoder>);

} // namespace jeffreys::detail
