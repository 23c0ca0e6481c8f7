//! The allocator. In a process that holds secrets it wipes what is freed, and so also the copies
//! that libraries make: a header, a write buffer, a decoded file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

static WIPES: AtomicBool = AtomicBool::new(false);
static STATUS_WHEN_FULL: AtomicI32 = AtomicI32::new(0);

/// From now on, this process overwrites all heap memory that it frees.
pub fn wipe_on_free() {
    WIPES.store(true, Relaxed);
}

/// From now on, this process exits with `status` when it is refused memory. It would otherwise
/// abort, which its parent cannot tell from any other crash.
pub fn exit_when_full(status: i32) {
    STATUS_WHEN_FULL.store(status, Relaxed);
}

/// For a process that does one piece of work and ends: memory that it frees stays its own, so that
/// the kernel need not clear those pages again. Only large blocks still go back.
pub fn keep_freed_memory() {
    const LARGE: libc::c_int = 4 << 20;
    // SAFETY: these only tune the C library's allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 * LARGE);
        libc::mallopt(libc::M_TOP_PAD, LARGE / 4);
    }
}

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() && STATUS_WHEN_FULL.load(Relaxed) != 0 {
        // SAFETY: `_exit` only ends the process.
        unsafe { libc::_exit(STATUS_WHEN_FULL.load(Relaxed)) }
    }
    block
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: every block comes from `System` and goes back to it with its own layout.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is this large, and the caller is done with it.
        unsafe {
            if WIPES.load(Relaxed) {
                libc::explicit_bzero(block.cast(), layout.size());
            }
            System.dealloc(block, layout);
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and for the new size, and a new block does not
        // overlap it.
        unsafe {
            if !WIPES.load(Relaxed) {
                return or_exit(System.realloc(block, layout, size));
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    #[test]
    fn a_block_that_is_freed_or_outgrown_is_wiped() {
        super::wipe_on_free();
        let memory = std::fs::File::open("/proc/self/mem").unwrap();
        let holds_it = |address: usize| {
            let mut bytes = [0; 16];
            // The C library keeps its own pointers at the start of a free block.
            memory.read_exact_at(&mut bytes, address as u64 + 64).unwrap();
            bytes == [b'k'; 16]
        };
        let mut key = vec![b'k'; 200];
        let first = key.as_ptr().addr();
        assert!(holds_it(first));
        key.reserve_exact(400);
        let second = key.as_ptr().addr();
        assert!(!holds_it(first) && holds_it(second));
        drop(key);
        assert!(!holds_it(second));
    }
}
