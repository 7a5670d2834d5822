//! Text and files, with nothing of misfire in them.

pub mod files;
pub(crate) mod html;
pub(crate) mod markdown;
pub mod text;
