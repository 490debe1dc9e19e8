#pragma once

#include <jeffreys/io/detail/text_lists.hpp>
#include <jeffreys/run/region_choice.hpp>

#include <boost/math/special_functions/gamma.hpp>

namespace jeffreys::detail {

JEFFREYS_INLINE bool needs_codes(const region_choice& choice) {
    return choice.index() == 0 && std::get<std::string>(choice).starts_with("codes:");
}

JEFFREYS_INLINE std::optional<any_region> given_region(const region_choice& choice, Index dimension,
                                                       const matrix& codes,
                                                       const char* source_of_codes) {
    if (const auto* area = std::get_if<any_region>(&choice)) {
        require(area->dimension() == dimension, "the region has ", area->dimension(),
                " dimensions, but the decoder takes ", dimension,
                " inputs; give a region of that size");
        return *area;
    }
    const auto& words = std::get<std::string>(choice);
    if (words.empty() || words == "unbounded") {
        return words.empty() ? std::nullopt : std::optional<any_region>(unbounded(dimension));
    }
    const std::string kind = words.substr(0, words.find(':') + 1);
    const std::string size = words.substr(kind.size());
    try {
        if (kind == "box:") {
            return parse_box(size, dimension);
        }
        if (kind == "ball:") {
            return ball(dimension, parse_real(size));
        }
        if (kind == "gaussian:") {
            return gaussian_weight(dimension, parse_real(size));
        }
        require(kind == "codes:",
                "give codes:SHARE, ball:RADIUS or gaussian:SD, or else box:LO,HI or unbounded");
        require(codes.size() > 0, "the model has no codes; ", source_of_codes,
                ", or give another region");
        return ellipsoid_holding(codes, parse_real(size));
    } catch (const input_error& failure) {
        refuse(kind == "box:" ? "--box " : "--region ", in_quotes(kind == "box:" ? size : words),
               ": ", failure.what());
    }
}

JEFFREYS_INLINE any_region default_region(Index dimension, const std::optional<box>& bounds,
                                          const matrix& codes) {
    constexpr double share = 0.99;
    if (bounds) {
        return *bounds;
    }
    if (codes.size() > 0) {
        return ellipsoid_holding(codes, share);
    }
    using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    return ball(dimension,
                std::sqrt(2 * boost::math::gamma_p_inv(static_cast<double>(dimension) / 2, share,
                                                       in_double())));
}

} // namespace jeffreys::detail
