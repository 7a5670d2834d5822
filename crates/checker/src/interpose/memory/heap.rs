//! The sizes of heap blocks, from standing between the program and glibc's allocator.
//!
//! The tables have a fixed size and take no lock. They may forget a block, but never hold one
//! that has been freed, so forgetting costs a finding and cannot cause one.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

const INDEX_BITS: u32 = 16;
/// glibc aligns blocks to 16 bytes.
const ALIGNMENT_BITS: u32 = 4;
const SIZE_BITS: u32 = 35;
const SIZE: u64 = (1 << SIZE_BITS) - 1;
/// Set once MPI has held the block, which is then never forgotten for another.
const PINNED: u64 = 1 << SIZE_BITS;
const TAG_SHIFT: u32 = SIZE_BITS + 1;
const CELLS: usize = 1024;
/// Blocks with one index. An MPI keeps thousands alive, so with one a buffer is often turned away.
const WAYS: usize = 4;

type Set = [AtomicU64; WAYS];

/// By a block's start: the bits of it that the index does not give, and its size.
static BLOCKS: [Set; 1 << INDEX_BITS] = [const { [const { AtomicU64::new(0) }; _] }; _];
/// Leads from an address within a block to its start, which `BLOCKS` then has to confirm. For
/// each power of two in size, memory is cut into cells in which only one such block can start.
static STARTS: [[AtomicUsize; CELLS]; SIZE_BITS as usize] =
    [const { [const { AtomicUsize::new(0) }; _] }; _];
/// Other allocators have further ways to free a block, which would go unseen.
static IS_GLIBC: AtomicBool = AtomicBool::new(false);

/// The entries for a block that starts there, and its tag.
#[inline]
fn entries(start: usize) -> Option<(&'static Set, u64)> {
    let unit = start >> ALIGNMENT_BITS;
    let tag = (unit >> INDEX_BITS) as u64;
    let index = (unit ^ unit >> INDEX_BITS ^ unit >> (2 * INDEX_BITS)) % BLOCKS.len();
    let fits = unit << ALIGNMENT_BITS == start && (1..1 << (u64::BITS - TAG_SHIFT)).contains(&tag);
    fits.then_some((&BLOCKS[index], tag))
}

#[inline]
fn lookup(start: usize) -> Option<(&'static AtomicU64, u64)> {
    let (set, tag) = entries(start)?;
    set.iter()
        .map(|entry| (entry, entry.load(Relaxed)))
        .find(|(_, value)| value >> TAG_SHIFT == tag)
}

#[inline]
fn remember(start: usize, size: usize) {
    let Some((set, tag)) = entries(start).filter(|_| (1..=SIZE).contains(&(size as u64))) else {
        return;
    };
    // Small blocks come and go in great numbers, and the large ones are the buffers.
    let worth = |value: u64| (value >> TAG_SHIFT != tag, value & (PINNED | SIZE));
    let values = set.iter().map(|entry| (entry, entry.load(Relaxed)));
    let Some((entry, old)) = values.min_by_key(|(_, value)| worth(*value)) else { return };
    let yields = old >> TAG_SHIFT == tag || old & PINNED == 0 && old & SIZE <= size as u64;
    if yields
        && entry.compare_exchange(old, tag << TAG_SHIFT | size as u64, Relaxed, Relaxed).is_ok()
    {
        let class = size.ilog2() as usize;
        STARTS[class][(start >> class) % CELLS].store(start, Relaxed);
    }
}

#[inline]
fn forget(start: usize) {
    if let Some((entry, value)) = lookup(start) {
        let _taken_by_another = entry.compare_exchange(value, 0, Relaxed, Relaxed);
    }
}

#[inline]
pub fn size_at(start: usize) -> Option<usize> {
    lookup(start).map(|(_, value)| (value & SIZE) as usize)
}

/// The block that `address` is in, or is just past the end of.
pub fn block_around(address: usize) -> Option<Range<usize>> {
    let hinted = STARTS.iter().enumerate().flat_map(|(class, cells)| {
        (0..3).map(move |back| cells[(address >> class).wrapping_sub(back) % CELLS].load(Relaxed))
    });
    [address]
        .into_iter()
        .chain(hinted)
        .filter(|start| *start <= address)
        .find_map(|start| Some(start..start + size_at(start)?).filter(|block| address <= block.end))
}

/// If it succeeds, the block is known for exactly as long as it lives.
pub fn pin(start: usize) -> bool {
    lookup(start).is_some_and(|(entry, value)| {
        value & PINNED != 0
            || entry.compare_exchange(value, value | PINNED, Relaxed, Relaxed).is_ok()
    })
}

pub fn is_pinned(start: usize) -> bool {
    lookup(start).is_some_and(|(_, value)| value & PINNED != 0)
}

