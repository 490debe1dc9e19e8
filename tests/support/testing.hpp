#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <doctest/doctest.h>

#include <cmath>
#include <concepts>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>

namespace jf = jeffreys;

namespace testing {

/// A file of the reference data. Tests that read it go in TEST_SUITE("shared").
inline std::filesystem::path shared(const std::string& name) {
    return std::filesystem::path(JEFFREYS_SOURCE_DIR) / ".." / "shared" / name;
}

/// The message of the library error that `action` throws; empty if it throws none.
template <std::invocable Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const jf::error& failure) {
        return failure.what();
    }
    return {};
}

/// How many standard errors lie between an estimate and the truth.
inline double sigmas(jf::estimate found, double truth) {
    return std::abs(found.value - truth) / found.error;
}

/// A right answer stays within this many standard errors, and a control must not.
inline constexpr double allowed_sigmas = 4.5;

class temporary_folder {
public:
    temporary_folder() {
        std::string name = std::filesystem::temp_directory_path() / "jeffreys-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) {
            throw std::runtime_error("cannot create " + name);
        }
        path_ = name;
    }
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
    ~temporary_folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

} // namespace testing

/// Checks that `expression` throws a library error whose message contains `words`.
#define CHECK_REFUSED(expression, words)                                                           \
    CHECK(testing::error_of([&] { static_cast<void>(expression); }).c_str() ==                     \
          doctest::Contains(words))
