//! The line of Python that this thread is running.

use std::ffi::{CStr, c_char, c_int};

use crate::library::global;

pub fn line() -> Option<String> {
    let call = |name: &str, [first, second]: [usize; 2]| {
        // SAFETY: each function below takes at most two pointers or integers, and is given them.
        let function = unsafe {
            std::mem::transmute::<usize, extern "C" fn(usize, usize) -> usize>(global(name)?)
        };
        Some(function(first, second))
    };
    let object = |name: &str, arguments| call(name, arguments).filter(|pointer| *pointer != 0);
    if call("Py_IsInitialized", [0; 2])? as c_int == 0 {
        return None;
    }
    // mpi4py takes the lock back when the call returns, so taking it here adds no new wait.
    let lock = call("PyGILState_Ensure", [0; 2])?;
    let line = object("PyEval_GetFrame", [0; 2]).and_then(|frame| {
        let code = object("PyFrame_GetCode", [frame, 0])?;
        let file = object("PyObject_GetAttrString", [code, c"co_filename".as_ptr() as usize])?;
        let bytes = object("PyUnicode_EncodeFSDefault", [file, 0])?;
        // SAFETY: a bytes object ends in a zero, and this one lives until it is released below.
        let name =
            unsafe { CStr::from_ptr(object("PyBytes_AsString", [bytes, 0])? as *const c_char) };
        let line = format!(
            "{}:{}",
            name.to_string_lossy(),
            call("PyFrame_GetLineNumber", [frame, 0])? as c_int
        );
        [bytes, file, code]
            .into_iter()
            .try_for_each(|owned| call("Py_DecRef", [owned, 0]).map(drop))?;
        Some(line)
    });
    call("PyGILState_Release", [lock, 0])?;
    line
}
