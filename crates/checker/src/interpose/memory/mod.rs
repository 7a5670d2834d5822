//! What kind of memory a buffer is in. Any other, such as a device's, is never read.

mod heap;

use std::ffi::{c_int, c_void};
use std::hash::Hasher;
use std::ops::Range;
use std::sync::LazyLock;

use misfire_protocol::check::log::Address;
use rustc_hash::FxHasher;

use super::library::{self, Module};
use super::site::{Place, frames};

/// A longer buffer is sampled, so that watching it costs the same whatever its size.
const READ_WHOLE: usize = 16 << 10;
const SAMPLE: usize = 64;
const SAMPLES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Heap(Range<usize>),
    /// The stack of the thread that asked.
    Stack(Range<usize>),
    /// A segment of the program or of a library.
    Static(Range<usize>),
    Unknown,
}

thread_local! {
    static STACK: Range<usize> = own_stack();
}

fn own_stack() -> Range<usize> {
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are filled before they are read, and then released.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    start.addr()..start.addr() + size
}

/// Of what was loaded when MPI was first used, in order.
static SEGMENTS: LazyLock<Vec<Range<usize>>> = LazyLock::new(|| {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader passes an object with that many headers, and the list given below.
        let (info, all) = unsafe { (&*info, &mut *all.cast::<Vec<Range<usize>>>()) };
        // SAFETY: as above.
        let headers = unsafe { std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        for header in headers.iter().filter(|header| header.p_type == libc::PT_LOAD) {
            let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            all.push(start..start + header.p_memsz as usize);
        }
        0
    }
    let mut all: Vec<Range<usize>> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all.sort_by_key(|segment| segment.start);
    all
});

pub fn segment_around(address: usize) -> Option<Range<usize>> {
    let next = SEGMENTS.get(SEGMENTS.partition_point(|segment| segment.end <= address));
    next.filter(|segment| segment.contains(&address)).cloned()
}

impl Home {
    pub fn of(address: usize) -> Self {
        // With no limit on its size, the stack's range takes in the heap. Live frames are above ours.
        let here = (&raw const address).addr();
        let stack = STACK.with(|stack| if stack.contains(&here) { here..stack.end } else { 0..0 });
        if stack.contains(&address) {
            return Home::Stack(stack);
        }
        let home = segment_around(address).map(Home::Static);
        home.or_else(|| heap::block_around(address).map(Home::Heap)).unwrap_or(Home::Unknown)
    }

    pub fn contains(&self, address: usize) -> bool {
        matches!(self, Home::Heap(all) | Home::Stack(all) | Home::Static(all) if all.contains(&address))
    }

    /// Whether a heap block is still what it was.
    #[inline]
    pub fn is_current(&self) -> bool {
        !matches!(self, Home::Heap(block) if heap::size_at(block.start) != Some(block.len()))
    }

    /// Starts to watch `bytes`, if they are all here.
    pub fn watch(&self, bytes: Range<usize>) -> Option<Watched> {
        let (Home::Heap(all) | Home::Stack(all) | Home::Static(all)) = self else { return None };
        let is_within = all.start <= bytes.start && bytes.end <= all.end;
        let is_known = !matches!(self, Home::Heap(block) if !heap::pin(block.start));
        (is_within && is_known).then(|| Watched { home: self.clone(), bytes })
    }

    /// How the program's files name `address`, if a variable is there.
    pub fn address(&self, address: usize) -> Option<Address> {
        match self {
            Home::Static(_) => library::module(address).map(|Module { file, bias }| {
                Address::Static { file, address: (address - bias) as u64 }
            }),
            Home::Stack(_) => {
                let frames = frames::all();
                let pair = frames.windows(2).find(|pair| address < pair[1].stack_pointer)?;
                let from = |base: usize| address.wrapping_sub(base) as i64;
                Some(Address::Stack {
                    frame: Place::Instruction(pair[0].return_address - 1).site()?,
                    from_cfa: from(pair[1].stack_pointer),
                    from_sp: from(pair[0].stack_pointer),
                    from_fp: from(pair[0].frame_pointer),
                })
            }
            Home::Heap(_) | Home::Unknown => None,
        }
    }
}

/// Bytes of which it can be told whether they are still there.
pub struct Watched {
    home: Home,
    bytes: Range<usize>,
}

impl Watched {
    pub fn is_freed(&self) -> bool {
        matches!(&self.home, Home::Heap(block) if !heap::is_pinned(block.start))
    }

    /// A hash of them, if this thread can be sure that they are mapped.
    pub fn fingerprint(&self) -> Option<u64> {
        let is_mapped = match &self.home {
            Home::Heap(block) => heap::size_at(block.start)? >= self.bytes.end - block.start,
            Home::Stack(stack) => STACK.with(|own| own.end == stack.end),
            _ => true,
        };
        let (start, length) = (self.bytes.start as *const u8, self.bytes.len());
        // SAFETY: they are mapped, and MPI has been given them to read.
        let bytes = is_mapped.then(|| unsafe { std::slice::from_raw_parts(start, length) })?;
        let mut hasher = FxHasher::default();
        if length <= READ_WHOLE {
            hasher.write(bytes);
        } else {
            let starts = (0..SAMPLES).map(|sample| (length - SAMPLE) * sample / (SAMPLES - 1));
            starts.for_each(|start| hasher.write(&bytes[start..start + SAMPLE]));
        }
        Some(hasher.finish())
    }
}
