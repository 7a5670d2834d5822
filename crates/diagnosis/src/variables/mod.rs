//! Checks a buffer against the variable that it is in, by the program's symbols and its DWARF.

mod dwarf;
mod scalar;

use std::collections::HashMap;

use misfire_protocol::check::log::{Address, BufferUse};
use misfire_protocol::check::{Kind, Site};

use self::dwarf::{Binary, Variable};
use crate::Locator;
use crate::remark::{Deed, Remark};

pub struct Variables<'a> {
    locator: &'a Locator,
    binaries: HashMap<String, Option<Binary>>,
}

impl<'a> Variables<'a> {
    pub fn new(locator: &'a Locator) -> Self {
        Variables { locator, binaries: HashMap::new() }
    }

    fn find(&mut self, address: &Address) -> Option<Variable> {
        let (Address::Static { file, address: at }
        | Address::Stack { frame: Site::Code { file, address: at }, .. }) = address
        else {
            return None;
        };
        let binary =
            self.binaries.entry(file.clone()).or_insert_with(|| Binary::open(file)).as_ref()?;
        match address {
            Address::Static { .. } => binary.static_at(*at),
            Address::Stack { frame, from_cfa, from_sp, from_fp } => binary.local_at(
                *at,
                [*from_cfa, *from_sp, *from_fp],
                &self.locator.code_at(frame).lines,
            ),
        }
    }

    pub fn judge(&mut self, rank: usize, buffer: &BufferUse) -> Option<Remark> {
        let BufferUse { function, did, site, parameter, reach, elements, .. } = buffer;
        let Variable { name, offset, size, scalar } = self.find(&buffer.address)?;
        let datatype = elements.period.first().filter(|_| !elements.is_untyped);
        let (kind, summary) = match scalar.zip(datatype).filter(|(scalar, run)| !scalar.suits(run))
        {
            Some((scalar, run)) => (
                Kind::BufferType,
                format!(
                    "{function} takes {parameter} for {}, but `{name}` has {} there",
                    run.name, scalar.name
                ),
            ),
            None if reach.overruns(offset, size) => {
                let complaint = reach.complaint(offset, size, &format!("the variable `{name}`"));
                (Kind::BufferOverrun, format!("{function} overruns {parameter}: it is {complaint}"))
            }
            None => return None,
        };
        Some(Remark::new(kind, summary, vec![Deed { rank, did: did.clone(), site: site.clone() }]))
    }
}
