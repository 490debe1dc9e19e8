#pragma once

// What is no template is defined in a detail/NAME.ipp. Its header includes that file, unless the
// target jeffreys::compiled has built it.
#ifdef JEFFREYS_COMPILED
#define JEFFREYS_INLINE
#else
#define JEFFREYS_INLINE inline
#endif

#include <cstdio>
#include <cstdlib>
#include <type_traits>

// The linker keeps one copy of each inline function, Eigen's too. If the files of a program differ
// in alignment or vector width, that copy corrupts the others' memory, so they must not link.
//
// Each value has a function of its own, and all of these define one symbol, which the linker finds
// twice and names. A shared library escapes that, so each value also checks, as the program loads,
// that the inline functions which it is given are its own.
#ifdef __ELF__
#define JEFFREYS_DEFINE_SYMBOL(name) __asm__(".globl " #name "\n" #name ":")
#else
#define JEFFREYS_DEFINE_SYMBOL(name)
#endif

#define JEFFREYS_SAME_IN_EVERY_FILE(what, value)                                                   \
    [[gnu::used]] inline void claim_##what(std::integral_constant<int, (value)>) {                 \
        JEFFREYS_DEFINE_SYMBOL(jeffreys_needs_the_same_march_flags_in_every_file_for_one_##what);  \
    }                                                                                              \
    inline int linked_##what() { return (value); }                                                 \
    template <int Value>                                                                           \
    inline const bool checked_##what = require_linked_value(linked_##what, Value);                 \
    [[gnu::used]] inline bool check_##what(std::integral_constant<int, (value)>) {                 \
        return checked_##what<(value)>;                                                            \
    }

namespace jeffreys::detail {

inline bool require_linked_value(int (*function)(), int own) noexcept {
    int (*volatile linked)() = function; // so that the call is not inlined
    if (linked() != own) {
        std::fputs("jeffreys: this program and a shared library that it loads were compiled with "
                   "different -march flags, which would corrupt memory; use the same for both\n",
                   stderr);
        std::_Exit(EXIT_FAILURE);
    }
    return true;
}

} // namespace jeffreys::detail