/// The allocator that the program would have had. Old loaders allocate while they look it up,
/// and make do without.
#[cold]
fn resolve(cache: &AtomicUsize, name: &CStr) -> usize {
    static RESOLVER: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the names are C strings.
    unsafe {
        let own = libc::pthread_self() as usize;
        if RESOLVER.swap(own, Relaxed) == own {
            return 0;
        }
        let next = |name: &CStr| libc::dlsym(libc::RTLD_NEXT, name.as_ptr()).addr();
        cache.store(next(name), Relaxed);
        // Where the program has an allocator of its own, these see only a part of the calls.
        let glibc = libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        IS_GLIBC.store(next(c"free") == libc::dlsym(glibc, c"free".as_ptr()).addr(), Relaxed);
    }
    RESOLVER.store(0, Relaxed);
    cache.load(Relaxed)
}

macro_rules! next {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty, or $failure:expr) => {{
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let known = NEXT.load(Relaxed);
        match if known == 0 { resolve(&NEXT, $name) } else { known } {
            0 => $failure,
            // SAFETY: it is the function of that name, given what the program gave.
            next => unsafe {
                std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> $result>(next)($($argument),*)
            },
        }
    }};
}

type Block = *mut c_void;
const NONE: Block = std::ptr::null_mut();

#[inline]
fn made(block: Block, size: usize) -> Block {
    if IS_GLIBC.load(Relaxed) {
        remember(block.addr(), size);
    }
    block
}

/// The checker's own blocks are never buffers, so they go past the tables.
struct Unrecorded;

#[global_allocator]
static OWN: Unrecorded = Unrecorded;

// SAFETY: both are the allocator's own functions.
unsafe impl GlobalAlloc for Unrecorded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (alignment, size) = (layout.align(), layout.size());
        match alignment <= size.min(1 << ALIGNMENT_BITS) {
            true => next!(c"malloc"(size: usize) -> Block, or NONE).cast(),
            false => next!(c"memalign"(alignment: usize, size: usize) -> Block, or NONE).cast(),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        next!(c"free"(block: *mut u8) -> (), or ());
    }
}

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> Block {
    made(next!(c"malloc"(size: usize) -> Block, or NONE), size)
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> Block {
    made(next!(c"calloc"(count: usize, size: usize) -> Block, or NONE), count.wrapping_mul(size))
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(alignment: usize, size: usize) -> Block {
    made(next!(c"aligned_alloc"(alignment: usize, size: usize) -> Block, or NONE), size)
}

#[unsafe(no_mangle)]
extern "C" fn memalign(alignment: usize, size: usize) -> Block {
    made(next!(c"memalign"(alignment: usize, size: usize) -> Block, or NONE), size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(out: *mut Block, alignment: usize, size: usize) -> c_int {
    let code = next!(c"posix_memalign"(out: *mut Block, alignment: usize, size: usize) -> c_int, or libc::ENOMEM);
    if code == 0 {
        // SAFETY: the allocator has just written it.
        made(unsafe { *out }, size);
    }
    code
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: Block, size: usize) -> Block {
    let was_pinned = is_pinned(old.addr());
    forget(old.addr());
    let new = made(next!(c"realloc"(old: Block, size: usize) -> Block, or NONE), size);
    if was_pinned && new == old {
        pin(new.addr());
    }
    new
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: Block) {
    forget(block.addr());
    next!(c"free"(block: Block) -> (), or ());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free_sized(block: Block, _: usize) {
    // SAFETY: the program is freeing it.
    unsafe { libc::free(block) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free_aligned_sized(block: Block, _: usize, _: usize) {
    // SAFETY: the program is freeing it.
    unsafe { libc::free(block) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Far from anything that the test's own allocator hands out.
    const BASE: usize = 0x2345_0000_0000;

    #[test]
    fn a_block_is_found_from_any_of_its_bytes_until_it_is_freed() {
        let (start, size) = (BASE + 0xff0, 3 << 20);
        remember(start, size);
        for offset in [0, 1, 4097, size - 1, size] {
            assert_eq!(block_around(start + offset), Some(start..start + size), "{offset}");
        }
        assert_eq!([block_around(start - 1), block_around(start + size + 1)], [None, None]);
        forget(start);
        assert_eq!(block_around(start + 4097), None);
    }

    #[test]
    fn blocks_share_an_index_and_then_the_smallest_that_is_not_pinned_makes_way() {
        let rival = |n: usize| {
            (BASE + (1 << 32)) ^ (n << ALIGNMENT_BITS) ^ (n << (ALIGNMENT_BITS + INDEX_BITS))
        };
        assert!(std::ptr::eq(entries(rival(0)).unwrap().0, entries(rival(WAYS)).unwrap().0));
        (0..WAYS).rev().for_each(|n| remember(rival(n), 40 + n));
        assert!((0..WAYS).all(|n| size_at(rival(n)) == Some(40 + n)));
        assert!(pin(rival(0)));
        remember(rival(WAYS), 1 << 31);
        assert!(is_pinned(rival(0)) && size_at(rival(1)).is_none());
        assert_eq!(size_at(rival(WAYS)), Some(1 << 31));
    }
}
