#pragma once

// The rules on what a job may replace. Each is checked before any work is done.

#include <jeffreys/io/detail/file.hpp>

#include <sys/file.h>

#include <filesystem>
#include <span>
#include <vector>

namespace jeffreys::detail {

using file_names = std::span<const char* const>;

inline void require_distinct(const std::filesystem::path& output,
                             const std::filesystem::path& other) {
    const auto resolved = [](const auto& path) { return weakly_canonical(absolute(path)); };
    require(other.empty() || resolved(output) != resolved(other), output.string(),
            " is given for two purposes; choose another name for the result");
}

/// Refuses a file that cannot be written, that exists unasked, or that is one of `others`.
inline void claim_file(const std::filesystem::path& path, bool overwrite,
                       const std::vector<std::filesystem::path>& others) {
    require(path.has_filename(), "'", path.string(),
            "' is not the name of a file to write; give one");
    for (const auto& other : others) {
        require_distinct(path, other);
    }
    const replacement_file trial(path);
    require(overwrite || !exists(path), path.string(),
            " exists; choose another name, or add --overwrite to replace it");
}

/// Refuses a folder unless these names are free, or are those of an earlier job of this kind that
/// is to be overwritten. `advice` starts the message for one that is not.
inline void claim_folder(const std::filesystem::path& folder, const char* kind, file_names names,
                         bool holds_earlier, bool overwrite, const char* advice = "") {
    require(overwrite || !holds_earlier, folder.string(), " already holds a ", kind, "; ", advice,
            "replace it (--overwrite) or choose another folder");
    for (const char* name : names) {
        require(holds_earlier || !exists(folder / name), folder.string(), " holds ", name,
                ", which a ", kind, " would replace; choose another folder");
    }
}

/// A report's figure has its numbers beside it. Any other file is the user's, and stays.
inline void remove_figures(const std::filesystem::path& figures) {
    std::error_code absent;
    const std::vector<std::filesystem::directory_entry> entries(
        std::filesystem::directory_iterator(figures, absent), {});
    for (const auto& entry : entries) {
        if (auto path = entry.path(); path.extension() == ".npz") {
            for (const char* ending : {".png", ".pdf", ".npz"}) {
                std::filesystem::remove(path.replace_extension(ending));
            }
        }
    }
    std::filesystem::remove(figures, absent); // if it is empty
}

inline void remove_outputs(const std::filesystem::path& folder, file_names names) {
    for (const std::string_view name : names) {
        if (name == "figures") {
            remove_figures(folder / name);
        } else if (std::filesystem::path(name).has_extension()) {
            std::filesystem::remove(folder / name);
        } else {
            std::filesystem::remove_all(folder / name);
        }
    }
}

/// Makes the folder, and keeps other writers out. The system frees the lock when a process dies.
class folder_lock {
public:
    explicit folder_lock(const std::filesystem::path& folder) : file_(open_in(folder)) {
        if (file_.number < 0 || ::flock(file_.number, LOCK_EX | LOCK_NB) != 0) {
            const bool taken = errno == EWOULDBLOCK;
            const auto reason = system_reason();
            require(!taken, folder.string(),
                    " is locked: another process is writing to it; wait, or choose another folder");
            refuse("cannot lock ", folder.string(), ": ", reason, "; choose another folder");
        }
    }

private:
    static int open_in(const std::filesystem::path& folder) {
        std::error_code failure;
        std::filesystem::create_directories(folder, failure);
        require(!failure, "cannot make the folder ", folder.string(), ": ", failure.message(),
                "; choose another");
        return ::open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }

    descriptor file_;
};

} // namespace jeffreys::detail
