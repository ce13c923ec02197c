//! A limit on the memory that one piece of work may take.
//!
//! A template can expand through any filter or operator, and the engine has no limit of its own. An allocator sees them
//! all. It cannot return an error, so the program ends there, as for other bad input.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const LIMIT: isize = 256 << 20;
const BAD_INPUT: i32 = 2;
const NAME_BYTES: usize = 80;

thread_local! {
    /// What this thread may still take; `None` outside `limited`.
    static LEFT: Cell<Option<isize>> = const { Cell::new(None) };
    static NAME: Cell<([u8; NAME_BYTES], usize)> = const { Cell::new(([0; NAME_BYTES], 0)) };
}

/// Runs `work`, which works out the variable `name`.
pub fn limited<T>(name: &str, work: impl FnOnce() -> T) -> T {
    struct Lift;
    impl Drop for Lift {
        fn drop(&mut self) {
            LEFT.set(None);
        }
    }
    if LEFT.get().is_some() {
        return work();
    }
    let mut bytes = [0; NAME_BYTES];
    let count = bytes
        .iter_mut()
        .zip(name.bytes().filter(|byte| (b' '..=b'~').contains(byte)))
        .map(|(to, from)| *to = from)
        .count();
    NAME.set((bytes, count));
    LEFT.set(Some(LIMIT));
    let _lift = Lift;
    work()
}

fn charge(bytes: isize) {
    let Some(left) = LEFT.get().map(|left| left.saturating_sub(bytes)) else { return };
    LEFT.set(Some(left).filter(|left| *left >= 0));
    if left < 0 {
        let (name, count) = NAME.get();
        for part in [b"gapcheck: cannot work out ", &name[..count], b": the template is over the limit of 256 MiB\n"] {
            let _ = nix::unistd::write(std::io::stderr(), part);
        }
        signal_hook::low_level::exit(BAD_INPUT);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged, and `charge` neither allocates nor unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        charge(layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        charge(layout.size().cast_signed());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        charge(size.cast_signed() - layout.size().cast_signed());
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        charge(-layout.size().cast_signed());
        unsafe { System.dealloc(old, layout) }
    }
}
