//! One form of a function, with every parameter that the form has.

use crate::Role;
use crate::entry::{Entry, Persistence};

/// When a function's work is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Any function that is not another's nonblocking or persistent form.
    Blocking,
    Nonblocking,
    Persistent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: &'static str,
    pub role: Role,
}

const INFO: Parameter = Parameter { name: "info", role: Role::Hints };
const REQUEST: Parameter = Parameter { name: "request", role: Role::NewRequest };

/// As many as `MPI_Rget_accumulate` has.
const MOST_PARAMETERS: usize = 13;

/// One form of a function, such as `MPI_Ibcast_c`.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub mode: Mode,
    /// Whether it is a large-count form, whose name ends in `_c`.
    pub is_large: bool,
    slots: [Parameter; MOST_PARAMETERS],
    length: usize,
}

impl Function {
    /// In C order, including those that the form adds at the end.
    pub const fn parameters(&self) -> &[Parameter] {
        self.slots.split_at(self.length).0
    }

    pub(crate) const fn new(entry: &Entry, mode: Mode, is_large: bool) -> Self {
        let mut function = Function { mode, is_large, slots: [INFO; MOST_PARAMETERS], length: 0 };
        let mut rest = entry.parameters;
        while let [declared, others @ ..] = rest {
            function.push(declared.in_form(is_large));
            rest = others;
        }
        if matches!(mode, Mode::Blocking) {
            return function;
        }
        if let [.., Parameter { role: Role::Status, .. }] = function.parameters() {
            function.length -= 1;
        }
        if let (Mode::Persistent, Some(Persistence::WithInfo)) = (mode, entry.persistence) {
            function.push(INFO);
        }
        function.push(REQUEST);
        function
    }

    const fn push(&mut self, parameter: Parameter) {
        self.slots[self.length] = parameter;
        self.length += 1;
    }
}
