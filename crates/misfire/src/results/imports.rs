//! The MPI and device functions that a program or a library calls.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use misfire_catalog::{function_of, hipify};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};

/// What Fortran's bindings and the GPU runtimes add to a function's name, outermost first.
const SUFFIXES: [&str; 9] =
    ["_f08ts", "_f08", "_fts", "_cptr", "_ptsz", "_ptds", "_spt", "_v2", "_v3"];
/// SYCL's namespace, as it is mangled.
const SYCL: &str = "4sycl";

#[derive(Default)]
pub struct Imports {
    functions: BTreeSet<String>,
    uses_sycl: bool,
}

impl Imports {
    /// Adds what an ELF program, shared library, object file or static library leaves undefined.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let data = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
        let mut add = || -> Result<()> {
            let Ok(archive) = ArchiveFile::parse(&*data) else { return self.add_object(&data) };
            archive.members().try_for_each(|member| self.add_object(member?.data(&*data)?))
        };
        add()
            .with_context(|| format!("{} is not an ELF program, library or object", path.display()))
    }

    fn add_object(&mut self, data: &[u8]) -> Result<()> {
        let file = object::File::parse(data)?;
        for symbol in file.dynamic_symbols().chain(file.symbols()).filter(|s| s.is_undefined()) {
            self.add(&String::from_utf8_lossy(symbol.name_bytes()?));
        }
        Ok(())
    }

    fn add(&mut self, symbol: &str) {
        self.uses_sycl |= symbol.contains(SYCL);
        // Loading something says nothing about loading CUDA.
        if symbol != "dlopen" {
            self.functions.insert(canonical(symbol));
        }
    }

    /// Whether the scenario `id` is about one of them. CUDA's functions stand for HIP's too.
    pub fn covers(&self, id: &str) -> bool {
        // Most of SYCL is templates, which leave no symbol of their own.
        self.uses_sycl && id.starts_with("sycl/")
            || !id.starts_with("sycl/")
                && function_of(id).is_some_and(|name| self.functions.contains(&canonical(name)))
    }
}

/// One spelling for a function, whichever language or entry point it was called through.
fn canonical(symbol: &str) -> String {
    let symbol = symbol.trim_end_matches('_');
    let (mut name, large) = symbol.strip_suffix("_large").map_or((symbol, ""), |name| (name, "_c"));
    for suffix in SUFFIXES {
        name = name.trim_end_matches(suffix);
    }
    let name = hipify(name).to_lowercase() + large;
    name.strip_prefix("pmpi_").map_or(name.clone(), |rest| format!("mpi_{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_function_covers_it_and_no_other() {
        let ids = [
            "mpi/a/MPI_Send/x",
            "mpi/a/MPI_Send_c/x",
            "cuda/a/cudaMemcpy/x",
            "hip/a/hipMemcpy/x",
            "sycl/a/memcpy/x",
            "cuda/a/dlopen/x",
        ];
        for (symbols, expected) in [
            (
                "MPI_Send PMPI_Send mpi_send_ mpi_send__ MPI_SEND mpi_send_f08_ mpi_send_f08ts_",
                &ids[..1],
            ),
            ("MPI_Send_c mpi_send_f08ts_large_", &ids[1..2]),
            ("cudaMemcpy cudaMemcpy_ptds hipMemcpy", &ids[2..4]),
            ("_ZN4sycl3_V15queue4waitEv", &ids[4..5]),
            ("MPI_Sendrecv mpi_send_init_ send memcpy dlopen", &[]),
        ] {
            for symbol in symbols.split(' ') {
                let mut imports = Imports::default();
                imports.add(symbol);
                assert_eq!(
                    Vec::from_iter(ids.into_iter().filter(|id| imports.covers(id))),
                    expected,
                    "{symbol}"
                );
            }
        }
    }
}
