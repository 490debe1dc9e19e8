#include "support/property.hpp"
#include "support/testing.hpp"

#include <jeffreys/core/detail/interruption.hpp>
#include <jeffreys/core/random.hpp>
#include <jeffreys/io/detail/file.hpp>
#include <jeffreys/io/table.hpp>

#include <chrono>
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

TEST_CASE("row names are left out as R and pandas mean them") {
    for (const char* text : {
             "\"a\" \"b\" \"y\"\n\"3\" 1.5 .87 -3\n\"17\" 4 .005 60\n",
             "\"a\" \"b\" \"y\"\n\"Mazda RX4\" 1.5 .87 -3\n\"#2\" 4 .005 60\n",
             "\"a\" \"b\" \"y\"\n\"0.25\" 1.5 .87 -3\n\"0.25\" 4 .005 60\n",
             "# one more small table\n\"a\" \"b\" \"y\"\n\"9\" 1.5 .87 -3\n\"2\" 4 .005 60\n",
             "\"a\";\"b\";\"y\"\n\"9\";1,5;0,87;-3\n\"2\";4;0,005;60\n",
             "a b y\nann 1.5 .87 -3\nbob 4 .005 60\n",
             "a b y\n#1 1.5 .87 -3\n#b 4 .005 60\n",
             "a\tb\ty\nann\t1.5\t.87\t-3\n7\t4\t.005\t60\n",
             "a,b,y\n25,1.5,.87,-3\n5,4,.005,60\n",
             "a;b;y\n\n25;1.5;.87;-3\n5;4;.005;60\n",
             "\"\",\"a\",\"b\",\"y\"\n\"0.25\",1.5,.87,-3\n\"0.5\",4,.005,60\n",
             "\"\" \"a\" \"b\" \"y\"\n\"ann\" 1.5 .87 -3\n\"bob\" 4 .005 60\n",
             ",a,b,y\n2024-01-31,1.5,.87,-3\n2024-02-29,4,.005,60\n",
             ",a,b,y\n17.0,1.5,.87,-3\n3.0,4,.005,60\n",
             "a,b,y\n17.0,1.5,.87,-3\n3.0,4,.005,60\n",
             ",Unnamed: 0,a,b,y\n0,12,1.5,.87,-3\n1,5,4,.005,60\n",
         }) {
        CAPTURE(std::string(text));
        const jf::table found = table_from(text);
        CHECK(is_sample_table(found));
        CHECK(found.names == std::vector<std::string>{"a", "b", "y"});
        CHECK(found.notes.size() == 1);
    }
    for (const char* text : {
             "\"3\" 1.5 .87 -3\n\"17\" 4 .005 60\n",
             "\"450\" \"550\" \"650\"\n\"3\" 1.5 .87 -3\n\"17\" 4 .005 60\n",
             "Trial results\n1.5 .87 -3\n4 .005 60\n",
             "a,b\n1.5,.87,-3\n4,.005,60\n",
             "\"1.5\",.87,-3\n\"4\",.005,60\n",
             "#DATA\n1.5 .87 -3\n#2024-01-31\n4 .005 60\n#END\n",
             "Results, final\n1.5,.87,-3\n4,.005,60\n",
             "a,b,\n1.5,.87,-3\n4,.005,60\n",
             "\"1.5\",\".87\",\"-3\"\n\"4\",\".005\",\"60\"\n",
         }) {
        CAPTURE(std::string(text));
        CHECK(is_sample_table(table_from(text)));
    }
    CHECK(table_from("\"x\"\n\"8\" 1.5\n\"5\" 2\n").values == Eigen::Vector2d(1.5, 2));
    CHECK(table_from("x\n8 1.5\n5 2\n", {.wanted = {"x", "y"}}).values == Eigen::Vector2d(1.5, 2));
    CHECK(table_from("\"x\",\"y\"\n\"8\",1.5,\n\"5\",2,\n", {.wanted = {"x", "y"}}).values ==
          Eigen::Vector2d(1.5, 2));
    CHECK(table_from("y,a,\n1.5,2,17\n").notes.at(0).c_str() ==
          doctest::Contains("column 3 has no name"));
    CHECK(table_from("Trial results\n8 1.5 1\n5 2 1\n").values.cols() == 3);
    CHECK(table_from("x,y\n8,1.5,\n5,2,\n").notes.at(0).c_str() ==
          doctest::Contains("R's row names"));
    CHECK(table_from("Results\n8 1.5\n5 2\n").values.cols() == 2);
    CHECK(table_from("a b\n1.5 .87 -3\n4 .005 60\n").notes.back().c_str() ==
          doctest::Contains("row.names = FALSE"));
    CHECK(table_from(",y\n1,7\n1.5,8\n2,9\n").values.cols() == 2);
    CHECK_REFUSED(table_from("\"a\" \"b\"\n\"u\" NA NA\n\"v\" 1 2\n"), "row 2, column 2 ('a')");
    CHECK_REFUSED(table_from(",a,b\nu,NaN,NaN\nv,1,2\n"), "row 2, column 2 ('a')");
}

