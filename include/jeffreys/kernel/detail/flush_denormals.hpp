#pragma once

#include <cstdint>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace jeffreys::detail {

/// While it lives, this thread rounds to nearest, traps nothing and treats denormals as zero:
/// saturated units make many, and each can cost a hundred cycles. Then the caller's mode returns.
class flush_denormals {
public:
    flush_denormals() { write_mode(flushing); }
    flush_denormals(const flush_denormals&) = delete;
    flush_denormals& operator=(const flush_denormals&) = delete;
    ~flush_denormals() { write_mode(saved_); }

private:
#if defined(__SSE2__)
    static constexpr std::uint64_t flushing = 0x9fc0; // MXCSR: FTZ, all six masks, DAZ
    static std::uint64_t read_mode() { return _mm_getcsr(); }
    static void write_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
    static constexpr std::uint64_t flushing = 0x1000000; // FPCR: FZ
    static std::uint64_t read_mode() {
        std::uint64_t mode = 0;
        __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
        return mode;
    }
    static void write_mode(std::uint64_t mode) {
        __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
    }
#else
    static constexpr std::uint64_t flushing = 0;
    static std::uint64_t read_mode() { return 0; }
    static void write_mode(std::uint64_t /*mode*/) {}
#endif

    std::uint64_t saved_ = read_mode();
};

} // namespace jeffreys::detail
