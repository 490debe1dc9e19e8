#pragma once

#include <jeffreys/report/geometry_files.hpp>
