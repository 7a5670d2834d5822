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

    fn find(&mut self, address: &Address) -> Option<Vec<Variable>> {
        let (Address::Static { file, address: at }
        | Address::Stack { frame: Site::Code { file, address: at }, .. }) = address
        else {
            return None;
        };
        let binary =
            self.binaries.entry(file.clone()).or_insert_with(|| Binary::open(file)).as_ref()?;
        match address {
            Address::Static { .. } => binary.static_at(*at).map(|only| vec![only]),
            Address::Stack { frame, from_cfa, from_sp, from_fp } => binary.local_at(
                *at,
                [*from_cfa, *from_sp, *from_fp],
                &self.locator.code_at(frame).lines,
            ),
        }
    }

    /// Where several variables share the place, the call has to be wrong for each.
    pub fn judge(&mut self, rank: usize, buffer: &BufferUse) -> Option<Remark> {
        let faults = self.find(&buffer.address)?.into_iter().map(|it| fault(buffer, it));
        let (kind, summary) = faults.collect::<Option<Vec<_>>>()?.into_iter().next()?;
        let deed = Deed { rank, did: buffer.did.clone(), site: buffer.site.clone() };
        Some(Remark::new(kind, summary, vec![deed]))
    }
}

fn fault(buffer: &BufferUse, variable: Variable) -> Option<(Kind, String)> {
    let BufferUse { function, parameter, reach, elements, .. } = buffer;
    let Variable { name, offset, size, scalar } = variable;
    let datatype = elements.period.first().filter(|_| !elements.is_untyped);
    if let Some((scalar, run)) = scalar.zip(datatype).filter(|(scalar, run)| !scalar.suits(run)) {
        let (wanted, found) = (&run.name, scalar.name);
        let summary =
            format!("{function} takes {parameter} for {wanted}, but `{name}` has {found} there");
        return Some((Kind::BufferType, summary));
    }
    let complaint = reach.complaint(offset, size, &format!("the variable `{name}`"));
    let summary = format!("{function} overruns {parameter}: it is {complaint}");
    reach.overruns(offset, size).then_some((Kind::BufferOverrun, summary))
}
