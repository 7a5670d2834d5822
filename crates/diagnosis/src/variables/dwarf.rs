//! Finds the variable at an address. Whatever is not plainly stated counts as unknown.
// The constants are spelt as DWARF spells them.
#![allow(non_upper_case_globals)]

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::rc::Rc;

use gimli::{
    AttributeValue, EndianRcSlice, LittleEndian, Operation, Reader as _, UnitOffset, constants::*,
};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::scalar::{Class, Scalar};

type Reader = EndianRcSlice<LittleEndian>;
type Unit<'a> = gimli::UnitRef<'a, Reader>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

/// By DWARF's numbering, on x86_64 or aarch64.
const STACK_POINTER: u16 = if cfg!(target_arch = "aarch64") { 31 } else { 7 };
const FRAME_POINTER: u16 = if cfg!(target_arch = "aarch64") { 29 } else { 6 };
const DEEPEST_TYPE: usize = 64;

pub struct Variable {
    pub name: String,
    /// Of the address within it.
    pub offset: i64,
    pub size: i64,
    /// What starts there, in C and C++.
    pub scalar: Option<Scalar>,
}

pub struct Binary {
    /// Start, size and name.
    symbols: Vec<(u64, u64, String)>,
    dwarf: gimli::Dwarf<Reader>,
    units: Vec<gimli::Unit<Reader>>,
    /// By address: the unit and the entry.
    statics: OnceCell<HashMap<u64, (usize, UnitOffset)>>,
}

