#pragma once

#include <jeffreys/sampling/moves/snooker_move.hpp>
