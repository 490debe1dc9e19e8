#pragma once

#include <jeffreys/run/run_summary.hpp>
