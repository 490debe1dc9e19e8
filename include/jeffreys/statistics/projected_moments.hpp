#pragma once

#include <jeffreys/core/concepts.hpp>
