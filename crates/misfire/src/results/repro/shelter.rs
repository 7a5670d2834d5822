//! Some outcomes depend on the memory around a call, which the probe keeps zeroed for every script.
//! A reproducer does the same only where it has to, to stay short.

use crate::model::filter::Filter;

/// The library reads a variable that it has not set.
const NEEDS_CLEAR_STACK: &str = "mpi/neighbor/*/comm=no-topology";
/// The library copies a negative length, and strays around the buffers.
const NEEDS_MARGINS: &str = "*/MPI_{Scan,Scan_c,Exscan,Exscan_c,Allreduce,Allgatherv,Iallgatherv,Get_accumulate,Rget_accumulate}/*{count=-1,negative}*";

/// The script, with what it needs of that protection.
pub fn apply(id: &str, script: &str) -> String {
    static FILTERS: std::sync::LazyLock<[Filter; 2]> = std::sync::LazyLock::new(|| {
        [NEEDS_CLEAR_STACK, NEEDS_MARGINS].map(|glob| glob.parse().expect("a valid glob"))
    });
    match FILTERS.each_ref().map(|filter| filter.matches(id)) {
        [true, _] => script.replace("TEST(", "CLEAN_TEST("),
        [_, true] => script
            .replace("int room[64];", "int around_room[4096]; int *room = &around_room[2048];")
            .replace(
                "int data[64] = {",
                "int around_data[4096]; int *data = &around_data[2048]; int values[] = {",
            )
            .replace("rank + 1};", "rank + 1}; memcpy(data, values, sizeof values);"),
        _ => script.to_owned(),
    }
}
