//! Every path that the first release made public. This file only has to compile.
#![allow(unused_imports)]

use misfire::VERSION as _;
use misfire::arch::{Arch as _, Names as _};
use misfire::baseline::Baseline as _;
use misfire::bless::{accept as _, latest as _};
use misfire::changes::Changes as _;
use misfire::check::{Conclusion as _, run as _, tell as _};
use misfire::ci::Ci as _;
use misfire::comparison::Comparison as _;
use misfire::config::{Config as _, FILE as _, OwnScenario as _};
use misfire::container::CONFINEMENT as _;
use misfire::diff::therock::{Manifest as _, diff as _};
use misfire::diff::{
    Change as _, Diff as _, Difference as _, Format as _, Group as _, Judged as _, Kind as _,
    Row as _, Side as _, Style as _, Table as _, differences as _,
};
use misfire::emulation::{
    Emulation as _, LEFT_OUT as _, SLOWNESS as _, ensure_ready as _, is_ready as _, thin as _,
};
use misfire::engine::{Engine as _, Kind as _, arch_options as _, read_only_mount as _};
use misfire::exit::{Exit as _, HELP as _, finish as _, report as _};
use misfire::files::{
    ensure_writable as _, json_keys as _, key as _, list as _, mistake as _,
    mistake_in_scenario as _, place as _, read_text as _, read_toml as _, remove as _,
    remove_partial as _, write_whole as _,
};
use misfire::filter::{Filter as _, Partition as _};
use misfire::git::{changed_since as _, commit as _, export as _, state as _};
use misfire::gpu::{SUFFIX as _, Vendor as _, options as _};
use misfire::host::consent::{Remedy as _, install as _};
use misfire::host::interrupt::{catch as _, check as _};
use misfire::host::network::{
    MIRROR_VARIABLE as _, apt_access as _, ca_bundle as _, chosen_mirror as _, host_mirror as _,
    proxy_variables as _,
};
use misfire::host::owner::{
    FOLDER as _, ID as _, label as _, release as _, remove_containers as _,
    remove_scaffolding as _, scratch as _, sweep as _,
};
use misfire::host::process::{Log as _, QUICK as _, SLOW as _, output as _};
use misfire::host::system::{
    ask_to_end as _, free_bytes as _, group_of as _, hard_limits as _, is_executable as _,
    is_root as _, on_interrupt as _, share_with_everyone as _, start_own_group as _,
};
use misfire::image::{Images as _, built as _};
use misfire::imports::Imports as _;
use misfire::kit::{AGENT as _, KEY_FILE as _, Kit as _, key as _, lock as _};
use misfire::known_bugs::{Bug as _, KnownBugs as _, Review as _};
use misfire::manifest::{FORMAT as _, RunManifest as _, ScenarioResult as _, labels as _};
use misfire::plan::{Plan as _, Target as _};
use misfire::platform::{Packages as _, Platform as _, Tier as _};
use misfire::progress::step as _;
use misfire::project::{
    PLATFORMS as _, PROJECT_VARIABLE as _, Project as _, SNAPSHOTS as _, cache as _, checkout as _,
    shown as _,
};
use misfire::recorded::{Recorded as _, baseline_named as _, plan as _};
use misfire::report::{FILE as _, write as _};
use misfire::repro::{Sighting as _, exists_for as _, source as _};
use misfire::revisions::Revision as _;
use misfire::run::{Run as _, Runner as _, Setup as _, ready_engine as _};
use misfire::selection::{Leg as _, Selection as _};
use misfire::setup::{Means as _, Setup as _};
use misfire::sources::{
    BUNDLED_KIT as _, BUNDLED_PROJECT as _, Carried as _, builtin as _, cache as _, cached as _,
    carry as _, checkout as _, tool as _, unpacked as _, workspace as _,
};
use misfire::summary::{FILES as _, MARKDOWN as _, Standing as _, Summary as _};
use misfire::text::{
    count as _, filter_for as _, is_lower_case_word as _, json as _, nearest as _, note as _,
    plain as _, print as _, rerun_start as _, shell_line as _, without_credentials as _,
};
use misfire::toolchain::{ABIS as _, Rust as _, Toolchain as _, key as _};
use misfire::unstable::{Unstable as _, load as _};
use misfire::verify::{Assert as _, NO_SECOND_JUDGE as _, conclude as _};
