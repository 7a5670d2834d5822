//! The roles that arguments play, each with the faults that it suggests.

use crate::call::{Argument, argument};

pub fn comm(name: &str) -> Argument {
    argument(name, "comm").predefined("MPI_COMM_WORLD").bad(
        "null",
        "MPI_COMM_NULL",
        "MPI_ERR_COMM",
        "MPI_COMM_NULL",
    )
}

pub fn intracomm(name: &str) -> Argument {
    comm(name).bad("inter", "inter", "MPI_ERR_COMM MPI_ERR_TOPOLOGY", "an intercommunicator")
}

/// Where the function stores one value of type `c_type`.
pub fn out(c_type: &str, name: &str) -> Argument {
    let variable = format!("{name}_out");
    argument(name, &format!("&{variable}"))
        .declaring(&variable, &format!("{c_type} {variable};"))
        .bad("null", "NULL", "MPI_ERR_ARG", "a null pointer")
}

/// An array that the function reads.
pub fn array(c_type: &str, name: &str, contents: &str) -> Argument {
    let variable = format!("{name}_in");
    argument(name, &variable)
        .declaring(&variable, &format!("{c_type} {variable}[] = {{{contents}}};"))
        .bad("null", "NULL", "MPI_ERR_ARG", "a null pointer")
}
