//! What a function's own section of the standard asks of its arguments, beyond their roles.
//!
//! A rule comes after the check by roles, unless the function's handler makes that check.

mod datatypes;
pub mod files;
pub mod keys;
mod partitions;
pub mod topology;

use rustc_hash::FxHashSet;

use crate::interpose::abi::ABI;
use crate::interpose::argument::Argument;
use crate::interpose::invocation::{Invocation, Rule};
use crate::interpose::pmpi;
use crate::model::validity::require;
use crate::vet::arguments::numbers;

type Ruling = Result<(), String>;

pub fn of(name: &str) -> Option<Rule> {
    whole(name).or(match &name["MPI_".len()..] {
        "Error_class" | "Error_string" => Some(error_code),
        name if name.ends_with("_attr") || name.ends_with("_free_keyval") => Some(keys::used),
        name if name.starts_with("File_") => Some(files::access),
        _ => None,
    })
}

/// One that leaves nothing for the library to find.
pub fn whole(name: &str) -> Option<Rule> {
    Some(match &name["MPI_".len()..] {
        "Type_indexed"
        | "Type_hindexed"
        | "Type_create_hindexed"
        | "Type_struct"
        | "Type_create_struct" => datatypes::blocks,
        "Type_create_subarray" => datatypes::subarray,
        "Type_create_darray" => datatypes::distributed_array,
        "Pack" | "Unpack" | "Pack_external" | "Unpack_external" => datatypes::packing,
        "Dims_create" => topology::dimensions_for,
        "Cart_map" => topology::grid_map,
        "Graph_map" => topology::graph_map,
        "Cart_shift" => topology::shift,
        "Cart_coords" | "Graph_neighbors" | "Graph_neighbors_count" => topology::member,
        "Group_incl" | "Group_excl" | "Group_translate_ranks" => group_members,
        "Pready" | "Pready_range" | "Pready_list" | "Parrived" => partitions::chosen,
        "Info_get" => info_key,
        "Info_get_string" => |call| info_key(call).and(text_room(call)),
        _ => return None,
    })
}

/// The elements of `array`, of which the call's first length says how many there are.
fn listed(array: Argument) -> Result<Vec<i64>, String> {
    let is_length = |role| matches!(role, misfire_functions::Role::Length(_));
    let length = array.call().argument_that(is_length).expect("it has one");
    // SAFETY: it is only given arrays that go by that length.
    unsafe { numbers(array, length.number()) }
}

fn require_at_least(least: i64, array: Argument) -> Result<Vec<i64>, String> {
    let values = listed(array)?;
    match values.iter().position(|value| *value < least) {
        Some(index) => Err(format!("{}[{index}] is {}", array.name(), values[index])),
        None => Ok(values),
    }
}

fn group_members(call: &Invocation) -> Ruling {
    let (ranks, mut size) = (call.argument(2), 0);
    pmpi::Group_size(call.argument(0).handle(), &mut size);
    let is_lookup = ranks.name() == "ranks1";
    let mut seen = FxHashSet::default();
    for (index, rank) in listed(ranks)?.into_iter().enumerate() {
        require!(is_lookup || seen.insert(rank), "ranks has {rank} twice");
        require!(
            (0..i64::from(size)).contains(&rank) || is_lookup && rank == i64::from(ABI.proc_null),
            "{}[{index}] is {rank}, but the group's size is {size}",
            ranks.name()
        );
    }
    Ok(())
}

fn error_code(call: &Invocation) -> Ruling {
    let code = call.argument(0).int();
    require!(code >= 0, "errorcode is {code}");
    Ok(())
}

fn info_key(call: &Invocation) -> Ruling {
    let (length, longest) =
        (call.named(["key"])[0].text().unwrap_or_default().len(), ABI.longest_key);
    require!(
        (1..=longest).contains(&length),
        "key has {length} characters, and not 1 to {longest}"
    );
    Ok(())
}

fn text_room(call: &Invocation) -> Ruling {
    // SAFETY: it points to one number.
    let length = unsafe { numbers(call.named(["buflen"])[0], 1) }?[0];
    require!(length >= 0, "buflen is {length}");
    Ok(())
}
