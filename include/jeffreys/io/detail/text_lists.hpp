#pragma once

// The comma-separated lists of flags and metadata.

#include <jeffreys/core/box.hpp>
#include <jeffreys/core/detail/parse_number.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>
#include <jeffreys/io/detail/file.hpp>

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace jeffreys::detail {

/// The items between commas, without the spaces around them.
inline std::vector<std::string> split_list(std::string_view list) {
    constexpr std::size_t max_items = 1U << 16U;
    std::vector<std::string> items;
    for (std::size_t start = 0; !list.empty() && start <= list.size();) {
        require(items.size() < max_items, "a list passes the limit of ", max_items, " items");
        auto item = list.substr(start, list.find(',', start) - start);
        start += item.size() + 1;
        item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
        items.emplace_back(item.substr(0, item.find_last_not_of(' ') + 1));
    }
    return items;
}

inline std::string join_list(const std::vector<std::string>& items) {
    std::string list;
    for (const auto& item : items) {
        list += (&item == items.data() ? "" : ",") + item;
    }
    return list;
}

/// A number, or inf, in any locale.
inline double parse_real(const std::string& item) {
    if (item == "inf" || item == "+inf" || item == "-inf") {
        return item[0] == '-' ? -infinity : infinity;
    }
    const auto value = parse_number<double>(item);
    if (!value) {
        refuse(in_quotes(item), " is not a number");
    }
    return *value;
}

/// "LO,HI" for every coordinate, or "LO,HI,LO,HI,..." with a pair for each.
inline box parse_box(std::string_view list, Index dimension) {
    const auto items = split_list(list);
    require(items.size() == 2 || std::ssize(items) == 2 * dimension, "the box has ", items.size(),
            " bounds; give LO,HI, or such a pair for each of the ", dimension, " coordinates");
    matrix bounds(dimension, 2);
    for (Index i = 0; i < bounds.size(); ++i) {
        bounds(i / 2, i % 2) = parse_real(items[static_cast<std::size_t>(i) % items.size()]);
    }
    return {bounds.col(0), bounds.col(1)};
}

/// What parse_box reads back exactly.
inline std::string box_list(const box& bounds) {
    std::vector<std::string> pairs;
    pairs.reserve(static_cast<std::size_t>(bounds.dimension()));
    for (Index i = 0; i < bounds.dimension(); ++i) {
        pairs.push_back(text(std::setprecision(std::numeric_limits<double>::max_digits10),
                             bounds.lower()[i], ',', bounds.upper()[i]));
    }
    return std::ranges::count(pairs, pairs[0]) == bounds.dimension() ? pairs[0] : join_list(pairs);
}

} // namespace jeffreys::detail
