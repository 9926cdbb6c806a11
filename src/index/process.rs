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
    let _ = rustix::process::nice(if priority == Priority::Indexing { 5 } else { 19 });
    #[cfg(target_os = "macos")]
    if priority == Priority::Embedding {
        // SAFETY: it takes no pointer, and changes only the calling thread.
        unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
    }
}

/// glibc keeps what an import has freed until it is asked for it.
pub fn release_memory() {
    // SAFETY: it takes no pointer, and is safe to call from any thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Call it before any database is opened or any thread started.
pub fn tune_allocation() {
    // SAFETY: neither takes a pointer, and no other thread runs yet.
    unsafe {
        // Counting SQLite's allocations would put them all behind one lock.
        rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        // A search's arrays are kept for the next one, rather than mapped and faulted in each time. Each
        // arena holds on to that much, so there are few.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        for (setting, value) in
            [(libc::M_MMAP_THRESHOLD, 8 << 20), (libc::M_TRIM_THRESHOLD, 4 << 20), (libc::M_ARENA_MAX, 2)]
        {
            libc::mallopt(setting, value);
        }
    }
}
