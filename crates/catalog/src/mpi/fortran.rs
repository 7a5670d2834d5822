//! The scenarios of `scripts/bindings.f90`, each in all three Fortran bindings.
//!
//! They are written for `mpi_f08`. Each begins with `!!!! Function/label` and a description, and is
//! the inside of a subroutine, which other procedures may follow after a line `end`. Every call
//! that ends in `ierror` is tested. After the label, `alone` gives it a launch to itself, and the
//! names of bindings limit it to those.

use misfire_protocol::Start;

use crate::written::Header;
use crate::{Intent, Scenario};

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
        let description = description.trim_start_matches("! ").to_owned();
        let header = Header { description, ranks: vec![2], intent: Intent::Legal };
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

fn module(binding: &str, code: &str) -> String {
    let (run, others) = code.split_once("\nend\n").unwrap_or((code, ""));
    let mut lines = vec![binding.to_owned()];
    // It could not follow the declarations that `mpif.h` brings.
    lines.extend(binding.starts_with("use").then(|| "implicit none".to_owned()));
    lines.extend(["contains", "subroutine run"].map(str::to_owned));
    for line in run.lines().filter(|line| !line.is_empty()) {
        lines.push(format!("  {line}"));
        if line.ends_with("ierror)") {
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
