#pragma once

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace jeffreys::detail {

inline std::string system_reason() { return std::generic_category().message(errno); }

/// Text from a file, made fit for a terminal: printable ASCII, other bytes as \xNN, cut when long.
inline std::string escaped(std::string_view raw, std::size_t limit = 200) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string shown;
    for (const char letter : raw.substr(0, limit)) {
        const auto code = static_cast<unsigned char>(letter);
        if (code >= ' ' && code <= '~') {
            shown += letter;
        } else {
            shown += {'\\', 'x', digits[code / 16], digits[code % 16]};
        }
    }
    return raw.size() > limit ? shown + "..." : shown;
}

inline std::string in_quotes(std::string_view raw) { return '\'' + escaped(raw) + '\''; }

/// Closes a file descriptor at the end of its life.
struct descriptor {
    /// In a process whose standard streams are closed, a new file takes their number, and would
    /// receive their messages. It is moved out of their way.
    explicit descriptor(int opened) : number(opened) {
        if (opened >= 0 && opened <= STDERR_FILENO) {
            number = ::fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            ::close(opened);
        }
    }
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() {
        if (number >= 0) {
            ::close(number);
        }
    }

    int number;
};

/// A regular file, open for reading. Copies share it, and any thread may read.
class input_file {
public:
    explicit input_file(const std::filesystem::path& path) : name_(path.string()) {
        // Without O_NONBLOCK, opening a named pipe would wait for a writer.
        const int opened = ::open(name_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (opened < 0) {
            const auto reason = system_reason();
            detail::refuse("cannot read ", name_, ": ", reason, "; check the path");
        }
        file_ = std::make_shared<const descriptor>(opened);
        struct stat status{};
        require(::fstat(number(), &status) == 0 && S_ISREG(status.st_mode),
                "it is a folder, pipe or device; give a file");
    }

    const std::string& name() const { return name_; }
    int number() const { return file_->number; }

    /// The size now: another process may be appending.
    Index size() const {
        struct stat status{};
        return ::fstat(number(), &status) == 0 ? status.st_size : 0;
    }

    std::string read(Index offset, Index count) const {
        interruption_point();
        std::string bytes(static_cast<std::size_t>(count), '\0');
        for (Index done = 0; done < count;) {
            const auto got = ::pread(number(), bytes.data() + done,
                                     static_cast<std::size_t>(count - done), offset + done);
            if (got < 0 && errno != EINTR) {
                refuse(system_reason());
            }
            require(got != 0, "the file is truncated; copy or write it again");
            done += got > 0 ? got : 0;
        }
        return bytes;
    }

    /// The first `count` bytes, or all of a shorter file.
    std::string start(Index count) const { return read(0, count < size() ? count : size()); }

    template <printable... Parts>
    [[noreturn]] void refuse(const Parts&... parts) const {
        detail::refuse(name_, ": ", parts...);
    }

    template <printable... Parts>
    void require(bool condition, const Parts&... parts) const {
        detail::require(condition, name_, ": ", parts...);
    }

private:
    std::string name_;
    std::shared_ptr<const descriptor> file_;
};

/// The whole of a file of at most `limit` bytes.
inline std::string read_file(const std::filesystem::path& path, Index limit) {
    const input_file file(path);
    const Index size = file.size();
    file.require(size <= limit, "it has ", size, " bytes, past the limit of ", limit,
                 "; check that it is the right file");
    return file.read(0, size);
}

/// The hidden name beside `path` under which the library keeps something of its own.
inline std::filesystem::path hidden_beside(const std::filesystem::path& path, const char* purpose) {
    return path.parent_path() / text('.', path.filename().string(), ".jeffreys-", purpose);
}

/// Writes a hidden file, which `commit` renames to `path`. A reader, or a crash, finds either the
/// old file or the whole new one.
class replacement_file {
public:
    explicit replacement_file(std::filesystem::path path)
        : path_(std::move(path)), partial_(hidden_beside(path_, "partial")), file_(create()) {}
    replacement_file(const replacement_file&) = delete;
    replacement_file& operator=(const replacement_file&) = delete;
    ~replacement_file() {
        if (!committed_) {
            ::unlink(partial_.c_str());
        }
    }

    void write(std::string_view bytes) const {
        while (!bytes.empty()) {
            const auto written = ::write(file_.number, bytes.data(), bytes.size());
            check(written >= 0 || errno == EINTR);
            bytes.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
        }
    }

    void commit() {
        check(::fsync(file_.number) == 0 && std::rename(partial_.c_str(), path_.c_str()) == 0);
        committed_ = true;
    }

private:
    int create() const {
        struct stat status{};
        require(::stat(path_.c_str(), &status) != 0 || S_ISREG(status.st_mode), "cannot write ",
                path_.string(), ": it is a folder, pipe or device; give the name of a file");
        ::unlink(partial_.c_str()); // left by a writer that was killed
        const int opened = ::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (opened < 0) {
            const auto reason = system_reason();
            refuse("cannot write ", path_.string(), ": ", reason,
                   "; give a path in a folder that exists and can be written to");
        }
        return opened;
    }

    void check(bool succeeded) const {
        if (!succeeded) {
            const auto reason = system_reason();
            throw error(text("cannot write ", path_.string(), ": ", reason));
        }
    }

    std::filesystem::path path_;
    std::string partial_;
    descriptor file_;
    bool committed_ = false;
};

inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
    replacement_file file(path);
    file.write(bytes);
    file.commit();
}

} // namespace jeffreys::detail
