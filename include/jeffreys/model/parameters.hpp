#pragma once

// Decoders with other parameters: named, fixed, tied or logarithmic. They nest in any order.

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/model/decode.hpp>
#include <jeffreys/model/detail/parameter_map.hpp>

#include <algorithm>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

namespace jeffreys {

/// The decoder's own names, or else x0, x1 and so on.
template <decoder Decoder>
std::vector<std::string> parameter_names(const Decoder& map) {
    std::vector<std::string> names = detail::given_names(map);
    for (Index i = std::ssize(names); i < map.input_size(); ++i) {
        names.push_back(detail::text('x', i));
    }
    return names;
}

/// What the functions below return. It offers whichever derivatives the inner decoder does.
template <decoder Decoder>
class reparametrised {
public:
    reparametrised(Decoder map, detail::parameter_map rules)
        : map_(std::move(map)), rules_(std::move(rules)) {}

    Index input_size() const { return rules_.size(); }
    Index output_size() const { return map_.output_size(); }
    const std::vector<std::string>& parameter_names() const { return rules_.names(); }

    /// The parameters of the inner decoder at a point of this one.
    vector expand(const vector_view& point) const { return rules_.expand(point).value; }

    vector output(const vector_view& point) const { return map_.output(expand(point)); }

    matrix outputs(const matrix_view& points) const
        requires batch_decoder<Decoder>
    {
        matrix expanded(points.rows(), map_.input_size());
        for (Index i = 0; i < points.rows(); ++i) {
            expanded.row(i) = expand(points.row(i).transpose());
        }
        return map_.outputs(expanded);
    }

    linearization linearize(const vector_view& point) const {
        const auto x = rules_.expand(point);
        linearization inner = map_.linearize(x.value);
        return {std::move(inner.output), rules_.gather(inner.jacobian, x.slope)};
    }

    vector second_derivative(const vector_view& point, const vector_view& direction) const
        requires curved_decoder<Decoder>
    {
        const auto x = rules_.expand(point);
        const vector along = rules_.spread(direction);
        vector bend = map_.second_derivative(x.value, x.slope.cwiseProduct(along));
        if (!x.bend.isZero(0)) {
            bend += rules_.gather(map_.linearize(x.value).jacobian, x.bend)
                        .lazyProduct(direction.cwiseAbs2());
        }
        return bend;
    }

    vector jacobian_pullback(const vector_view& point, const matrix& cotangent) const
        requires pullback_decoder<Decoder>
    {
        detail::require(cotangent.rows() == output_size() && cotangent.cols() == input_size(),
                        "a cotangent must have the shape of the Jacobian");
        const auto x = rules_.expand(point);
        matrix spread(output_size(), map_.input_size());
        for (Index i = 0; i < spread.rows(); ++i) {
            spread.row(i) = x.slope.cwiseProduct(rules_.spread(cotangent.row(i).transpose()));
        }
        const vector inner = map_.jacobian_pullback(x.value, spread);
        vector gradient = rules_.gather(inner.transpose(), x.slope).transpose();
        if (!x.bend.isZero(0)) {
            const matrix bent = rules_.gather(map_.linearize(x.value).jacobian, x.bend);
            gradient += cotangent.cwiseProduct(bent).colwise().sum().transpose();
        }
        return gradient;
    }

    double jacobian_accuracy() const
        requires inexact_decoder<Decoder>
    {
        return map_.jacobian_accuracy();
    }

    linearization finer_linearization(const vector_view& point) const {
        const auto x = rules_.expand(point);
        linearization at = detail::finer_or_empty(map_, x.value);
        if (at.jacobian.size() > 0) {
            at.jacobian = rules_.gather(at.jacobian, x.slope);
        }
        return at;
    }

    bool costly() const { return detail::is_costly(map_); }
    bool smooth() const { return detail::has_smooth_metric(map_); }

private:
    Decoder map_;
    detail::parameter_map rules_;
};

/// Other wrappers, runs and reductions take their names from these.
template <decoder Decoder>
reparametrised<Decoder> name_parameters(const Decoder& map, const std::vector<std::string>& names) {
    detail::require(std::ssize(names) == map.input_size(), "there are ", names.size(),
                    " names for ", map.input_size(), " parameters; give one for each");
    return {map, detail::parameter_map(names)};
}

/// Holds these parameters at these values. The rest keep their order.
template <decoder Decoder>
reparametrised<Decoder> fix_parameters(const Decoder& map,
                                       const std::vector<std::pair<std::string, double>>& values) {
    detail::parameter_map rules(parameter_names(map));
    for (const auto& [name, value] : values) {
        rules.fix(rules.index_of(name), value);
    }
    return {map, std::move(rules)};
}

/// Makes these parameters one, with the name and place of the first.
template <decoder Decoder>
reparametrised<Decoder> tie_parameters(const Decoder& map, const std::vector<std::string>& group) {
    detail::require(group.size() > 1, "a tie needs two or more names");
    detail::parameter_map rules(parameter_names(map));
    for (auto name = group.begin() + 1; name != group.end(); ++name) {
        rules.tie(rules.index_of(*name), rules.index_of(group.front()));
    }
    return {map, std::move(rules)};
}

namespace detail {

template <decoder Decoder>
reparametrised<Decoder> in_logarithms(const Decoder& map, const std::vector<std::string>& chosen,
                                      double base, const std::string& prefix) {
    const parameter_map plain(parameter_names(map));
    parameter_map rules = plain;
    for (const std::string& name : chosen.empty() ? plain.names() : chosen) {
        require(std::ranges::count(chosen, name) < 2, name, " is named twice; name it once");
        rules.take_logarithm(plain.index_of(name), base, prefix);
    }
    return {map, std::move(rules)};
}

} // namespace detail

/// Replaces these parameters, or all, by their natural logarithms: k becomes log_k.
template <decoder Decoder>
reparametrised<Decoder> log_parameters(const Decoder& map,
                                       const std::vector<std::string>& chosen = {}) {
    return detail::in_logarithms(map, chosen, std::numbers::e, "log_");
}

/// The same to base 10: k becomes log10_k.
template <decoder Decoder>
reparametrised<Decoder> log10_parameters(const Decoder& map,
                                         const std::vector<std::string>& chosen = {}) {
    return detail::in_logarithms(map, chosen, 10, "log10_");
}

} // namespace jeffreys
