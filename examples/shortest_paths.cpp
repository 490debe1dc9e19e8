// Distances, the distance to the boundary and curvature, on a patch of the unit sphere.

#include <jeffreys/geometry/boundary_distance.hpp>
#include <jeffreys/geometry/curvature.hpp>
#include <jeffreys/geometry/shortest_paths.hpp>
#include <jeffreys/model/function_decoders.hpp>

#include <cmath>
#include <iostream>

namespace jf = jeffreys;

int main() {
    const jf::finite_difference_decoder sphere(2, 3, [](const jf::vector& x, jf::vector& y) {
        y << std::cos(x[0]) * std::cos(x[1]), std::cos(x[0]) * std::sin(x[1]), std::sin(x[0]);
    });
    const jf::box region(jf::vector{{-1.2, -3}}, jf::vector{{1.2, 3}});
    const jf::matrix from{{0.3, 0}};
    const jf::matrix to{{0.9, 2}};

    const jf::shortest_path path = jf::shortest_paths(sphere, region, from, to)[0];
    std::cout << "distance " << path.length() << " (" << to_string(path.verdict) << ")\n";

    const jf::shortest_path out = jf::paths_to_boundary(sphere, region, from)[0];
    std::cout << "the boundary is " << out.length() << " away\n";

    const jf::curvature bend(sphere, from.row(0));
    std::cout << "scalar curvature " << bend.scalar() << '\n';

    return path.settled() && out.settled() && std::abs(bend.scalar() - 2) < 1e-4 ? 0 : 1;
}
