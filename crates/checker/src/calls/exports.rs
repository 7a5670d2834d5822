//! Every function that the checker wraps, and its handler with the arguments that it reads.
//!
//! A function or a parameter that `misfire_functions` does not describe fails to compile.

use super::collectives::{self as coll, Flow::*};
use super::{
    communicators as comm, datatypes, files, lifetime, reductions, requests, topologies, windows,
};
use crate::interpose::entry::export;
use crate::status::activity;

macro_rules! plain {
    ($($($name:expr),+ => $module:ident::$handler:ident $arguments:tt;)+) => {
        $($(export!($name, $module::$handler $arguments);)+)+
    };
}

/// Each also with large counts.
macro_rules! large {
    ($($($name:expr),+ => $module:ident::$handler:ident $arguments:tt;)+) => {
        plain! { $($($name, concat!($name, "_c")),+ => $module::$handler $arguments;)+ }
    };
}

/// The blocking, nonblocking and persistent forms, each also with large counts.
macro_rules! collective {
    ($($name:literal, $nonblocking:literal => $module:ident::$handler:ident $arguments:tt;)+) => {
        large! { $($name, $nonblocking, concat!($name, "_init") => $module::$handler $arguments;)+ }
    };
}

collective! {
    "Bcast", "Ibcast" => coll::broadcast(buffer, count, datatype, root, comm);
    "Gather", "Igather" => coll::rooted(sendbuf, recvbuf, root, comm; ToRoot);
    "Gatherv", "Igatherv" => coll::rooted(sendbuf, recvbuf, root, comm; ToRoot);
    "Scatter", "Iscatter" => coll::rooted(sendbuf, recvbuf, root, comm; FromRoot);
    "Scatterv", "Iscatterv" => coll::rooted(sendbuf, recvbuf, root, comm; FromRoot);
    "Allgather", "Iallgather" => coll::among_all(sendbuf, recvbuf, comm; SameToAll);
    "Allgatherv", "Iallgatherv" => coll::among_all(sendbuf, recvbuf, comm; SameToAll);
    "Alltoall", "Ialltoall" => coll::among_all(sendbuf, recvbuf, comm; EachToAll);
    "Alltoallv", "Ialltoallv" => coll::among_all(sendbuf, recvbuf, comm; EachToAll);
    "Alltoallw", "Ialltoallw" => coll::among_all(sendbuf, recvbuf, comm; EachToAll);
    "Neighbor_allgather", "Ineighbor_allgather" => coll::among_neighbours(sendbuf, recvbuf, comm; SameToAll);
    "Neighbor_allgatherv", "Ineighbor_allgatherv" => coll::among_neighbours(sendbuf, recvbuf, comm; SameToAll);
    "Neighbor_alltoall", "Ineighbor_alltoall" => coll::among_neighbours(sendbuf, recvbuf, comm; EachToAll);
    "Neighbor_alltoallv", "Ineighbor_alltoallv" => coll::among_neighbours(sendbuf, recvbuf, comm; EachToAll);
    "Neighbor_alltoallw", "Ineighbor_alltoallw" => coll::among_neighbours(sendbuf, recvbuf, comm; EachToAll);
    "Reduce", "Ireduce" => reductions::reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
    "Allreduce", "Iallreduce" => reductions::allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    "Scan", "Iscan" => reductions::scan(sendbuf, recvbuf, count, datatype, op, comm; true);
    "Exscan", "Iexscan" => reductions::scan(sendbuf, recvbuf, count, datatype, op, comm; false);
    "Reduce_scatter", "Ireduce_scatter" => reductions::reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm);
    "Reduce_scatter_block", "Ireduce_scatter_block" => reductions::reduce_scatter(sendbuf, recvbuf, recvcount, datatype, op, comm);
}

