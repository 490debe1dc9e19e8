#pragma once

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/run/job_monitor.hpp>

#include <sys/file.h>

#include <filesystem>
#include <optional>

namespace jeffreys::detail {

/// Keeps other jobs from an output. The system frees the lock when a process dies.
class output_lock {
public:
    /// Makes the folder, if need be.
    static output_lock of_folder(const std::filesystem::path& folder, std::ostream* notices) {
        std::error_code failure;
        std::filesystem::create_directories(folder, failure);
        require(!failure, "cannot make the folder ", folder.string(), ": ", failure.message(),
                "; choose another");
        return {folder, folder / ".lock", false, notices};
    }

    /// Leaves nothing beside the file afterwards.
    static output_lock of_file(const std::filesystem::path& path, std::ostream* notices) {
        require(path.has_filename(), "'", path.string(),
                "' is not the name of a file to write; give one");
        return {path, hidden_beside(path, "lock"), true, notices};
    }

    output_lock(const output_lock&) = delete;
    output_lock& operator=(const output_lock&) = delete;
    ~output_lock() {
        if (temporary_) {
            ::unlink(path_.c_str());
        }
    }

private:
    output_lock(const std::filesystem::path& output, std::filesystem::path path, bool temporary,
                std::ostream* notices)
        : path_(std::move(path)), temporary_(temporary) {
        for (struct stat status{}; status.st_nlink == 0;) { // its last holder may have removed it
            const int number =
                file_.emplace(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)).number;
            if (number < 0) {
                const auto reason = system_reason();
                refuse("cannot write ", output.string(), ": ", reason,
                       "; give a path in a folder that exists and can be written to");
            }
            if (::flock(number, LOCK_EX | LOCK_NB) != 0) {
                const bool taken = errno == EWOULDBLOCK;
                const auto reason = system_reason();
                require(!taken, output.string(),
                        " is locked: another process is writing to it; wait, or write elsewhere");
                say(notices, "warning: cannot lock ", output.string(), " (", reason,
                    "), so take care that no other job writes to it");
                return;
            }
            if (!temporary || ::fstat(number, &status) != 0) {
                return;
            }
        }
    }

    std::filesystem::path path_;
    bool temporary_;
    std::optional<descriptor> file_;
};

} // namespace jeffreys::detail
