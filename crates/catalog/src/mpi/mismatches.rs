//! Collectives on which the ranks disagree (MPI 4.1, section 6.14).

use crate::Intent::Erroneous;
use crate::area::Area;

pub fn add(area: &mut Area) {
    let mut story = |name, description, script| {
        area.story(name, Erroneous(""), description, script);
    };
    story(
        "MPI_Barrier/rank-0-calls-MPI_Bcast",
        "rank 0 broadcasts while rank 1 enters a barrier",
        "if (rank == 0) TEST(MPI_Bcast(data, 1, MPI_INT, 0, comm)); else TEST(MPI_Barrier(comm));",
    );
    story(
        "MPI_Allreduce/rank-0-calls-MPI_Barrier",
        "rank 0 enters a barrier while rank 1 reduces",
        "if (rank == 0) TEST(MPI_Barrier(comm));
         else TEST(MPI_Allreduce(data, room, 1, MPI_INT, MPI_SUM, comm));",
    );
    story(
        "MPI_Bcast/root=own-rank",
        "each rank names itself as the root",
        "TEST(MPI_Bcast(data, 1, MPI_INT, rank, comm));",
    );
    story(
        "MPI_Bcast/root=peer",
        "each rank names the other as the root",
        "TEST(MPI_Bcast(data, 1, MPI_INT, peer, comm));",
    );
    story(
        "MPI_Bcast/root-sends-more",
        "the root sends 4 ints and the other rank expects 2",
        "TEST(MPI_Bcast(data, rank == 0 ? 4 : 2, MPI_INT, 0, comm));",
    );
    story(
        "MPI_Bcast/root-sends-fewer",
        "the root sends 2 ints and the other rank expects 4",
        "TEST(MPI_Bcast(data, rank == 0 ? 2 : 4, MPI_INT, 0, comm));",
    );
    story(
        "MPI_Allreduce/op-differs",
        "rank 0 sums while rank 1 takes the maximum",
        "TEST(MPI_Allreduce(data, room, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, comm));
         SHOW(room[0]);",
    );
}
