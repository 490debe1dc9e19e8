#include <jeffreys/core/executors.hpp>

#include "support/testing.hpp"

#include <stdexcept>
#include <vector>

TEST_CASE("threads run each task once and pass on the first task's exception") {
    const jf::openmp_executor threads(3);
    std::vector<int> calls(100);
    threads.run(100, [&](jf::Index task, jf::Index worker) { calls[task] += worker < 3 ? 1 : 2; });
    CHECK(calls == std::vector<int>(100, 1));

    const auto failing = [](jf::Index task, jf::Index /*worker*/) {
        if (task >= 40) {
            throw std::domain_error(std::to_string(task));
        }
    };
    CHECK_THROWS_WITH_AS(threads.run(100, failing), "40", std::domain_error);
    CHECK_REFUSED(jf::openmp_executor(-1), "thread count");
}
