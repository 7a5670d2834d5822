//! Stops a rank before a faulty call reaches the library, so that neither its reaction nor the
//! program's error handler can hide the finding.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use misfire_protocol::check::{Note, Problem};

use crate::agree::post;
use crate::base::locked;
use crate::base::supervisor::{folder, give_up};
use crate::model::record::Record;
use crate::status::{report, watchdog};

const SUPERVISOR_DEADLINE: Duration = Duration::from_secs(120);

/// At a collective, for good.
pub fn stop(record: &Arc<Record>, problem: Problem) -> ! {
    record.locate();
    report::set_trouble(record, problem);
    loop {
        await_supervisor(record.function.name, || false);
    }
}

/// At a mistake of the rank's own. It returns if the supervisor lets the rank go on.
pub fn object(function: &str, objection: Note) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = locked(&ONE_AT_A_TIME);
    let pardon = report::update(|status| {
        (status.objection, status.stops) = (Some(objection), status.stops + 1);
        folder().join(status.pardon_file())
    });
    await_supervisor(function, || pardon.exists());
    report::update(|status| status.objection = None);
    watchdog::publish();
}

fn await_supervisor(function: &str, has_answered: impl Fn() -> bool) {
    watchdog::publish();
    let start = Instant::now();
    while !has_answered() {
        if start.elapsed() > SUPERVISOR_DEADLINE {
            give_up(&format!("{function} is erroneous, and no supervisor has come to say why"));
        }
        // Other ranks may need this one's messages in order to get to the same call.
        post::keep_moving();
        thread::sleep(Duration::from_millis(1));
    }
}
