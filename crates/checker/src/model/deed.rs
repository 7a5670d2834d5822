//! A call that can be named after it has returned.

use std::fmt;

use misfire_functions::{Kind, Role};

use crate::interpose::abi::{ABI, ANY_TAG, OPS};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::pmpi;
use crate::interpose::site::Place;
use crate::model::{context, datatype, handles};

#[derive(Clone, Copy)]
pub struct Deed {
    /// What its arguments point to may be gone.
    call: Invocation,
    pub place: Place,
}

impl Deed {
    #[inline]
    pub fn new(call: &Invocation, place: Place) -> Self {
        Deed { call: *call, place }
    }

    pub fn of(call: &Invocation) -> Self {
        Deed::new(call, call.place())
    }

    /// A call that is refused early has datatypes that nothing has looked at yet.
    pub fn learn_names(&self) {
        let [mut initialised, mut finalized] = [0; 2];
        pmpi::Initialized(&mut initialised);
        pmpi::Finalized(&mut finalized);
        let datatypes =
            self.call.arguments().filter(|it| it.role().handle_kind() == Some(Kind::Datatype));
        for handle in datatypes.map(Argument::handle).filter(|_| initialised != 0 && finalized == 0)
        {
            if ABI.is_predefined(Kind::Datatype, handle)
                && handles::require_live(Kind::Datatype, handle, "").is_ok()
            {
                datatype::of(handle);
            }
        }
    }

    pub fn function(&self) -> &'static str {
        self.call.function.name
    }
}

/// With those arguments that mean something to a reader. It makes no MPI call.
impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |argument: Argument| Some(format!("{}={}", argument.name(), value(argument)?));
        match Vec::from_iter(self.call.arguments().filter_map(named)).join(", ") {
            arguments if arguments.is_empty() => f.write_str(self.function()),
            arguments => write!(f, "{}({arguments})", self.function()),
        }
    }
}

fn value(argument: Argument) -> Option<String> {
    use Role::*;
    let word = |word: &str| Some(word.to_owned());
    match (argument.role(), argument.role().handle_kind()) {
        (Source | Target, _) if argument.int() == ABI.proc_null => word("MPI_PROC_NULL"),
        (Source, _) if argument.int() == ABI.any_source => word("MPI_ANY_SOURCE"),
        (ReceiveTag, _) if argument.int() == ANY_TAG => word("MPI_ANY_TAG"),
        (Count | Length(_) | Number(_) | FileOffset | Root | Target | Source | Rank, _)
        | (SendTag | ReceiveTag | Tag, _) => Some(argument.number().to_string()),
        (Hints, _) | (_, None) => None,
        (_, Some(kind)) if argument.handle() == ABI.null(kind).0 => word(ABI.null(kind).1),
        (_, Some(Kind::Datatype)) => Some(datatype::known(argument.handle())?.name.clone()),
        (_, Some(Kind::Op)) => word(OPS[ABI.ops.iter().position(|op| *op == argument.handle())?]),
        (_, Some(Kind::Comm)) => {
            let context = context::find(context::Kind::Communicator, argument.handle())?;
            Some(context.name())
        }
        _ => None,
    }
}
