#pragma once

namespace roe::cli {

/// Asks for the first stretch of the process's heap to lie on huge pages. A short run otherwise
/// spends up to a quarter of its time on page faults, which no second thread can share. Call it
/// before any thread starts. The library leaves this choice to whoever owns the process.
void put_heap_on_huge_pages();

}  // namespace roe::cli
