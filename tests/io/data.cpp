#include <jeffreys/io/data.hpp>
#include <jeffreys/io/idx.hpp>

#include "arrays.hpp"
#include "support/property.hpp"
#include "support/testing.hpp"

#include <zlib.h>

#include <filesystem>
#include <string>
#include <vector>

namespace {

std::string idx_bytes(const std::vector<jf::Index>& shape, const std::string& data, char type = 8) {
    std::string bytes{0, 0, type, static_cast<char>(shape.size())};
    for (const jf::Index length : shape) {
        for (const int shift : {24, 16, 8, 0}) {
            bytes += static_cast<char>(length >> shift);
        }
    }
    return bytes + data;
}

std::filesystem::path with_gzipped(std::filesystem::path path, const std::string& bytes) {
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    return path;
}

} // namespace

TEST_CASE("IDX files give back their bytes, plain or gzipped") {
    const testing::temporary_folder folder;
    testing::check_property([&] {
        const auto shape = testing::any_shape(1);
        const auto data = *rc::gen::container<std::string>(
            static_cast<std::size_t>(jf::detail::product(shape)), rc::gen::arbitrary<char>());
        const auto write = *rc::gen::arbitrary<bool>() ? with_gzipped : testing::with_bytes;
        const jf::idx_reader reader(write(folder / "a", idx_bytes(shape, data)));
        RC_ASSERT(reader.shape() == shape);
        const jf::matrix values = reader.read(0, shape[0]);
        RC_ASSERT(values.size() == std::ssize(data));
        for (const double* value = values.data(); const char byte : data) {
            RC_ASSERT(*value == static_cast<unsigned char>(byte));
            ++value;
        }
    });
    const auto shorts = idx_bytes({2}, "\xff\xfe\1\2", 0x0b);
    CHECK(jf::idx_reader(testing::with_bytes(folder / "a", shorts)).read(0, 2) ==
          jf::matrix{{-2}, {258}});
}

TEST_CASE("bad IDX files are named, with the cause") {
    const testing::temporary_folder folder;
    const auto whole = idx_bytes({2, 3}, "123456");
    const auto packed = jf::detail::read_file(with_gzipped(folder / "a", whole), 1000);
    const auto plain = [&](const std::string& bytes) {
        return jf::idx_reader(testing::with_bytes(folder / "bad", bytes));
    };
    for (const auto& bytes : {whole, packed}) {
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            CAPTURE(size);
            CHECK_REFUSED(plain(bytes.substr(0, size)), "bad: ");
        }
    }
    auto damaged = packed;
    damaged[damaged.size() - 8] ^= 1; // the checksum
    CHECK_REFUSED(plain(damaged), "damaged");
    CHECK_REFUSED(jf::idx_reader(with_gzipped(folder / "a", whole + std::string(1'000'000, 0))),
                  "more than the 6 bytes");
    CHECK_REFUSED(plain(idx_bytes({1 << 20, 1 << 20}, "")), "limit of 2^28");
    CHECK_REFUSED(plain(idx_bytes({1}, "1", 7)), "not an IDX file");
}

TEST_CASE("a folder gives its training images, scaled, and chosen by label") {
    const testing::temporary_folder folder;
    CHECK_REFUSED(jf::read_data(folder / "."), "has no IDX or npy file");
    with_gzipped(folder / "train-images-idx3-ubyte.gz",
                 idx_bytes({3, 1, 2}, "\x33\x66\xff\x33\x66\xcc"));
    testing::with_bytes(folder / "t10k-images-idx3-ubyte", idx_bytes({1, 1, 2}, "ab"));
    CHECK_REFUSED(jf::data_set(folder / ".").rows(1), "has no labels");
    testing::with_bytes(folder / "train-labels-idx1-ubyte", idx_bytes({3}, "\1\7\1"));
    const jf::data_set data(folder / ".");
    CHECK(data.rows(1) == std::vector<jf::Index>{0, 2});
    CHECK(data.read(data.rows(1)) == jf::matrix{{0.2, 0.4}, {0.4, 0.8}});
    CHECK(data.read(std::vector<jf::Index>{2, 1}) == jf::matrix{{0.4, 0.8}, {1, 0.2}});
    CHECK_REFUSED(data.read(std::vector<jf::Index>{3}), "no row 3");
    CHECK_REFUSED(jf::read_data(folder / "train-labels-idx1-ubyte"), "shape (3,)");
    testing::with_bytes(folder / "train-labels-idx1-ubyte", idx_bytes({2}, "\1\7"));
    CHECK_REFUSED(data.rows(1), "one label for each");
    testing::with_bytes(folder / "more-train-images-idx3-ubyte", idx_bytes({1, 1, 2}, "ab"));
    CHECK_REFUSED(jf::read_data(folder / "."), "more than one");
}

TEST_CASE("only pixels are scaled, and data must be finite") {
    const testing::temporary_folder folder;
    CHECK(jf::read_data(testing::with_bytes(folder / "a", idx_bytes({1, 2}, {0, 1}))) ==
          jf::matrix{{0, 1}});
    jf::matrix values{{0, 255}, {-3, 4}};
    jf::write_npy(folder / "a.npy", values, {2, 2, 1});
    CHECK(jf::read_data(folder / "a.npy") == values);
    values(1, 0) = jf::infinity;
    jf::write_npy(folder / "a.npy", values);
    CHECK_REFUSED(jf::read_data(folder / "a.npy"), "a.npy: row 1 has a NaN or an infinity");
}

TEST_CASE("MNIST has 5,678 ones in its first 50,000 images" * doctest::test_suite("shared")) {
    const jf::data_set data(testing::shared("mnist"));
    CHECK(data.size() == 60'000);
    CHECK(data.width() == 784);
    CHECK(std::ranges::count_if(data.rows(1), [](jf::Index row) { return row < 50'000; }) == 5'678);
}
