//! Derived datatypes and packing (MPI 4.1, chapter 5).

use super::handles::*;
use super::roles::*;
use crate::Intent::Legal;
use crate::area::Area;
use crate::argument::{Argument, argument};

pub fn add(area: &mut Area) {
    constructors(area, "", "int", "MPI_Aint");
    constructors(area, "_c", "MPI_Count", "MPI_Count");
    arrays(area);
    lifecycle(area);
    queries(area);
    packing(area, "", "int", "MPI_Aint");
    packing(area, "_c", "MPI_Count", "MPI_Count");
}

fn old_type() -> Argument {
    basic_type("oldtype").legal("uncommitted", "uncommitted", "not committed").legal(
        "zero-size",
        "empty_type",
        "of size zero",
    )
}

fn new_type() -> Argument {
    out("MPI_Datatype", "newtype")
}

fn constructors(area: &mut Area, large: &str, count_type: &str, byte_type: &str) {
    let count = || length("count", "2");
    let block = || natural("blocklength", "1", COUNT).legal("0", "0", "zero");
    let blocks = || {
        array(count_type, "blocklengths", "1, 1")
            .bad_element("blocklength=-1", "1, -1", COUNT, "an array with a negative length")
            .legal_element("blocklength=0", "1, 0", "an array with an empty block")
    };
    let offsets = |c_type| {
        array(c_type, "displacements", "0, 8").legal_element(
            "displacement=negative",
            "0, -8",
            "an array with a negative offset",
        )
    };
    let stride =
        || argument("stride", "8").legal("negative", "-8", "negative").legal("0", "0", "zero");
    let types = array("MPI_Datatype", "types", "MPI_INT, MPI_DOUBLE").bad_element(
        "type=null-handle",
        "MPI_INT, MPI_DATATYPE_NULL",
        TYPE.error,
        "an array with a null datatype",
    );

    for (name, arguments) in [
        ("contiguous", vec![count(), old_type()]),
        ("vector", vec![count(), block(), stride(), old_type()]),
        ("create_hvector", vec![count(), block(), stride(), old_type()]),
        ("indexed", vec![count(), blocks(), offsets(count_type), old_type()]),
        ("create_hindexed", vec![count(), blocks(), offsets(byte_type), old_type()]),
        ("create_indexed_block", vec![count(), block(), offsets(count_type), old_type()]),
        ("create_hindexed_block", vec![count(), block(), offsets(byte_type), old_type()]),
        ("create_struct", vec![count(), blocks(), offsets(byte_type), types]),
    ] {
        area.call(&format!("MPI_Type_{name}{large}"), [arguments, vec![new_type()]].concat())
            .after("TEST(MPI_Type_commit(&newtype_out));")
            .takes_arrays();
    }
    let extent =
        argument("extent", "8").legal("negative", "-8", "negative").legal("0", "0", "zero");
    area.call(
        &format!("MPI_Type_create_resized{large}"),
        [old_type(), argument("lb", "0"), extent, new_type()],
    );
}

fn arrays(area: &mut Area) {
    const DIMS: &str = "MPI_ERR_ARG MPI_ERR_DIMS MPI_ERR_COUNT";
    let dimensions = || natural("ndims", "1", DIMS).bad("0", "0", DIMS, "zero");
    let order = || choice("order", "MPI_ORDER_C", ARG);
    let positive = |name: &str, value| {
        array("int", name, value)
            .bad_element(&format!("{name}=negative"), "-1", DIMS, "an array with a negative size")
            .alone()
    };
    let subsizes = positive("subsizes", "2").bad_element(
        "subsizes=too-large",
        "5",
        DIMS,
        "larger than the whole array",
    );
    let starts = array("int", "starts", "0")
        .bad_element("starts=negative", "-1", DIMS, "an array with a negative start")
        .legal_element("starts=last", "2", "such that the block just fits")
        .bad_element("starts=past-last", "3", DIMS, "such that the block sticks out by one");
    area.call(
        "MPI_Type_create_subarray",
        [dimensions(), positive("sizes", "4"), subsizes, starts, order(), old_type(), new_type()],
    );

    area.call(
        "MPI_Type_create_darray",
        [
            natural("size", "2", ARG),
            member("rank", "0", "MPI_ERR_ARG MPI_ERR_RANK"),
            dimensions(),
            positive("gsizes", "4"),
            array("int", "distribs", "MPI_DISTRIBUTE_BLOCK")
                .bad_element(
                    "distrib=unknown",
                    "12345",
                    ARG,
                    "an array with an undefined distribution",
                )
                .bad_element(
                    "distrib=none",
                    "MPI_DISTRIBUTE_NONE",
                    ARG,
                    "undistributed over two processes",
                )
                // §5.1.4 defines it as one cyclic block, whatever the number of processes.
                .rejudged("none", Legal),
            array("int", "dargs", "MPI_DISTRIBUTE_DFLT_DARG").bad_element(
                "darg=too-small",
                "1",
                ARG,
                "a block size that cannot cover the array",
            ),
            positive("psizes", "2").bad_element(
                "psizes=not-size",
                "3",
                DIMS,
                "a grid of another size than `size`",
            ),
            order(),
            old_type(),
            new_type(),
        ],
    );
}

