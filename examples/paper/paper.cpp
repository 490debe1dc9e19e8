// The steps of the reproduction that the tool has no command for. `reproduce` calls them.

#include "claims.hpp"
#include "classifier.hpp"

#include <jeffreys/core/error.hpp>
#include <jeffreys/io/data.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/npy.hpp>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

namespace {

namespace jf = jeffreys;

/// Writes PREFIX-images.npy and PREFIX-labels.npy: the first `count` examples.
void write_subset(const jf::data_set& data, const std::string& prefix, jf::Index count) {
    std::vector<jf::Index> rows = data.rows();
    rows.resize(std::min(count, data.size()));
    jf::write_npy(prefix + "-labels.npy", data.labels().head(std::ssize(rows)), {std::ssize(rows)});
    jf::write_npy(prefix + "-images.npy", data.read(rows));
}

/// The ones among the first five sixths, squeezed into 0.25 to 0.75.
void write_squeezed(const jf::data_set& data, const std::string& path) {
    std::vector<jf::Index> rows = data.rows(1);
    std::erase_if(rows, [&](jf::Index row) { return row >= data.size() - data.size() / 6; });
    jf::write_npy(path, (0.25 + 0.5 * data.read(rows).array()).matrix());
}

void run(const std::vector<std::string>& words) {
    const auto is = [&](const char* step, jf::Index arguments) {
        return std::ssize(words) == arguments + 1 && words[0] == step;
    };
    if (is("subset", 3)) {
        write_subset(jf::data_set(words[1]), words[3], std::stoll(words[2]));
    } else if (is("squeeze", 2)) {
        write_squeezed(jf::data_set(words[1]), words[2]);
    } else if (is("test", 4)) {
        const auto found = paper::test_network(jf::load_model(words[1]), jf::data_set(words[2]),
                                               jf::data_set(words[3]));
        jf::detail::replace_file(words[4], found.dump(2) + '\n');
        std::cout << found.dump(2) << '\n';
    } else if (is("claims", 1)) {
        const std::filesystem::path folder = words[1];
        jf::detail::replace_file(folder / "claims.md", paper::claims_page(folder).text());
    } else {
        jf::detail::refuse("give one of: subset DATA COUNT PREFIX; squeeze DATA OUT.npy; "
                           "test MODEL DATA TEST_DATA OUT.json; claims FOLDER");
    }
}

} // namespace

int main(int argc, char** argv) {
    try {
        run({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& failure) {
        std::cerr << "paper: " << failure.what() << '\n';
        return dynamic_cast<const jf::input_error*>(&failure) != nullptr ? 2 : 1;
    }
}
