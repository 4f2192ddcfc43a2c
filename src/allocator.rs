//! The last guard against running out of memory. Jobs are refused from an estimate before they start; if
//! one gets past that, the program ends with a message where Rust would abort.

#![expect(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout, System};

struct Guarded;

#[global_allocator]
static ALLOCATOR: Guarded = Guarded;

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    const MESSAGE: &[u8] = b"perceptui: there is not enough memory; use less data, or free some memory\n";
    if memory.is_null() {
        let _ = rustix::io::write(std::io::stderr(), MESSAGE);
        // SAFETY: it ends the process at once, and so runs nothing that could allocate.
        unsafe { libc::_exit(2) }
    }
    memory
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Guarded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

/// glibc reserves 64 MB of address space for each thread that allocates, which `ulimit -v` counts.
pub fn share_one_arena_if_limited() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: it only sets a parameter, and no other thread has started.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// For a job that takes and frees the same few megabytes again and again. glibc would hand them back to
/// the system each time, and every page would then fault anew.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (parameter, bytes) in [(libc::M_MMAP_THRESHOLD, 8 << 20), (libc::M_TRIM_THRESHOLD, 64 << 20)] {
        // SAFETY: it only sets a parameter, under the allocator's own lock.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}
