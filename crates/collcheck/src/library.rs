//! Finds the program's MPI library, which may have been opened late and privately, and calls it.

use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::LazyLock;

use crate::{give_up, site};

/// The most that any wrapped function takes.
pub const MOST_ARGUMENTS: usize = 12;
pub type Arguments = [usize; MOST_ARGUMENTS];
/// The checker does not wrap it, so whatever defines it is the library.
const LANDMARK: &CStr = c"PMPI_Comm_rank";

/// Calls the library's `PMPI_` function with integers and pointers, and gives its code.
macro_rules! mpi {
    ($name:ident($($argument:expr),*)) => {{
        static ADDRESS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            $crate::library::required(concat!("PMPI_", stringify!($name)))
        });
        let given = [$($crate::library::Word::word($argument)),*];
        let mut arguments = $crate::library::Arguments::default();
        arguments[..given.len()].copy_from_slice(&given);
        $crate::library::call(*ADDRESS, &arguments)
    }};
}

/// What can be passed in an integer register.
pub trait Word {
    fn word(self) -> usize;
}

impl Word for usize {
    fn word(self) -> usize {
        self
    }
}

impl Word for c_int {
    fn word(self) -> usize {
        self as usize
    }
}

impl<T: ?Sized> Word for &mut T {
    fn word(self) -> usize {
        std::ptr::from_mut(self).cast::<u8>().expose_provenance()
    }
}

/// `address` is an MPI function's, and `arguments` suit it.
#[inline]
pub fn call(address: usize, arguments: &Arguments) -> c_int {
    type W = usize;
    type Widest = extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W) -> c_int;
    let [a, b, c, d, e, f, g, h, i, j, k, l] = *arguments;
    // SAFETY: on x86_64 and aarch64 Linux each integer or pointer argument takes one register or
    // stack slot, and the caller cleans up, so surplus arguments are harmless.
    let function = unsafe { std::mem::transmute::<usize, Widest>(address) };
    function(a, b, c, d, e, f, g, h, i, j, k, l)
}

struct Library {
    handle: usize,
    file: String,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let landmark = loaded_files().iter().find_map(|file| symbol(open(file)?, LANDMARK));
    let file = landmark.and_then(site::module).map(|module| module.file);
    let library =
        file.and_then(|file| Some(Library { handle: open(&CString::new(&*file).ok()?)?, file }));
    library.unwrap_or_else(|| give_up("the program calls MPI, but has loaded no MPI library"))
});

pub fn file() -> &'static str {
    &LIBRARY.file
}

/// The library's own definition.
pub fn function(name: &str) -> Option<usize> {
    symbol(LIBRARY.handle, &CString::new(name).ok()?)
}

pub fn required(name: &str) -> usize {
    function(name).unwrap_or_else(|| give_up(&format!("{} has no {name}", file())))
}

/// The definition that everything in the process uses: the linker copies variables into programs.
pub fn global(name: &str) -> Option<usize> {
    symbol(libc::RTLD_DEFAULT.addr(), &CString::new(name).ok()?).or_else(|| function(name))
}

/// A profiler's definition, which the program would call if the checker were not in the way.
pub fn other_wrapper(name: &str) -> Option<usize> {
    symbol(libc::RTLD_NEXT.addr(), &CString::new(name).ok()?)
        .filter(|next| Some(*next) != function(name))
}

fn symbol(handle: usize, name: &CStr) -> Option<usize> {
    // SAFETY: the handle is open and the name is a C string.
    let address = unsafe { libc::dlsym(handle as *mut c_void, name.as_ptr()) };
    // SAFETY: it takes nothing. Left in place, the error would show in the program's next look.
    unsafe { libc::dlerror() };
    (!address.is_null()).then_some(address.addr())
}

fn open(loaded_file: &CStr) -> Option<usize> {
    // SAFETY: the file is loaded already, so no code runs.
    let handle = unsafe { libc::dlopen(loaded_file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    (!handle.is_null()).then_some(handle.addr())
}

fn loaded_files() -> Vec<CString> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the loader passes a named object, and the list given below.
        unsafe {
            (*files.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).to_owned())
        };
        0
    }
    let mut files: Vec<CString> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut files).cast()) };
    files
}
