#pragma once

// The names in a run folder, and the rules on who may replace them.

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/file.hpp>

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

namespace jeffreys::detail {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";

/// What describes the chain, and must go before the chain changes.
inline constexpr std::array derived_names{
    "summary.json", "report.html", "autocorrelation.npy", "widths.safetensors", "figures",
    "overview",     "geometry"};

inline constexpr std::array stored_names{
    "chain.npy",         "log_prob.npy", "log_likelihood.npy", "blobs.npy",
    "model.safetensors", "data.npy",     "data_codes.npy",     checkpoint_name};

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

inline void remove_derived(const std::filesystem::path& folder) {
    for (const std::string_view name : derived_names) {
        if (name == "figures") {
            remove_figures(folder / name);
        } else {
            std::filesystem::remove_all(folder / name);
        }
    }
}

inline bool holds_run(const std::filesystem::path& folder) {
    return exists(folder / checkpoint_name) || // a chain.npy alone may be anyone's
           (exists(folder / "chain.npy") && exists(folder / "log_prob.npy") &&
            exists(folder / "log_likelihood.npy"));
}

/// Empties the folder of an earlier run if asked to, and never touches files that are not a run's.
inline void make_way(const std::filesystem::path& folder, bool overwrite) {
    if (holds_run(folder)) {
        require(overwrite, folder.string(), " already holds a run; ",
                exists(folder / checkpoint_name) ? "resume it (--resume), "
                                                 : "it has no checkpoint to resume from, so ",
                "replace it (--overwrite) or choose another folder");
        remove_derived(folder);
        for (const char* name : stored_names) {
            std::filesystem::remove(folder / name);
        }
        return;
    }
    const auto require_free = [&](const char* name) {
        require(!exists(folder / name), folder.string(), " holds ", name,
                ", which a run would replace; choose another folder");
    };
    std::ranges::for_each(derived_names, require_free);
    std::ranges::for_each(stored_names, require_free);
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
