//! Builds datatypes: the constructors' calls, and the layouts that they have to yield.

use std::fmt;
use std::rc::Rc;

use super::layout::{Layout, PADDING_DEPENDS_ON_ORDER, Run, round_up, widened};
use super::memory::Region;
use super::{Model, Result, require};
use crate::case::*;

const MOST_MEMBERS: usize = 12;
const MOST_BLOCKS: i64 = 3000;
/// Messages above this many bytes may take another path through a library than the smallest do.
const SMALL: i64 = 256;

#[derive(Clone)]
pub struct Type {
    pub name: String,
    pub layout: Rc<Layout>,
}

impl Type {
    pub fn of(basic: Basic) -> Self {
        Type { name: basic.facts().name.to_owned(), layout: Rc::new(Layout::of(basic)) }
    }

    pub fn is_predefined(&self) -> bool {
        self.name.starts_with("MPI_")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// The two layouts of some [`Data`]: the sender's, and then the receiver's.
pub struct Sides {
    pub types: [Type; 2],
    /// Of each type in a unit.
    counts: [i64; 2],
    pub units: i64,
    /// In bytes.
    pub offset: i64,
}

impl Sides {
    pub fn region(&self, side: usize, units: i64) -> Region {
        Region { at: 0, count: units * self.counts[side], of: self.types[side].clone() }
    }

    pub fn whole(&self, side: usize) -> Region {
        self.region(side, self.units)
    }
}

/// A constructor's call, short of its result.
struct Made {
    function: &'static str,
    arguments: String,
    layout: Layout,
}

/// What a shape is built for.
#[derive(Clone, Copy)]
pub struct Purpose<'a> {
    /// Stands in for every basic type.
    pub leaf: Option<&'a Type>,
    pub is_tested: bool,
}

fn fits_int(value: i64) -> Result<i64> {
    require(i32::try_from(value).is_ok(), "an argument is no int").map(|()| value)
}

fn in_order<T>(mut items: Vec<T>, order: Order) -> Vec<T> {
    match order {
        Order::Descending => items.reverse(),
        Order::Rotated if !items.is_empty() => items.rotate_left(1),
        _ => {}
    }
    items
}

impl Model {
    pub(super) fn sides(&mut self, data: &Data) -> Result<Sides> {
        let first = self.datatype(&data.shape, Purpose { leaf: None, is_tested: false })?;
        let second = match &data.other {
            None => first.clone(),
            Some(shape) => {
                self.note("two-layouts");
                let leaf = self.flattened(&first.layout)?;
                self.datatype(shape, Purpose { leaf: Some(&leaf), is_tested: false })?
            }
        };
        let (a, b) = (first.layout.size, second.layout.size);
        let mut counts = match (a, b) {
            (0, _) | (_, 0) => [i64::from(a == 0), i64::from(b == 0)],
            _ => [b / common_divisor(a, b), a / common_divisor(a, b)],
        };
        let units = data.units.0;
        require((0..1 << 24).contains(&units) && a.max(b) < 1 << 24, "there is too much data")?;
        require(units * counts[0].max(counts[1]) < 1 << 24, "there is too much data")?;
        let bytes = units * counts[0] * a;
        self.note_if(bytes > SMALL, "large");
        self.note_if(bytes == 0, "no-data");
        self.note_if(units > 0 && (a == 0) != (b == 0), "count-zero-against-size-zero");
        self.note_if(data.offset != 0, "unaligned");
        require(data.offset >= 0, "a buffer starts before its memory")?;
        let offset = data.offset * first.layout.alignment.max(second.layout.alignment);
        let mut types = [first, second];
        if data.is_swapped {
            types.reverse();
            counts.reverse();
        }
        Ok(Sides { types, counts, units, offset })
    }

    /// A type with the same signature, and no more gaps than alignment needs.
    fn flattened(&mut self, layout: &Layout) -> Result<Type> {
        let signature = layout.signature();
        match (layout.basic(), &signature[..]) {
            (Some(basic), _) | (_, &[(basic, _)]) => return Ok(Type::of(basic)),
            (_, []) => return Ok(Type::of(Basic::Int)),
            _ => require(signature.len() <= MOST_MEMBERS, "a signature is too long")?,
        }
        let member = |&(basic, bytes): &(Basic, i64)| {
            (Block { length: Count(bytes / basic.facts().size), gap: 0 }, Shape::Basic(basic))
        };
        let shape = Shape::Struct(Order::Ascending, signature.iter().map(member).collect());
        self.datatype(&shape, Purpose { leaf: None, is_tested: false })
    }

