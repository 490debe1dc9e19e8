#pragma once

#include <jeffreys/sampling/moves/mixture.hpp>
