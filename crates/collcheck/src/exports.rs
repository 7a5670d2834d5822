//! Every function that the checker wraps, and its handler.

use crate::buffer::Shape::{Typed, Uniform, Varied};
use crate::calls::collectives::{self as coll, Flow::*};
use crate::calls::{
    communicators as comm, files, lifetime, reductions, requests, topologies, windows,
};
use crate::entry::export;
use crate::{activity, datatype};

/// The blocking, nonblocking and persistent forms, each also with large counts.
macro_rules! collective {
    ($($name:literal $nonblocking:literal => $handler:expr;)+) => {$(
        large!(Blocking, $handler, $name);
        large!(Nonblocking, $handler, $nonblocking);
        large!(Persistent, $handler, concat!($name, "_init"));
    )+};
}

macro_rules! large {
    ($mode:ident, $handler:expr, $($name:expr),+) => {$(
        export!($mode, $handler, $name);
        export!($mode, $handler, $name, "_c");
    )+};
}

macro_rules! blocking {
    ($($($name:literal)+ => $handler:expr;)+) => {$($(export!(Blocking, $handler, $name);)+)+};
}

export!(Blocking, coll::barrier, "Barrier");
export!(Nonblocking, coll::barrier, "Ibarrier");
export!(Persistent, coll::barrier, "Barrier_init");
collective! {
    "Bcast" "Ibcast" => coll::broadcast;
    "Gather" "Igather" => |call| coll::exchange(call, ToRoot, Uniform, Uniform);
    "Gatherv" "Igatherv" => |call| coll::exchange(call, ToRoot, Uniform, Varied);
    "Scatter" "Iscatter" => |call| coll::exchange(call, FromRoot, Uniform, Uniform);
    "Scatterv" "Iscatterv" => |call| coll::exchange(call, FromRoot, Varied, Uniform);
    "Allgather" "Iallgather" => |call| coll::exchange(call, SameToAll, Uniform, Uniform);
    "Allgatherv" "Iallgatherv" => |call| coll::exchange(call, SameToAll, Uniform, Varied);
    "Alltoall" "Ialltoall" => |call| coll::exchange(call, EachToAll, Uniform, Uniform);
    "Alltoallv" "Ialltoallv" => |call| coll::exchange(call, EachToAll, Varied, Varied);
    "Alltoallw" "Ialltoallw" => |call| coll::exchange(call, EachToAll, Typed, Typed);
    "Neighbor_allgather" "Ineighbor_allgather" => |call| coll::exchange(call, SameToNeighbours, Uniform, Uniform);
    "Neighbor_allgatherv" "Ineighbor_allgatherv" => |call| coll::exchange(call, SameToNeighbours, Uniform, Varied);
    "Neighbor_alltoall" "Ineighbor_alltoall" => |call| coll::exchange(call, EachToNeighbours, Uniform, Uniform);
    "Neighbor_alltoallv" "Ineighbor_alltoallv" => |call| coll::exchange(call, EachToNeighbours, Varied, Varied);
    "Neighbor_alltoallw" "Ineighbor_alltoallw" => |call| coll::exchange(call, EachToNeighbours, Typed, Typed);
    "Reduce" "Ireduce" => reductions::reduce;
    "Allreduce" "Iallreduce" => reductions::allreduce;
    "Scan" "Iscan" => |call| reductions::scan(call, true);
    "Exscan" "Iexscan" => |call| reductions::scan(call, false);
    "Reduce_scatter" "Ireduce_scatter" => |call| reductions::reduce_scatter(call, Varied);
    "Reduce_scatter_block" "Ireduce_scatter_block" => |call| reductions::reduce_scatter(call, Uniform);
}

