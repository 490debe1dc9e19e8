#include <jeffreys/io/detail/file.hpp>

#include "support/testing.hpp"

#include <sys/stat.h>

#include <filesystem>

TEST_CASE("a file is replaced whole or not at all") {
    const testing::temporary_folder folder;
    jf::detail::replace_file(folder / "a", "old");
    {
        const jf::detail::replacement_file abandoned(folder / "a");
        abandoned.write("new, but never committed");
    }
    CHECK(jf::detail::read_file(folder / "a", 3) == "old");
    const auto partial = jf::detail::hidden_beside(folder / "a", "partial");
    CHECK(!std::filesystem::exists(partial));
    jf::detail::replace_file(partial, "left by a writer that was killed");
    jf::detail::replace_file(folder / "a.partial", "mine");
    jf::detail::replace_file(folder / "a", "newer");
    CHECK(jf::detail::read_file(folder / "a.partial", 4) == "mine");
    CHECK(jf::detail::read_file(folder / "a", 5) == "newer");
    CHECK_REFUSED(jf::detail::read_file(folder / "a", 4), "past the limit of 4");
}

TEST_CASE("only regular files are read or replaced") {
    const testing::temporary_folder folder;
    REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
    for (const auto& path : {folder / "pipe", folder / "."}) {
        CHECK_REFUSED(jf::detail::read_file(path, 1), "folder, pipe or device");
        CHECK_REFUSED(jf::detail::replace_file(path, "x"), "folder, pipe or device");
    }
    CHECK_REFUSED(jf::detail::read_file(folder / "absent", 1), "absent: No such file");
    CHECK_REFUSED(jf::detail::replace_file(folder / "absent/a", "x"), "absent/a: No such file");
}

TEST_CASE("text from a file cannot steer a terminal") {
    CHECK(jf::detail::in_quotes("a\x1b[2J\n\xff") == R"('a\x1b[2J\x0a\xff')");
    CHECK(jf::detail::escaped("abcdef", 3) == "abc...");
}
