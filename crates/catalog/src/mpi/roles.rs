//! The roles that arguments play, each with the faults that it suggests.

use super::handles::{OP, TYPE, null_pointer_errors};
use crate::argument::{Argument, Occasion, argument};

pub const ARG: &str = "MPI_ERR_ARG";
pub const COUNT: &str = "MPI_ERR_COUNT MPI_ERR_ARG";
pub const RANK: &str = "MPI_ERR_RANK";

/// A pointer that must not be null.
pub fn pointer(name: &str, value: &str) -> Argument {
    argument(name, value).bad("null", "NULL", ARG, "a null pointer")
}

/// Where the function stores one value of type `c_type`, in the variable `<name>_out`.
pub fn out(c_type: &str, name: &str) -> Argument {
    let variable = format!("{name}_out");
    argument(name, &format!("&{variable}"))
        .declaring(&variable, &format!("{c_type} {variable};"))
        .bad("null", "NULL", null_pointer_errors(c_type), "a null pointer")
}

/// Where the function stores a few values.
pub fn out_array(c_type: &str, name: &str) -> Argument {
    let variable = format!("{name}_out");
    pointer(name, &variable).declaring(&variable, &format!("{c_type} {variable}[8];"))
}

/// An array that the function reads, in the variable `<name>_in`.
pub fn array(c_type: &str, name: &str, contents: &str) -> Argument {
    let variable = format!("{name}_in");
    pointer(name, &variable)
        .declaring(&variable, &format!("{c_type} {variable}[] = {{{contents}}};"))
        .on(Occasion::NoElements, "NULL")
}

/// A number that must not be negative.
pub fn natural(name: &str, value: &str, errors: &'static str) -> Argument {
    argument(name, value).bad("-1", "-1", errors, "negative")
}

/// The number of elements in the call's arrays.
pub fn length(name: &str, value: &str) -> Argument {
    natural(name, value, COUNT).on(Occasion::NoElements, "0")
}

/// One of a set of named constants.
pub fn choice(name: &str, value: &str, errors: &'static str) -> Argument {
    argument(name, value).bad("unknown", "12345", errors, "none of the defined values")
}

fn buffer(name: &str, value: &str) -> Argument {
    argument(name, value).on(Occasion::NoData, "NULL").bad(
        "null",
        "NULL",
        "MPI_ERR_BUFFER",
        "a null pointer",
    )
}

pub fn send_buffer(name: &str) -> Argument {
    buffer(name, "data")
}

pub fn receive_buffer(name: &str) -> Argument {
    buffer(name, "room")
}

/// The number of elements in a buffer.
pub fn count(name: &str) -> Argument {
    natural(name, "1", "MPI_ERR_COUNT").on(Occasion::NoData, "0")
}

/// A datatype that is combined by a predefined operation, and so cannot be a derived one.
pub fn basic_type(name: &str) -> Argument {
    TYPE.named(name).valued("MPI_INT")
}

/// The datatype of a buffer.
pub fn datatype(name: &str) -> Argument {
    basic_type(name).on(Occasion::ZeroSize, "empty_type").bad(
        "uncommitted",
        "uncommitted",
        "MPI_ERR_TYPE",
        "a datatype that was never committed",
    )
}

pub fn op() -> Argument {
    OP.named("op").valued("MPI_SUM").bad(
        "unfit",
        "MPI_MAXLOC",
        "MPI_ERR_OP",
        "an operation that is not defined for the datatype",
    )
}

/// A rank in a group of two.
pub fn member(name: &str, value: &str, errors: &'static str) -> Argument {
    // -1 and -2 are MPI_PROC_NULL and MPI_ANY_SOURCE, in an order that depends on the library.
    argument(name, value).bad("-5", "-5", errors, "negative").bad(
        "size",
        "size",
        errors,
        "one past the last rank",
    )
}

/// The rank at the far end of a transfer.
pub fn target(name: &str) -> Argument {
    member(name, "peer", RANK).bad("MPI_ANY_SOURCE", "MPI_ANY_SOURCE", RANK, "a wildcard").legal(
        "MPI_PROC_NULL",
        "MPI_PROC_NULL",
        "MPI_PROC_NULL",
    )
}

pub fn root() -> Argument {
    member("root", "0", "MPI_ERR_ROOT").bad(
        "MPI_ROOT",
        "MPI_ROOT",
        "MPI_ERR_ROOT",
        "MPI_ROOT on an intracommunicator",
    )
}

pub fn tag(name: &str) -> Argument {
    argument(name, "0").bad("-5", "-5", "MPI_ERR_TAG", "negative").bad(
        "above-ub",
        "tag_ub + 1",
        "MPI_ERR_TAG",
        "one more than MPI_TAG_UB",
    )
}

/// A tag that cannot be a wildcard.
pub fn exact_tag(name: &str) -> Argument {
    tag(name).bad("MPI_ANY_TAG", "MPI_ANY_TAG", "MPI_ERR_TAG", "a wildcard")
}

/// Open MPI's `MPI_STATUS_IGNORE` is the null pointer, so null is no fault here.
pub fn status() -> Argument {
    out("MPI_Status", "status").without("null").legal(
        "ignore",
        "MPI_STATUS_IGNORE",
        "MPI_STATUS_IGNORE",
    )
}

const WAIT: &str = "TEST(MPI_Wait(&request_out, MPI_STATUS_IGNORE));";

/// The request of a nonblocking call. A fault may only show when it is completed.
pub fn request() -> Argument {
    out("MPI_Request", "request").completed_by(WAIT)
}

pub fn persistent_request() -> Argument {
    out("MPI_Request", "request")
        .completed_by(&format!("TEST(MPI_Start(&request_out));\nif (!failed) {WAIT}"))
}

/// The statement that checks a result.
pub fn expect(condition: &str) -> String {
    format!("if (!({condition})) REMARK(\"wrong-value\");")
}
