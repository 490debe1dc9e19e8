// Times autodiff_decoder. It uses only what release 0.1.0 has, so that autodiff.py can build it
// against both. Each line is a model, d, the microseconds of a Jacobian and of the log volume's
// gradient, and the norms of both, to show that the two agree.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <functional>
#include <type_traits>

namespace jf = jeffreys;
using jf::Index;

namespace {

/// A chain of d enzymes, each saturating, by 200 steps of the midpoint rule: plain arithmetic.
constexpr auto pathway = [](const auto& x, auto& y) {
    using numbers = std::remove_cvref_t<decltype(x)>;
    const Index size = x.size();
    numbers k(size);
    numbers now = numbers::Zero(size);
    numbers half(size);
    for (Index j = 0; j < size; ++j) {
        k[j] = exp(x[j]);
    }
    const auto advance = [&](const numbers& at, double step, numbers& to) {
        typename numbers::Scalar inflow(0.5);
        for (Index j = 0; j < size; ++j) {
            const typename numbers::Scalar outflow = k[j] * at[j] / (1 + at[j]);
            to[j] = now[j] + step * (inflow - outflow);
            inflow = outflow;
        }
    };
    for (Index step = 1; step <= 200; ++step) {
        advance(now, 0.05, half);
        advance(half, 0.1, now);
        if (step % 50 == 0) {
            y.segment((step / 50 - 1) * size, size) = now;
        }
    }
};

/// A sum of d damped waves: mostly exp and cos.
constexpr auto waves = [](const auto& x, auto& y) {
    y.setZero();
    for (Index j = 0; j < x.size(); ++j) {
        const auto rate = exp(x[j]);
        for (Index i = 0; i < y.size(); ++i) {
            const double time = 0.05 * static_cast<double>(i + 1);
            y[i] += exp(-rate * time) * cos(rate * (time * static_cast<double>(j + 1)));
        }
    }
};

/// The least processor time of five rounds.
[[gnu::noinline]] double microseconds(const std::function<void()>& work) {
    double best = jf::infinity;
    for (int round = 0; round < 5; ++round) {
        const std::clock_t start = std::clock();
        int calls = 0;
        for (; std::clock() - start < CLOCKS_PER_SEC / 100; calls += 2) {
            work();
            work();
        }
        best = std::min(best,
                        1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls);
    }
    return best;
}

template <class Function>
void time_model(const char* name, Index size, Index outputs, const Function& function) {
    const jf::autodiff_decoder decoder(size, outputs, function);
    const jf::jeffreys_density density(decoder);
    const jf::vector point = jf::vector::LinSpaced(size, 0, 0.5);
    jf::matrix jacobian;
    jf::vector gradient(size);
    const double first = microseconds([&] { jacobian = decoder.linearize(point).jacobian; });
    const double second = microseconds([&] { density.value_and_gradient(point, gradient); });
    std::printf("%s %td %.1f %.1f %.12g %.12g\n", name, size, first, second, jacobian.norm(),
                gradient.norm());
}

} // namespace

int main() {
    for (const Index size : {6, 9, 12, 17, 20}) {
        time_model("pathway", size, 4 * size, pathway);
        time_model("waves", size, 100, waves);
    }
}
