//! Error handlers, and ways for a job to end badly (MPI 4.1, sections 9.3 to 9.5 and 11.8).

use crate::Intent::Erroneous;
use crate::area::Area;

pub fn add(area: &mut Area) {
    fatal_handlers(area);
    deaths(area);
}

fn fatal_handlers(area: &mut Area) {
    area.story(
        "MPI_Comm_set_errhandler/fatal",
        Erroneous(""),
        "both ranks send a negative count under MPI_ERRORS_ARE_FATAL",
        "MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
         TEST(MPI_Send(data, -1, MPI_INT, peer, 0, comm));",
    );
    area.story(
        "MPI_Comm_set_errhandler/fatal-on-rank-0",
        Erroneous(""),
        "both ranks send a negative count, and only rank 0's handler is fatal",
        "if (rank == 0) MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
         TEST(MPI_Send(data, -1, MPI_INT, peer, 0, comm));",
    );
}

fn deaths(area: &mut Area) {
    for (name, what, statement) in [
        ("MPI_Abort/rank-0", "calls MPI_Abort", "MPI_Abort(MPI_COMM_WORLD, 3)"),
        (
            "MPI_Abort/errorcode=256",
            "aborts with a code that a shell reads as 0",
            "MPI_Abort(MPI_COMM_WORLD, 256)",
        ),
        ("MPI_Barrier/rank-0-segfaults", "gets SIGSEGV", "raise(SIGSEGV)"),
        ("MPI_Barrier/rank-0-is-killed", "gets SIGKILL", "raise(SIGKILL)"),
        ("MPI_Barrier/rank-0-exits-1", "exits with 1", "exit(1)"),
        ("MPI_Barrier/rank-0-exits-0", "exits with 0 and no MPI_Finalize", "exit(0)"),
    ] {
        area.story(
            name,
            Erroneous(""),
            &format!("rank 0 {what} while rank 1 waits in a barrier"),
            // Where MPI_Abort returns to its caller, rank 0 waits in a barrier of its own.
            &format!(
                "if (rank == 0) {{ TEST({statement}); MPI_Barrier(MPI_COMM_WORLD); }}
                 else TEST(MPI_Barrier(comm));"
            ),
        );
    }
}
