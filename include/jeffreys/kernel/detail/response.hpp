#pragma once

// The one definition of each activation's value and derivatives.

#include <jeffreys/core/detail/simd.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/kernel/activation.hpp>
#include <jeffreys/kernel/detail/arcsine.hpp>
#include <jeffreys/kernel/detail/rare_response.hpp>
#include <jeffreys/kernel/detail/simd_math.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace jeffreys::detail {

/// An activation f at a pack of inputs. The slope is also given as factor * exp(-decay), which
/// keeps its value however saturated the unit is.
template <real Scalar>
struct response {
    pack<Scalar> value;
    pack<Scalar> slope;
    pack<Scalar> bend; ///< f'' / f', the derivative of the log slope
    pack<Scalar> factor;
    pack<Scalar> decay;
};

/// The slopes of GELU and SiLU cross zero. A rounding error's distance from it keeps `bend` finite.
template <real Scalar>
pack<Scalar> off_zero(pack<Scalar> x) {
    return x == 0 ? broadcast(std::numeric_limits<Scalar>::epsilon() / 4) : x;
}

/// f = z Phi, f' = Phi + z phi and f'' = (2 - z^2) phi, with Phi and phi of a standard normal.
template <real Scalar>
[[gnu::noinline]] response<Scalar> respond_gelu(pack<Scalar> z) {
    constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    response<Scalar> out{};
    for (int lane = 0; lane < lanes<Scalar>; ++lane) {
        const double x = z[lane];
        const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
        const double density = peak * std::exp(-x * x / 2);
        const double u = 1 / (x * x);
        const bool far = x < -30; // there Phi / phi comes from its asymptotic series
        const double mills = -(1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) / x;
        const double decay = x < 0 ? x * x / 2 : 0;
        out.value[lane] = static_cast<Scalar>(x * below);
        out.slope[lane] = static_cast<Scalar>(below + x * density);
        out.decay[lane] = static_cast<Scalar>(decay);
        out.factor[lane] =
            static_cast<Scalar>(far ? peak * (mills + x) : (below + x * density) * std::exp(decay));
        out.bend[lane] = static_cast<Scalar>(
            x > 30 || std::isinf(decay) ? 0 : (2 - x * x) * (x < 0 ? peak : density));
    }
    out.slope = out.factor == 0
                    ? off_zero<Scalar>(out.factor) * exponential_of<Scalar>(-out.decay).value
                    : out.slope;
    out.factor = off_zero<Scalar>(out.factor);
    out.bend /= out.factor;
    return out;
}

/// f = 2 asin(sqrt(p)) and f' = sqrt(p (1 - p)) for p = sigmoid(z), without rounding p to 1.
template <real Scalar>
[[gnu::noinline]] response<Scalar> respond_coin_angle(pack<Scalar> z) {
    const pack<Scalar> decay = absolute<Scalar>(z) / 2;
    const pack<Scalar> root = exponential_of<Scalar>(-decay).value;
    const pack<Scalar> large = 1 / (1 + root * root); // the greater of p and 1 - p
    const pack<Scalar> angle = 2 * arcsine<Scalar>(root * root_of_pack<Scalar>(large));
    const pack<Scalar> bend = large - static_cast<Scalar>(0.5);
    return {z < 0 ? angle : std::numbers::pi_v<Scalar> - angle, root * large, z < 0 ? bend : -bend,
            large, decay};
}

/// f = 2 sqrt(m) and f' = sqrt(m) (1 - m) for m = sigmoid(z), without rounding m to 0 or 1.
template <real Scalar>
[[gnu::noinline]] response<Scalar> respond_sigmoid_root(pack<Scalar> z) {
    const pack<Scalar> half = absolute<Scalar>(z) / 2;
    const pack<Scalar> root = exponential_of<Scalar>(-half).value;
    const pack<Scalar> large = 1 / (1 + root * root);
    const pack<Scalar> large_root = root_of_pack<Scalar>(large);
    const pack<Scalar> factor = large * large_root;
    const pack<Scalar> mean = z < 0 ? root * root * large : large;
    return {2 * (z < 0 ? root * large_root : large_root), factor * (z < 0 ? root : root * root),
            (1 - 3 * mean) / 2, factor, z < 0 ? half : 2 * half};
}

