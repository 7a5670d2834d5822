//! Collectives (MPI 4.1, chapter 6 and section 8.6), each written once for its four forms.

use super::handles::*;
use super::roles::*;
use crate::area::Area;
use crate::argument::{Argument, Occasion, argument};
use crate::call::Call;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Blocking,
    Nonblocking,
    Persistent,
    LargeCount,
}

const FORMS: [Form; 4] = [Form::Blocking, Form::Nonblocking, Form::Persistent, Form::LargeCount];

/// A persistent collective shares its buffers' handling with the nonblocking one.
const PERSISTENT_WORDS: &[&str] =
    &["valid,", "count=", "comm=null", "root=size", "op=null", "request="];

impl Form {
    /// Adds this form of the collective `name`, which leaves `room[0]` at `result` on rank 0.
    fn add<'a>(
        self,
        area: &'a mut Area,
        name: &str,
        parts: &[&[Argument]],
        result: Option<i32>,
    ) -> &'a mut Call {
        let (function, last) = match self {
            Form::Blocking => (format!("MPI_{name}"), vec![]),
            Form::Nonblocking => (format!("MPI_I{}", name.to_lowercase()), vec![request()]),
            Form::Persistent => (format!("MPI_{name}_init"), vec![hints(), persistent_request()]),
            Form::LargeCount => (format!("MPI_{name}_c"), vec![]),
        };
        let started_only = !last.is_empty();
        let call = area.call(&function, [parts.concat(), last].concat()).ranks_race();
        if started_only {
            // Some arguments matter only at the root. Waiting for a root that has refused to start
            // would show nothing but the hang that the blocking form already shows.
            call.regardless(
                "MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);",
            );
        }
        if self == Form::Persistent {
            call.only_about(PERSISTENT_WORDS);
        }
        if let Some(result) = result {
            call.check(&expect(&format!("rank != 0 || room[0] == {result}")));
        }
        call
    }

    fn counts(self, name: &str, peers: usize) -> Argument {
        let c_type = if self == Form::LargeCount { "MPI_Count" } else { "int" };
        let (valid, negative) = if peers == 2 { ("1, 1", "1, -1") } else { ("1", "-1") };
        array(c_type, name, valid).on(Occasion::NoData, &format!("({c_type} *)zeros")).bad_element(
            &format!("{name}=negative"),
            negative,
            "MPI_ERR_COUNT",
            "an array with a negative count",
        )
    }

    fn displacement_type(self) -> &'static str {
        if self == Form::LargeCount { "MPI_Aint" } else { "int" }
    }

    /// A buffer with a count and a displacement for each of `peers` ranks.
    fn varying(self, side: Side, displacements: &str, peers: usize) -> [Argument; 4] {
        let [buffer, _, datatype] = side.uniform();
        let counts = self.counts(&format!("{}counts", side.prefix()), peers);
        [buffer, counts, array(self.displacement_type(), displacements, "0, 1"), datatype]
    }

    /// The same with a datatype for each rank too, and displacements in bytes.
    fn typed(self, side: Side, displacement_type: &str, peers: usize) -> [Argument; 4] {
        let prefix = side.prefix();
        let [buffer, counts, ..] = self.varying(side, "unused", peers);
        let last_is =
            |name: &str| if peers == 2 { format!("MPI_INT, {name}") } else { name.to_owned() };
        let name = format!("{prefix}types");
        let types = array("MPI_Datatype", &name, &last_is("MPI_INT"))
            .bad_element(
                &format!("{name}=null-handle"),
                &last_is("MPI_DATATYPE_NULL"),
                TYPE.error,
                "an array with a null datatype",
            )
            .bad_element(
                &format!("{name}=uncommitted"),
                &last_is("uncommitted"),
                TYPE.error,
                "an array with an uncommitted datatype",
            );
        [
            buffer,
            counts,
            array(displacement_type, &format!("{}displs", &prefix[..1]), "0, 4"),
            types,
        ]
    }
}

#[derive(Clone, Copy)]
enum Side {
    Send,
    Receive,
}

use Side::{Receive, Send};

impl Side {
    fn prefix(self) -> &'static str {
        match self {
            Send => "send",
            Receive => "recv",
        }
    }

    fn buffer(self) -> Argument {
        match self {
            Send => send_buffer("sendbuf"),
            Receive => receive_buffer("recvbuf"),
        }
    }

    fn uniform(self) -> [Argument; 3] {
        let prefix = self.prefix();
        [self.buffer(), count(&format!("{prefix}count")), datatype(&format!("{prefix}type"))]
    }
}

const IN_PLACE_ERRORS: &str = "MPI_ERR_BUFFER MPI_ERR_ARG";

/// What goes wrong between the two buffers of any collective in which rank 0 receives.
fn two_buffers(call: &mut Call) -> &mut Call {
    call.moves_data()
        .bad(
            "buffers=aliased",
            &[("recvbuf", "data")],
            IN_PLACE_ERRORS,
            "the two buffers are the same",
        )
        .bad(
            "recvbuf=MPI_IN_PLACE",
            &[("recvbuf", "MPI_IN_PLACE")],
            IN_PLACE_ERRORS,
            "MPI_IN_PLACE is on the wrong side",
        )
}

fn in_place(call: &mut Call, sendbuf: &str) {
    two_buffers(call).legal(
        "sendbuf=MPI_IN_PLACE",
        &[("sendbuf", sendbuf)],
        "the input is in the receive buffer",
    );
}

const EVERYWHERE: &str = "MPI_IN_PLACE";
const AT_ROOT: &str = "rank == 0 ? MPI_IN_PLACE : data";

