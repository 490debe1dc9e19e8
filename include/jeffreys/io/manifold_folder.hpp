#pragma once

#include <jeffreys/report/manifold_folder.hpp>
