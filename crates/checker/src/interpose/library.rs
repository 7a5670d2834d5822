//! Finds the program's MPI library, which may have been opened late and privately.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use crate::base::supervisor::give_up;

/// The checker does not wrap it, so whatever defines it is the library.
const LANDMARK: &CStr = c"PMPI_Wtick";

/// What `dlopen` gave, or one of the loader's own search orders.
#[derive(Clone, Copy)]
struct Scope(usize);

struct Library {
    handle: Scope,
    file: String,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let landmark = loaded_files().iter().find_map(|file| symbol(open(file)?, LANDMARK));
    let file = landmark.and_then(module).map(|module| module.file);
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
    symbol(Scope(libc::RTLD_DEFAULT.addr()), &CString::new(name).ok()?).or_else(|| function(name))
}

/// A profiler's definition, which the program would call if the checker were not in the way.
pub fn other_wrapper(name: &str) -> Option<usize> {
    symbol(Scope(libc::RTLD_NEXT.addr()), &CString::new(name).ok()?)
        .filter(|next| Some(*next) != function(name))
}

fn symbol(Scope(handle): Scope, name: &CStr) -> Option<usize> {
    // SAFETY: the handle is open and the name is a C string.
    let address = unsafe { libc::dlsym(handle as *mut c_void, name.as_ptr()) };
    // SAFETY: it takes nothing. Left in place, the error would show in the program's next look.
    unsafe { libc::dlerror() };
    (!address.is_null()).then_some(address.addr())
}

fn open(loaded_file: &CStr) -> Option<Scope> {
    // SAFETY: the file is loaded already, so no code runs.
    let handle = unsafe { libc::dlopen(loaded_file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    (!handle.is_null()).then_some(Scope(handle.addr()))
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

/// Whether any of the files names a vendor's function, which may make handles unseen.
pub fn names_extensions(is_programs: impl Fn(&str) -> bool) -> bool {
    let own = std::env::current_exe().map(|path| path.display().to_string());
    let files = loaded_files().into_iter().map(|file| file.to_string_lossy().into_owned());
    let is_extension = |name: &[u8]| {
        let name = name.to_ascii_lowercase();
        name.starts_with(b"mpix_") && !name.starts_with(b"mpix_query")
    };
    files.chain(own).filter(|file| is_programs(file)).any(|file| {
        // A file's dynamic symbols are near its start.
        let mut start = Vec::new();
        let _unreadable =
            File::open(file).and_then(|file| file.take(8 << 20).read_to_end(&mut start));
        start.split(|byte| *byte == 0).any(|name| name.len() < 64 && is_extension(name))
    })
}

pub struct Module {
    pub file: String,
    /// How far it was moved when it was loaded.
    pub bias: usize,
}

pub fn module(address: usize) -> Option<Module> {
    const RTLD_DL_LINKMAP: c_int = 2;
    /// The start of glibc's `link_map`.
    #[repr(C)]
    struct LinkMap {
        bias: usize,
        name: *const c_char,
    }
    let mut map: *const LinkMap = std::ptr::null();
    // SAFETY: the loader fills both outputs, and its map lives as long as the module does.
    let (bias, name) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr1(address as *const c_void, &mut info, (&raw mut map).cast(), RTLD_DL_LINKMAP);
        (map.as_ref()?.bias, CStr::from_ptr((*map).name).to_string_lossy().into_owned())
    };
    // The program itself has no name there.
    let file =
        if name.is_empty() { std::env::current_exe().ok()?.display().to_string() } else { name };
    Some(Module { file, bias })
}
