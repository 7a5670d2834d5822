//! Closes what a script leaves open. The probe never finalizes, but a reproducer does, and some
//! libraries then abort over an open window or session.

use std::collections::BTreeSet;

const WINDOWS: [&str; 5] = ["win", "shared_win", "dynamic_win", "plain", "small"];
/// What opens an epoch on `win`, what closes it, and the latter's arguments.
const EPOCHS: [(&str, &str, &str); 2] = [
    ("MPI_Win_lock_all", "MPI_Win_unlock_all", "win"),
    ("MPI_Win_lock", "MPI_Win_unlock", "peer, win"),
];

/// The statements for a script that has these `names` in it.
pub fn after(names: &BTreeSet<&str>) -> Vec<String> {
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
