#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <concepts>
#include <sstream>
#include <string>
#include <unordered_map>

namespace testing {

/// Checks a RapidCheck property on the same cases in every run.
template <std::invocable Property>
void check_property(Property property, int cases = 100) {
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = cases;
    rc::detail::TestListenerAdapter silent;
    const std::unordered_map<std::string, rc::detail::Reproduce> no_replays;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters,
                                                  silent, no_replays);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), message.str());
}

} // namespace testing
