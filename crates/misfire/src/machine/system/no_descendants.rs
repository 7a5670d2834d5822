//! Only Linux says who descends from whom, and the checker runs nowhere else.

pub enum Descendant {}

pub fn adopt_orphans() {}

pub fn descendants() -> Vec<Descendant> {
    Vec::new()
}

impl Descendant {
    pub fn is(&self, _: &std::process::Child) -> bool {
        false
    }

    pub fn has_thread(&self, _: &str) -> bool {
        match *self {}
    }

    pub fn ask_to_end(&self) {}

    pub fn kill(&self) {}
}
