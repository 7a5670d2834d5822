//! The handlers, by the standard's chapters, and the course that they all follow.

mod batch;
mod collective_call;
mod collectives;
mod communicators;
mod completion;
mod datatypes;
mod dispatch;
mod epochs;
mod exports;
mod files;
mod lifetime;
mod one_sided;
mod point_to_point;
mod reductions;
mod requests;
mod substitutes;
mod topologies;
mod windows;
