//! Closes what a script leaves open. The probe never finalizes, but a reproducer does, and some
//! libraries then abort over an open window or session.

use std::collections::BTreeSet;

const WINDOWS: [&str; 5] = ["win", "shared_win", "dynamic_win", "plain", "small"];
/// What opens an epoch on `win`, what closes it, and the latter's arguments.
const EPOCHS: [(&str, &str, &str); 2] = [
    ("MPI_Win_lock_all", "MPI_Win_unlock_all", "win"),
    ("MPI_Win_lock", "MPI_Win_unlock", "peer, win"),
];

/// For a legal script that has all of the first names and none of the second: what completes the
/// transfers that it leaves open. So the checker finds nothing in its reproducer.
#[rustfmt::skip]
const TRANSFERS: [(&str, &str, &str); 12] = [
    ("inbox MPI_Irecv helper MPI_PROC_NULL", "", "MPI_Cancel(&helper);"),
    ("inbox MPI_Irecv helper", "", "MPI_Wait(&helper, MPI_STATUS_IGNORE);"),
    ("MPI_Grequest_complete helper", "", "MPI_Wait(&helper, MPI_STATUS_IGNORE);"),
    ("MPI_Request_get_status done", "", "MPI_Wait(&done, MPI_STATUS_IGNORE);"),
    ("inactive MPI_Start", "MPI_Wait", "MPI_Cancel(&inactive); MPI_Wait(&inactive, MPI_STATUS_IGNORE);"),
    ("inactive MPI_Startall", "", "MPI_Cancel(&inactive); MPI_Wait(&inactive, MPI_STATUS_IGNORE);"),
    ("pending MPI_Cancel", "MPI_Wait", "MPI_Wait(&pending, MPI_STATUS_IGNORE);"),
    ("MPI_Parrived sending", "MPI_Wait", "MPI_Pready_range(0, 1, sending); MPI_Wait(&sending, MPI_STATUS_IGNORE); MPI_Wait(&receiving, MPI_STATUS_IGNORE);"),
    ("MPI_Mprobe message_out", "", "MPI_Mrecv(&(int){0}, 1, MPI_INT, &message_out, MPI_STATUS_IGNORE);"),
    ("MPI_Improbe message_out", "", "if (flag_out) MPI_Mrecv(&(int){0}, 1, MPI_INT, &message_out, MPI_STATUS_IGNORE);"),
    ("matched no_process", "", "MPI_Mrecv(&(int){0}, 1, MPI_INT, &matched, MPI_STATUS_IGNORE);"),
    ("MPI_Isend helper MPI_Request_free comm peer", "", DRAIN),
];
const DRAIN: &str = "MPI_Isend(NULL, 0, MPI_INT, peer, 2, comm, &helper); /* After what is left. */
    for (MPI_Status left = {0}; left.MPI_TAG != 2;)
        MPI_Recv(&(int){0}, 1, MPI_INT, peer, MPI_ANY_TAG, comm, &left);
    MPI_Wait(&helper, MPI_STATUS_IGNORE);";

fn completions(names: &BTreeSet<&str>) -> Vec<String> {
    let uses = |name: &str| !name.is_empty() && names.contains(name);
    let fitting = TRANSFERS.iter().filter(|(all, none, _)| all.split(' ').all(uses) && !uses(none));
    let begun = names.iter().filter_map(|name| name.strip_suffix("_begin"));
    let ends = begun.filter(|stem| !uses(&format!("{stem}_end")));
    let ends = ends.map(|stem| format!("if (!failed) {stem}_end(file, NULL, MPI_STATUS_IGNORE);"));
    fitting.map(|(.., statements)| (*statements).to_owned()).chain(ends).collect()
}

/// The statements for a script that has these `names` in it.
pub fn after(names: &BTreeSet<&str>, is_legal: bool) -> Vec<String> {
    let transfers = if is_legal { completions(names) } else { Vec::new() };
    [transfers, closings(names)].concat()
}

fn closings(names: &BTreeSet<&str>) -> Vec<String> {
    let uses = |name: &str| names.contains(name);
    let mut statements = Vec::new();
    if uses("MPI_Finalize") || uses("freed_win") {
        return statements;
    }
    for (open, close, arguments) in EPOCHS {
        if uses(open) && uses("win") && (uses("peer") || !arguments.contains("peer")) {
            let condition = if uses(close) { "if (failed) " } else { "" };
            statements.push(format!("{condition}{close}({arguments});"));
        }
    }
    let condition = if uses("win_in") { "if (failed) " } else { "" };
    let windows = WINDOWS
        .into_iter()
        .filter(|name| uses(name) && names.iter().any(|n| n.starts_with("MPI_Win")));
    statements.extend(windows.map(|name| format!("{condition}MPI_Win_free(&{name});")));
    if uses("win_out") {
        statements.push("if (!failed) MPI_Win_free(&win_out);".to_owned());
    }
    if uses("session_out") {
        statements.push("if (!failed) MPI_Session_finalize(&session_out);".to_owned());
    } else if uses("session") && !uses("MPI_Session_finalize") {
        statements.push("MPI_Session_finalize(&session);".to_owned());
    }
    // A rank that is still in the script must not be released by the other's clean-up.
    if !statements.is_empty() && !uses("session") && !uses("session_out") {
        statements.insert(0, "MPI_Barrier(MPI_COMM_WORLD);".to_owned());
    }
    statements
}
