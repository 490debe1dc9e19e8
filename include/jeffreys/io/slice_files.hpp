#pragma once

#include <jeffreys/report/slice_files.hpp>
