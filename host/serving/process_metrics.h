#pragma once

namespace hawser::serving {

// Brings the process_* series and kubernetes_build_info up to date. Thread-safe.
void UpdateProcessMetrics();

}  // namespace hawser::serving
