#pragma once

#include <jeffreys/core/concepts.hpp>
#include <jeffreys/core/error.hpp>
