//! Finds the source line of an instruction.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use misfire_protocol::check::Site;

pub struct Locator {
    /// Paths inside this folder are shown without it.
    here: PathBuf,
    files: RefCell<HashMap<String, Option<Loader>>>,
}

/// What a site is a part of. With inlining there are several functions and files.
#[derive(Default)]
pub(crate) struct Code {
    pub binary: Option<String>,
    pub functions: Vec<String>,
    pub files: Vec<String>,
    /// Innermost first.
    pub lines: Vec<u32>,
}

impl Locator {
    pub fn new(here: PathBuf) -> Self {
        Locator { here, files: RefCell::default() }
    }

    fn shown(&self, path: &str) -> String {
        Path::new(path).strip_prefix(&self.here).unwrap_or(path.as_ref()).display().to_string()
    }

    pub(crate) fn code_at(&self, site: &Site) -> Code {
        let (file, address) = match site {
            Site::Code { file, address } => (file, *address),
            Site::Source(line) => {
                let files = Vec::from_iter(line.rsplit_once(':').map(|(file, _)| file.to_owned()));
                return Code { files, ..Code::default() };
            }
        };
        let mut code = Code { binary: Some(file.clone()), ..Code::default() };
        let mut files = self.files.borrow_mut();
        let loader = files.entry(file.clone()).or_insert_with(|| Loader::new(file).ok());
        let Some(loader) = loader else { return code };
        let mut names = Vec::from_iter(loader.find_symbol(address).map(str::to_owned));
        let mut frames = loader.find_frames(address).ok();
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            names.extend(frame.function.and_then(|name| Some(name.raw_name().ok()?.into_owned())));
            code.files.extend(frame.location.as_ref().and_then(|at| at.file).map(str::to_owned));
            code.lines.push(frame.location.and_then(|at| at.line).unwrap_or_default());
        }
        for name in names {
            let name = addr2line::demangle_auto(name.into(), None);
            code.functions.push(name.split('(').next().unwrap_or_default().to_owned());
        }
        code
    }

    /// `file:line` where there is debug information, and otherwise the function and the binary.
    pub fn locate(&self, site: &Site) -> Option<String> {
        let (file, address) = match site {
            Site::Source(line) => return Some(self.shown(line)),
            Site::Code { file, address } => (file, *address),
        };
        let mut files = self.files.borrow_mut();
        let loader = files.entry(file.clone()).or_insert_with(|| Loader::new(file).ok()).as_ref();
        let line = loader.and_then(|loader| source_line(loader, address));
        let function = loader.and_then(|loader| loader.find_symbol(address));
        let function =
            function.map(|name| format!("{} in ", addr2line::demangle_auto(name.into(), None)));
        let in_binary =
            || format!("{}{}+{address:#x}", function.unwrap_or_default(), self.shown(file));
        Some(line.map_or_else(in_binary, |line| self.shown(&line)))
    }
}

/// MPI's C++ bindings are inline functions, so the innermost frame may be in one of its headers.
fn source_line(loader: &Loader, address: u64) -> Option<String> {
    let mut frames = loader.find_frames(address).ok()?;
    let mut lines = Vec::new();
    while let Some(frame) = frames.next().ok()? {
        lines.extend(frame.location.and_then(|location| location.file.zip(location.line)));
    }
    let (file, line) =
        lines.iter().find(|(file, _)| !file.starts_with("/usr/")).or(lines.first())?;
    Some(format!("{file}:{line}"))
}
