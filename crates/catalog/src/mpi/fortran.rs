//! The scenarios of `scripts/bindings.f90`, each in all three Fortran bindings.
//!
//! They are written for `mpi_f08`. Each begins with `!!!! Function/label` and a description, and is
//! the inside of a subroutine, which other procedures may follow after a line `end`. Every call
//! that ends in `ierror` is tested. After the label, `alone` gives it a launch to itself, and the
//! names of bindings limit it to those.

use misfire_protocol::Start;
use misfire_script::{Comment, Mistake};

use crate::Scenario;
use crate::written::{Header, of_user};

const TEXT: &str = include_str!("../../scripts/bindings.f90");
const F08: &str = "mpi_f08";
const BINDINGS: [(&str, &str); 3] =
    [("mpif-h", "include 'mpif.h'"), ("mpi", "use mpi"), (F08, "use mpi_f08")];
const HANDLES: [&str; 9] =
    ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request"];

pub fn scenarios() -> impl Iterator<Item = Scenario> {
    let mut all = Vec::new();
    for section in TEXT.split("\n!!!! ").skip(1) {
        let [names, description, code] = Vec::from_iter(section.splitn(3, '\n'))[..] else {
            panic!("{section} is cut short")
        };
        let (name, only) = names.split_once(' ').unwrap_or((names, ""));
        let (start, only) =
            only.strip_prefix("alone").map_or((Start::Shared, only), |rest| (Start::Alone, rest));
        let (function, label) = name.split_once('/').expect("a function and a label");
        let header = Header::new(description.trim_start_matches("! "));
        for (binding, line) in BINDINGS {
            if only.is_empty() || only.split(' ').any(|name| name == binding) {
                let code = if binding == F08 { code.to_owned() } else { without_types(code) };
                let label = format!("{label},binding={binding}");
                let made = header.scenarios("fortran", function, &label, &module(line, &code));
                all.extend(made.into_iter().map(|it| Scenario { is_fortran: true, start, ..it }));
            }
        }
    }
    all.into_iter()
}

/// The scenarios of a user's file, which is written as these are and has the header of a C script.
///
/// # Errors
///
/// At a mistake in the header, or if no call is tested. The compiler finds the rest.
pub fn user_fortran_scenarios(label: &str, text: &str) -> Result<Vec<Scenario>, Mistake> {
    let (mut comments, mut code, mut offset) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        match line.trim().strip_prefix('!') {
            Some(rest) => {
                comments.push(Comment { offset, text: rest.trim(), is_leading: code.is_empty() })
            }
            None if line.trim().is_empty() => {}
            None => code.push(line.trim_end()),
        }
        offset += line.len();
    }
    let mut header = Header::read(comments.into_iter())?;
    if header.description.is_empty() {
        header.description = format!("the script {label}");
    }
    let is_unit = |line: &&&str| {
        let first = crate::names_in(line).next().unwrap_or_default().to_lowercase();
        ["program", "module", "use", "implicit", "include"].contains(&&*first)
    };
    if let Some(line) = code.iter().take_while(|line| **line != "end").find(is_unit) {
        let why = "a script is the inside of a subroutine that uses mpi_f08; leave this line out";
        return Err(Mistake::new(text.find(line).unwrap_or_default(), why));
    }
    let last_line = code.iter().position(|line| is_tested(line));
    let calls =
        code[..last_line.map_or(0, |it| it + 1)].iter().rev().filter_map(|line| called(line));
    let why = "the script tests nothing; end the MPI call that it is about with `ierror)`";
    let function = calls.into_iter().next().ok_or_else(|| Mistake::new(0, why))?;
    let script = module(BINDINGS[2].1, &(code.join("\n") + "\n"));
    let made = of_user(&header, &function, label, &script).into_iter();
    Ok(made.map(|scenario| Scenario { is_fortran: true, ..scenario }).collect())
}

/// The MPI function that a line calls, as C spells it.
fn called(line: &str) -> Option<String> {
    let mut names = crate::names_in(line).map(str::to_lowercase).skip_while(|name| name != "call");
    let name = names.nth(1)?;
    let (first, rest) = name.strip_prefix("mpi_")?.split_at_checked(1)?;
    Some(format!("MPI_{}{rest}", first.to_uppercase()))
}

fn is_tested(line: &str) -> bool {
    let code = line.split('!').next().unwrap_or_default().replace([' ', '\t'], "");
    code.to_lowercase().ends_with("ierror)")
}

fn module(binding: &str, code: &str) -> String {
    let (run, others) = code.split_once("\nend\n").unwrap_or((code, ""));
    let mut lines = vec![binding.to_owned()];
    // It could not follow the declarations that `mpif.h` brings.
    lines.extend(binding.starts_with("use").then(|| "implicit none".to_owned()));
    lines.extend(["contains", "subroutine run"].map(str::to_owned));
    for line in run.lines().filter(|line| !line.is_empty()) {
        lines.push(format!("  {line}"));
        if is_tested(line) {
            lines.push(format!("  {}call returned", &line[..line.len() - line.trim_start().len()]));
        }
    }
    format!("{}\nend subroutine\n{others}", lines.join("\n")).trim_end().to_owned()
}

/// As the two older bindings spell handles and statuses.
fn without_types(code: &str) -> String {
    let mut code = code
        .replace("type(MPI_Status) :: statuses(", "integer :: statuses(MPI_STATUS_SIZE, ")
        .replace("type(MPI_Status) :: status", "integer :: status(MPI_STATUS_SIZE)");
    for member in ["MPI_SOURCE", "MPI_TAG", "MPI_ERROR"] {
        code = code.replace(&format!("status%{member}"), &format!("status({member})"));
        for index in 1..=3 {
            let element = format!("statuses({member}, {index})");
            code = code.replace(&format!("statuses({index})%{member}"), &element);
        }
    }
    HANDLES.iter().fold(code, |code, kind| code.replace(&format!("type(MPI_{kind})"), "integer"))
}