    /// Committed, and freed at the end of the step.
    pub(super) fn datatype(&mut self, shape: &Shape, purpose: Purpose) -> Result<Type> {
        let made = self.construct(shape, purpose)?;
        if !matches!(shape, Shape::Basic(_)) {
            let everyone = self.everyone.clone();
            self.call(&everyone, "MPI_Type_commit", |_| format!("&{made}"));
            self.free_later(&everyone, "MPI_Type_free", &made.name);
        }
        self.note_traits(&made);
        Ok(made)
    }

    fn note_traits(&mut self, made: &Type) {
        let layout = &*made.layout;
        let (low, high) = layout.true_bounds.unwrap_or_default();
        let descends = layout.runs.windows(2).any(|it| it[1].offset < it[0].offset + it[0].bytes);
        self.note_if(!made.is_predefined(), "derived");
        self.note_if(layout.size == 0, "size-zero");
        self.note_if(
            layout.size != layout.extent() || layout.size != high - low || descends,
            "not-contiguous",
        );
        self.note_if(low != 0 || layout.bounds.0 != 0, "shifted");
        self.note_if(low < 0 || layout.bounds.0 < 0, "negative-bound");
        self.note_if(descends, "descending");
        self.note_if(layout.extent() < 0, "negative-extent");
        self.note_if(layout.extent() == 0 && layout.size > 0, "extent-zero");
        self.note_if(layout.extent() < high - low, "interleaved");
        self.note_if(layout.extent().abs().max(high).max(-low) > i32::MAX.into(), "past-2-GiB");
        let is_fractional =
            |it: &[Run]| (it[1].offset - it[0].offset) % it[0].basic.facts().size != 0;
        self.note_if(
            layout.leaves.len() == 1 && layout.runs.windows(2).any(is_fractional),
            "fractional-stride",
        );
        self.note_if(layout.leaves.len() > 1, "mixed-types");
        self.note_if(layout.leaves.iter().any(|leaf| leaf.is_pair()), "pair-type");
    }

    fn construct(&mut self, shape: &Shape, purpose: Purpose) -> Result<Type> {
        if let Shape::Basic(basic) = shape {
            return Ok(purpose.leaf.cloned().unwrap_or_else(|| Type::of(*basic)));
        }
        let parts = shape.parts();
        let olds =
            parts.iter().map(|part| self.construct(part, purpose)).collect::<Result<Vec<_>>>()?;
        let Made { function, arguments, mut layout } = match shape {
            Shape::Basic(_) => unreachable!("it needs no constructor"),
            Shape::Duplicate(_) => repeat("MPI_Type_dup", olds[0].to_string(), &olds[0], 1)?,
            Shape::Contiguous(Count(count), _) => {
                repeat("MPI_Type_contiguous", format!("{count}, {}", olds[0]), &olds[0], *count)?
            }
            Shape::Vector(vector, _) => self.vector(vector, &olds[0])?,
            Shape::Indexed(indexed, _) => self.indexed(indexed, &olds[0])?,
            Shape::Struct(order, members) => self.structure(*order, members, &olds)?,
            Shape::Subarray(grid, _) => self.subarray(grid, &olds[0])?,
            Shape::Darray(grid, rank, _) => self.darray(grid, *rank, &olds[0])?,
            Shape::Resized(resizing, _) => resized(resizing, &olds[0])?,
        };
        layout.finish()?.into_iter().for_each(|delicate| self.note(delicate));
        self.note_if(olds.iter().any(|old| old.layout.size == 0), "empty-part");
        self.note_if(olds.iter().any(|old| old.layout.extent() < 0), "negative-extent");
        let (name, everyone) = (self.variable("MPI_Datatype", "type"), self.everyone.clone());
        let call = self
            .a_call(&everyone, function, purpose.is_tested, |_| format!("{arguments}, &{name}"));
        self.program.statements.push(call);
        for (_, old) in parts.iter().zip(&olds).filter(|(part, _)| !matches!(part, Shape::Basic(_)))
        {
            self.call(&everyone, "MPI_Type_free", |_| format!("&{old}"));
        }
        Ok(Type { name, layout: Rc::new(layout) })
    }

    fn vector(&mut self, vector: &Vector, old: &Type) -> Result<Made> {
        let Vector { count: Count(count), block: Block { length: Count(length), gap }, .. } =
            *vector;
        require((0..=MOST_BLOCKS).contains(&count), "a vector's count")?;
        let (extent, sign) = (old.layout.extent(), if vector.is_backwards { -1 } else { 1 });
        let (function, stride, step) = match vector.is_in_bytes {
            true => (
                "MPI_Type_create_hvector",
                sign * (length * extent + gap * old.layout.alignment),
                1,
            ),
            false => ("MPI_Type_vector", fits_int(sign * (length + gap))?, extent),
        };
        let mut layout = Layout::default();
        layout.place(&old.layout, 0, 0)?;
        let step = stride.saturating_mul(step);
        (0..count)
            .try_for_each(|index| layout.place(&old.layout, index.saturating_mul(step), length))?;
        self.note_if(count == 0 || length == 0, "empty-part");
        self.note_if(step < 0 && count > 1, "negative-stride");
        self.note_if(step == -1 && count > 1, "stride-of-minus-one-byte");
        Ok(Made { function, arguments: format!("{count}, {length}, {stride}, {old}"), layout })
    }

