//! The way in: a few instructions for each exported name, and one function behind them all.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;

use crate::abi::{self, ABI, Handle};
use crate::library::{self, Arguments};
use crate::site::Caller;

pub type Handler = fn(&Invocation) -> c_int;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Blocking,
    Nonblocking,
    Persistent,
}

pub struct Function {
    pub name: &'static str,
    pub mode: Mode,
    /// Whether its counts are `MPI_Count`.
    pub is_large: bool,
    /// Stands for the function when ranks compare calls. A large-count form matches the usual one.
    pub identity: u64,
    handler: Handler,
    real: OnceLock<usize>,
    other_wrapper: OnceLock<Option<usize>>,
}

impl Function {
    pub const fn new(name: &'static str, mode: Mode, handler: Handler) -> Self {
        let (stem, is_large) = match name.as_bytes() {
            [stem @ .., b'_', b'c'] => (stem, true),
            b"MPI_Startall" => (b"MPI_Start".as_slice(), false),
            stem => (stem, false),
        };
        let identity = crate::digest::of_bytes(stem);
        Function {
            name,
            mode,
            is_large,
            identity,
            handler,
            real: OnceLock::new(),
            other_wrapper: OnceLock::new(),
        }
    }
}

/// One call from the program.
pub struct Invocation {
    pub function: &'static Function,
    pub arguments: Arguments,
    pub caller: Caller,
}

impl Invocation {
    /// Hands the call to the library as it came.
    pub fn forward(&self) -> c_int {
        let Function { name, real, .. } = self.function;
        library::call(*real.get_or_init(|| library::required(&format!("P{name}"))), &self.arguments)
    }

    pub fn int(&self, index: usize) -> c_int {
        self.arguments[index] as c_int
    }

    pub fn count(&self, index: usize) -> i64 {
        if self.function.is_large { self.arguments[index] as i64 } else { self.int(index).into() }
    }

    pub fn handle(&self, index: usize) -> Handle {
        ABI.handle(self.arguments[index])
    }

    /// The handle that an argument points to.
    pub fn handle_at(&self, index: usize) -> Handle {
        if self.arguments[index] == 0 { 0 } else { ABI.read_handle(self.arguments[index], 0) }
    }

    pub fn text(&self, index: usize) -> Option<String> {
        let pointer = self.arguments[index] as *const c_char;
        // SAFETY: the program gave it to MPI as a string.
        (!pointer.is_null())
            .then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
    }
}

/// Defines `MPI_<name>` and `PMPI_<name>`. Fortran's bindings call only the latter.
macro_rules! export {
    ($mode:ident, $handler:expr, $($part:expr),+) => {
        const _: () = {
            use $crate::entry::{Function, Mode};
            static FUNCTION: Function = Function::new(concat!("MPI_", $($part),+), Mode::$mode, $handler);
            $crate::entry::stub!(concat!("MPI_", $($part),+), FUNCTION, 0);
            $crate::entry::stub!(concat!("PMPI_", $($part),+), FUNCTION, 1);
        };
    };
}

/// Puts the function's description in a scratch register, plus one under its profiling name.
macro_rules! stub {
    ($name:expr, $function:ident, $is_profiling:literal) => {
        const _: () = {
            #[unsafe(naked)]
            #[unsafe(export_name = $name)]
            extern "C" fn stub() {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!("lea rax, [rip + {} + {}]", "jmp {}",
                    sym $function, const $is_profiling, sym $crate::entry::gather);
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!("adrp x9, {0}", "add x9, x9, :lo12:{0}", "add x9, x9, {1}", "b {2}",
                    sym $function, const $is_profiling, sym $crate::entry::gather);
            }
        };
    };
}

pub(crate) use {export, stub};

#[cfg(target_arch = "x86_64")]
const IN_REGISTERS: usize = 6;
#[cfg(target_arch = "aarch64")]
const IN_REGISTERS: usize = 8;

/// Rust cannot ask for its return address, which tells the program's calls from the library's.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub extern "C" fn gather() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, 56",
        ".cfi_adjust_cfa_offset 56",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "mov rdi, rax; mov rsi, rsp; lea rdx, [rsp + 64]; mov rcx, [rsp + 56]",
        "call {}",
        "add rsp, 56",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        sym enter
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub extern "C" fn gather() {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, -80]!",
        ".cfi_def_cfa_offset 80; .cfi_offset x29, -80; .cfi_offset x30, -72",
        "mov x29, sp",
        "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]",
        "mov x0, x9; add x1, sp, 16; add x2, sp, 80; mov x3, x30",
        "bl {}",
        "ldp x29, x30, [sp], 80",
        ".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30",
        "ret",
        ".cfi_endproc",
        sym enter
    )
}

extern "C" fn enter(
    tagged: usize,
    registers: &[usize; IN_REGISTERS],
    stack: usize,
    return_address: usize,
) -> c_int {
    // SAFETY: a stub made it from a static.
    let function = unsafe { &*((tagged & !1) as *const Function) };
    // Past the function's own arguments this reads the caller's frame, and nothing uses it.
    let word = |index: usize| {
        registers.get(index).copied().unwrap_or_else(|| abi::read(stack, index - IN_REGISTERS))
    };
    let arguments = std::array::from_fn(word);
    // A profiler gets its turn first, and comes back under the profiling name.
    if tagged & 1 == 0
        && let Some(wrapper) =
            function.other_wrapper.get_or_init(|| library::other_wrapper(function.name))
    {
        return library::call(*wrapper, &arguments);
    }
    (function.handler)(&Invocation { function, arguments, caller: Caller::at(return_address) })
}