pub fn add(area: &mut Area) {
    for form in FORMS {
        if form != Form::LargeCount {
            form.add(
                area,
                "Barrier",
                &[&[comm("comm").legal("inter", "inter", "an intercommunicator")]],
                None,
            );
        }
        rooted(area, form);
        all_to_all(area, form);
        reductions(area, form);
    }
    operations(area);
}

fn rooted(area: &mut Area, form: Form) {
    let end = &[root(), comm("comm")];
    let buffer =
        send_buffer("buffer").bad("MPI_IN_PLACE", "MPI_IN_PLACE", IN_PLACE_ERRORS, "MPI_IN_PLACE");
    form.add(area, "Bcast", &[&[buffer, count("count"), datatype("datatype")], end], None)
        .check(&expect("data[0] == 1"))
        .moves_data();

    in_place(
        form.add(area, "Gather", &[&Send.uniform(), &Receive.uniform(), end], Some(1)),
        AT_ROOT,
    );
    in_place(
        form.add(
            area,
            "Gatherv",
            &[&Send.uniform(), &form.varying(Receive, "displs", 2), end],
            Some(1),
        ),
        AT_ROOT,
    );
    for (name, send) in
        [("Scatter", &Send.uniform()[..]), ("Scatterv", &form.varying(Send, "displs", 2))]
    {
        form.add(area, name, &[send, &Receive.uniform(), end], Some(1)).moves_data().legal(
            "recvbuf=MPI_IN_PLACE",
            &[("recvbuf", "rank == 0 ? MPI_IN_PLACE : room")],
            "the root keeps its part where it is",
        );
    }
}

fn all_to_all(area: &mut Area, form: Form) {
    let end = &[comm("comm")];
    let in_bytes = |side| form.typed(side, form.displacement_type(), 2);
    let (send, receive) = (Send.uniform(), Receive.uniform());
    for (name, send, receive) in [
        ("Allgather", &send[..], &receive[..]),
        ("Allgatherv", &send, &form.varying(Receive, "displs", 2)),
        ("Alltoall", &send, &receive),
        ("Alltoallv", &form.varying(Send, "sdispls", 2), &form.varying(Receive, "rdispls", 2)),
        ("Alltoallw", &in_bytes(Send), &in_bytes(Receive)),
    ] {
        in_place(form.add(area, name, &[send, receive, end], Some(1)), EVERYWHERE);
    }
}

fn reductions(area: &mut Area, form: Form) {
    let buffers = &[Send.buffer(), Receive.buffer()];
    let op = op()
        .bad("MPI_REPLACE", "MPI_REPLACE", OP.error, "an operation for one-sided calls only")
        .legal("user", "user_op", "the user's own");
    let how = &[basic_type("datatype"), op];
    for (name, count, end, result) in [
        ("Reduce", count("count"), vec![root(), comm("comm")], Some(3)),
        ("Allreduce", count("count"), vec![comm("comm")], Some(3)),
        ("Reduce_scatter_block", count("recvcount"), vec![comm("comm")], Some(3)),
        ("Reduce_scatter", form.counts("recvcounts", 2), vec![comm("comm")], Some(3)),
        ("Scan", count("count"), vec![intracomm("comm")], Some(1)),
        ("Exscan", count("count"), vec![intracomm("comm")], None),
    ] {
        let call = form.add(area, name, &[buffers, &[count], how, &end], result);
        call.bad(
            "datatype=derived",
            &[("datatype", "pair")],
            "MPI_ERR_OP MPI_ERR_TYPE",
            "a predefined operation is given a derived datatype",
        );
        in_place(call, if name == "Reduce" { AT_ROOT } else { EVERYWHERE });
    }
}

fn operations(area: &mut Area) {
    area.call(
        "MPI_Op_create",
        [pointer("user_fn", "add_ints"), argument("commute", "1"), out("MPI_Op", "op")],
    );
    area.call("MPI_Op_free", [OP.to_free("op", "MPI_SUM")]);
    area.call("MPI_Op_commutative", [OP.abused("op"), out("int", "commute")])
        .check(&expect("commute_out"));
    for function in ["MPI_Reduce_local", "MPI_Reduce_local_c"] {
        let input = send_buffer("inbuf").bad(
            "MPI_IN_PLACE",
            "MPI_IN_PLACE",
            IN_PLACE_ERRORS,
            "MPI_IN_PLACE",
        );
        area.call(
            function,
            [input, receive_buffer("inoutbuf"), count("count"), basic_type("datatype"), op()],
        )
        .check(&expect("room[0] == rank + 1"))
        .moves_data()
        .bad(
            "buffers=aliased",
            &[("inoutbuf", "data")],
            IN_PLACE_ERRORS,
            "the two buffers are the same",
        );
    }
}

/// On a graph in which each rank's one neighbour is the other rank.
pub fn add_neighborhood(area: &mut Area) {
    for form in FORMS {
        let (send, receive) = (Send.uniform(), Receive.uniform());
        for (name, send, receive) in [
            ("Neighbor_allgather", &send[..], &receive[..]),
            ("Neighbor_allgatherv", &send, &form.varying(Receive, "displs", 1)),
            ("Neighbor_alltoall", &send, &receive),
            (
                "Neighbor_alltoallv",
                &form.varying(Send, "sdispls", 1),
                &form.varying(Receive, "rdispls", 1),
            ),
            (
                "Neighbor_alltoallw",
                &form.typed(Send, "MPI_Aint", 1),
                &form.typed(Receive, "MPI_Aint", 1),
            ),
        ] {
            form.add(area, name, &[send, receive, &[topology_comm("graph")]], Some(2))
                .moves_data()
                .bad(
                    "sendbuf=MPI_IN_PLACE",
                    &[("sendbuf", "MPI_IN_PLACE")],
                    IN_PLACE_ERRORS,
                    "MPI_IN_PLACE has no meaning between neighbours",
                );
        }
    }
}
