//! The storage behind a script's variables.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use anyhow::{Result, ensure};

/// The probe keeps off the C library's heap. A library that overruns its own memory then cannot
/// damage the probe, and what it finds in freed memory does not depend on the probe either.
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// Zeroed room on both sides of each variable, so that a library that strays a little reads the
/// same bytes on every run and damages nothing. A `memcpy` of a negative length strays by several
/// of the CPU's widest vectors.
const MARGIN: usize = 2048;

/// Never freed: a library may hold on to a buffer after the script that passed it has ended.
#[derive(Clone, Copy)]
pub struct Variable {
    start: *mut u8,
    element_size: usize,
    /// The number of elements, for an array.
    pub length: Option<usize>,
    /// Whether its elements are `float`, which scripts give and read as whole numbers.
    pub is_float: bool,
}

impl Variable {
    pub fn new(element_size: usize, length: Option<usize>) -> Self {
        let bytes = element_size * length.unwrap_or(1) + 2 * MARGIN;
        let block = vec![0_u128; bytes.div_ceil(size_of::<u128>())].leak();
        Variable {
            start: block.as_mut_ptr().cast::<u8>().wrapping_add(MARGIN),
            element_size,
            length,
            is_float: false,
        }
    }

    pub fn with_text(text: &str) -> Self {
        let variable = Variable::new(1, Some(text.len() + 1));
        // SAFETY: the variable was just made with room for the text and a terminator.
        unsafe { variable.start.copy_from(text.as_ptr(), text.len()) };
        variable
    }

    pub fn address(self, index: usize) -> Result<*mut u8> {
        ensure!(index < self.length.unwrap_or(1).max(1), "index {index} is out of range");
        Ok(self.start.wrapping_add(index * self.element_size))
    }

    pub fn read(self, index: usize) -> Result<i64> {
        let address = self.word_address(index)?;
        // SAFETY: the element is in bounds, aligned and of the size that is read.
        Ok(unsafe {
            match self.element_size {
                1 => address.cast::<i8>().read_volatile().into(),
                4 if self.is_float => address.cast::<f32>().read_volatile() as i64,
                4 => address.cast::<i32>().read_volatile().into(),
                _ => address.cast::<i64>().read_volatile(),
            }
        })
    }

    pub fn write(self, index: usize, value: i64) -> Result<()> {
        let address = self.word_address(index)?;
        // SAFETY: the element is in bounds, aligned and of the size that is written.
        unsafe {
            match self.element_size {
                1 => address.cast::<i8>().write(value as i8),
                4 if self.is_float => address.cast::<f32>().write(value as f32),
                4 => address.cast::<i32>().write(value as i32),
                _ => address.cast::<i64>().write(value),
            }
        }
        Ok(())
    }

    fn word_address(self, index: usize) -> Result<*mut u8> {
        ensure!(matches!(self.element_size, 1 | 4 | 8), "a struct can only be passed by address");
        self.address(index)
    }
}

/// # Safety
///
/// `text` must be null or a C string.
pub unsafe fn c_string(text: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for the pointer.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}
