#include <jeffreys/io/detail/safetensors_header.hpp>
#include <jeffreys/io/safetensors.hpp>

#include "arrays.hpp"
#include "support/property.hpp"
#include "support/testing.hpp"

#include <cstdint>
#include <string>

namespace {

std::string safetensors_bytes(const std::string& header, const std::string& data = "") {
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
}

std::string header_entry(const std::string& name, const std::string& dtype,
                         const std::string& shape, const std::string& offsets) {
    return jf::detail::text('"', name, R"(":{"dtype":")", dtype, R"(","shape":[)", shape,
                            R"(],"data_offsets":[)", offsets, "]}");
}

} // namespace

TEST_CASE("safetensors files round-trip bit for bit") {
    const testing::temporary_folder folder;
    testing::check_property([&] {
        const auto ascii = rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127));
        jf::tensor_file file;
        for (int count = *rc::gen::inRange(0, 6); count > 0; --count) {
            const auto shape = testing::any_shape(0);
            file.tensors[*ascii] = {shape, testing::any_values(shape)};
            file.metadata[*ascii] = *ascii;
        }
        jf::write_safetensors(folder / "a", file);
        const auto read = jf::read_safetensors(folder / "a");
        RC_ASSERT(read.metadata == file.metadata);
        RC_ASSERT(read.tensors.size() == file.tensors.size());
        for (const auto& [name, written] : file.tensors) {
            RC_ASSERT(read.tensors.at(name).shape == written.shape);
            RC_ASSERT(testing::same_bits(read.tensors.at(name).values, written.values));
        }
    });
}

TEST_CASE("each floating-point type rounds to its own precision, and is aligned") {
    const testing::temporary_folder folder;
    const jf::matrix third = jf::matrix::Constant(1, 1, 1.0 / 3);
    jf::write_safetensors(folder / "a", {{{"a", {{1}, third, jf::number_type::bf16}},
                                          {"b", {{1}, third, jf::number_type::f16}},
                                          {"c", {{1}, third, jf::number_type::f32}}},
                                         {}});
    const auto read = jf::read_safetensors(folder / "a").tensors;
    CHECK(read.at("a").values(0, 0) == 171.0 / 512);
    CHECK(read.at("b").values(0, 0) == 1365.0 / 4096);
    CHECK(read.at("c").values(0, 0) == 1.0F / 3);
    CHECK(read.at("a").type == jf::number_type::bf16);
    const jf::detail::safetensors_header header(folder / "a");
    CHECK(header.data_offset() % 8 == 0);
    CHECK(header.entries().at("c").begin == 0);

    const auto write = [&](const std::string& name, const jf::tensor& item) {
        jf::write_safetensors(folder / "b", {{{name, item}}, {}});
    };
    CHECK_REFUSED(write("a", {{1}, third, jf::number_type::i8}), "floating-point");
    CHECK_REFUSED(write("a", {{2}, third}), "do not fill");
    CHECK_REFUSED(write("__metadata__", {{1}, third}), "reserved");
}

TEST_CASE("bad safetensors files are named, with the cause") {
    const testing::temporary_folder folder;
    const auto read = [&](const std::string& bytes) {
        return jf::read_safetensors(testing::with_bytes(folder / "bad", bytes));
    };
    const auto with = [&](const std::string& entries, std::size_t bytes) {
        return read(safetensors_bytes('{' + entries + '}', std::string(bytes, 0)));
    };
    const auto a = header_entry("a", "F32", "1", "0,4");
    const auto whole = safetensors_bytes('{' + a + '}', "1234");
    CHECK(read(whole).tensors.size() == 1);
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK_REFUSED(read(whole.substr(0, size)), "bad: the file is truncated");
    }
    CHECK_REFUSED(read("plain text, no more"), "not a safetensors file");
    CHECK_REFUSED(read("\xff\xff\xff\xff\xff\xff\xff\xff{}"), "past the limit of 4194304");
    CHECK_REFUSED(with(a, 5), "leave bytes unused");
    CHECK_REFUSED(with(a + ',' + a, 4), "a name twice");
    CHECK_REFUSED(with(a + ',' + header_entry("b", "F32", "1", "2,6"), 6), "overlap");
    CHECK_REFUSED(with(header_entry("a", "F32", "2", "0,4"), 4), "needs 8 bytes");
    CHECK_REFUSED(with(header_entry("a", "F32", "1", "4,0"), 4), "rising order");
    CHECK_REFUSED(with(header_entry("a", "F32", "-1", "0,4"), 4), "other than counts");
    CHECK_REFUSED(with(header_entry("a", "F32", "4294967296,4294967296", "0,0"), 0), "2^48");
    CHECK_REFUSED(with(header_entry("a", "F8_E4M3", "1", "0,1"), 1), "type 'F8_E4M3'");
    CHECK_REFUSED(with(R"("a":1)", 0), "has no data_offsets");
    CHECK_REFUSED(with(R"("a":[[[[1]]]])", 0), "nested too deeply");
    CHECK_REFUSED(with(R"("a":1e999)", 0), "not valid JSON");
    CHECK_REFUSED(with(R"("__metadata__":{"a":1})", 0), "names to strings");
}
