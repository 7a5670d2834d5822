//! A valid call, written once, and the scenarios that each change one thing about it.

use misfire_protocol::Start;

use crate::Intent;
use crate::area::{Area, names_in};

/// One parameter: its valid value, and the other values that its role suggests.
#[derive(Clone)]
pub struct Argument {
    name: String,
    value: String,
    /// Variables that its values may use. Only those that a scenario names are declared.
    variables: Vec<(String, String)>,
    variants: Vec<Variant>,
    /// What to pass when no communicator can be made yet.
    predefined: Option<&'static str>,
    /// What completes the operation that a successful call has started.
    completion: &'static str,
}

#[derive(Clone)]
struct Variant {
    fault: String,
    /// Parameters and their new values.
    changes: Vec<(String, String)>,
    /// Statements that come just before the call.
    prelude: &'static str,
    intent: Intent,
    description: String,
    start: Start,
}

impl Variant {
    fn new(fault: &str, changes: &[(&str, &str)], intent: Intent, description: &str) -> Self {
        let is_legal = intent == Intent::Legal && fault != "valid";
        Variant {
            fault: if is_legal { format!("valid,{fault}") } else { fault.to_owned() },
            changes: changes
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            prelude: "",
            intent,
            description: description.to_owned(),
            start: Start::Shared,
        }
    }
}

pub fn argument(name: &str, value: &str) -> Argument {
    Argument {
        name: name.to_owned(),
        value: value.to_owned(),
        variables: Vec::new(),
        variants: Vec::new(),
        predefined: None,
        completion: "",
    }
}

impl Argument {
    pub fn declaring(mut self, variable: &str, declaration: &str) -> Self {
        self.variables.push((variable.to_owned(), declaration.to_owned()));
        self
    }

    /// Adds `<name>=<label>`, which one of `errors` should report. `what` completes "<name> is".
    pub fn bad(self, label: &str, value: &str, errors: &'static str, what: &str) -> Self {
        let fault = format!("{}={label}", self.name);
        self.variant(&fault, value, Intent::Erroneous(errors), what)
    }

    /// Adds `valid,<name>=<label>`, an odd but legal value.
    pub fn legal(self, label: &str, value: &str, what: &str) -> Self {
        let fault = format!("{}={label}", self.name);
        self.variant(&fault, value, Intent::Legal, what)
    }

    /// Adds `<element>=<label>`: this array with the given contents, one of which is wrong.
    pub fn bad_element(
        self,
        fault: &str,
        contents: &str,
        errors: &'static str,
        what: &str,
    ) -> Self {
        self.other_contents(fault, contents, Intent::Erroneous(errors), what)
    }

    pub fn legal_element(self, fault: &str, contents: &str, what: &str) -> Self {
        self.other_contents(fault, contents, Intent::Legal, what)
    }

    fn other_contents(self, fault: &str, contents: &str, intent: Intent, what: &str) -> Self {
        let variable = format!("{}_{}", self.name, self.variables.len());
        let (element_type, _) =
            self.variables[0].1.split_once(' ').expect("an array's declaration");
        let declaration = format!("{element_type} {variable}[] = {{{contents}}};");
        self.declaring(&variable, &declaration).variant(
            fault,
            &variable,
            intent,
            &format!("an array {what}"),
        )
    }

    fn variant(mut self, fault: &str, value: &str, intent: Intent, what: &str) -> Self {
        let description = format!("{} is {what}", self.name);
        self.variants.push(Variant::new(fault, &[(&self.name, value)], intent, &description));
        self
    }

    /// Gives the value that was added last a launch of its own, since it may corrupt the library.
    pub fn alone(mut self) -> Self {
        self.variants.last_mut().expect("follows a value").start = Start::Alone;
        self
    }

    /// Drops a value that the role suggests but that is no fault of this function.
    pub fn without(mut self, label: &str) -> Self {
        let count = self.variants.len();
        self.variants.retain(|variant| !variant.fault.ends_with(&format!("={label}")));
        assert!(self.variants.len() < count, "{} has no value called {label}", self.name);
        self
    }

    pub fn valued(mut self, value: &str) -> Self {
        self.value = value.to_owned();
        self
    }

    pub fn predefined(mut self, value: &'static str) -> Self {
        self.predefined = Some(value);
        self
    }

    pub fn completed_by(mut self, statements: &'static str) -> Self {
        self.completion = statements;
        self
    }
}

