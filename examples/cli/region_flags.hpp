#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/io/model_file.hpp>
#include <jeffreys/io/text_lists.hpp>

#include <CLI/CLI.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <cmath>
#include <optional>
#include <string>

namespace cli {

/// --box, --region and --unbounded.
struct region_flags {
    std::optional<std::string> box;
    std::optional<std::string> region;
    bool unbounded = false;

    void add_to(CLI::App& command) {
        auto* bounds =
            command.add_option("--box", box, "Bounds for every coordinate, or a pair for each")
                ->type_name("LO,HI");
        auto* shape =
            command
                .add_option("--region", region,
                            "codes:SHARE (the ellipsoid that holds this share of the codes), "
                            "ball:RADIUS, or gaussian:SD (a soft weight)")
                ->type_name("KIND:SIZE");
        auto* everywhere = command.add_flag("--unbounded", unbounded, "All of parameter space");
        bounds->excludes(shape)->excludes(everywhere)->group("Region");
        shape->excludes(everywhere)->group("Region");
        everywhere->group("Region");
    }

    bool needs_codes() const { return region && region->starts_with("codes:"); }

    /// The region that the flags give, if any.
    std::optional<jeffreys::any_region> given(const jeffreys::model& model) const {
        const jeffreys::Index dimension = model.decoder.input_size();
        try {
            if (box) {
                return jeffreys::detail::parse_box(*box, dimension);
            }
            if (region) {
                return parse_region(model);
            }
        } catch (const jeffreys::input_error& failure) {
            jeffreys::detail::refuse(box ? "--box " : "--region ",
                                     jeffreys::detail::in_quotes(box ? *box : *region), ": ",
                                     failure.what());
        }
        return unbounded ? std::optional<jeffreys::any_region>(jeffreys::unbounded(dimension))
                         : std::nullopt;
    }

    /// The region to sample: that of the flags, the model's box, the ellipsoid of 99% of its codes,
    /// or the ball of 99% of a standard normal.
    jeffreys::any_region chosen(const jeffreys::model& model) const {
        constexpr double share = 0.99;
        if (const auto area = given(model)) {
            return *area;
        }
        if (model.bounds) {
            return *model.bounds;
        }
        if (model.codes.size() > 0) {
            return jeffreys::ellipsoid_holding(model.codes, share);
        }
        const jeffreys::Index dimension = model.decoder.input_size();
        using in_double =
            boost::math::policies::policy<boost::math::policies::promote_double<false>>;
        const double half_square =
            boost::math::gamma_p_inv(static_cast<double>(dimension) / 2, share, in_double());
        return jeffreys::ball(dimension, std::sqrt(2 * half_square));
    }

private:
    jeffreys::any_region parse_region(const jeffreys::model& model) const {
        using jeffreys::detail::require;
        const std::string words = region.value_or("");
        const auto colon = words.find(':');
        const std::string kind = words.substr(0, colon);
        require(colon != std::string::npos &&
                    (kind == "codes" || kind == "ball" || kind == "gaussian"),
                "give codes:SHARE, ball:RADIUS or gaussian:SD");
        const double size = jeffreys::detail::parse_real(words.substr(colon + 1));
        if (kind == "ball") {
            return jeffreys::ball(model.decoder.input_size(), size);
        }
        if (kind == "gaussian") {
            return jeffreys::gaussian_weight(model.decoder.input_size(), size);
        }
        require(model.codes.size() > 0, "the model has no codes; give --data, or another region");
        return jeffreys::ellipsoid_holding(model.codes, size);
    }
};

} // namespace cli
