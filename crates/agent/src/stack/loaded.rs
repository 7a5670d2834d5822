//! Which MPI a user's program really loaded. glibc's loader says, for `dlopen` and children too.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

/// The loader's words for each file, once it is mapped.
const MARK: &str = "calling init: ";

pub struct LoaderLog(PathBuf);

impl LoaderLog {
    pub fn new(dir: PathBuf) -> Result<Self> {
        Ok(fs::create_dir(&dir).map(|()| LoaderLog(dir))?)
    }

    /// The start of a command line under which each process writes its log.
    pub fn command(&self) -> [OsString; 3] {
        let output = [OsString::from("LD_DEBUG_OUTPUT="), self.0.join("process").into()];
        ["env".into(), "LD_DEBUG=files".into(), output.join("".as_ref())]
    }

    /// An MPI library that was loaded, and is not `tested`. `workplace` is where the ranks started.
    pub fn other_mpi(&self, tested: &Path, workplace: &Path) -> Result<Option<PathBuf>> {
        let mut seen = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let log = fs::read(entry?.path())?;
            for line in String::from_utf8_lossy(&log).lines() {
                let file = line.split_once(MARK).map(|(_, file)| workplace.join(file));
                seen.extend(file.filter(|file| is_mpi(file, tested) && !seen.contains(file)));
            }
        }
        Ok(seen.into_iter().find(|file| !is_same(file, tested)))
    }
}

fn is_mpi(file: &Path, tested: &Path) -> bool {
    let stem = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        // A wheel's copy has a hash after a hyphen.
        name.split(['.', '-']).next().unwrap_or_default().to_owned()
    };
    ["libmpi".to_owned(), "libmpich".to_owned(), stem(tested)].contains(&stem(file))
}

/// Wheels hold copies where other packages have links.
fn is_same(file: &Path, tested: &Path) -> bool {
    let bytes =
        |path: &Path| File::open(path).map(|file| BufReader::new(file).bytes().map(Result::ok));
    fs::canonicalize(file).is_ok_and(|file| file == tested)
        || bytes(file).is_ok_and(|own| bytes(tested).is_ok_and(|other| own.eq(other)))
}