    fn indexed(&mut self, indexed: &Indexed, old: &Type) -> Result<Made> {
        let extent = old.layout.extent();
        let first = indexed.blocks.first().map_or(1, |block| block.length.0);
        let (per_element, per_gap, step) =
            if indexed.is_in_bytes { (extent, old.layout.alignment, 1) } else { (1, 1, extent) };
        let (mut end, mut blocks) = (0, Vec::new());
        for block in &indexed.blocks {
            let length = if indexed.is_uniform { first } else { block.length.0 };
            let start = end + block.gap * per_gap;
            end = start + length * per_element;
            blocks.push((length, if indexed.is_in_bytes { start } else { fits_int(start)? }));
        }
        let (blocks, mut layout) = (in_order(blocks, indexed.order), Layout::default());
        layout.place(&old.layout, 0, 0)?;
        blocks.iter().try_for_each(|(length, start)| {
            layout.place(&old.layout, start.saturating_mul(step), *length)
        })?;
        self.note_if(blocks.is_empty() || blocks.iter().any(|block| block.0 == 0), "empty-part");
        let lengths = match indexed.is_uniform {
            true => first.to_string(),
            false => self.array("int", "lengths", blocks.iter().map(|block| block.0)),
        };
        let of = if indexed.is_in_bytes { "MPI_Aint" } else { "int" };
        let starts = self.array(of, "starts", blocks.iter().map(|block| block.1));
        let function = match (indexed.is_in_bytes, indexed.is_uniform) {
            (false, false) => "MPI_Type_indexed",
            (false, true) => "MPI_Type_create_indexed_block",
            (true, false) => "MPI_Type_create_hindexed",
            (true, true) => "MPI_Type_create_hindexed_block",
        };
        Ok(Made {
            function,
            arguments: format!("{}, {lengths}, {starts}, {old}", blocks.len()),
            layout,
        })
    }

    fn structure(
        &mut self,
        order: Order,
        members: &[(Block, Shape)],
        olds: &[Type],
    ) -> Result<Made> {
        let (mut end, mut blocks) = (0, Vec::new());
        for ((block, _), old) in members.iter().zip(olds) {
            let (part, length) = (&old.layout, block.length.0);
            let start = round_up(end, part.alignment) + block.gap * part.alignment;
            let filled = part.true_bounds.filter(|_| length > 0);
            end = filled.map_or(start, |bounds| part.repeated(bounds, start, length).1);
            blocks.push((length, start, old));
        }
        let (blocks, mut layout) = (in_order(blocks, order), Layout::default());
        let mut stepwise = None;
        for (length, start, old) in &blocks {
            layout.place(&old.layout, *start, *length)?;
            let so_far = layout.true_bounds.and_then(|bounds| widened(stepwise, bounds));
            stepwise =
                so_far.map(|(low, high)| (low, low + round_up(high - low, layout.alignment)));
        }
        let at_once = layout
            .true_bounds
            .map(|(low, high)| (low, low + round_up(high - low, layout.alignment)));
        self.note_if(stepwise != at_once && !layout.is_marked(), PADDING_DEPENDS_ON_ORDER);
        require(!blocks.is_empty(), "a struct has no basic type")?;
        self.note_if(blocks.iter().any(|block| block.0 == 0), "empty-part");
        let lengths = self.array("int", "lengths", blocks.iter().map(|block| block.0));
        let starts = self.array("MPI_Aint", "starts", blocks.iter().map(|block| block.1));
        let types = self.array("MPI_Datatype", "members", blocks.iter().map(|block| block.2));
        let arguments = format!("{}, {lengths}, {starts}, {types}", blocks.len());
        Ok(Made { function: "MPI_Type_create_struct", arguments, layout })
    }

    fn subarray(&mut self, grid: &Grid<Slice>, old: &Type) -> Result<Made> {
        let all = &grid.dimensions;
        require(all.iter().all(|it| it.length.0 > 0 && it.before.min(it.after) >= 0), "a slice")?;
        let total = |it: &Slice| it.before + it.length.0 + it.after;
        all.iter().try_for_each(|it| fits_int(total(it)).map(drop))?;
        let axes = all.iter().map(|it| (total(it), vec![(it.before, it.length.0)]));
        let layout = part_of_array(axes.collect(), grid.is_fortran_order, old)?;
        let sizes = self.array("int", "sizes", all.iter().map(total));
        let lengths = self.array("int", "lengths", all.iter().map(|it| it.length.0));
        let starts = self.array("int", "starts", all.iter().map(|it| it.before));
        let arguments =
            format!("{}, {sizes}, {lengths}, {starts}, {}, {old}", all.len(), order_of(grid));
        Ok(Made { function: "MPI_Type_create_subarray", arguments, layout })
    }

