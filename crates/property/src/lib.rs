//! Inputs for the property tests: seeded ones, or libFuzzer's under `scripts/fuzz`, which runs each test whose name
//! starts with `for_any_`.

#[cfg(feature = "fuzz")]
pub use self::fuzzed::for_strings;

/// Calls `check` with `rounds` random strings made of `pieces`, the same ones each time.
#[cfg(not(feature = "fuzz"))]
pub fn for_strings(pieces: &[&str], rounds: usize, check: fn(&str)) {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..rounds {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "failed on {text:?}");
    }
}

#[cfg(feature = "fuzz")]
#[allow(unsafe_code)]
mod fuzzed {
    use std::ffi::{CString, c_char, c_int};
    use std::sync::{Mutex, OnceLock};

    /// Enough for a few chunks. Longer texts reach no new code, and slow the search.
    const LONGEST_TEXT: usize = 6000;

    struct Target {
        pieces: Vec<String>,
        check: fn(&str),
    }

    static TARGET: OnceLock<Target> = OnceLock::new();
    /// What is being checked, to be shown if that panics.
    static INPUT: Mutex<String> = Mutex::new(String::new());

    type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(count: *mut c_int, arguments: *mut *const *const c_char, callback: Callback) -> c_int;
        fn LLVMFuzzerTestOneInput(bytes: *const u8, length: usize) -> c_int;
    }

    // UTF-8 stands for itself and any other byte for one of the pieces, so that no input is wasted.
    libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
        let Target { pieces, check } = TARGET.get().unwrap();
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| pieces[usize::from(*byte) % pieces.len()].as_str()));
        }
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        INPUT.lock().unwrap().clone_from(&text);
        check(&text);
    });

    /// Hands the process to libFuzzer, whose arguments are those after `--`.
    pub fn for_strings(pieces: &[&str], _rounds: usize, check: fn(&str)) {
        let pieces = pieces.iter().map(|piece| piece.to_string()).collect();
        assert!(TARGET.set(Target { pieces, check }).is_ok(), "one process fuzzes one test");
        std::panic::set_hook(Box::new(|panic| eprintln!("{panic}\nfailed on {:?}", INPUT.lock().unwrap())));
        let arguments = std::env::args().skip_while(|argument| argument != "--");
        let arguments: Vec<CString> = arguments.map(|argument| CString::new(argument).unwrap()).collect();
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        // SAFETY: the count is that of the pointers, and their strings outlive the call.
        unsafe { LLVMFuzzerRunDriver(&mut (pointers.len() as c_int), &mut pointers.as_ptr(), LLVMFuzzerTestOneInput) };
    }
}