TEST_CASE("a row that may be a title or R's header is taken for neither unasked") {
    const std::string growth = "Growth Curve\n1 1.5 10\n2 2.5 30\n3 4 25\n";
    CHECK_REFUSED(table_from(growth), "row 1 is 'Growth Curve', which may be a title");
    CHECK(table_from("# " + growth).values.col(0) == Eigen::Vector3d(1, 2, 3));
    CHECK(table_from(growth, {.numeric_header = false}).values.col(0) == Eigen::Vector3d(1, 2, 3));
    for (const char* text : {
             "a b y\n17 1.5 .87 -3\n3 4 .005 60\n",
             "a b y\n7 1.5 .87 -3\n7.1 4 .005 60\n",
             "a b y\n99999 1.5 .87 -3\n1e+05 4 .005 60\n",
             "a b y\n# March\n25 1.5 .87 -3\n5 4 .005 60\n",
         }) {
        CAPTURE(std::string(text));
        CHECK_REFUSED(table_from(text), "--header");
        CHECK(is_sample_table(table_from(text, {.numeric_header = true})));
        CHECK(is_sample_table(table_from(text, {.wanted = {"a", "b", "y"}})));
    }
}

TEST_CASE("a second level of names is not fitted unawares") {
    CHECK_REFUSED(table_from(",x,x,y\n,0,1,0\n0,1.5,.87,-3\n1,4,.005,60\n"), "row 2 has no label");
    CHECK_REFUSED(table_from(",a,b\n,u,v\n,450,550\nann,1,2\nbob,3,4\n"), "row 3 has no label");
    CHECK(table_from("x,x,y\n0,1,0\n1.5,.87,-3\n").notes.at(0).c_str() ==
          doctest::Contains("second level of names"));
    CHECK(is_sample_table(table_from(",x,x,y\n,u,v,w\n0,1.5,.87,-3\n1,4,.005,60\n")));
    CHECK(is_sample_table(table_from(",a,b,y\n,1.5,.87,-3\n,4,.005,60\n")));
}

TEST_CASE("points that may group thousands get a note") {
    for (const char* text : {"a;b;y\n1.695;1;9\n870;2;12.400\n", "1.695\t1\t9\n870\t2\t12\n"}) {
        CAPTURE(std::string(text));
        CHECK(table_from(text).values(0, 0) == 1.695);
        CHECK(table_from(text).notes.at(0).c_str() == doctest::Contains("'1.695', could group"));
    }
    for (const char* text : {"1.695,1,9\n870,2,12\n", "1.695;1;9\n0.870;2;12\n",
                             "1.695;1;9\n8.7;2;12\n", "1.5e3;1;9\n870;2;12\n"}) {
        CAPTURE(std::string(text));
        CHECK(table_from(text).notes.empty());
    }
}

TEST_CASE("a signal ends the reading of a table") {
    const auto earlier = jf::detail::signal_clock::now() - std::chrono::seconds(1);
    jf::detail::signal_time = earlier.time_since_epoch().count();
    CHECK_NOTHROW(table_from("1,2\n3,4\n"));
    const jf::detail::interruption_scope as_in_a_job(true);
    CHECK_THROWS_AS(table_from("1,2\n3,4\n"), jf::interrupted);
    jf::detail::signal_time = 0;
}

