//! A wrapped function, and one call to it.

use std::ffi::c_int;
use std::sync::OnceLock;

use misfire_functions::{Mode, Parameter, Role};
use misfire_trampoline::Arguments;

use super::argument::Argument;
use super::library;
use super::site::Caller;
use crate::base::hash;

pub type Handler = fn(&Invocation) -> c_int;

pub struct Function {
    pub name: &'static str,
    pub mode: Mode,
    /// Stands for the function when ranks compare calls. A large-count form matches the usual one.
    pub identity: u64,
    pub(super) signature: misfire_functions::Function,
    pub(super) handler: Handler,
    pub(super) other_wrapper: OnceLock<Option<usize>>,
    real: OnceLock<usize>,
}

impl Function {
    pub const fn new(
        name: &'static str,
        signature: misfire_functions::Function,
        handler: Handler,
    ) -> Self {
        let stem = match name.as_bytes() {
            [stem @ .., b'_', b'c'] => stem,
            b"MPI_Startall" => b"MPI_Start",
            stem => stem,
        };
        Function {
            name,
            mode: signature.mode,
            identity: hash::of_bytes(stem),
            signature,
            handler,
            other_wrapper: OnceLock::new(),
            real: OnceLock::new(),
        }
    }
}

/// Where the parameter `name` is. In a constant, a name that the function lacks does not compile.
pub const fn position(parameters: &[Parameter], name: &str) -> usize {
    match parameters {
        [] => panic!("the function has no parameter of that name"),
        [first, ..] if first.name.as_bytes().eq_ignore_ascii_case(name.as_bytes()) => 0,
        [_, rest @ ..] => 1 + position(rest, name),
    }
}

/// One call from the program. Only `entry` makes one, so its words are what the program passed.
pub struct Invocation {
    pub function: &'static Function,
    pub caller: Caller,
    pub(super) words: Arguments,
}

impl Invocation {
    /// Hands the call to the library as it came.
    pub fn forward(&self) -> c_int {
        let Function { name, real, .. } = self.function;
        let address = *real.get_or_init(|| library::required(&format!("P{name}")));
        // SAFETY: it is the very call that the program made.
        unsafe { misfire_trampoline::call(address as _, &self.words) as c_int }
    }

    #[inline]
    pub fn argument(&self, position: usize) -> Argument<'_> {
        Argument { call: self, position }
    }

    /// The first argument in such a role.
    pub fn argument_that(&self, is_wanted: impl Fn(Role) -> bool) -> Option<Argument<'_>> {
        let mut parameters = self.function.signature.parameters().iter();
        parameters.position(|parameter| is_wanted(parameter.role)).map(|at| self.argument(at))
    }

    /// For a function with no parameters, whose call therefore borrows nothing of the program's.
    pub fn kept(&self) -> Invocation {
        assert!(self.function.signature.parameters().is_empty());
        Invocation { ..*self }
    }
}
