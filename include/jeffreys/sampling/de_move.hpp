#pragma once

#include <jeffreys/sampling/moves/de_move.hpp>
