#pragma once

// The whole optimisation loop: many epochs of noise, rollouts, gradient, optimizer step and projection.

#include "kernel/train_state.hpp"

#if GRADPLAN_SHARED_PLAN
#include "kernel/prologue.hpp"
#include "kernel/train_shared.hpp"
#else
#include "kernel/train_independent.hpp"
#endif
