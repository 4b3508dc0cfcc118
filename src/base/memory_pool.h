#pragma once

namespace arrow {
class MemoryPool;
}

namespace deltaic {

/// The pool behind pages and batches. It keeps a bounded amount of freed memory for reuse.
arrow::MemoryPool* memory_pool();

}  // namespace deltaic