pub struct Call {
    function: String,
    arguments: Vec<Argument>,
    before: String,
    after: String,
    variants: Vec<Variant>,
    control: Intent,
    alone: bool,
}

impl Call {
    pub fn new(function: &str, arguments: Vec<Argument>) -> Self {
        Call {
            function: function.to_owned(),
            variants: arguments.iter().flat_map(|argument| argument.variants.clone()).collect(),
            arguments,
            before: String::new(),
            after: String::new(),
            control: Intent::Legal,
            alone: false,
        }
    }

    /// Statements that put the library in the state that the call needs.
    pub fn before(&mut self, statements: &str) -> &mut Self {
        self.before = statements.to_owned();
        self
    }

    /// Statements that follow the call if it succeeds.
    pub fn after(&mut self, statements: &str) -> &mut Self {
        self.after = statements.to_owned();
        self
    }

    /// Adds a fault that takes more than one argument's role to describe.
    pub fn bad(
        &mut self,
        fault: &str,
        changes: &[(&str, &str)],
        errors: &'static str,
        description: &str,
    ) -> &mut Self {
        self.variants.push(Variant::new(fault, changes, Intent::Erroneous(errors), description));
        self
    }

    /// Adds `valid,<label>`.
    pub fn legal(&mut self, label: &str, changes: &[(&str, &str)], description: &str) -> &mut Self {
        self.variants.push(Variant::new(label, changes, Intent::Legal, description));
        self
    }

    /// Adds a fault of state: the valid call, just after `prelude`.
    pub fn bad_after(
        &mut self,
        fault: &str,
        prelude: &'static str,
        errors: &'static str,
        description: &str,
    ) -> &mut Self {
        self.variants.push(Variant {
            prelude,
            ..Variant::new(fault, &[], Intent::Erroneous(errors), description)
        });
        self
    }

    /// Gives the variant that was added last a launch of its own.
    pub fn alone(&mut self) -> &mut Self {
        self.variants.last_mut().expect("follows a variant").start = Start::Alone;
        self
    }

    /// For a call that changes global state, so that none of its scenarios can share a launch.
    pub fn always_alone(&mut self) -> &mut Self {
        self.alone = true;
        self
    }

    /// For a call that is valid but fails where there is no device.
    pub fn needs_device(&mut self) -> &mut Self {
        self.control = Intent::Hopeful;
        self
    }

    /// Adds `before-init` and `after-finalize`.
    pub fn outside_mpi_lifetime(&mut self) -> &mut Self {
        let predefined =
            self.arguments.iter().filter_map(|a| Some((a.name.as_str(), a.predefined?)));
        let changes: Vec<(&str, &str)> = predefined.collect();
        let early =
            Variant::new("before-init", &changes, Intent::Erroneous(""), "called before MPI_Init");
        self.variants.push(Variant { start: Start::Uninitialised, ..early });
        self.bad_after("after-finalize", "MPI_Finalize();", "", "called after MPI_Finalize").alone()
    }

    pub fn expand_into(self, area: &mut Area) {
        let control = Variant::new("valid", &[], self.control, "every argument is valid");
        for variant in [&control].into_iter().chain(&self.variants) {
            let start = if self.alone && variant.start == Start::Shared {
                Start::Alone
            } else {
                variant.start
            };
            let name = format!("{}/{}", self.function, variant.fault);
            area.add(&name, variant.intent, &variant.description, &self.script(variant), start);
        }
    }

    fn script(&self, variant: &Variant) -> String {
        for (name, _) in &variant.changes {
            assert!(
                self.arguments.iter().any(|a| a.name == *name),
                "{} has no {name}",
                self.function
            );
        }
        let values = self.arguments.iter().map(|argument| {
            let change = variant.changes.iter().find(|(name, _)| *name == argument.name);
            change.map_or(argument.value.as_str(), |(_, value)| value)
        });
        let values = values.collect::<Vec<_>>().join(", ");
        let completions: String =
            self.arguments.iter().map(|argument| argument.completion).collect();
        let after = match format!("{}{completions}", self.after) {
            after if after.is_empty() => after,
            after => format!("if (!failed) {{\n{after}\n}}"),
        };
        let body = format!(
            "{}\n{}\nTEST({}({values}));\n{after}",
            self.before, variant.prelude, self.function
        );

        let variables = self.arguments.iter().flat_map(|argument| &argument.variables);
        let used = variables.filter(|(variable, _)| names_in(&body).any(|name| name == variable));
        used.map(|(_, declaration)| format!("{declaration}\n")).collect::<String>() + &body
    }
}
