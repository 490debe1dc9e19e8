#pragma once

// Counts calls of malloc, through which both Eigen and operator new take memory.

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdlib>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define JEFFREYS_SANITIZED_HEAP
#endif
#endif
#if defined(__SANITIZE_ADDRESS__)
#define JEFFREYS_SANITIZED_HEAP
#endif

namespace testing {
inline std::atomic<long> allocations{0};
} // namespace testing

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// misc-definitions-in-headers)
#if defined(JEFFREYS_SANITIZED_HEAP)

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                  std::size_t),
                                                         void (*)(const volatile void*));

namespace testing {
inline const int hooks_installed = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void* /*block*/, std::size_t /*size*/) { ++allocations; },
    [](const volatile void* /*block*/) {});
} // namespace testing

#elif defined(__GLIBC__)

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_calloc(std::size_t count, std::size_t size);

extern "C" [[gnu::weak]] void* malloc(std::size_t size) noexcept {
    ++testing::allocations;
    return __libc_malloc(size);
}

extern "C" [[gnu::weak]] void* calloc(std::size_t count, std::size_t size) noexcept {
    ++testing::allocations;
    return __libc_calloc(count, size);
}

#endif
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// misc-definitions-in-headers)

namespace testing {

#if defined(JEFFREYS_SANITIZED_HEAP) || defined(__GLIBC__)
inline constexpr bool counts_allocations = true;
#else
inline constexpr bool counts_allocations = false;
#endif

template <std::invocable Action>
long allocations_in(Action action) {
    const long before = allocations;
    action();
    return allocations - before;
}

} // namespace testing
