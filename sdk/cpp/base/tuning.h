#pragma once

namespace hawser {

// Sets up the allocator and Abseil for a long-lived process. Call it before any thread starts.
void TuneProcess();

// Gives the holes in the heap back to the kernel. After a burst of work glibc would keep them.
void ReturnFreeMemory();

}  // namespace hawser
