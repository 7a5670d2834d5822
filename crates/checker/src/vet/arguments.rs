//! Checks any call's arguments by their roles alone.

use misfire_functions::{Kind, Role};

use crate::interpose::abi::ABI;
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::model::buffer::Amount;
use crate::model::handles;
use crate::model::span::Span;
use crate::model::validity::{Checked, Fault, require};
use crate::vet::rules::topology;

/// Numbers that are amounts or places, in whichever function.
const NATURALS: [&str; 10] = [
    "blocklength",
    "count",
    "insize",
    "maxprocs",
    "n",
    "nnodes",
    "outsize",
    "partitions",
    "size",
    "valuelen",
];

pub fn require_valid(call: &Invocation) -> Checked {
    // Lengths come first, since they say how much of the rest may be read.
    let is_length = |argument: &Argument| match argument.role() {
        Role::Number(_) => NATURALS.contains(&argument.name()),
        role => matches!(role, Role::Count | Role::Length(_)),
    };
    for length in call.arguments().filter(is_length) {
        require!(length.number() >= 0, "{} is {}", length.name(), length.number());
    }
    call.arguments()
        .try_for_each(|argument| require_pointer(argument).and_then(|()| require_handles(argument)))
}

fn require_pointer(argument: Argument) -> Checked {
    use Role::*;
    let is_ignored = argument.role() == GivenStatus && argument.address() == ABI.status_ignore;
    require!(!is_ignored, "{} is MPI_STATUS_IGNORE", argument.name());
    if !argument.is_null() {
        return Ok(());
    }
    let call = argument.call();
    let is_needed = match argument.role() {
        Output(_) | InOut(_) | NewHandle(_) | NewRequest | HandleAddress(_) | GivenStatus
        | Text => true,
        // The callbacks that do nothing for an attribute are null in MPICH.
        Callback => !call.function.name.ends_with("_keyval"),
        // A graph may have nodes and no edges.
        Array(_) | Handles(_) if argument.name() != "edges" => {
            let length = call.argument_that(|role| matches!(role, Length(_)));
            length.is_some_and(|length| length.number() > 0)
        }
        // With a length that goes in and out, a program may ask for nothing but that.
        OutputText => call.argument_that(|role| matches!(role, InOut(_))).is_none(),
        _ => false,
    };
    require!(!is_needed, "{} is a null pointer", argument.name());
    Ok(())
}

fn require_handles(argument: Argument) -> Checked {
    let (role, name) = (argument.role(), argument.name());
    if let Role::HandleAddress(kind) | Role::Handles(kind) = role
        && (handles::noun(kind).is_some() || role == Role::HandleAddress(Kind::Info))
    {
        let mut all = argument.handles().iter_handles();
        let what = if role == Role::Handles(kind) { &format!("one of {name}") } else { name };
        all.try_for_each(|handle| handles::require_live(kind, handle, what))?;
        let is_freed = argument.call().function.frees.is_some() && kind != Kind::Group;
        require!(
            !is_freed || !ABI.is_predefined(kind, argument.handle_at()),
            "{name} is predefined, and cannot be freed"
        );
        return Ok(());
    }
    let Some(kind) =
        role.handle_kind().filter(|kind| *kind != Kind::Request && role != Role::Hints)
    else {
        return Ok(());
    };
    let (call, handle) = (argument.call(), argument.handle());
    let count = argument.position().checked_sub(1).map(|before| call.argument(before));
    let is_unused = count.is_some_and(|count| count.role() == Role::Count && count.number() == 0);
    // The null file has an error handler, and since MPI 4.1 null handles have names.
    let may_be_null = is_unused
        || kind == Kind::File && call.function.name.ends_with("_errhandler")
        || call.function.name.ends_with("_get_name");
    if may_be_null && handle.is_unset_or(ABI.null(kind).0) {
        return Ok(());
    }
    handles::require_live(kind, handle, name)?;
    if role == Role::Datatype && !is_unused {
        handles::require_committed(handle, name)?;
    }
    if kind == Kind::Comm && role != Role::Comm {
        topology::require_shape(argument)?;
    }
    Ok(())
}

/// # Safety
///
/// By the call's other arguments, the array has to have `length` elements.
pub unsafe fn numbers(array: Argument, length: i64) -> Result<Vec<i64>, String> {
    require!(length >= 0, "the length of {} is {length}", array.name());
    require!(length == 0 || !array.is_null(), "{} is null", array.name());
    // SAFETY: the caller vouches for the length.
    Ok(unsafe { array.array(length as usize) }.numbers().collect())
}

/// Those of its buffers that a count and a datatype follow, or a size.
pub fn spans(call: &Invocation) -> Checked<Vec<Span>> {
    use Role::*;
    let mut spans = Vec::new();
    for buffer in call.arguments().take(call.words().len().saturating_sub(1)) {
        let count = buffer.next();
        match (buffer.role(), count.role()) {
            (SendBuffer | ReceiveBuffer, Count) if count.next().role() == Datatype => {
                spans.extend(Amount::of("", count, count.next())?.span("", buffer, 0, 1)?);
            }
            (Address, Number(_)) if count.name() == "size" && count.number() > 0 => {
                require!(
                    !buffer.is_null(),
                    "{} is null, and size is {}",
                    buffer.name(),
                    count.number()
                );
                let span = Amount::new("", count.number(), ABI.byte)?.span("", buffer, 0, 1)?;
                spans.extend(span.map(|it| Span { is_touched: buffer.name() != "base", ..it }));
            }
            _ => {}
        }
    }
    Ok(spans)
}

/// `size` is that of the group in which it counts.
pub fn rank_in(size: usize, name: &str, rank: i64) -> Checked<usize> {
    let fault = || Fault::from(format!("{name} is {rank}, but the ranks are 0 to {}", size - 1));
    usize::try_from(rank).ok().filter(|rank| *rank < size).ok_or_else(fault)
}
