#pragma once

#include <string_view>

namespace gradplan {

// The driver takes about 0.1 s to close a GPU, and does so when the last process that has it open ends.

/// Says that this process is opening a GPU, and whether that keeps other processes from it.
void note_gpu(bool is_exclusive);
/// For a program that is about to end, so that its caller need not wait for the driver. It does nothing for
/// an exclusive GPU, which the caller's next job would find busy, or where a zombie was left before.
void close_gpus_after_exit();
/// Leaves the open files whose paths begin so to a child process, which ends just after this one.
void close_after_exit(std::string_view prefix);
/// Whether such a child is a zombie, as it stays in a container whose first process reaps no orphans.
bool has_left_zombie();

} // namespace gradplan
