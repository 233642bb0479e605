#pragma once

#include "runtime/device.hpp"
#include "support/skip.hpp"

/// Starts a test that runs on a GPU. Such tests carry the tag `[gpu]`.
#define SKIP_WITHOUT_GPU() SKIP_IF(::gradplan::why_no_gpu())
