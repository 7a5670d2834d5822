//! The processes that a child of this one has started, even once that child is gone.

use procfs::process::{Process, all_processes};
use rustix::process::{Pid, Signal, getpid, kill_process, set_child_subreaper};

pub struct Descendant(Process);

/// From now on, orphans stay in this process's line. Under qemu they do not, and go unseen.
pub fn adopt_orphans() {
    let _unsupported = set_child_subreaper(Some(getpid()));
}

/// Those that live and have not left the session, as a daemon does.
pub fn descendants() -> Vec<Descendant> {
    let session = Process::myself().and_then(|own| own.stat()).map_or(0, |stat| stat.session);
    let all = all_processes().into_iter().flatten().flatten();
    let mut others = Vec::from_iter(all.filter_map(|process| process.stat().ok()));
    let mut line = vec![(getpid().as_raw_pid(), false)];
    let mut next = 0;
    while let Some(&(parent, is_inside)) = line.get(next) {
        let children = others.extract_if(.., |stat| stat.ppid == parent && stat.state != 'Z');
        line.extend(children.map(|stat| (stat.pid, is_inside || stat.session == session)));
        next += 1;
    }
    let inside = line.into_iter().filter(|(_, is_inside)| *is_inside);
    inside.filter_map(|(pid, _)| Process::new(pid).ok().map(Descendant)).collect()
}

impl Descendant {
    pub fn is(&self, child: &std::process::Child) -> bool {
        self.0.pid as u32 == child.id()
    }

    pub fn has_thread(&self, name: &str) -> bool {
        let mut threads = self.0.tasks().into_iter().flatten().flatten();
        threads.any(|thread| thread.stat().is_ok_and(|stat| stat.comm == name))
    }

    pub fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        let _already_gone = Pid::from_raw(self.0.pid).map(|pid| kill_process(pid, signal));
    }
}
