#pragma once

#include <jeffreys/kernel/activation.hpp>
