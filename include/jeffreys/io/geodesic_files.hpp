#pragma once

#include <jeffreys/report/geodesic_files.hpp>
