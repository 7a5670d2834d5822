//! The way in: a few instructions for each exported name, and one function behind them all.

use std::arch::naked_asm;
use std::ffi::c_int;
use std::sync::OnceLock;

use super::invocation::{Function, Handler, Invocation, Wrapping};
use super::site::Caller;

/// Where the entry points lead.
pub struct Exports {
    pub wrapping_of: fn(&str) -> Wrapping,
    /// Gets every call, and passes it on to the function's own handler.
    pub dispatch: Handler,
}

pub struct Export {
    name: &'static str,
    exports: &'static Exports,
    function: OnceLock<Box<Function>>,
}

impl Export {
    pub const fn new(name: &'static str, exports: &'static Exports) -> Self {
        Export { name, exports, function: OnceLock::new() }
    }
}

/// Defines `MPI_<name>` and `PMPI_<name>`. Fortran's bindings call only the latter.
macro_rules! export {
    ($name:literal, $exports:ident) => {
        const _: () = {
            use $crate::interpose::entry::{Export, stub};
            static EXPORT: Export = Export::new($name, &$exports);
            stub!($name, EXPORT, 0);
            stub!(concat!("P", $name), EXPORT, 1);
        };
    };
}

/// The handler gets the call, then the arguments that are named, and then what follows a `;`.
macro_rules! handler {
    ($name:expr, $module:ident::$handler:ident($($($parameter:ident),+)? $(; $extra:expr)?)) => {{
        const SIGNATURE: misfire_functions::Function =
            misfire_functions::find($name).expect("it is not in the table");
        let _exists = SIGNATURE.mode;
        |call| $module::$handler(call $(, [$(call.argument(const {
            $crate::interpose::invocation::position(SIGNATURE.parameters(), stringify!($parameter))
        })),+])? $(, $extra)?)
    }};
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
                    sym $function, const $is_profiling, sym $crate::interpose::entry::gather);
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!("adrp x9, {0}", "add x9, x9, :lo12:{0}", "add x9, x9, {1}", "b {2}",
                    sym $function, const $is_profiling, sym $crate::interpose::entry::gather);
            }
        };
    };
}

pub(crate) use {export, handler, stub};

#[cfg(target_arch = "x86_64")]
const IN_REGISTERS: usize = 6;
#[cfg(target_arch = "aarch64")]
const IN_REGISTERS: usize = 8;

/// Rust cannot ask for its return address, which tells the program's calls from the library's.
///
/// # Safety
///
/// Only a stub may jump here.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn gather() {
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

/// # Safety
///
/// Only a stub may jump here.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn gather() {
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

/// # Safety
///
/// Only for `gather`, on behalf of a stub.
unsafe extern "C" fn enter(
    tagged: usize,
    registers: &[usize; IN_REGISTERS],
    stack: *const usize,
    return_address: usize,
) -> c_int {
    // SAFETY: a stub made it from a static.
    let Export { name, exports, function } = unsafe { &*((tagged & !1) as *const Export) };
    let function =
        function.get_or_init(|| Box::new(Function::new(name, (exports.wrapping_of)(name))));
    let count = function.signature.parameters().len();
    let words = std::array::from_fn(|index| match registers.get(index) {
        Some(word) => *word,
        // SAFETY: the caller put its other arguments there.
        None if index < count => unsafe { stack.add(index - IN_REGISTERS).read() },
        None => 0,
    });
    // A profiler gets the call first, and comes back under the profiling name.
    if tagged & 1 == 0
        && let Some(wrapper) = function.other_wrapper
    {
        // SAFETY: it is the call that the program would have made.
        return unsafe { misfire_trampoline::call(wrapper as _, &words) as c_int };
    }
    let caller = Caller::at(return_address);
    (exports.dispatch)(&Invocation { function, caller, stack: stack.addr(), words })
}
