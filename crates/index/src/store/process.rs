//! Keeps background work out of the way of requests, and the memory of the process in bounds.
#![allow(unsafe_code)]

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Indexing,
    Embedding,
}

/// Lowers the calling thread's priority. Where that is refused, the work merely runs at the usual one.
pub fn lower_priority(priority: Priority) {
    // On Linux a nice value belongs to the thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(if priority == Priority::Indexing { 5 } else { 10 });
    #[cfg(target_os = "macos")]
    if priority == Priority::Embedding {
        // SAFETY: it takes no pointer, and changes only the calling thread.
        unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
    }
}

/// Allocators keep what an import has freed until they are asked for it. SQLite uses the system's.
pub fn release_memory() {
    // SAFETY: neither takes a pointer, and both may be called from any thread.
    unsafe {
        libmimalloc_sys::mi_collect(true);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::malloc_trim(0);
    }
}

/// Call it before any database is opened or any thread started.
pub fn tune_allocation() {
    // SAFETY: none of these takes a pointer, and no other thread runs yet.
    unsafe {
        // Counting SQLite's allocations would put them all behind one lock.
        rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        // In milliseconds: each thread would otherwise hold on to its last searches' arrays.
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 10);
        // Only glibc's first arena can be trimmed to the end.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
