// A model with three parameters that uses only two combinations of them.

#include <jeffreys/density/jeffreys_density.hpp>
#include <jeffreys/density/with_volume.hpp>
#include <jeffreys/model/autodiff_decoder.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const jf::autodiff_decoder decay(3, 6, [](const auto& x, auto& y) {
        for (int time = 0; time < y.size(); ++time) {
            y[time] = x[0] * x[1] * exp(-x[2] * time);
        }
    });
    const jf::box region(3, 0.5, 2);
    const jf::jeffreys_density sheet(jf::with_volume(decay, {.rank = 2}), region);

    const jf::vector point = jf::vector::Ones(3);
    const double whole = jf::jeffreys_density(decay, region)(point);
    std::cout << "log volume of rank 3: " << whole << ", and of rank 2: " << sheet(point) << '\n';
    return whole == -jf::infinity && std::isfinite(sheet(point)) ? 0 : 1;
}