impl Binary {
    pub fn open(path: &str) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let file = object::File::parse(&*bytes).ok()?;
        let data =
            file.symbols().chain(file.dynamic_symbols()).filter(|it| it.kind() == SymbolKind::Data);
        let symbols =
            data.filter_map(|it| Some((it.address(), it.size(), it.name().ok()?.to_owned())));
        let section = |id: gimli::SectionId| {
            let data = file.section_by_name(id.name()).and_then(|it| it.uncompressed_data().ok());
            Ok::<_, ()>(Reader::new(Rc::from(&*data.unwrap_or_default()), LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(section).ok()?;
        let mut headers = dwarf.units();
        let units = std::iter::from_fn(|| dwarf.unit(headers.next().ok()??).ok()).collect();
        Some(Binary { symbols: symbols.collect(), dwarf, units, statics: OnceCell::new() })
    }

    fn unit(&self, index: usize) -> Unit<'_> {
        self.units[index].unit_ref(&self.dwarf)
    }

    pub fn static_at(&self, address: u64) -> Option<Variable> {
        let around = self
            .symbols
            .iter()
            .filter(|(start, size, _)| (*start..start + size).contains(&address));
        let (start, size, symbol) = around.max_by_key(|(_, size, _)| size)?;
        let offset = (address - start) as i64;
        let described =
            self.statics.get_or_init(|| self.all_statics()).get(start).and_then(|(unit, at)| {
                describe(self.unit(*unit), &self.unit(*unit).entry(*at).ok()?, offset)
            });
        let name = addr2line::demangle_auto(symbol.into(), None).into_owned();
        // A Fortran common block is one symbol, of which a variable is only the start.
        let whole = described.filter(|variable| variable.size == *size as i64);
        Some(whole.unwrap_or(Variable { name, offset, size: *size as i64, scalar: None }))
    }

    fn all_statics(&self) -> HashMap<u64, (usize, UnitOffset)> {
        let mut statics = HashMap::new();
        for index in 0..self.units.len() {
            let unit = self.unit(index);
            let mut entries = unit.entries();
            while let Ok(Some(entry)) = entries.next_dfs() {
                let address = match only_operation(unit, entry, DW_AT_location) {
                    Some(Operation::Address { address }) => Some(address),
                    Some(Operation::AddressIndex { index }) => unit.address(index).ok(),
                    _ => None,
                };
                let address = address.filter(|_| entry.tag() == DW_TAG_variable);
                statics.extend(address.map(|address| (address, (index, entry.offset()))));
            }
        }
        statics
    }

    /// The variables that the address may be in, with the likeliest first.
    ///
    /// `bases` are the address's distances from the CFA, the stack pointer and the frame pointer.
    /// `lines` are where the instruction is in each inlined function, innermost first.
    pub fn local_at(
        &self,
        instruction: u64,
        bases: [i64; 3],
        lines: &[u32],
    ) -> Option<Vec<Variable>> {
        let holds = |ranges: gimli::Result<gimli::RangeIter<Reader>>| {
            ranges.is_ok_and(|mut ranges| {
                std::iter::from_fn(|| ranges.next().ok()?)
                    .any(|it| (it.begin..it.end).contains(&instruction))
            })
        };
        let unit = (0..self.units.len())
            .map(|index| self.unit(index))
            .find(|unit| holds(unit.unit_ranges()))?;
        // An optimiser puts a temporary, which has no entry, in the place of a variable that is in scope.
        // Only C seldom passes one by address.
        let is_optimised = is_optimised(unit);
        (!is_optimised || is_c(unit)).then_some(())?;
        let (mut entries, mut found) = (unit.entries(), Vec::new());
        // Of each scope that the walk is in: its depth, whether it holds the instruction, and for a
        // function with a frame of its own the address's distance from the frame's base.
        let mut scopes: Vec<(isize, DwTag, bool, Option<i64>)> = Vec::new();
        while let Ok(Some(entry)) = entries.next_dfs() {
            scopes.retain(|(depth, ..)| *depth < entry.depth());
            match entry.tag() {
                tag @ (DW_TAG_subprogram | DW_TAG_inlined_subroutine | DW_TAG_lexical_block) => {
                    let from_base = match only_operation(unit, entry, DW_AT_frame_base) {
                        Some(Operation::CallFrameCFA) => Some(bases[0]),
                        Some(Operation::Register { register }) if register.0 == STACK_POINTER => {
                            Some(bases[1])
                        }
                        Some(Operation::Register { register }) if register.0 == FRAME_POINTER => {
                            Some(bases[2])
                        }
                        _ => None,
                    };
                    scopes.push((entry.depth(), tag, holds(unit.die_ranges(entry)), from_base));
                }
                DW_TAG_variable | DW_TAG_formal_parameter => {
                    let frame = scopes.iter().rposition(|(_, tag, ..)| *tag == DW_TAG_subprogram);
                    let Some(within @ [(_, _, true, Some(from_base)), ..]) =
                        frame.map(|at| &scopes[at..])
                    else {
                        continue;
                    };
                    let Some(Operation::FrameOffset { offset }) =
                        only_operation(unit, entry, DW_AT_location)
                    else {
                        continue;
                    };
                    let Some(variable) = describe(unit, entry, from_base - offset) else {
                        continue;
                    };
                    // Before it is declared, its place may be a temporary's.
                    let inlined = within
                        .iter()
                        .filter(|(_, tag, ..)| *tag == DW_TAG_inlined_subroutine)
                        .count();
                    let declared =
                        inherited(unit, entry, DW_AT_decl_line).and_then(|it| it.udata_value());
                    let is_declared = declared
                        .zip(lines.iter().rev().nth(inlined))
                        .is_some_and(|(at, now)| at <= u64::from(*now));
                    found.push((
                        variable,
                        is_declared && within.iter().all(|(_, _, holds, _)| *holds),
                    ));
                }
                _ => {}
            }
        }
        // Variables share places, and an optimiser is vague about where each one lives.
        found.retain(|(_, is_live)| *is_live || is_optimised);
        found.reverse();
        found.sort_by_key(|(_, is_live)| !is_live);
        found.first().filter(|(_, is_live)| *is_live)?;
        Some(found.into_iter().map(|(variable, _)| variable).collect())
    }
}

/// Only GCC records its options.
fn is_optimised(unit: Unit) -> bool {
    let producer = || {
        let name = unit.entries().next_dfs().ok()??.attr_value(DW_AT_producer)?;
        Some(unit.attr_string(name).ok()?.to_string_lossy().ok()?.into_owned())
    };
    let producer = producer().filter(|it| it.starts_with("GNU ") && it.contains(" -g"));
    producer.is_none_or(|it| it.split(' ').any(|word| word.starts_with("-O") && word != "-O0"))
}

fn only_operation(unit: Unit, entry: &Entry, name: DwAt) -> Option<Operation<Reader>> {
    let mut operations = entry.attr_value(name)?.exprloc_value()?.operations(unit.encoding());
    let first = operations.next().ok()?;
    first.filter(|_| matches!(operations.next(), Ok(None)))
}

fn referred(unit: Unit, value: AttributeValue<Reader>) -> Option<Entry> {
    let AttributeValue::UnitRef(offset) = value else { return None };
    unit.entry(offset).ok()
}

/// Its own, or that of the declaration which it is an instance of.
fn inherited(unit: Unit, entry: &Entry, name: DwAt) -> Option<AttributeValue<Reader>> {
    let origin = |entry: &Entry| {
        referred(
            unit,
            entry.attr_value(DW_AT_abstract_origin).or(entry.attr_value(DW_AT_specification))?,
        )
    };
    std::iter::successors(Some(entry.clone()), origin)
        .take(DEEPEST_TYPE)
        .find_map(|it| it.attr_value(name))
}

fn name_of(unit: Unit, entry: &Entry) -> Option<String> {
    let name = unit.attr_string(inherited(unit, entry, DW_AT_name)?).ok()?;
    Some(name.to_string_lossy().ok()?.into_owned())
}

fn number(entry: &Entry, name: DwAt) -> Option<i64> {
    let value = entry.attr_value(name)?;
    value.udata_value().map(|number| number as i64).or(value.sdata_value())
}

/// Without its typedefs and qualifiers.
fn type_of(unit: Unit, entry: &Entry) -> Option<Entry> {
    let next = |entry: &Entry| referred(unit, inherited(unit, entry, DW_AT_type)?);
    let aliases = [
        DW_TAG_typedef,
        DW_TAG_const_type,
        DW_TAG_volatile_type,
        DW_TAG_restrict_type,
        DW_TAG_atomic_type,
    ];
    std::iter::successors(next(entry), next)
        .take(DEEPEST_TYPE)
        .find(|it| !aliases.contains(&it.tag()))
}

fn children(unit: Unit, parent: &Entry) -> Option<Vec<Entry>> {
    let mut tree = unit.entries_tree(Some(parent.offset())).ok()?;
    let mut nodes = tree.root().ok()?.children();
    Some(std::iter::from_fn(|| Some(nodes.next().ok()??.entry().clone())).collect())
}

fn language(unit: Unit) -> Option<DwLang> {
    let root = unit.entries().next_dfs().ok()??.attr_value(DW_AT_language)?;
    if let AttributeValue::Language(language) = root { Some(language) } else { None }
}

fn is_c(unit: Unit) -> bool {
    matches!(
        language(unit),
        Some(DW_LANG_C | DW_LANG_C89 | DW_LANG_C99 | DW_LANG_C11 | DW_LANG_C17)
    )
}

fn is_fortran(unit: Unit) -> bool {
    language(unit).is_some_and(|it| it.default_lower_bound() != Some(0))
}

fn size_of(unit: Unit, of: &Entry) -> Option<i64> {
    let length = |range: &Entry| {
        let lower = range
            .attr_value(DW_AT_lower_bound)
            .map_or(Some(is_fortran(unit).into()), |_| number(range, DW_AT_lower_bound));
        number(range, DW_AT_count)
            .or_else(|| number(range, DW_AT_upper_bound)?.checked_sub(lower? - 1))
    };
    match of.tag() {
        // A descriptor only says where the elements are.
        _ if of.has_attr(DW_AT_data_location) => None,
        DW_TAG_array_type => {
            let element = size_of(unit, &type_of(unit, of)?)?;
            children(unit, of)?
                .iter()
                .try_fold(element, |size, range| size.checked_mul(length(range)?))
        }
        DW_TAG_pointer_type => Some(unit.encoding().address_size.into()),
        _ => number(of, DW_AT_byte_size),
    }
}

/// Nothing, if `offset` is not within it.
fn describe(unit: Unit, variable: &Entry, offset: i64) -> Option<Variable> {
    let declared = type_of(unit, variable)?;
    let size = size_of(unit, &declared).filter(|size| (0..*size).contains(&offset))?;
    let scalar = (!is_fortran(unit)).then(|| scalar_at(unit, &declared, offset)).flatten();
    Some(Variable { name: name_of(unit, variable)?, offset, size, scalar })
}

fn scalar_at(unit: Unit, of: &Entry, offset: i64) -> Option<Scalar> {
    let scalar = |name: String, class: Class| {
        Some(Scalar { name, class, size: size_of(unit, of).filter(|_| offset == 0)? as u64 })
    };
    match (of.tag(), of.attr_value(DW_AT_encoding)) {
        (DW_TAG_array_type, _) => {
            let element = type_of(unit, of)?;
            scalar_at(unit, &element, offset.checked_rem(size_of(unit, &element)?)?)
        }
        (DW_TAG_structure_type | DW_TAG_class_type, _) => {
            let members = children(unit, of)?.into_iter().filter(|it| !it.has_attr(DW_AT_bit_size));
            members.filter(|it| [DW_TAG_member, DW_TAG_inheritance].contains(&it.tag())).find_map(
                |member| {
                    let (inner, offset) = (
                        type_of(unit, &member)?,
                        offset - number(&member, DW_AT_data_member_location)?,
                    );
                    (0..size_of(unit, &inner)?)
                        .contains(&offset)
                        .then(|| scalar_at(unit, &inner, offset))?
                },
            )
        }
        (DW_TAG_pointer_type, _) => scalar("a pointer".to_owned(), Class::Integer),
        // `std::byte` is one.
        (DW_TAG_enumeration_type, _) => {
            scalar("an enum".to_owned(), Class::Integer).filter(|it| it.size > 1)
        }
        (DW_TAG_base_type, Some(AttributeValue::Encoding(encoding))) => {
            let class = match encoding {
                DW_ATE_signed | DW_ATE_signed_char => Class::Signed,
                DW_ATE_unsigned | DW_ATE_unsigned_char | DW_ATE_boolean => Class::Unsigned,
                DW_ATE_float => Class::Float,
                DW_ATE_complex_float => Class::Complex,
                _ => return None,
            };
            scalar(format!("`{}`", name_of(unit, of)?), class)
        }
        _ => None,
    }
}
