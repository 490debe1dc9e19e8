#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/dual.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace jeffreys {
namespace detail {

template <class Function, int Width>
concept dual_function = std::copy_constructible<Function> &&
                        std::invocable<Function&, const Eigen::VectorX<dual<Width>>&>;

template <int Width, dual_function<Width> Function>
class forward_density {
public:
    explicit forward_density(Function function) : function_(std::move(function)) {}

    // Without tangents a dual costs what a double does, and the function's calls mean the same.
    auto operator()(const vector& point) {
        constants_.resize(point.size());
        std::copy_n(point.data(), point.size(), constants_.data());
        return plain<0>(function_(std::as_const(constants_)));
    }

    auto value_and_gradient(const vector& point, vector& gradient) {
        variables_.resize(point.size());
        gradient.resize(point.size());
        for (Index first = 0;; first += Width) {
            const auto count = static_cast<int>(std::min<Index>(Width, point.size() - first));
            std::copy_n(point.data(), point.size(), variables_.data());
            for (int i = 0; i < count; ++i) {
                variables_[first + i].tangents[i] = 1;
            }
            const auto result = function_(std::as_const(variables_));
            std::copy_n(log_density_of<Width>(result).tangents.data(), count,
                        gradient.data() + first);
            if (first + count == point.size()) {
                return plain<Width>(result);
            }
        }
    }

private:
    template <int Tangents, class Result>
    static dual<Tangents> log_density_of(const Result& result) {
        if constexpr (requires { result.first; }) {
            return result.first;
        } else {
            return result;
        }
    }

    template <int Tangents, class Result>
    static auto plain(const Result& result) {
        const double value = log_density_of<Tangents>(result).value;
        if constexpr (requires { result.second; }) {
            with_blob<std::tuple_size_v<decltype(result.second)>> both{value, {}};
            std::ranges::transform(result.second, both.blob.begin(),
                                   [](const dual<Tangents>& number) { return number.value; });
            return both;
        } else {
            return value;
        }
    }

    Function function_;
    Eigen::VectorX<dual<0>> constants_;
    Eigen::VectorX<dual<Width>> variables_;
};

} // namespace detail

/// A density with a gradient, from a templated function of an Eigen vector of duals. It returns the
/// log density, or a std::pair of that and a std::array for a blob. A gradient takes one call for
/// every `Width` parameters.
template <int Width = 8, detail::dual_function<Width> Function>
    requires(Width > 0)
differentiable_density auto autodiff_density(Function function) {
    return detail::forward_density<Width, Function>(std::move(function));
}

} // namespace jeffreys
