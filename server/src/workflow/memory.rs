//! Meters a script's memory.
//!
//! QuickJS's own limit makes allocations fail, and the engine can abort the process when a small one does. So a script
//! that passes its limit is interrupted instead, and small allocations go on until then.

use std::{
    ptr::null_mut,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use rquickjs::allocator::{Allocator, RustAllocator};

/// The engine itself needs a part of this.
const LEAST_LIMIT: usize = 1 << 20;
const SMALL: usize = 16 << 10;
/// What an interrupt may use on its way out. One that cannot allocate its error aborts the process.
const RESERVE: usize = 4 << 20;

/// What the allocator and the interrupt tell each other.
#[derive(Default)]
pub(super) struct Alarms {
    pub(super) over_limit: AtomicBool,
    pub(super) interrupted: AtomicBool,
}

pub(super) struct Metered {
    limit: usize,
    used: usize,
    alarms: Arc<Alarms>,
}

impl Metered {
    pub(super) fn new(limit: usize, alarms: Arc<Alarms>) -> Self {
        Self { limit: limit.max(LEAST_LIMIT), used: 0, alarms }
    }

    fn admits(&self, more: usize) -> bool {
        let wanted = self.used.saturating_add(more);
        if wanted <= self.limit {
            return true;
        }
        self.alarms.over_limit.store(true, Relaxed);
        let reserve = if self.alarms.interrupted.load(Relaxed) { RESERVE } else { 0 };
        more <= SMALL && wanted - self.limit <= self.limit.saturating_add(reserve)
    }
}

// SAFETY: every block is made, sized and freed by `RustAllocator`, under the contract that these methods have too.
#[expect(unsafe_code, reason = "the engine takes an allocator only through an unsafe trait")]
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        let block = if self.admits(size) { RustAllocator.alloc(size) } else { null_mut() };
        self.used += unsafe { Self::usable_size(block) };
        block
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        let block =
            if self.admits(count.saturating_mul(size)) { RustAllocator.calloc(count, size) } else { null_mut() };
        self.used += unsafe { Self::usable_size(block) };
        block
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        self.used -= unsafe { Self::usable_size(block) };
        unsafe { RustAllocator.dealloc(block) }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        let old = unsafe { Self::usable_size(block) };
        let fits = size <= old || self.admits(size - old);
        let moved = if fits { unsafe { RustAllocator.realloc(block, size) } } else { null_mut() };
        if !moved.is_null() {
            self.used = self.used - old + unsafe { Self::usable_size(moved) };
        }
        moved
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        if block.is_null() { 0 } else { unsafe { RustAllocator::usable_size(block) } }
    }
}
