//! What a rank knows of a window beyond its members.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::Mutex;

use crate::interpose::memory::Watched;
use crate::model::epochs::Epochs;
use crate::model::in_flight::Hold;

#[derive(Default)]
pub struct Window {
    /// The size and the displacement unit on each member. A dynamic window has none.
    pub extents: Vec<[i64; 2]>,
    /// The program's own memory that it exposes.
    pub memory: Option<Watched>,
    /// What has been attached to a dynamic window.
    pub attached: Mutex<Vec<Range<usize>>>,
    pub epochs: Mutex<Epochs>,
    /// The origin buffers of accesses that are not complete, each with its target.
    pub held: Mutex<Vec<(c_int, Hold)>>,
}
