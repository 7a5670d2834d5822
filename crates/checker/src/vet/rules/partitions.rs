//! The partitions of a partitioned transfer (MPI 4.1, section 4.2.2).

use super::{Ruling, listed};
use crate::interpose::invocation::Invocation;
use crate::model::validity::require;
use crate::status::requests::table;

pub fn chosen(call: &Invocation) -> Ruling {
    let [request] = call.named(["request"]);
    let known =
        table().requests.get(&request.handle()).map(|it| (it.deed.function(), it.plan.partitions));
    let Some((maker, partitions)) = known else { return Ok(()) };
    let is_receiver = call.function.name == "MPI_Parrived";
    let expected = if is_receiver { "MPI_Precv_init" } else { "MPI_Psend_init" };
    let Some(count) = partitions.filter(|_| maker == expected) else {
        return Err(format!("the request is from {maker}, and not from {expected}"));
    };
    let chosen = match call.function.name {
        "MPI_Pready_list" => listed(call.argument(1))?,
        "MPI_Pready_range" => call.named(["low", "high"]).map(|end| end.number()).into(),
        _ => vec![call.named(["partition"])[0].number()],
    };
    if let ("MPI_Pready_range", [low, high]) = (call.function.name, &chosen[..]) {
        require!(low <= high, "low is {low}, and high is {high}");
    }
    match chosen.iter().find(|partition| !(0..count).contains(*partition)) {
        Some(partition) => Err(format!("there is no partition {partition} among {count}")),
        None => Ok(()),
    }
}