    fn darray(&mut self, grid: &Grid<Spread>, rank: usize, old: &Type) -> Result<Made> {
        let all = &grid.dimensions;
        let processes =
            |it: &Spread| if it.distribution == Distribution::None { 1 } else { it.processes.0 };
        let is_sound = |it: &Spread| {
            (1..=MOST_BLOCKS).contains(&it.length.0) && processes(it) > 0 && it.block >= 0
        };
        require(all.iter().all(is_sound), "a distribution")?;
        let total: i64 = all.iter().map(processes).product();
        let (rank, mut after, mut axes) = (rank as i64 % total, total, Vec::new());
        for spread in all {
            let (length, processes) = (spread.length.0, processes(spread));
            let block = match (spread.distribution, spread.block) {
                (Distribution::None, _) | (Distribution::Block, 0) => {
                    (length + processes - 1) / processes
                }
                (_, block) => block.max(1),
            };
            require(
                spread.distribution != Distribution::Block || block * processes >= length,
                "blocks are too short",
            )?;
            after /= processes;
            let starts =
                (rank / after % processes * block..length).step_by((block * processes) as usize);
            axes.push((length, starts.map(|start| (start, block.min(length - start))).collect()));
        }
        let layout = part_of_array(axes, grid.is_fortran_order, old)?;
        self.note("darray");
        let sizes = self.array("int", "sizes", all.iter().map(|it| it.length.0));
        let kind = |it: &Spread| format!("MPI_DISTRIBUTE_{:?}", it.distribution).to_uppercase();
        let kinds = self.array("int", "kinds", all.iter().map(kind));
        let block = |it: &Spread| match it.block == 0 || it.distribution == Distribution::None {
            true => "MPI_DISTRIBUTE_DFLT_DARG".to_owned(),
            false => it.block.to_string(),
        };
        let blocks = self.array("int", "blocks", all.iter().map(block));
        let grid_sizes = self.array("int", "processes", all.iter().map(processes));
        let arguments = format!(
            "{total}, {rank}, {}, {sizes}, {kinds}, {blocks}, {grid_sizes}, {}, {old}",
            all.len(),
            order_of(grid)
        );
        Ok(Made { function: "MPI_Type_create_darray", arguments, layout })
    }
}

fn repeat(function: &'static str, arguments: String, old: &Type, count: i64) -> Result<Made> {
    let mut layout = Layout::default();
    layout.place(&old.layout, 0, count)?;
    Ok(Made { function, arguments, layout })
}

fn resized(resizing: &Resizing, old: &Type) -> Result<Made> {
    let low = old.layout.bounds.0 + resizing.shift * old.layout.alignment;
    let extent = old.layout.extent() + resizing.growth * old.layout.alignment;
    let extent = if resizing.is_backwards { -extent } else { extent };
    let mut made = repeat("MPI_Type_create_resized", format!("{old}, {low}, {extent}"), old, 1)?;
    made.layout.resize((low, low + extent));
    Ok(made)
}

fn order_of<T>(grid: &Grid<T>) -> &'static str {
    if grid.is_fortran_order { "MPI_ORDER_FORTRAN" } else { "MPI_ORDER_C" }
}

/// Each axis has its length, and the starts and lengths of the ranges that are taken from it.
fn part_of_array(
    mut axes: Vec<(i64, Vec<(i64, i64)>)>,
    is_fortran_order: bool,
    old: &Type,
) -> Result<Layout> {
    require(!axes.is_empty(), "an array has no dimension")?;
    let is_plain = old.layout.extent() > 0 && (old.layout.bounds.0 == 0 || !old.layout.is_marked());
    require(is_plain, "whether an element's bounds reach beyond the array's")?;
    if !is_fortran_order {
        axes.reverse();
    }
    let mut inner = Layout::clone(&old.layout);
    for (length, ranges) in axes {
        let mut outer = Layout::default();
        // As far as the whole axis reaches, so that it is known to be within reach.
        outer.place(&inner, length.saturating_mul(inner.extent()), 0)?;
        ranges
            .iter()
            .try_for_each(|(start, count)| outer.place(&inner, start * inner.extent(), *count))?;
        outer.resize((0, length * inner.extent()));
        outer.finish()?;
        inner = outer;
    }
    Ok(inner)
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
