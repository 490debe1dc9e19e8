#include <jeffreys/io/npy.hpp>

#include "arrays.hpp"
#include "support/property.hpp"
#include "support/testing.hpp"

#include <numeric>
#include <string>
#include <vector>

namespace {

std::string npy_bytes(const std::string& fields, const std::string& data) {
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(fields.size()) + '\0' + fields +
           data;
}

std::string npy_fields(const std::string& descr, const std::string& shape,
                       const std::string& fortran = "False") {
    return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + "}";
}

} // namespace

TEST_CASE("npy files round-trip bit for bit, and any rows read alone") {
    const testing::temporary_folder folder;
    testing::check_property([&] {
        const auto shape = testing::any_shape(1);
        const jf::matrix values = testing::any_values(shape);
        jf::write_npy(folder / "a.npy", values, shape);
        const auto read = jf::read_npy(folder / "a.npy");
        RC_ASSERT(read.shape == shape);
        RC_ASSERT(testing::same_bits(read.values, values));

        const jf::npy_reader reader(folder / "a.npy");
        const auto first = *rc::gen::inRange<jf::Index>(0, shape[0] + 1);
        const auto count = *rc::gen::inRange<jf::Index>(0, shape[0] - first + 1);
        RC_ASSERT(testing::same_bits(reader.read(first, count),
                                     reader.read(0, shape[0]).middleRows(first, count)));
    });
}

TEST_CASE("a block of a larger matrix is written as itself") {
    const testing::temporary_folder folder;
    const jf::matrix values = jf::vector::LinSpaced(90'000, 0, 1).reshaped(30'000, 3);
    jf::write_npy(folder / "a.npy", values.rightCols(2));
    CHECK(jf::read_npy(folder / "a.npy").values == values.rightCols(2));
    CHECK_REFUSED(jf::write_npy(folder / "a.npy", values, {7}), "do not fill the shape (7,)");
}

TEST_CASE("npy number types, in both byte orders") {
    const testing::temporary_folder folder;
    const auto value = [&](const std::string& descr, const std::string& data) {
        const auto bytes = npy_bytes(npy_fields(descr, "()"), data);
        return jf::read_npy(testing::with_bytes(folder / "a.npy", bytes)).values(0, 0);
    };
    CHECK(value("|b1", "\1") == 1);
    CHECK(value("|u1", "\xfe") == 254);
    CHECK(value("|i1", "\xfe") == -2);
    CHECK(value("<u2", "\1\2") == 513);
    CHECK(value(">u2", "\1\2") == 258);
    CHECK(value(">i4", "\xff\xff\xff\xfd") == -3);
    CHECK(value("<i8", "\xfc\xff\xff\xff\xff\xff\xff\xff") == -4);
    CHECK(value("<f2", "\1\x3c") == 1 + 0x1p-10);
    CHECK(value(">f4", std::string("\xc0\x20\0\0", 4)) == -2.5);
}

TEST_CASE("Fortran order is read as C order") {
    const testing::temporary_folder folder;
    std::string data(24, 0);
    std::iota(data.begin(), data.end(), 0);
    const jf::npy_reader reader(testing::with_bytes(
        folder / "a.npy", npy_bytes(npy_fields("|u1", "(4L, 2L, 3L)", "True"), data)));
    CHECK(reader.read(1, 2) == jf::matrix{{1, 9, 17, 5, 13, 21}, {2, 10, 18, 6, 14, 22}});
    CHECK_REFUSED(reader.read(3, 2), "but it has 4");
}

TEST_CASE("an npy file can grow in place, and be read meanwhile") {
    const auto header = jf::detail::npy_header({1, 2});
    CHECK(header.size() % 64 == 0);
    CHECK(header.size() == jf::detail::npy_header({jf::Index{1} << 62, 2}).size());
    const testing::temporary_folder folder;
    const auto path = testing::with_bytes(folder / "a.npy", header + std::string(16 + 11, 0));
    CHECK(jf::read_npy(path).values == jf::matrix::Zero(1, 2));
}

TEST_CASE("bad npy files are named, with the cause") {
    const testing::temporary_folder folder;
    const auto read = [&](const std::string& bytes) {
        return jf::read_npy(testing::with_bytes(folder / "bad.npy", bytes));
    };
    const auto whole = npy_bytes(npy_fields("<f4", "(2,)"), "12345678");
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK_REFUSED(read(whole.substr(0, size)), "bad.npy: ");
    }
    CHECK_REFUSED(read("PK\3\4"), ".npz");
    CHECK_REFUSED(read(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12)), "limit of 65535");
    CHECK_REFUSED(read(std::string("\x93NUMPY\4\0\0\0\0\0", 12)), "version 4");
    CHECK_REFUSED(read(npy_bytes(npy_fields("|O", "(1,)"), "")), "'|O'");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<c16", "(1,)"), "")), "'<c16'");
    CHECK_REFUSED(read(npy_bytes("{'descr': [('a', '<f4')]}", "")), "'descr'");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<f8", "(2.5,)"), "")), "shape (2.5,) is damaged");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<f8", "(-1,)"), "")), "claims the shape");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<f8", "(4294967296, 4294967296)"), "")), "2^48");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<f8", "(4294967296, 0)"), "")), "2^28");
    CHECK_REFUSED(read(npy_bytes(npy_fields("<f8", "(1,1,1,1,1,1,1,1,1)"), "")), "9 axes");
}
