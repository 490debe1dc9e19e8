#pragma once

#include <jeffreys/sampling/moves/stretch_move.hpp>
