#pragma once

#include <concepts>
#include <initializer_list>
#include <locale>
#include <new>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace jeffreys {

/// The base of everything that the library throws.
class error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An argument or a file that cannot be used. The message names the cause and the mend.
class input_error : public error {
public:
    using error::error;
};

/// A signal ended a job before it had anything to keep or to return.
class interrupted : public error {
public:
    interrupted() : error("stopped by a signal") {}
};

/// For a density or a decoder to throw when the job must stop, even if it rejects failures.
class fatal_error : public error {
public:
    using error::error;
};

namespace detail {

/// Memory gave out, or the like. That says nothing of the point at which it happened.
inline bool is_machine_fault(const std::exception& failure) {
    return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ||
           dynamic_cast<const fatal_error*>(&failure) != nullptr;
}

/// In a handler around a decoder: passes on the machine's faults, misuse and interruptions.
inline void rethrow_unless_model_failed(const std::exception& failure) {
    if (is_machine_fault(failure) || dynamic_cast<const input_error*>(&failure) != nullptr ||
        dynamic_cast<const interrupted*>(&failure) != nullptr) {
        throw;
    }
}

template <class Part>
concept printable =
    std::is_object_v<Part> && requires(std::ostream& out, const Part& part) { out << part; };

/// A borrowed piece of a message. With its type erased, one function writes every message.
class message_part {
public:
    template <printable Part>
    explicit message_part(const Part& part) : part_(&part), print_(print<Part>) {}
    explicit message_part(const char* words) : part_(words), print_(print_words) {}

    void write(std::ostream& out) const { print_(out, part_); }

private:
    template <printable Part>
    static void print(std::ostream& out, const void* part) {
        out << *static_cast<const Part*>(part);
    }
    static void print_words(std::ostream& out, const void* words) {
        out << static_cast<const char*>(words);
    }

    const void* part_;
    void (*print_)(std::ostream&, const void*);
};

[[gnu::noinline]] inline std::string join_parts(std::initializer_list<message_part> parts) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    for (const auto& part : parts) {
        part.write(out);
    }
    return out.str();
}

[[noreturn, gnu::cold]] inline void throw_parts(std::initializer_list<message_part> parts) {
    throw input_error(join_parts(parts));
}

template <printable... Parts>
[[gnu::always_inline]] inline std::string text(const Parts&... parts) {
    return join_parts({message_part(parts)...});
}

template <printable... Parts>
[[noreturn, gnu::always_inline]] inline void refuse(const Parts&... parts) {
    throw_parts({message_part(parts)...});
}

/// Throws an input_error made of `parts` unless `condition` holds.
template <printable... Parts>
[[gnu::always_inline]] inline void require(bool condition, const Parts&... parts) {
    if (!condition) [[unlikely]] {
        throw_parts({message_part(parts)...});
    }
}

} // namespace detail
} // namespace jeffreys
