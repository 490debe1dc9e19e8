#pragma once

#include <jeffreys/sampling/moves/walk_move.hpp>
