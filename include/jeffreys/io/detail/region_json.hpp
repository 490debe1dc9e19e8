#pragma once

#include <jeffreys/core/any_region.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <string>
#include <variant>

namespace jeffreys::detail {

using json = nlohmann::json;

/// JSON has no infinity or NaN: they are written as null.
inline json json_list(const vector_view& values) {
    json list = json::array();
    for (const double value : values) {
        list.push_back(std::isfinite(value) ? json(value) : json());
    }
    return list;
}

inline void write_json(const std::filesystem::path& path, const json& contents) {
    replace_file(path, contents.dump(2, ' ', false, json::error_handler_t::replace) + '\n');
}

inline vector vector_from_json(const json& list, double for_null = not_a_number) {
    vector values(list.size());
    for (Index i = 0; i < values.size(); ++i) {
        values[i] = list.at(i).is_null() ? for_null : list.at(i).get<double>();
    }
    return values;
}

inline json region_to_json(const any_region& area) {
    json out{{"description", area.description()}};
    if (const auto* bounds = std::get_if<box>(&area.held())) {
        out.update({{"kind", "box"},
                    {"lower", json_list(bounds->lower())},
                    {"upper", json_list(bounds->upper())}});
    } else if (const auto* oval = std::get_if<ellipsoid>(&area.held())) {
        out.update({{"kind", "ellipsoid"},
                    {"centre", json_list(oval->centre())},
                    {"shape", json_list(vector::Map(oval->shape().data(), oval->shape().size()))}});
        if (const auto sides = oval->bounds()) {
            out.update(
                {{"lower", json_list(sides->lower())}, {"upper", json_list(sides->upper())}});
        }
    } else {
        out.update({{"kind", "gaussian"},
                    {"dimension", area.dimension()},
                    {"sd", std::get<gaussian_weight>(area.held()).sd()}});
    }
    return out;
}

inline any_region region_from_json(const json& stored) {
    try {
        const std::string kind = stored.at("kind");
        const auto sides = [&] {
            return box(vector_from_json(stored.at("lower"), -infinity),
                       vector_from_json(stored.at("upper"), infinity));
        };
        if (kind == "box") {
            return sides();
        }
        if (kind == "gaussian") {
            return gaussian_weight(stored.at("dimension"), stored.at("sd"));
        }
        const vector centre = vector_from_json(stored.at("centre"));
        const vector shape = vector_from_json(stored.at("shape"));
        require(shape.size() == centre.size() * centre.size(),
                "the stored ellipsoid's sizes disagree");
        const ellipsoid whole(centre, matrix::Map(shape.data(), centre.size(), centre.size()));
        return stored.contains("lower") ? whole.cut_to(sides()) : whole;
    } catch (const json::exception& failure) {
        refuse("the stored region cannot be read: ", failure.what());
    }
}

} // namespace jeffreys::detail
