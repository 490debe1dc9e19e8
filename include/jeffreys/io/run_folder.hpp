#pragma once

#include <jeffreys/run/run_folder.hpp>
