//! Runs one script on one rank.

use std::collections::HashMap;
use std::ffi::{c_char, c_int};

use anyhow::{Context, Result, bail, ensure};
use misfire_protocol::{Event, SUCCESS};

use crate::memory::{Variable, c_string};
use crate::runtime::{Function, Lookup, Runtime, Status, c_library_function};
use crate::script::{self, Call, Declaration, Expression, Place, RemarkValue, Statement};

/// Holds the code that the last `TEST` returned.
const FAILED: &str = "failed";
/// A call that is passed this variable's address reports its status there, as OpenCL's do.
const ERRCODE: &str = "errcode";

/// Stops a script early without being a fault.
#[derive(Debug)]
struct Skip(String);

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Runs `source`, logging each step before and after it. An error is a mistake in the script.
///
/// `scratch` is a name that all ranks of this script share with no other script.
pub fn run_script(
    source: &str,
    rank: usize,
    scratch: &str,
    runtime: &dyn Runtime,
    log: &mut dyn FnMut(Event),
) -> Result<()> {
    let statements = script::parse(source)?;
    let mut interpreter =
        Interpreter { runtime, log, variables: HashMap::new(), last_tested: None };
    for (name, value) in [("rank", rank as i64), (FAILED, 0), (ERRCODE, 0)] {
        let variable = Variable::new(size_of::<c_int>(), None);
        variable.write(0, value)?;
        interpreter.variables.insert(name.to_owned(), variable);
    }
    interpreter.variables.insert("scratch".to_owned(), Variable::with_text(scratch));
    // Looking every function up first makes all ranks skip together, whichever branch they take.
    let result = script::calls(&statements)
        .into_iter()
        .try_for_each(|call| interpreter.function(&call.function).map(drop))
        .and_then(|()| interpreter.run(&statements));
    if let Err(error) = result {
        log(Event::Skip(error.downcast::<Skip>()?.0));
    }
    Ok(())
}

struct Interpreter<'a> {
    runtime: &'a dyn Runtime,
    log: &'a mut dyn FnMut(Event),
    variables: HashMap<String, Variable>,
    last_tested: Option<String>,
}

