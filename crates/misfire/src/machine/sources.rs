//! Where misfire's own files are: in a checkout, beside a prebuilt program, or inside this one.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::Result;

use crate::machine::{cache, owner, system};
use crate::util::files;

/// In a tarball: the kit, and the built-in platforms and baselines.
pub const BUNDLED_KIT: &str = "lib/misfire";
pub const BUNDLED_PROJECT: &str = "share/misfire";

/// Each file of the workspace, by its path.
pub type Carried = Vec<(PathBuf, &'static [u8])>;

static CARRIED: OnceLock<fn() -> Carried> = OnceLock::new();

/// Called by the CLI, which may outlive the checkout that it was built in.
pub fn carry(files: fn() -> Carried) {
    CARRIED.get_or_init(|| files);
}

/// How the user calls this program, for advice.
pub fn tool() -> &'static str {
    if CARRIED.get().is_some() { "misfire" } else { "cargo xtask" }
}

/// Where this program was built.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two levels deep")
}

/// The folder that holds `bin/` and `lib/`, if this program came from `cargo xtask dist`.
pub fn unpacked() -> Option<PathBuf> {
    let root = env::current_exe().ok()?.parent()?.parent()?.to_owned();
    root.join(BUNDLED_KIT).is_dir().then_some(root)
}

/// Returns the cache's folder `name`, which `fill` makes first if it is absent. It appears whole.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if let Some(dir) = cache::find(name)? {
        return Ok(dir);
    }
    let dir = cache::folder()?.join(name);
    let staging = owner::scratch()?;
    fill(staging.path())?;
    system::share_with_everyone(staging.path())?;
    // Another run may have got there first.
    fs::rename(&staging, &dir).or_else(|error| if dir.exists() { Ok(()) } else { Err(error) })?;
    Ok(dir)
}

/// The folder with the built-in platforms and their baselines.
pub fn builtin() -> Result<PathBuf> {
    unpacked().map_or_else(workspace, |root| Ok(root.join(BUNDLED_PROJECT)))
}

/// The sources that the kit is built from.
pub fn workspace() -> Result<PathBuf> {
    let is_in_checkout = env::current_exe()?.starts_with(checkout());
    let Some(carried) = CARRIED.get().filter(|_| !is_in_checkout).map(|files| files()) else {
        return Ok(checkout().to_owned());
    };
    let parts =
        carried.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]);
    cached(&format!("sources-{}", files::key(parts)), |dir| {
        for (path, bytes) in &carried {
            fs::create_dir_all(dir.join(path).with_file_name(""))?;
            fs::write(dir.join(path), bytes)?;
        }
        Ok(())
    })
}
