//! Reads the tables in `c/names.c`.

use std::ffi::{CStr, c_char};

#[repr(C)]
pub struct Entry {
    name: *const c_char,
    value: isize,
}

unsafe extern "C" {
    fn misfire_constants(index: usize) -> Entry;
    fn misfire_newer_constants(index: usize) -> Entry;
    fn misfire_error_classes(index: usize) -> Entry;
    fn misfire_type_sizes(index: usize) -> Entry;
    fn misfire_status_members(index: usize) -> Entry;
    fn misfire_helpers(index: usize) -> Entry;
}

#[derive(Clone, Copy)]
pub struct Table(unsafe extern "C" fn(usize) -> Entry);

pub const CONSTANTS: Table = Table(misfire_constants);
pub const NEWER_CONSTANTS: Table = Table(misfire_newer_constants);
pub const ERROR_CLASSES: Table = Table(misfire_error_classes);
pub const TYPE_SIZES: Table = Table(misfire_type_sizes);
pub const STATUS_MEMBERS: Table = Table(misfire_status_members);
pub const HELPERS: Table = Table(misfire_helpers);

impl Table {
    pub fn value_of(self, name: &str) -> Option<i64> {
        self.entries().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn name_of(self, value: i64) -> Option<&'static str> {
        self.entries().find(|(_, other)| *other == value).map(|(name, _)| name)
    }

    fn entries(self) -> impl Iterator<Item = (&'static str, i64)> {
        (0..).map_while(move |index| {
            // SAFETY: names are string literals, and reading stops at the null one that ends a table.
            unsafe {
                let entry = self.0(index);
                let name = CStr::from_ptr(entry.name.as_ref()?).to_str().ok()?;
                Some((name, entry.value as i64))
            }
        })
    }
}