export!(Nonblocking, |call| comm::duplicate(call, 1), "Comm_idup");
export!(Nonblocking, |call| comm::duplicate(call, 2), "Comm_idup_with_info");
blocking! {
    "Comm_dup" => |call| comm::duplicate(call, 1);
    "Comm_dup_with_info" => |call| comm::duplicate(call, 2);
    "Comm_split" => comm::split;
    "Comm_split_type" => comm::split_type;
    "Comm_create" => comm::create;
    "Comm_create_group" => comm::create_group;
    "Intercomm_create" => comm::create_inter;
    "Intercomm_merge" => comm::merge;
    "Comm_accept" "Comm_connect" => |call| comm::reach_out(call, 2);
    "Comm_spawn" => |call| comm::reach_out(call, 4);
    "Comm_spawn_multiple" => |call| comm::reach_out(call, 5);
    "Comm_set_info" => coll::barrier;
    "Comm_set_name" => comm::set_name;
    "Comm_free" "Comm_disconnect" => comm::free;
    "Cart_create" => topologies::cart;
    "Cart_sub" => topologies::cart_sub;
    "Graph_create" => topologies::graph;
    "Dist_graph_create" => topologies::dist_graph;
    "Dist_graph_create_adjacent" => topologies::adjacent;
}

large!(Blocking, windows::create, "Win_create");
large!(Blocking, windows::allocate, "Win_allocate", "Win_allocate_shared");
blocking! {
    "Win_create_dynamic" => windows::create_dynamic;
    "Win_fence" => windows::fence;
    "Win_set_info" => windows::set_info;
    "Win_free" => windows::free;
}

large!(Blocking, |call| files::transfer(call, 1), "File_read_all", "File_write_all");
large!(Blocking, |call| files::transfer(call, 1), "File_read_ordered", "File_write_ordered");
large!(Blocking, |call| files::transfer(call, 2), "File_read_at_all", "File_write_at_all");
large!(Nonblocking, |call| files::transfer(call, 1), "File_iread_all", "File_iwrite_all");
large!(Nonblocking, |call| files::transfer(call, 2), "File_iread_at_all", "File_iwrite_at_all");
large!(Blocking, |call| files::begin(call, 1), "File_read_all_begin", "File_write_all_begin");
large!(
    Blocking,
    |call| files::begin(call, 1),
    "File_read_ordered_begin",
    "File_write_ordered_begin"
);
large!(Blocking, |call| files::begin(call, 2), "File_read_at_all_begin", "File_write_at_all_begin");
blocking! {
    "File_read_all_end" "File_read_at_all_end" "File_read_ordered_end" => files::end;
    "File_write_all_end" "File_write_at_all_end" "File_write_ordered_end" => files::end;
    "File_open" => files::open;
    "File_close" => files::close;
    "File_set_size" "File_preallocate" => files::resize;
    "File_set_view" => files::set_view;
    "File_set_atomicity" => files::set_atomicity;
    "File_seek_shared" => files::seek_shared;
    "File_sync" "File_set_info" => files::plain;
}

blocking! {
    "Start" => |call| requests::start(call, false);
    "Startall" => |call| requests::start(call, true);
    "Wait" => |call| requests::wait(call, false);
    "Waitall" => |call| requests::wait(call, true);
    "Test" => |call| requests::test(call, false);
    "Testall" => |call| requests::test(call, true);
    "Waitany" => requests::wait_any;
    "Testany" => requests::test_any;
    "Waitsome" => |call| requests::some(call, true);
    "Testsome" => |call| requests::some(call, false);
    "Request_get_status" => requests::get_status;
    "Request_free" => requests::free;

    "Init" "Init_thread" => lifetime::initialise;
    "Session_init" => lifetime::start_session;
    "Finalize" => lifetime::finalize;
    "Abort" => lifetime::abort;
    "Type_free" => datatype::free;
    "Type_set_name" => datatype::set_name;
}

// These are not checked. They show where a rank is stuck, and that a job is still moving.
large!(
    Blocking,
    activity::follow,
    "Send",
    "Ssend",
    "Rsend",
    "Recv",
    "Mrecv",
    "Sendrecv",
    "Sendrecv_replace"
);
blocking! {
    "Probe" "Mprobe" "Win_start" "Win_complete" "Win_wait" => activity::follow;
    "Win_lock" "Win_unlock" "Win_lock_all" "Win_unlock_all" "Win_flush" "Win_flush_all" => activity::follow;
}
