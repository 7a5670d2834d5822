//! The MPI scenarios. Modules follow the chapters of the MPI 4.1 standard.

mod errors;
mod fixtures;
mod mismatches;
mod roles;
mod topology;

use misfire_protocol::Api;

use crate::area::Area;

pub fn areas() -> Vec<Area> {
    let area = |name, fillers: &[fn(&mut Area)]| {
        let mut area = Area::new(Api::Mpi, name, fixtures::FIXTURES);
        fillers.iter().for_each(|fill| fill(&mut area));
        area
    };
    vec![
        area("coll", &[mismatches::add]),
        area("error", &[errors::add]),
        area("topo", &[topology::add]),
    ]
}
