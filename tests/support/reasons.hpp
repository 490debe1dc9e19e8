#pragma once

#include <jeffreys/statistics/verdict.hpp>

#include <doctest/doctest.h>

/// Checks that a verdict is against, with these words in a reason.
#define CHECK_REASON(found, words)                                                                 \
    do {                                                                                           \
        const jeffreys::verdict& judged = found;                                                   \
        CHECK_FALSE(judged.converged);                                                             \
        CHECK(doctest::String(to_string(judged).c_str()) == doctest::Contains(words));             \
    } while (false)
