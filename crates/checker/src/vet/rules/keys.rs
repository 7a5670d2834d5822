//! The kind of object that each attribute key was made for (MPI 4.1, section 7.7).

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Mutex;

use super::Ruling;
use crate::base::locked;
use crate::interpose::abi::SUCCESS;
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::model::validity::require;
use crate::vet::arguments::numbers;

/// The function that made each key that lives.
static MAKERS: Mutex<BTreeMap<i64, &str>> = Mutex::new(BTreeMap::new());

pub fn create(call: &Invocation, [keyval]: [Argument; 1]) -> c_int {
    let code = call.forward();
    if code == SUCCESS {
        locked(&MAKERS).insert(keyval.output().into(), call.function.name);
    }
    code
}

pub fn used(call: &Invocation) -> Ruling {
    let ([keyval], name) = (call.named(["keyval"]), call.function.name);
    let maker = match name.ends_with("_free_keyval") {
        // SAFETY: it points to one number.
        true => locked(&MAKERS).remove(&unsafe { numbers(keyval, 1) }?[0]),
        false => locked(&MAKERS).get(&keyval.number()).copied(),
    };
    let maker = maker.unwrap_or(name);
    require!(maker.split('_').nth(1) == name.split('_').nth(1), "keyval was made by {maker}");
    Ok(())
}
