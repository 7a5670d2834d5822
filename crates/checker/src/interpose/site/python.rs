//! The line of Python that this thread is running.

use std::ffi::{CStr, c_char, c_int};

use crate::interpose::library::global;

/// # Safety
///
/// The arguments have to be sound for the Python function `name`.
unsafe fn call(name: &str, [first, second]: [usize; 2]) -> Option<usize> {
    let mut arguments = misfire_trampoline::Arguments::default();
    (arguments[0], arguments[1]) = (first, second);
    // SAFETY: the caller vouches for the arguments.
    Some(unsafe { misfire_trampoline::call(global(name)? as _, &arguments) })
}

pub fn line() -> Option<String> {
    // SAFETY: neither of the first two takes an argument, and the lock is held in between.
    unsafe {
        if call("Py_IsInitialized", [0; 2])? as c_int == 0 {
            return None;
        }
        // mpi4py takes the lock back when the call returns, so taking it here adds no new wait.
        let lock = call("PyGILState_Ensure", [0; 2])?;
        let line = current_line();
        call("PyGILState_Release", [lock, 0])?;
        line
    }
}

/// # Safety
///
/// This thread has to hold the interpreter's lock.
unsafe fn current_line() -> Option<String> {
    // SAFETY: each function is given objects that the ones before it returned, and that are only
    // released at the end. A bytes object ends in a zero.
    unsafe {
        let object = |name: &str, arguments| call(name, arguments).filter(|pointer| *pointer != 0);
        let frame = object("PyEval_GetFrame", [0; 2])?;
        let code = object("PyFrame_GetCode", [frame, 0])?;
        let file = object("PyObject_GetAttrString", [code, c"co_filename".as_ptr() as usize])?;
        let bytes = object("PyUnicode_EncodeFSDefault", [file, 0])?;
        let name = CStr::from_ptr(object("PyBytes_AsString", [bytes, 0])? as *const c_char);
        let number = call("PyFrame_GetLineNumber", [frame, 0])? as c_int;
        let line = format!("{}:{number}", name.to_string_lossy());
        for owned in [bytes, file, code] {
            call("Py_DecRef", [owned, 0])?;
        }
        Some(line)
    }
}