TEST_CASE("a first cell that starts with # makes no row vanish") {
    using jf::detail::text;
    for (const char* cell : {"#¡DIV/0!", "#N/A", "#2", "#-1.5", "#NV", "#ДЕЛ/0!", "#¿NOMBRE?",
                             "#値!", "Err:502", "#####"}) {
        CAPTURE(std::string(cell));
        for (const char gap : {',', ';', '\t', ' '}) {
            const std::string good = text(1, gap, 2, '\n');
            const std::string names = text('a', gap, "b\n");
            for (const char* second : {"4", cell}) {
                const std::string bad = text(cell, gap, second, '\n');
                CHECK_REFUSED(table_from(text(names, good, bad, good)), "row 3, column 1");
                CHECK_REFUSED(table_from(text(names, bad, good, good)), "row 2, column 1");
                CHECK_REFUSED(table_from(text(bad, good, good)), "row 1, column 1");
            }
        }
        CHECK_REFUSED(table_from(text("x\n", cell, "\n1\n")), "row 2, column 1");
        CHECK_REFUSED(table_from(text("1\n", cell, "\n1\n")), "row 2, column 1");
    }
    CHECK_REFUSED(table_from("1,2\n#n/a,3\n"), "row 2, column 1");
    CHECK_REFUSED(table_from("1,2\n#,3\n"), "row 2, column 1");
    CHECK_REFUSED(table_from(",a\n1,5\n#2,6\n3,7\n"), "row 3, column 1");
    CHECK(table_from(",a,b\n#ff0000,1,2\n#00ff00,3,4\n").values.rows() == 2);
    CHECK_REFUSED(table_from(",a,b\n#ff0000,1,2\nred,3,4\n"), "row 2, column 1");
    CHECK_REFUSED(table_from("c,a,b\n0,3,4\n#ff0000,1,2\n"), "row 3, column 1");
    for (const char* table : {",a,b\nann,3,4\n# 15,1,2\n", "a b y\n3 4 5\n#set 1 2\n"}) {
        CHECK(table_from(table).notes.back().c_str() ==
              doctest::Contains("from row 3, are left out as comments"));
    }
    CHECK(table_from("a,b,y\n3,4,5\n# first, second, third\n# 15\n").notes.empty());
    for (const char* comment :
         {"#", "# 9 9 9", "## 9", "#Note the gap", "#first batch", "# first batch", "#-----",
          "########", "#seed 42", "#set 1 2", "#why?", "#100 3", "#1 2 3 4", "#注释"}) {
        CAPTURE(std::string(comment));
        const jf::table found = table_from(
            text(comment, "\na b y\n", comment, "\n1.5 .87 -3\n", comment, "\n4 .005 60\n"));
        CHECK(is_sample_table(found));
        CHECK(found.names[0] == "a");
    }
}

TEST_CASE("totals are no examples") {
    const std::string rows = ",a,y\n1,1.5,10\n2,2,30\n3,4,25\n";
    const std::string named = ",a,y\nann,1.5,10\nbob,2,30\ncy,4,25\n";
    for (const std::string& text :
         {rows + "Total,7.5,65", rows + "TOTAL:,,65", rows + "Grand total,9,9", rows + "Summe,9,9",
          named + "合计,9,9", named + "Mean,2.5,21.7\nSD,1.3,10.4", rows + "Max,4,30",
          rows + ",7.5,65", rows + ",2.5,21.7", rows + "jumla,2.5,21.7",
          named + "Mean dose,2.5,21.7", named + "Median,2,25",
          std::string("a y\n1.5 10\n2 30\n4 25\nTotal 7.5 65"),
          std::string("\"a\" \"y\"\n\"4\" 1.5 10\n\"6\" 2 30\n\"7\" 4 25\n\"Sum\" 7.5 65")}) {
        CAPTURE(text);
        const jf::table found = table_from(text);
        REQUIRE(found.values.rows() == 3);
        CHECK(found.values.col(1) == Eigen::Vector3d(10, 30, 25));
        CHECK(found.notes.back().c_str() == doctest::Contains("up the others"));
    }
    CHECK(table_from("id,x\nann,1\nbob,2\nTotal,3\n", {.wanted = {"x"}}).values.rows() == 2);
    CHECK(table_from(named + "dee,1,1\njumla,8.5,66").values.rows() == 4);
    CHECK(table_from(",x\na,0\nb,1\nc,2\nd,3").values.rows() == 4);
    CHECK(table_from(rows + "Subtotal,7.5,65\n4,1,1").values.col(1) ==
          Eigen::Vector4d(10, 30, 25, 1));
    for (const std::string& text :
         {named + "Max,3,20\ndee,1,1", named + "Summer,3,20", rows + "4,2.5,21.7"}) {
        CAPTURE(text);
        CHECK(table_from(text).values.rows() == std::ranges::count(text, '\n'));
        CHECK(table_from(text).notes.size() == 1);
    }
    for (const std::string& text : {rows + "4,7.5,65", rows + ",1,2", named + "Total Recall,3,20",
                                    named + "Max,3,20", named + "Somme,3,20\nVar,1,1\nAin,2,2"}) {
        CHECK(table_from(text).notes.back().c_str() == doctest::Contains("is read as data"));
    }
}

TEST_CASE("the names that are wanted find the header") {
    const jf::table_options letters{.wanted = {"a", "b", "y"}};
    for (const char* text :
         {"Run A,by Ann,final\nb,a,y\n1,2,3\n", "b a y\nm s kg\n1 2 3\n", "b a y\n1 2\n"}) {
        CAPTURE(std::string(text));
        CHECK(table_from(text, letters).names[0] == "b");
    }
    CHECK(table_from("2,0,1\n1.5,2,3\n", {.wanted = {"0", "1", "2"}}).names[0] == "2");
    CHECK_REFUSED(table_from("1,0\n1.5,2\n", {.wanted = {"0", "1", "2"}}), "--header");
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