template <real Scalar>
[[gnu::noinline]] response<Scalar> respond_rarely(const activation& function, pack<Scalar> z) {
    const pack<Scalar> zero{};
    const pack<Scalar> one = broadcast<Scalar>(1);
    if (function.type == coin_angle) {
        return respond_coin_angle<Scalar>(z);
    }
    if (function.type == sigmoid_root) {
        return respond_sigmoid_root<Scalar>(z);
    }
    if (function.type == step_unit) {
        return {(z > 0 ? one : zero) + 0 * z, zero, zero, zero, zero};
    }
    if (function.type == clip_unit) {
        const pack<Scalar> slope = ((z > 0) & (z < 1)) ? one : zero;
        return {z <= 0 ? zero : z >= 1 ? one : z, slope, zero, slope, zero};
    }
    response<Scalar> out{};
    for (int lane = 0; lane < lanes<Scalar>; ++lane) {
        const auto [value, bend, factor, decay] = rare_response_to(function, z[lane]);
        out.value[lane] = static_cast<Scalar>(value);
        out.slope[lane] = static_cast<Scalar>(decay == 0 ? factor : factor * std::exp(-decay));
        out.bend[lane] = static_cast<Scalar>(bend);
        out.factor[lane] = static_cast<Scalar>(factor);
        out.decay[lane] = static_cast<Scalar>(decay);
    }
    return out;
}

template <real Scalar>
[[gnu::always_inline]] inline response<Scalar> respond(const activation& function, pack<Scalar> z) {
    using enum activation::kind;
    const pack<Scalar> zero{};
    const pack<Scalar> one = broadcast<Scalar>(1);
    const auto negative = z <= 0;
    if (function.type == linear) {
        return {z, one, zero, one, zero};
    }
    if (function.type == relu || function.type == leaky_relu) {
        const auto leak = static_cast<Scalar>(function.type == relu ? 0 : function.slope);
        const pack<Scalar> slope = negative ? broadcast(leak) : one;
        return {slope * z + zero, slope, zero, slope, zero};
    }
    if (function.type == gelu || function.type >= coin_angle) {
        return function.type == gelu ? respond_gelu<Scalar>(z)
                                     : respond_rarely<Scalar>(function, z);
    }

    const pack<Scalar> size =
        absolute<Scalar>(z) * static_cast<Scalar>(function.type == tanh ? 2 : 1);
    const auto [e, e_minus_one] = exponential_of<Scalar>(-size);
    const pack<Scalar> large = 1 / (1 + e); // sigmoid(size)
    const pack<Scalar> small = e * large;
    const pack<Scalar> half_tanh = (negative ? e_minus_one : -e_minus_one) * large;
    const pack<Scalar> rising = negative ? small : large;
    const pack<Scalar> falling = negative ? large : small;
    const pack<Scalar> left = negative ? size : zero;
    switch (function.type) {
    case sigmoid:
        return {rising, small * large, -half_tanh, large * large, size};
    case tanh:
        return {half_tanh, 4 * small * large, -2 * half_tanh, 4 * large * large, size};
    case elu:
        return {negative ? e_minus_one : z, negative ? e : one, negative ? one : zero, one, left};
    case softplus: {
        pack<Scalar> value = negative ? zero : z;
        for (int lane = 0; lane < lanes<Scalar>; ++lane) {
            value[lane] += std::log1p(e[lane]);
        }
        return {value, rising, falling, large, left};
    }
    default: { // silu
        const pack<Scalar> gain = off_zero<Scalar>(1 + z * falling);
        return {z * rising, rising * gain, falling * (2 - z * half_tanh) / gain, large * gain,
                left};
    }
    }
}

/// Replaces each of `count` inputs by one part of the response to it.
template <real Scalar>
[[gnu::noinline]] void replace_by_response(const activation& function,
                                           pack<Scalar> response<Scalar>::* part, Scalar* data,
                                           Index count) {
    for (Index i = 0; i < count; i += lanes<Scalar>) {
        const Index size = std::min<Index>(lanes<Scalar>, count - i);
        std::array<Scalar, lanes<Scalar>> rest{};
        Scalar* const place = size == lanes<Scalar> ? data + i : rest.data();
        if (size < lanes<Scalar>) {
            std::copy_n(data + i, size, place);
        }
        store(place, respond<Scalar>(function, load(place)).*part);
        if (size < lanes<Scalar>) {
            std::copy_n(place, size, data + i);
        }
    }
}

/// One part of the response, at each entry of an Eigen array or matrix.
template <class Derived, class Part>
typename Derived::PlainObject map_response(const activation& function,
                                           const Eigen::DenseBase<Derived>& inputs, Part part) {
    typename Derived::PlainObject result = inputs.derived();
    replace_by_response(function, part, result.data(), result.size());
    return result;
}

template <class Derived>
typename Derived::PlainObject activate(const activation& function,
                                       const Eigen::DenseBase<Derived>& inputs) {
    return map_response(function, inputs, &response<typename Derived::Scalar>::value);
}

template <class Derived>
typename Derived::PlainObject first_derivative(const activation& function,
                                               const Eigen::DenseBase<Derived>& inputs) {
    return map_response(function, inputs, &response<typename Derived::Scalar>::slope);
}

template <class Derived>
typename Derived::PlainObject second_derivative(const activation& function,
                                                const Eigen::DenseBase<Derived>& inputs) {
    auto result = map_response(function, inputs, &response<typename Derived::Scalar>::bend);
    result.array() *= first_derivative(function, inputs).array();
    return result;
}

} // namespace jeffreys::detail
