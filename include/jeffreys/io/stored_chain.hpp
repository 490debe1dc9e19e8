#pragma once

#include <jeffreys/run/stored_chain.hpp>
