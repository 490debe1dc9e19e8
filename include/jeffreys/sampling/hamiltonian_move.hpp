#pragma once

#include <jeffreys/sampling/moves/hamiltonian_move.hpp>