plain! {
    "Barrier", "Ibarrier", "Barrier_init", "Comm_set_info" => coll::barrier(comm);
    "Comm_dup", "Comm_dup_with_info" => comm::duplicate(comm, newcomm);
    "Comm_idup", "Comm_idup_with_info" => comm::duplicate(comm, newcomm);
    "Comm_split" => comm::split(comm, color, newcomm);
    "Comm_split_type" => comm::split_type(comm, split_type, newcomm);
    "Comm_create" => comm::create(comm, group, newcomm);
    "Comm_create_group" => comm::create_group(comm, group, tag, newcomm);
    "Intercomm_create" => comm::create_inter(local_comm, local_leader, peer_comm, remote_leader, tag, newintercomm);
    "Intercomm_merge" => comm::merge(intercomm, high, newintracomm);
    "Comm_accept", "Comm_connect", "Comm_spawn", "Comm_spawn_multiple" => comm::reach_out(root, comm);
    "Comm_set_name" => comm::set_name(comm, name);
    "Comm_free", "Comm_disconnect" => comm::free(comm);

    "Cart_create" => topologies::cart(comm, ndims, dims, periods, reorder, newcomm);
    "Cart_sub" => topologies::cart_sub(comm, remain_dims, newcomm);
    "Graph_create" => topologies::graph(comm, nnodes, index, edges, reorder, newcomm);
    "Dist_graph_create" => topologies::dist_graph(comm, n, sources, degrees, destinations, reorder, newcomm);
    "Dist_graph_create_adjacent" => topologies::adjacent(comm, indegree, sources, outdegree, destinations, reorder, newcomm);

    "Win_create_dynamic" => windows::create_dynamic(comm, win);
    "Win_fence" => windows::fence(assert, win);
    "Win_set_info" => windows::set_info(win);
    "Win_free" => windows::free(win);

    "File_read_all_end", "File_read_at_all_end", "File_read_ordered_end" => files::end(fh);
    "File_write_all_end", "File_write_at_all_end", "File_write_ordered_end" => files::end(fh);
    "File_open" => files::open(comm, filename, amode, fh);
    "File_close" => files::close(fh);
    "File_set_size", "File_preallocate" => files::resize(fh, size);
    "File_set_view" => files::set_view(fh, etype, filetype, datarep);
    "File_set_atomicity" => files::set_atomicity(fh, flag);
    "File_seek_shared" => files::seek_shared(fh, offset, whence);
    "File_sync", "File_set_info" => files::plain(fh);

    "Start" => requests::start(request);
    "Startall" => requests::start(requests);
    "Wait" => requests::wait(request);
    "Waitall" => requests::wait(requests);
    "Test" => requests::test(request, flag);
    "Testall" => requests::test(requests, flag);
    "Waitany" => requests::wait_any(count, requests, index, status);
    "Testany" => requests::test_any(requests, index, flag);
    "Waitsome" => requests::wait_some(count, requests, outcount, indices, statuses);
    "Testsome" => requests::test_some(requests, outcount, indices);
    "Request_get_status" => requests::get_status(request, flag);
    "Request_free" => requests::free(request);

    "Init", "Init_thread" => lifetime::initialise();
    "Session_init" => lifetime::start_session();
    "Finalize" => lifetime::finalize();
    "Abort" => lifetime::abort();
    "Type_free" => datatypes::free(datatype);
    "Type_set_name" => datatypes::set_name(type);
}

large! {
    "Win_create", "Win_allocate", "Win_allocate_shared" => windows::create(size, disp_unit, comm, win);
    "File_read_all", "File_read_at_all", "File_read_ordered",
    "File_write_all", "File_write_at_all", "File_write_ordered",
    "File_iread_all", "File_iread_at_all",
    "File_iwrite_all", "File_iwrite_at_all" => files::transfer(fh, buf, count, datatype);
    "File_read_all_begin", "File_read_at_all_begin", "File_read_ordered_begin",
    "File_write_all_begin", "File_write_at_all_begin",
    "File_write_ordered_begin" => files::begin(fh, buf, count, datatype);
}

// These are not checked. They show where a rank is stuck, and that a job is still moving.
large! {
    "Send", "Ssend", "Rsend", "Recv", "Mrecv", "Sendrecv", "Sendrecv_replace" => activity::follow();
}
plain! {
    "Probe", "Mprobe", "Win_start", "Win_complete", "Win_wait", "Win_lock", "Win_unlock",
    "Win_lock_all", "Win_unlock_all", "Win_flush", "Win_flush_all" => activity::follow();
}
