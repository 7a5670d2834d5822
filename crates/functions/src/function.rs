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
    /// The section of MPI 4.1 that defines it, such as "6.4".
    pub section: &'static str,
    slots: [Parameter; MOST_PARAMETERS],
    length: usize,
}

impl Function {
    /// In C order, including those that the form adds at the end.
    pub const fn parameters(&self) -> &[Parameter] {
        self.slots.split_at(self.length).0
    }

    pub(crate) const fn new(entry: &Entry, mode: Mode, is_large: bool) -> Self {
        let section = match (mode, entry.section.as_bytes()) {
            (Mode::Nonblocking, b"3.2" | b"3.4") => "3.7",
            (Mode::Persistent, [b'3', ..]) => "3.9",
            (Mode::Nonblocking, [b'6', ..]) => "6.12",
            (Mode::Persistent, [b'6', ..]) => "6.13",
            (Mode::Nonblocking, b"8.6") => "8.7",
            (Mode::Persistent, b"8.6") => "8.8",
            _ => entry.section,
        };
        let mut function =
            Function { mode, is_large, section, slots: [INFO; MOST_PARAMETERS], length: 0 };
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
