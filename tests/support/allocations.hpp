#pragma once

// Counts calls of malloc, through which both Eigen and operator new take memory, and notes how
// much is in use after each large one.

#include <algorithm>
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

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#if defined(JEFFREYS_SANITIZED_HEAP)
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#elif defined(__GLIBC__)
#include <malloc.h>
#endif
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace testing {

#if defined(JEFFREYS_SANITIZED_HEAP)
inline constexpr bool measures_heap = true;
inline std::size_t bytes_in_use() { return __sanitizer_get_current_allocated_bytes(); }
#elif defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
inline constexpr bool measures_heap = true;
inline std::size_t bytes_in_use() {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
#else
inline constexpr bool measures_heap = false;
inline std::size_t bytes_in_use() { return 0; }
#endif

inline std::atomic<long> allocations{0};
inline std::atomic<std::size_t> peak_bytes{0}; // 0 while it is not wanted

inline void* note_allocation(void* block, std::size_t size) {
    ++allocations;
    if (size >= 100'000 && peak_bytes > 0) {
        peak_bytes = std::max(peak_bytes.load(), bytes_in_use());
    }
    return block;
}

} // namespace testing

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// misc-definitions-in-headers)
#if defined(JEFFREYS_SANITIZED_HEAP)

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                  std::size_t),
                                                         void (*)(const volatile void*));

namespace testing {
inline const int hooks_installed = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void* /*block*/, std::size_t size) { note_allocation(nullptr, size); },
    [](const volatile void* /*block*/) {});
} // namespace testing

#elif defined(__GLIBC__)

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* __libc_calloc(std::size_t count, std::size_t size);

extern "C" [[gnu::weak]] void* malloc(std::size_t size) noexcept {
    return testing::note_allocation(__libc_malloc(size), size);
}

extern "C" [[gnu::weak]] void* calloc(std::size_t count, std::size_t size) noexcept {
    return testing::note_allocation(__libc_calloc(count, size), count * size);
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

/// The most that an action on one thread adds to the heap.
template <std::invocable Action>
std::size_t peak_bytes_in(const Action& action) {
    const std::size_t before = peak_bytes = bytes_in_use();
    action();
    return peak_bytes.exchange(0) - before;
}

} // namespace testing
