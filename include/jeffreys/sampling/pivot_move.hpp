#pragma once

#include <jeffreys/sampling/moves/pivot_move.hpp>
