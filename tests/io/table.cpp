#include "support/property.hpp"
#include "support/testing.hpp"

#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/table.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace {

jf::table table_from(std::string_view text, const jf::table_options& options = {}) {
    return jf::detail::parse_table(text, options);
}

bool is_sample_table(const jf::table& found) {
    jf::matrix expected(2, 3);
    expected << 1.5, 0.87, -3, 4, 0.005, 60;
    return found.values.rows() == 2 && found.values.cols() == 3 && found.values == expected;
}

} // namespace

TEST_CASE("tables are read as people save them") {
    const std::vector<std::string> names{"a", "b", "y"};
    for (const char* text : {
             "a,b,y\n1.5,0.87,-3\n4,0.005,60\n",
             "\xef\xbb\xbf\"a\",\"b\",\"y\"\r\n\"+1.5\",.87,-3\r\n4.,5e-3,6E1",
             "sep=;\ra;b;y;\r1,5;0,87;-3;\r;;;\r4;0,005;60;\r",
             "Run 7, March 2024\n\na\tb\ty\n(m)\t(s)\t(kg)\n1.5\t.87\t\u22123\n\n4\t.005\t60\n",
             "My own data\n  a    b   y\n +1.5  .87\t-3 \n  4  .005  60\n# the end\n",
             "# a b y\n1.5 .87 -3\n4 .005 60\n",
             "a,b,y\nm,s,kg\n1.5,.87,-3\n4,.005,60\n",
             "2024,,\na,b,y\n1.5,.87,-3\n4,.005,60\n",
             "a, b, y\n1.5, .87, -3\n4, .005, 60\n",
             ",a,b,y\n0,1.5,.87,-3\n1,4,.005,60\n",
             "\"a\" \"b\" \"y\"\n\"1\" 1.5 .87 -3\n\"2\" 4 .005 60\n",
             "a,b,y\n\"1,5\",\"0,87\",-3\n4,\"0,005\",60\n",
         }) {
        CAPTURE(std::string(text));
        CHECK(is_sample_table(table_from(text)));
        CHECK(table_from(text).names == names);
    }
    for (const char* text : {"1.5 .87 -3\n4 .005 60", "Trial of 2024\n1.5;.87;-3\n4;.005;60",
                             ",1.5,.87,-3\n,4,.005,60", "1,5 0,87 -3\n4 0,005 60"}) {
        CAPTURE(std::string(text));
        CHECK(is_sample_table(table_from(text)));
        CHECK_FALSE(table_from(text).has_header);
    }
    CHECK(table_from("\"a, \"\"b\"\"\",\"c\nd\"\n1,2\n").names ==
          std::vector<std::string>{"a, \"b\"", "c d"});
    CHECK(table_from("x\n1.5\n2\n").values == Eigen::Vector2d(1.5, 2));
    CHECK(table_from("x\n1,5\n2\n", {.decimal_commas = true}).values == Eigen::Vector2d(1.5, 2));
}

TEST_CASE("a header of numbers is no datum, and no datum is taken for a label") {
    CHECK(is_sample_table(table_from("0,1,2\n1.5,.87,-3\n4,.005,60")));
    CHECK(is_sample_table(table_from(",0,1,2\n0,1.5,.87,-3\n1,4,.005,60")));
    CHECK(
        is_sample_table(table_from("450,550,y\n1.5,.87,-3\n4,.005,60", {.numeric_header = true})));
    CHECK(table_from("0,1\n1.5,2", {.numeric_header = false}).values.rows() == 2);
    CHECK_REFUSED(table_from("0,1\n1.5,2"), "--header");
    CHECK(is_sample_table(table_from(",b,y\n1.5,.87,-3\n4,.005,60")));
    CHECK(table_from("Title\n,a\n1,2.5\n").notes.size() == 2);
    CHECK(table_from("id,X,y\nann,1,\nbob,2,\n", {.wanted = {"x", "y"}}).values ==
          Eigen::Vector2d(1, 2));
    CHECK_REFUSED(table_from("a,b\n1,2\n####,4\n"), "row 3, column 1");
    CHECK_REFUSED(table_from("0.5,oops\n1,2,3\n4,5,6\n"), "row 1, column 2");
}

TEST_CASE("a bad cell is named by row and column, and never skipped") {
    CHECK_REFUSED(table_from("a,b\n\n1,2\n3,\n5,6\n"), "row 4, column 2 ('b') is missing");
    CHECK_REFUSED(table_from("a\tb\tc\n1\t\t2\n3\t4\t5\n"), "row 2, column 2 ('b') is missing");
    CHECK_REFUSED(table_from("a,b\n1,\n3,\n"), "row 2, column 2 ('b') is missing");
    CHECK_REFUSED(table_from("a,b\nNA,NA\n3,4\n"), "row 2, column 1 ('a') is missing");
    CHECK_REFUSED(table_from("a,b\n1,2\n#DIV/0!,4\n"), "row 3, column 1 ('a') is '#DIV/0!'");
    CHECK_REFUSED(table_from("a,b,c\nabc,2\n1,2,3\n4,5,6\n"), "row 2, column 1 ('a') is 'abc'");
    CHECK_REFUSED(table_from("1 x\n3 4\n5 6\n"), "row 1, column 2 is 'x'");
    CHECK_REFUSED(table_from("id,x\nann,1\nbob,2\n"), "row 2, column 1 ('id') is 'ann'");
    CHECK_REFUSED(table_from("1,2\n3,1e999\n"), "row 2, column 2 is '1e999'");
    CHECK_REFUSED(table_from("1,2\n3,4,5\n6,7\n"), "row 2 has 3 cells");
    CHECK_REFUSED(table_from("1,234;5\n6;7\n"), "group thousands");
    CHECK_REFUSED(table_from("1,25;5.5\n6;7\n"), "have a point");
    CHECK_REFUSED(table_from("a,b\n"), "no rows of numbers");
    CHECK_REFUSED(table_from(std::string_view("1\0,\0", 4)), "UTF-16");

    const testing::temporary_folder folder;
    jf::detail::replace_file(folder / "bad.csv", "1,2\n3,?\n");
    CHECK_REFUSED(jf::read_table(folder / "bad.csv"), "bad.csv: row 2, column 2");
}

TEST_CASE("any text gives a finite table or a refusal") {
    testing::check_property([] {
        constexpr std::string_view letters = "0112,,;;\t  \n\n\r\"\"#a.-e(";
        jf::random_stream random(*rc::gen::arbitrary<std::uint64_t>());
        for (int trial = 0; trial < 100; ++trial) {
            std::string text(static_cast<std::size_t>(random.below(16)), ' ');
            for (char& letter : text) {
                letter = letters[static_cast<std::size_t>(random.below(std::ssize(letters)))];
            }
            testing::error_of([&] {
                const jf::table found = table_from(text);
                RC_ASSERT(found.values.size() > 0 && found.values.allFinite());
                RC_ASSERT(found.values.cols() == std::ssize(found.names));
            });
        }
    });
}
