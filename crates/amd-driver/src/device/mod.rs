//! What the kernel keeps for one process: its memory, its page table and its events.

pub mod buffers;
pub mod events;
pub mod page_table;

use std::io;

use self::buffers::Buffers;
use self::events::Events;
use self::page_table::PageTable;
use crate::base::report::Shortfalls;

pub struct Device {
    pub buffers: Buffers,
    pub pages: PageTable,
    pub events: Events,
    pub shortfalls: Shortfalls,
}

impl Device {
    pub fn new() -> io::Result<Self> {
        let (pages, events, shortfalls) = Default::default();
        Ok(Device { buffers: Buffers::new()?, pages, events, shortfalls })
    }
}