fn lifecycle(area: &mut Area) {
    area.call("MPI_Type_dup", [old_type(), new_type()]);
    let to_commit = TYPE
        .by_address("datatype", "uncommitted")
        .legal_element("datatype=committed", "pair", "committed already")
        .legal_element("datatype=MPI_INT", "MPI_INT", "predefined");
    area.call("MPI_Type_commit", [to_commit]);
    let to_free = TYPE
        .to_free("datatype", "MPI_INT")
        .bad_element(
            "datatype=freed",
            "freed_type",
            TYPE.error,
            "a copy of a handle that was freed",
        )
        .alone();
    area.call("MPI_Type_free", [to_free]);

    let bytes = natural("size", "4", ARG).bad("3", "3", ARG, "a size that no integer has");
    area.call(
        "MPI_Type_match_size",
        [choice("typeclass", "MPI_TYPECLASS_INTEGER", ARG), bytes, out("MPI_Datatype", "datatype")],
    )
    .needs_support();
    let range = argument("r", "4").bad(
        "too-large",
        "1000",
        "MPI_ERR_ARG MPI_ERR_OTHER",
        "more digits than any integer has",
    );
    area.call("MPI_Type_create_f90_integer", [range, new_type()]).needs_support();
}

fn queries(area: &mut Area) {
    let datatype = || TYPE.named("datatype").legal("zero-size", "empty_type", "of size zero");
    area.call("MPI_Type_size", [TYPE.abuse(datatype()), out("int", "size")])
        .check(&expect("size_out == 8"));
    for suffix in ["_x", "_c"] {
        area.call(&format!("MPI_Type_size{suffix}"), [datatype(), out("MPI_Count", "size")])
            .check(&expect("size_out == 8"));
    }
    for (suffix, c_type) in [("", "MPI_Aint"), ("_x", "MPI_Count"), ("_c", "MPI_Count")] {
        for name in ["extent", "true_extent"] {
            area.call(
                &format!("MPI_Type_get_{name}{suffix}"),
                [datatype(), out(c_type, "lb"), out(c_type, "extent")],
            )
            .check(&expect("extent_out == 8"));
        }
    }
    let counts =
        ["num_integers", "num_addresses", "num_datatypes", "combiner"].map(|name| out("int", name));
    area.call("MPI_Type_get_envelope", [&[datatype()], &counts[..]].concat());
    let room = |name| natural(name, "1", COUNT).bad("0", "0", COUNT, "too small");
    area.call(
        "MPI_Type_get_contents",
        [
            datatype().bad(
                "MPI_INT",
                "MPI_INT",
                "MPI_ERR_TYPE MPI_ERR_ARG",
                "predefined, and so has no contents",
            ),
            room("max_integers"),
            argument("max_addresses", "0"),
            room("max_datatypes"),
            out_array("int", "integers"),
            argument("addresses", "NULL"),
            out_array("MPI_Datatype", "datatypes"),
        ],
    );
    area.call(
        "MPI_Get_address",
        [
            argument("location", "data").legal("MPI_BOTTOM", "MPI_BOTTOM", "MPI_BOTTOM"),
            out("MPI_Aint", "address"),
        ],
    );
}

fn packing(area: &mut Area, large: &str, native: &str, external: &str) {
    const NO_ROOM: &str = "MPI_ERR_TRUNCATE MPI_ERR_ARG MPI_ERR_COUNT";
    let packed = |name| {
        argument(name, "text").bad("null", "NULL", "MPI_ERR_ARG MPI_ERR_BUFFER", "a null pointer")
    };
    let capacity = |name| {
        natural(name, "64", NO_ROOM).legal("exact", "4", "just enough").bad(
            "3",
            "3",
            NO_ROOM,
            "one byte too few",
        )
    };
    let representation = || {
        pointer("datarep", "\"external32\"").bad(
            "unknown",
            "\"no-such\"",
            "MPI_ERR_ARG MPI_ERR_UNSUPPORTED_DATAREP",
            "unknown",
        )
    };

    for (suffix, c_type, first, last) in [
        ("", native, None, Some(comm("comm"))),
        ("_external", external, Some(representation()), None),
    ] {
        let position = || {
            array(c_type, "position", "0")
                .bad_element("position=-1", "-1", NO_ROOM, "negative")
                .bad_element("position=end", "64", NO_ROOM, "at the end of the buffer")
        };
        let framed = |middle: Vec<Argument>| {
            first.clone().into_iter().chain(middle).chain(last.clone()).collect::<Vec<_>>()
        };
        let pack = vec![
            send_buffer("inbuf"),
            count("incount"),
            datatype("datatype"),
            packed("outbuf"),
            capacity("outsize"),
            position(),
        ];
        let unpack = vec![
            packed("inbuf"),
            capacity("insize"),
            position(),
            receive_buffer("outbuf"),
            count("outcount"),
            datatype("datatype"),
        ];
        for (name, arguments) in [("Pack", pack), ("Unpack", unpack)] {
            area.call(&format!("MPI_{name}{suffix}{large}"), framed(arguments))
                .check(&expect("position_in[0] == 4"))
                .moves_data();
        }
        let measured =
            framed(vec![count("incount").legal("0", "0", "zero"), basic_type("datatype")]);
        area.call(
            &format!("MPI_Pack{suffix}_size{large}"),
            [measured, vec![out(c_type, "size")]].concat(),
        );
    }
}
