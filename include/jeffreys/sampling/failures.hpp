#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <exception>
#include <memory>
#include <string>

namespace jeffreys {

/// What to do when a density throws, or returns NaN or +inf.
enum class on_failure {
    stop,   ///< Throw a density_error.
    reject, ///< Reject the point and count it, unless memory or the system gave out.
};

class chain;

/// A density threw, or returned NaN or +inf. The message names the step, walker and position.
class density_error : public error {
public:
    using error::error;

    vector position;
    std::exception_ptr cause;                  ///< What the density threw, if anything.
    std::shared_ptr<const chain> chain_so_far; ///< Set where the chain is in memory.
};

namespace detail {

inline std::string message_of(const std::exception_ptr& thrown) {
    try {
        std::rethrow_exception(thrown);
    } catch (const std::exception& failure) {
        return failure.what();
    } catch (...) {
        return "an exception of unknown type";
    }
}

inline std::string point_text(const vector_view& point) {
    constexpr Index most = 12;
    std::string out = "(";
    for (Index i = 0; i < point.size() && i < most; ++i) {
        out += text(i > 0 ? ", " : "", point[i]);
    }
    return out + (point.size() > most ? ", ...)" : ")");
}

inline std::string walker_text(Index row, Index walkers_per_rung) {
    return text("walker ", row % walkers_per_rung) +
           (row < walkers_per_rung ? "" : text(" of rung ", row / walkers_per_rung));
}

} // namespace detail
} // namespace jeffreys
