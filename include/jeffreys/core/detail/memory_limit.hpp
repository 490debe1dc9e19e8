#pragma once

#include <jeffreys/core/error.hpp>
#include <jeffreys/core/types.hpp>

#include <algorithm>
#include <fstream>
#include <string>

#if __has_include(<sys/resource.h>)
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace jeffreys::detail {

/// The least limit on the memory of this process's control groups and their parents, by which
/// containers and cluster schedulers limit a job. Lines are "0::/path", or "4:memory:/path".
inline double control_group_limit(const std::string& listing = "/proc/self/cgroup",
                                  const std::string& root = "/sys/fs/cgroup") {
    double least = infinity;
    std::ifstream groups(listing);
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.starts_with("0::");
        if (!unified && line.find(":memory:") == std::string::npos) {
            continue;
        }
        std::string path = line.substr(line.find(':', line.find(':') + 1) + 1) + '/';
        for (auto end = path.rfind('/'); end != std::string::npos; end = path.rfind('/')) {
            path.resize(end);
            std::ifstream file(unified ? text(root, path, "/memory.max")
                                       : text(root, "/memory", path, "/memory.limit_in_bytes"));
            if (double bytes = 0; file >> bytes) { // "max" is no number
                least = std::min(least, bytes);
            }
        }
    }
    return least;
}

/// The bytes that a job on this many threads may take: the least of the machine's memory, the
/// control group's limit, and what `ulimit -v` and `ulimit -d` leave. Infinite where none is known.
inline double memory_limit([[maybe_unused]] Index threads) {
    double least = control_group_limit();
#if __has_include(<sys/resource.h>)
    const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
    if (const auto pages = static_cast<double>(sysconf(_SC_PHYS_PAGES)); pages > 0) {
        least = std::min(least, pages * page);
    }
    const auto heed = [&](auto resource, double taken) {
        if (rlimit set{}; getrlimit(resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY) {
            least = std::min(least, std::max(static_cast<double>(set.rlim_cur) - taken, 0.0));
        }
    };
    double mapped = 0;
    std::ifstream("/proc/self/statm") >> mapped;
    // A further thread maps 8 MB for its stack, and glibc reserves 64 MB for its heap.
    heed(RLIMIT_AS, mapped * page + 0x1p20 * 72 * static_cast<double>(threads - 1));
    heed(RLIMIT_DATA, 0x1p20 * 8 * static_cast<double>(threads));
#endif
    return least;
}

} // namespace jeffreys::detail