impl Interpreter<'_> {
    fn run(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            match statement {
                Statement::Declare(declaration) => self.declare(declaration)?,
                Statement::Assign { place, value } => self.store(place, self.evaluate(value)?)?,
                Statement::Call(call) => self.call(call)?,
                Statement::If { condition, then, otherwise } => {
                    self.run(if self.evaluate(condition)? != 0 { then } else { otherwise })?;
                }
                Statement::Remark { label, value } => self.remark(label, value.as_ref())?,
                Statement::Show(place) => {
                    let shown = format!("{} = {}", place.name, self.read(place)?);
                    (self.log)(Event::Show(shown));
                }
            }
        }
        Ok(())
    }

    fn declare(&mut self, declaration: &Declaration) -> Result<()> {
        let Declaration { type_name, name, length, values } = declaration;
        let length = length.as_ref().map(|length| self.count(length)).transpose()?;
        let mut variable = Variable::new(self.size_of(type_name)?, length);
        variable.is_float = type_name == "float";
        for (index, value) in values.iter().enumerate() {
            variable.write(index, self.evaluate(value)?)?;
        }
        let earlier = self.variables.insert(name.clone(), variable);
        ensure!(earlier.is_none(), "`{name}` is declared twice");
        Ok(())
    }

    #[allow(unsafe_code)]
    fn call(&mut self, call: &Call) -> Result<()> {
        let function = self.function(&call.function)?;
        let mut arguments = [0; Function::MAX_ARGUMENTS];
        ensure!(call.arguments.len() <= arguments.len(), "too many arguments");
        for (slot, argument) in arguments.iter_mut().zip(&call.arguments) {
            *slot = self.evaluate(argument)?;
        }

        (self.log)(Event::Call { function: call.function.clone(), tested: call.tested });
        // SAFETY: a probe is a throwaway process, and losing it is one of the outcomes.
        let returned = unsafe { function.call(arguments) };

        let errcode = self.variables[ERRCODE];
        let code = if arguments.contains(&(errcode.address(0)? as i64)) {
            errcode.read(0)? as c_int
        } else if function.returns_status {
            returned as c_int
        } else {
            0
        };
        let Status { name, message } = self.status(&call.function, code);
        (self.log)(Event::Return { name: name.clone(), message });

        if call.tested {
            self.variables[FAILED].write(0, code.into())?;
            self.last_tested = Some(call.function.clone());
        } else if code != 0 && self.last_tested.is_none() {
            bail!(Skip(format!("set-up: {} gave {name}", call.function)));
        }
        call.result.as_ref().map_or(Ok(()), |place| self.store(place, returned))
    }

    #[allow(unsafe_code)]
    fn remark(&mut self, label: &str, value: Option<&RemarkValue>) -> Result<()> {
        let function = self.last_tested.as_ref().context("a remark must follow a TEST")?;
        let text = match value {
            None => label.to_owned(),
            Some(RemarkValue::Count(count)) => format!("{label}={}", self.evaluate(count)?),
            Some(RemarkValue::Error(code)) => {
                format!("{label}={}", self.status(function, self.evaluate(code)? as c_int).name)
            }
            Some(RemarkValue::Text(pointer)) => {
                // SAFETY: a library that returns a bad string may crash the probe, as it would anyone.
                let text = unsafe { c_string(self.evaluate(pointer)? as *const c_char) };
                format!("{label}={}", text.as_deref().unwrap_or("null"))
            }
        };
        (self.log)(Event::Remark(text));
        Ok(())
    }

    fn status(&self, function: &str, code: c_int) -> Status {
        match code {
            0 => Status { name: SUCCESS.to_owned(), message: None },
            _ => self.runtime.status(function, code),
        }
    }

    fn evaluate(&self, expression: &Expression) -> Result<i64> {
        Ok(match expression {
            Expression::Number(number) => *number,
            Expression::Text(text) => Variable::with_text(text).address(0)? as i64,
            Expression::Read(place) => self.read(place)?,
            Expression::Address(place) => {
                let (variable, index) = self.locate(place)?;
                variable.address(index)? as i64
            }
            Expression::SizeOf(type_name) => self.size_of(type_name)? as i64,
            Expression::Choose(condition, then, otherwise) => {
                self.evaluate(if self.evaluate(condition)? != 0 { then } else { otherwise })?
            }
            Expression::Binary(left, operator, right) => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                match *operator {
                    "+" => left.wrapping_add(right),
                    "-" => left.wrapping_sub(right),
                    "*" => left.wrapping_mul(right),
                    "<<" => left << right,
                    "|" => left | right,
                    "==" => (left == right).into(),
                    "!=" => (left != right).into(),
                    "<" => (left < right).into(),
                    ">" => (left > right).into(),
                    "&&" => (left != 0 && right != 0).into(),
                    "||" => (left != 0 || right != 0).into(),
                    other => bail!("unknown operator `{other}`"),
                }
            }
        })
    }

    fn count(&self, expression: &Expression) -> Result<usize> {
        self.evaluate(expression)?.try_into().context("negative index or length")
    }

    fn read(&self, place: &Place) -> Result<i64> {
        match (self.variables.get(&place.name), &place.index) {
            (None, None) => self.constant(&place.name),
            (Some(array), None) if array.length.is_some() => Ok(array.address(0)? as i64),
            _ => self.locate(place).and_then(|(variable, index)| variable.read(index)),
        }
    }

    fn store(&self, place: &Place, value: i64) -> Result<()> {
        self.locate(place).and_then(|(variable, index)| variable.write(index, value))
    }

    fn locate(&self, Place { name, index }: &Place) -> Result<(Variable, usize)> {
        let variable = self.variables.get(name).with_context(|| format!("unknown `{name}`"))?;
        Ok((*variable, index.as_ref().map_or(Ok(0), |index| self.count(index))?))
    }

    fn constant(&self, name: &str) -> Result<i64> {
        Ok(match name {
            "NULL" => 0,
            "INT_MAX" => c_int::MAX.into(),
            "SIGKILL" => 9,
            "SIGSEGV" => 11,
            _ => return found(self.runtime.constant(name), name),
        })
    }

    fn function(&self, name: &str) -> Result<Function> {
        c_library_function(name).map_or_else(|| found(self.runtime.function(name), name), Ok)
    }

    fn size_of(&self, type_name: &str) -> Result<usize> {
        match type_name {
            "char" => Ok(1),
            "int" | "unsigned" | "float" => Ok(size_of::<c_int>()),
            "*" | "long" | "size_t" => Ok(size_of::<usize>()),
            _ => self.runtime.size_of(type_name).with_context(|| format!("unknown `{type_name}`")),
        }
    }
}

fn found<T>(lookup: Lookup<T>, name: &str) -> Result<T> {
    match lookup {
        Lookup::Found(value) => Ok(value),
        Lookup::Absent(reason) => bail!(Skip(reason)),
        Lookup::Unknown => bail!("unknown `{name}`"),
    }
}
